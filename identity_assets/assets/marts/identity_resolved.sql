-- One row for each visitor, with their customer. Without a link, they are their own.
{% import 'macros/facts.sql' as facts with context %}

WITH activity AS (
  SELECT * FROM {{ ref('_activity') }} WHERE {{ scope }} AND resolved_user_id IS NOT NULL
),

visitors AS (
  SELECT resolved_user_id, LOGICAL_OR(is_identified) AS is_identified, SUM(event_count) AS event_count
  FROM activity
  GROUP BY resolved_user_id
),

sales AS (
  SELECT resolved_user_id, {{ facts.sales() }}
  FROM {{ facts.purchases('activity', 'resolved_user_id') }}
  GROUP BY resolved_user_id
)

SELECT
  visitors.*,
  COALESCE(links.customer_id, visitors.resolved_user_id) AS customer_id,
  COALESCE(links.is_known, visitors.is_identified) AS is_known,
  COALESCE(links.link_status, 'none') AS link_status,
  COALESCE(links.evidence, []) AS evidence,
  {{ facts.sales_columns() }}
FROM visitors
LEFT JOIN {{ links }} AS links USING (resolved_user_id)
LEFT JOIN sales USING (resolved_user_id)
