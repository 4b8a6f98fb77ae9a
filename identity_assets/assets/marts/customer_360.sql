-- One row for each customer, over all the visitors linked to them.
{% import 'macros/facts.sql' as facts with context %}
{% import 'macros/orders.sql' as orders with context %}
{% import 'macros/visitors.sql' as visitors with context %}

WITH members AS (
  SELECT * FROM {{ visitors.of_customers(scope) }}
),

customers AS (
  SELECT
    customer_id,
    LOGICAL_OR(is_known) AS is_known,
    TIMESTAMP_MICROS(MIN(first_timestamp)) AS first_seen_at,
    TIMESTAMP_MICROS(MAX(last_timestamp)) AS last_seen_at,
    TIMESTAMP_MICROS(MIN(sign_in_timestamp)) AS first_sign_in_at,
    SUM(event_count) AS event_count
  FROM members
  GROUP BY customer_id
),

devices AS (
  SELECT customer_id, COUNT(DISTINCT device) AS device_count
  FROM (
    SELECT customer_id, resolved_user_id AS device FROM members WHERE is_device
    UNION ALL
    SELECT customer_id, device FROM members, UNNEST(other_devices) AS device
  )
  GROUP BY customer_id
),

orders AS (
  SELECT *
  FROM {{ orders.of_customers('(SELECT customer_id, sent.* FROM ' ~ ref('_orders') ~ ' AS sent JOIN members USING (resolved_user_id))') }}
),

sales AS (
  SELECT
    customer_id,
    COUNTIF(is_purchase) AS purchases,
    {{ facts.total('amount') }} AS revenue,
    {{ facts.total('refunds') }} AS refunds,
    {{ facts.total('amount - refunds') }} AS net_revenue,
    {{ facts.first_row('event_timestamp, event_date, session_id', 'is_purchase DESC, ' ~ facts.event_order ~ ', session_id, event_date') }}
      AS earliest
  FROM orders
  GROUP BY customer_id
),

journey AS (
  SELECT
    customer_id, session_id, started_at, channel,
    ended_at < first_sign_in_at AS is_before_sign_in,
    COALESCE(session_id = earliest.session_id, FALSE) AS has_first_purchase,
    COALESCE(
      channel != 'Direct'
        AND started_at <= TIMESTAMP_MICROS(earliest.event_timestamp)
        AND DATE_DIFF(earliest.event_date, session_date, DAY) <= {{ settings.attribution_days }},
      FALSE
    ) AS is_touch
  FROM {{ ref('user_journey') }} AS journey
  JOIN members USING (resolved_user_id)
  JOIN customers USING (customer_id)
  LEFT JOIN sales USING (customer_id)
),

visits AS (
  SELECT
    customer_id,
    COUNT(*) AS session_count,
    COUNTIF(is_before_sign_in) AS sessions_before_sign_in,
    {{ facts.first('channel', 'started_at, session_id') }} AS first_touch_channel,
    -- The first purchase is credited to its own session, or if that was direct, to the last that was not.
    {{ facts.first("IF(is_touch, channel, 'Direct')", 'is_touch DESC, has_first_purchase DESC, started_at DESC, session_id DESC') }}
      AS converting_channel
  FROM journey
  GROUP BY customer_id
)

SELECT
  customers.*,
  COALESCE(device_count, 0) AS device_count,
  COALESCE(session_count, 0) AS session_count,
  COALESCE(sessions_before_sign_in, 0) AS sessions_before_sign_in,
  {{ orders.sales_columns() }},
  COALESCE(sales.refunds, 0) AS refunds,
  COALESCE(sales.net_revenue, 0) AS net_revenue,
  first_touch_channel,
  IF(sales.purchases > 0, COALESCE(converting_channel, 'Direct'), NULL) AS converting_channel
FROM customers
LEFT JOIN devices USING (customer_id)
LEFT JOIN visits USING (customer_id)
LEFT JOIN sales USING (customer_id)
