-- One row for each customer, over all the visitors linked to them.
{% import 'macros/facts.sql' as facts with context %}

WITH members AS (
  SELECT resolved_user_id, customer_id, is_known FROM {{ ref('identity_resolved') }} WHERE {{ scope }}
),

activity AS (
  SELECT * FROM {{ ref('_activity') }} AS activity JOIN members USING (resolved_user_id)
),

journey AS (
  SELECT * FROM {{ ref('user_journey') }} AS journey JOIN members USING (resolved_user_id)
),

customers AS (
  SELECT
    customer_id,
    LOGICAL_OR(is_known) AS is_known,
    COUNT(DISTINCT user_pseudo_id) AS device_count,
    TIMESTAMP_MICROS(MIN(event_timestamp)) AS first_seen_at,
    TIMESTAMP_MICROS(MAX(last_timestamp)) AS last_seen_at,
    TIMESTAMP_MICROS(MIN(sign_in_timestamp)) AS first_sign_in_at,
    SUM(event_count) AS event_count
  FROM activity
  GROUP BY customer_id
),

visits AS (
  SELECT
    customer_id,
    COUNT(*) AS session_count,
    COUNTIF(ended_at < first_sign_in_at) AS sessions_before_sign_in,
    {{ facts.first('channel', 'started_at, session_id') }} AS first_touch_channel
  FROM journey
  JOIN customers USING (customer_id)
  GROUP BY customer_id
),

sales AS (
  SELECT
    customer_id,
    {{ facts.sales() }},
    {{ facts.first_row('event_timestamp, event_date, session_id', facts.event_order ~ ', session_id, event_date') }} AS earliest
  FROM {{ facts.purchases('activity', 'customer_id') }}
  GROUP BY customer_id
),

-- The first purchase is credited to its own session, or if that was direct, to the last that was not.
conversions AS (
  SELECT
    customer_id,
    {{ facts.first('channel', 'COALESCE(session_id = earliest.session_id, FALSE) DESC, started_at DESC, session_id DESC') }} AS channel
  FROM journey
  JOIN sales USING (customer_id)
  WHERE channel != 'Direct'
    AND started_at <= TIMESTAMP_MICROS(earliest.event_timestamp)
    AND DATE_DIFF(earliest.event_date, session_date, DAY) <= {{ facts.attribution_days }}
  GROUP BY customer_id
)

SELECT
  customers.*,
  COALESCE(session_count, 0) AS session_count,
  COALESCE(sessions_before_sign_in, 0) AS sessions_before_sign_in,
  {{ facts.sales_columns() }},
  first_touch_channel,
  IF(sales.purchases > 0, COALESCE(conversions.channel, 'Direct'), NULL) AS converting_channel
FROM customers
LEFT JOIN visits USING (customer_id)
LEFT JOIN sales USING (customer_id)
LEFT JOIN conversions USING (customer_id)
