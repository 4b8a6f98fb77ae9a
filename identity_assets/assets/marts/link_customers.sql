-- For each visitor who shares an identifier, the customer that their group becomes.
WITH held AS (
  SELECT
    visitor,
    LOGICAL_OR(is_account) AS is_account,
    MIN(first_timestamp) AS first_timestamp,
    ARRAY_AGG(identifier ORDER BY identifier) AS evidence
  FROM {{ edges }}
  GROUP BY visitor
),

members AS (
  SELECT * FROM held JOIN {{ labels }} AS labels USING (visitor)
),

grouped AS (
  SELECT
    *,
    COUNTIF(is_account) OVER (PARTITION BY label) AS accounts,
    FIRST_VALUE(visitor) OVER (PARTITION BY label ORDER BY is_account DESC, first_timestamp, visitor) AS leader
  FROM members
)

SELECT
  visitor AS resolved_user_id,
  -- Two accounts never merge, and nothing says which of them the others belong to.
  IF(accounts > 1, visitor, leader) AS customer_id,
  IF(accounts > 1, is_account, accounts = 1) AS is_known,
  IF(accounts > 1, 'conflict', 'linked') AS link_status,
  evidence,
  ARRAY_TO_STRING(evidence, ' ') AS evidence_text
FROM grouped
