{# Paths to conversion, and the rules that share a conversion among its touches. #}

{#
  One row for each conversion and touch, with a weight for each model. A path is the sessions that have the
  conversion's `owner`; `carried` are the sessions' columns to keep, and break ties in that order.
#}
{% macro touches(conversions, sessions, owner, carried) -%}
  WITH candidates AS (
    SELECT
      conversions.conversion_id, conversions.customer_id, conversion_date, conversions.revenue, started_at,
      {% for column in carried if column != 'channel' %}sessions.{{ column }}, {% endfor %}
      COALESCE(channel, 'Direct') AS channel
    FROM {{ conversions }} AS conversions
    LEFT JOIN {{ sessions }} AS sessions
      ON sessions.{{ owner }} = conversions.{{ owner }}
      AND started_at <= converted_at
      AND DATE_DIFF(conversion_date, session_date, DAY) <= {{ settings.attribution_days }}
  ),

  paths AS (
    SELECT *
    FROM candidates
    QUALIFY channel != 'Direct' OR LOGICAL_AND(channel = 'Direct') OVER (PARTITION BY conversion_id)
  ),

  numbered AS (
    SELECT
      *,
      ROW_NUMBER() OVER (PARTITION BY conversion_id ORDER BY started_at, {{ carried | join(', ') }}) AS touch_number,
      COUNT(*) OVER (PARTITION BY conversion_id) AS touch_count,
      -- Halves every 7 days back from the latest touch. Whole numbers add up alike in any order.
      ROUND(1e12 * POW(0.5, COALESCE(
        MAX(UNIX_MICROS(started_at)) OVER (PARTITION BY conversion_id) - UNIX_MICROS(started_at), 0
      ) / (7 * 86400e6))) AS recency
    FROM paths
  )

  SELECT
    *,
    IF(touch_number = 1, 1, 0) AS first_touch,
    IF(touch_number = touch_count, 1, 0) AS last_touch,
    1 / touch_count AS linear,
    CASE
      WHEN touch_count <= 2 THEN 1 / touch_count
      WHEN touch_number IN (1, touch_count) THEN 0.4
      ELSE 0.2 / (touch_count - 2)
    END AS position_based,
    recency / SUM(CAST(recency AS INT64)) OVER (PARTITION BY conversion_id) AS time_decay
  FROM numbered
{%- endmacro %}

{# Rows that have a `resolved_user_id`, with its customer. Only linked visitors are not their own, and they are few. #}
{% macro with_customer(rows) -%}
  (
    SELECT visitors.*, COALESCE(links.customer_id, visitors.resolved_user_id) AS customer_id
    FROM {{ rows }} AS visitors
    LEFT JOIN {{ ref('_links') }} AS links ON links.resolved_user_id = visitors.resolved_user_id
  )
{%- endmacro %}
