-- One row for each visitor, with their customer. Without a link, they are their own.
{% import 'macros/orders.sql' as orders with context %}

SELECT
  resolved_user_id,
  visitors.is_identified,
  visitors.event_count,
  COALESCE(links.customer_id, visitors.resolved_user_id) AS customer_id,
  COALESCE(links.is_known, visitors.is_identified) AS is_known,
  COALESCE(links.link_status, 'none') AS link_status,
  COALESCE(links.evidence, []) AS evidence,
  {{ orders.sales_columns() }}
FROM (SELECT * FROM {{ ref('_visitors') }} WHERE {{ scope }}) AS visitors
LEFT JOIN {{ ref('_links') }} AS links USING (resolved_user_id)
LEFT JOIN {{ orders.sales('resolved_user_id', scope) }} AS sales USING (resolved_user_id)
