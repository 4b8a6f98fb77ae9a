{# Reading `_orders`. #}
{% import 'macros/facts.sql' as facts with context %}

{# Puts first the copy that an order belongs to. #}
{% set preference -%}
  session_id IS NULL, resolved_user_id IS NULL, {{ facts.event_order }}, amount DESC,
  session_id, resolved_user_id, user_pseudo_id NULLS LAST, event_name, event_date
{%- endset %}

{# Rows of `_orders` that have a `customer_id`, with each of a customer's order numbers counting once. #}
{% macro of_customers(orders) -%}
  {% set copies = 'PARTITION BY customer_id, property, is_purchase, COALESCE(transaction_id, order_id)' -%}
  (
    SELECT * EXCEPT (is_repeat, refund_total) REPLACE (
      is_purchase AND NOT is_repeat AS is_purchase,
      IF(is_repeat, 0, amount) AS amount,
      repeated_amount + IF(is_repeat, amount, 0) AS repeated_amount,
      CASE
        WHEN is_repeat THEN 0
        WHEN is_purchase AND customer_id IS NOT NULL THEN LEAST(refund_total, GREATEST(amount, 0))
        ELSE refunds
      END AS refunds
    )
    FROM (
      SELECT
        *,
        ROW_NUMBER() OVER ({{ copies }} ORDER BY {{ preference }}) > 1 AND is_purchase AND customer_id IS NOT NULL AS is_repeat,
        SUM(IF(is_purchase AND customer_id IS NOT NULL, refunds, 0)) OVER ({{ copies }}) AS refund_total
      FROM {{ orders }}
    )
  )
{%- endmacro %}

{# The orders of the visitors in scope, added up by a column. #}
{% macro sales(by, scope) -%}
  (
    SELECT {{ by }}, COUNT(*) AS purchases, {{ facts.total('amount') }} AS revenue
    FROM {{ ref('_orders') }}
    WHERE is_purchase AND {{ scope }}
    GROUP BY {{ by }}
  )
{%- endmacro %}

{% macro sales_columns() -%}
  COALESCE(sales.purchases, 0) AS purchases, COALESCE(sales.revenue, 0) AS revenue
{%- endmacro %}
