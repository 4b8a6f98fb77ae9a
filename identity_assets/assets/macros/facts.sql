{# What the marts agree on about order and money. #}
{% import 'macros/ids.sql' as ids with context %}

{% set event_order = 'event_timestamp, batch_page_id, batch_ordering_id, batch_event_index' %}
{% set attribution_days = 90 %}

{# An aggregate: the value from the group's first row. #}
{% macro first(value, order) -%}
  ARRAY_AGG({{ value }} ORDER BY {{ order }} LIMIT 1)[OFFSET(0)]
{%- endmacro %}

{# The same for several columns, as a struct. #}
{% macro first_row(columns, order) -%}
  {% set fields %}{% for name in columns.split(', ') %}{{ name }} AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}{% endset -%}
  {{ first('STRUCT(' ~ fields ~ ')', order) }}
{%- endmacro %}

{# The first value that is not NULL. The value itself breaks ties, so that engines and reruns agree. #}
{% macro first_known(column) -%}
  {{ first_row(column, column ~ ' IS NULL, ' ~ event_order ~ ', ' ~ column) }}.{{ column }}
{%- endmacro %}

{# Money is added up in millionths, because a sum of floats depends on their order. #}
{% macro micros(amount) -%}
  SAFE_CAST(ROUND({{ amount }} * 1000000) AS INT64)
{%- endmacro %}

{% macro money(micros) -%}
  COALESCE({{ micros }}, 0) / 1000000
{%- endmacro %}

{# The columns that describe a stitched event as a purchase. #}
{% macro purchase_columns() -%}
  COALESCE(event_name = 'purchase', FALSE) AS is_purchase,
  {{ ids.valid('transaction_id', 'NULL') }} AS transaction_id,
  IF(event_name = 'purchase', {{ micros('COALESCE(purchase_revenue_in_usd, purchase_revenue)') }}, NULL) AS amount
{%- endmacro %}

{# The purchase rows, with how many of their events count: each of a person's transactions once, at its earliest. #}
{% macro purchases(activity, person) -%}
  (
    SELECT
      *,
      CASE
        WHEN transaction_id IS NULL THEN event_count
        WHEN ROW_NUMBER() OVER (
          PARTITION BY {{ person }}, transaction_id
          ORDER BY {{ event_order }}, amount DESC, session_id IS NULL, session_id
        ) = 1 THEN 1
        ELSE 0
      END AS purchases
    FROM {{ activity }}
    WHERE is_purchase
  )
{%- endmacro %}

{% macro sales() -%}
  SUM(purchases) AS purchases, SUM(purchases * amount) AS amount
{%- endmacro %}

{% macro sales_columns() -%}
  COALESCE(sales.purchases, 0) AS purchases, {{ money('sales.amount') }} AS revenue
{%- endmacro %}
