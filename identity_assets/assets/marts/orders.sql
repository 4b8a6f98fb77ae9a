-- Which purchases count as orders, and what was refunded of each.
{% import 'macros/facts.sql' as facts with context %}
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/orders.sql' as orders with context %}

WITH stitched AS (
  SELECT
    * REPLACE ({{ ids.valid('transaction_id', 'NULL') }} AS transaction_id, COALESCE(amount, 0) AS amount),
    COALESCE(CAST({{ facts.micros('IF(ABS(sent_value) > 9e12, NULL, sent_value)') }} AS STRING) || ' ' || COALESCE(sent_currency, ''), '') AS as_sent
  FROM {{ identity.stitch(ref('_purchases'), devices=ref('_purchases')) }}
),

-- A number that a crowd bought under is a tag's default value.
numbered AS (
  SELECT
    * EXCEPT (transaction_id),
    IF(
      COUNT(DISTINCT IF(is_refund, NULL, resolved_user_id)) OVER (PARTITION BY property, transaction_id) > 10,
      NULL,
      transaction_id
    ) AS transaction_id
  FROM stitched
),

-- Events can be copies of each other only if they share a key. An order can be refunded again on another day.
keyed AS (
  SELECT
    *,
    TO_HEX(MD5(
      property || IF(is_refund, ' refund ' || CAST(event_date AS STRING), ' order')
      || COALESCE(' #' || transaction_id, ' ' || {{ facts.moment() }} || ' ' || COALESCE(user_pseudo_id, ''))
    )) AS copy_key
  FROM numbered
),

ranked AS (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY copy_key ORDER BY {{ orders.preference }}, as_sent) AS place
  FROM keyed
),

{% macro is_first(of) %}place = MIN(place) OVER (PARTITION BY copy_key, {{ of }}){% endmacro %}
judged AS (
  SELECT
    *,
    TO_HEX(MD5(copy_key || as_sent)) AS order_id,
    {{ is_first('as_sent') }}
      AND ({{ is_first('amount') }} OR amount = 0)
      AND ({{ is_first('resolved_user_id') }} OR resolved_user_id IS NULL OR transaction_id IS NULL OR is_refund) AS counts
  FROM ranked
),

-- A refund is of the order with its number; among several, of its sender's own.
{% macro first_order(of) -%}
  FIRST_VALUE(IF(counts AND NOT is_refund, order_id, NULL)) OVER (PARTITION BY {{ of }} ORDER BY is_refund, counts DESC, place)
{%- endmacro %}
matched AS (
  SELECT
    *,
    counts AND NOT is_refund AS is_purchase,
    IF(
      is_refund AND transaction_id IS NOT NULL,
      COALESCE(
        {{ first_order('property, transaction_id, resolved_user_id') }}, {{ first_order('property, transaction_id') }}, order_id
      ),
      order_id
    ) AS refunded_id
  FROM judged
  WHERE counts OR NOT is_refund
),

refunded AS (
  SELECT *, SUM(IF(is_refund, CAST(amount AS FLOAT64), 0)) OVER (PARTITION BY refunded_id) AS refund_total
  FROM matched
)

SELECT
  * EXCEPT (amount),
  IF(is_purchase, amount, 0) AS amount,
  IF(is_refund, 0, CAST(amount AS FLOAT64) * (event_count - IF(counts, 1, 0))) AS repeated_amount,
  IF(counts, LEAST(CAST(LEAST(refund_total, 1e18) AS INT64), GREATEST(amount, 0)), 0) AS refunds
FROM refunded
WHERE refunded_id = order_id
