-- How many paths take each step. A path ends at a conversion, or else with the customer's latest session.
{% import 'macros/credit.sql' as credit with context %}

WITH timeline AS (
  SELECT
    customer_id, started_at AS moment, FALSE AS is_conversion, NULLIF(channel, 'Direct') AS channel,
    0 AS conversions, 0 AS revenue
  FROM {{ credit.with_customer(ref('sessions')) }} AS sessions
  WHERE session_date >= {{ first_day | literal }}
  UNION ALL
  -- A session's conversions end one path together.
  SELECT customer_id, MIN(converted_at), TRUE, NULL, COUNT(*), SUM(ROUND(revenue * 1e6))
  FROM {{ ref('conversions') }}
  WHERE conversion_date >= {{ first_day | literal }}
  GROUP BY customer_id, COALESCE(session_id, conversion_id)
),

steps AS (
  SELECT
    *,
    -- A conversion sends the customer back to the start, which is ''.
    LAST_VALUE(IF(is_conversion, '', channel) IGNORE NULLS) OVER (
      journey ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS previous,
    is_conversion OR LEAD(moment) OVER journey IS NULL AS is_last
  FROM timeline
  WINDOW journey AS (PARTITION BY customer_id ORDER BY moment, is_conversion, channel, revenue, conversions)
)

SELECT
  COALESCE(previous, '') AS previous, channel, is_last,
  COUNT(*) AS paths, SUM(conversions) AS conversions, SUM(revenue) / 1e6 AS revenue
FROM steps
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3
