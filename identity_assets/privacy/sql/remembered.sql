-- The traces to keep once the rule is applied: of what is erased, and of what stays and is still watched.
WITH erased AS (
  SELECT
    trace.*,
    -- A forgotten user's sign-ins never come back, so nothing needs to know when they were.
    forgotten.id_hash IS NULL AS is_dated
  FROM {{ judged }} AS trace
  LEFT JOIN {{ users }} AS forgotten ON forgotten.id_hash = trace.user_hash
  WHERE is_removed OR first_at <= until
)

SELECT
  property,
  IF(is_dated, event_date, NULL) AS event_date,
  device_hash,
  session_hash,
  user_hash,
  link_hashes,
  MIN(IF(is_dated, first_at, NULL)) AS first_at,
  -- What was erased after `until` is owed back to someone, until a load has read its day again.
  MAX(IF(is_dated, IF(is_removed AND {{ (not is_load) | literal }}, last_at, LEAST(last_at, until)), NULL)) AS last_at,
  TRUE AS is_removed
FROM erased
GROUP BY 1, 2, 3, 4, 5, 6

UNION ALL

SELECT
  property, event_date, device_hash, session_hash, user_hash, link_hashes,
  GREATEST(first_at, until + 1), last_at, FALSE
FROM {{ still_watched }}
WHERE NOT is_removed AND last_at > until
