-- For each visitor who shares an identifier, the customer that their group becomes.
WITH seen AS (
  SELECT resolved_user_id AS visitor, LOGICAL_OR(is_identified) AS is_identified, MIN(event_timestamp) AS first_timestamp
  FROM {{ ref('_activity') }}
  WHERE resolved_user_id IN (SELECT visitor FROM {{ labels }})
  GROUP BY resolved_user_id
),

held AS (
  SELECT visitor, LOGICAL_OR(is_in_crm) AS is_in_crm, ARRAY_AGG(identifier ORDER BY identifier) AS evidence
  FROM {{ edges }}
  GROUP BY visitor
),

members AS (
  SELECT visitor, label, evidence, first_timestamp, is_in_crm OR COALESCE(is_identified, FALSE) AS is_account
  FROM {{ labels }} AS labels
  JOIN held USING (visitor)
  LEFT JOIN seen USING (visitor)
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
  evidence
FROM grouped
WHERE first_timestamp IS NOT NULL
