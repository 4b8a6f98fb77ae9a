-- One round of finding groups: everyone takes the lowest label within reach. Passing it to the label's
-- owner too, and following labels of labels, settles a long chain in a few rounds.
WITH reach AS (
  SELECT visitor, label, MIN(label) OVER (PARTITION BY identifier) AS lowest
  FROM {{ edges }} AS edges
  JOIN {{ labels }} AS labels USING (visitor)
)

SELECT visitor, MIN(lowest) AS label
FROM (
  SELECT visitor, lowest FROM reach
  UNION ALL
  SELECT label, lowest FROM reach
  UNION ALL
  SELECT member.visitor, owner.label FROM {{ labels }} AS member JOIN {{ labels }} AS owner ON owner.visitor = member.label
)
GROUP BY visitor
