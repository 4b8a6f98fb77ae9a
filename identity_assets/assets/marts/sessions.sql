-- One row for each session, whichever days and devices it spans.
{% import 'macros/facts.sql' as facts with context %}
{% from 'macros/channel.sql' import channel %}

WITH activity AS (
  SELECT
    * REPLACE (
      IF(source IN ('', '(direct)', '(not set)'), NULL, source) AS source,
      IF(medium IN ('', '(none)', '(not set)'), NULL, medium) AS medium
    )
  FROM {{ ref('_activity') }}
  WHERE {{ scope }}
),

totals AS (
  SELECT
    session_id,
    resolved_user_id,
    LOGICAL_OR(is_identified) AS is_identified,
    MIN(event_date) AS session_date,
    TIMESTAMP_MICROS(MIN(event_timestamp)) AS started_at,
    TIMESTAMP_MICROS(MAX(last_timestamp)) AS ended_at,
    SUM(event_count) AS event_count,
    SUM(page_views) AS page_views,
    LOGICAL_OR(is_engaged) AS is_engaged,
    {{ facts.first_known('page_location') }} AS landing_page,
    {{ facts.first_known('device_category') }} AS device_category,
    {{ facts.first_known('country') }} AS country
  FROM activity
  WHERE session_id IS NOT NULL
  GROUP BY session_id, resolved_user_id
),

-- Source, medium and campaign come together, from the first event that says where the visitor came from.
touches AS (
  SELECT
    session_id,
    source,
    medium,
    campaign,
    -- An ad click without UTMs arrives with no source, or as google / organic.
    LOGICAL_OR(is_ad_click) OVER (PARTITION BY session_id)
      AND COALESCE(source, 'google') = 'google' AND COALESCE(medium, 'organic') = 'organic' AS is_untagged_ad
  FROM activity
  WHERE COALESCE(source, medium) IS NOT NULL OR is_ad_click
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY session_id
    ORDER BY {{ facts.event_order }}, source IS NULL, source, medium IS NULL, medium, campaign IS NULL, campaign
  ) = 1
),

traffic AS (
  SELECT
    session_id,
    IF(is_untagged_ad, 'google', COALESCE(source, '(not set)')) AS source,
    IF(is_untagged_ad, 'cpc', COALESCE(medium, '(not set)')) AS medium,
    IF(is_untagged_ad AND campaign = '(organic)', NULL, campaign) AS campaign
  FROM touches
),

sales AS (
  SELECT session_id, {{ facts.sales() }} FROM {{ facts.purchases('activity', 'resolved_user_id') }} GROUP BY session_id
),

described AS (
  SELECT
    totals.*,
    COALESCE(traffic.source, '(direct)') AS source,
    COALESCE(traffic.medium, '(none)') AS medium,
    traffic.campaign,
    {{ facts.sales_columns() }}
  FROM totals
  LEFT JOIN traffic USING (session_id)
  LEFT JOIN sales USING (session_id)
)

SELECT *, {{ channel('source', 'medium', 'campaign') }} AS channel
FROM described
