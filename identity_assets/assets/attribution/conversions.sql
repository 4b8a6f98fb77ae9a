-- Each order, and the first of a session's events of each name that counts as a conversion.
{% import 'macros/credit.sql' as credit with context %}
{% import 'macros/facts.sql' as facts with context %}
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/orders.sql' as orders with context %}

{% set columns -%}
  customer_id, session_id, user_pseudo_id, property, event_name,
  TIMESTAMP_MICROS(event_timestamp) AS converted_at, event_date AS conversion_date
{%- endset %}

SELECT
  order_id AS conversion_id, {{ columns }}, transaction_id,
  {{ facts.money('amount') }} AS revenue, {{ facts.money('refunds') }} AS refunds
FROM {{ orders.of_customers(credit.with_customer(ref('_orders'))) }} AS orders
WHERE is_purchase

{% if settings.conversion_events -%}
UNION ALL

SELECT conversion_id, {{ columns }}, CAST(NULL AS STRING), 0, 0
FROM {{ credit.with_customer(identity.stitch(ref('_conversion_events'))) }} AS events
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY COALESCE(session_id, conversion_id), event_name ORDER BY event_timestamp, user_pseudo_id, event_date, conversion_id
) = 1
{%- endif %}
