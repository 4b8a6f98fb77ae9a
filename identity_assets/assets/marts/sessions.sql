-- One row for each session, whichever days and devices it spans.
{% import 'macros/facts.sql' as facts with context %}
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/orders.sql' as orders with context %}
{% import 'macros/traffic.sql' as traffic with context %}
{% from 'macros/channel.sql' import channel with context %}

WITH placed AS (
  SELECT *, {{ facts.place('session_id') }} AS place FROM {{ identity.visits(scope) }} WHERE session_id IS NOT NULL
),

totals AS (
  SELECT
    session_id,
    resolved_user_id,
    property,
    LOGICAL_OR(is_identified) AS is_identified,
    MIN(event_date) AS session_date,
    TIMESTAMP_MICROS(MIN(event_timestamp)) AS started_at,
    TIMESTAMP_MICROS(MAX(last_timestamp)) AS ended_at,
    SUM(event_count) AS event_count,
    SUM(page_views) AS page_views,
    COALESCE(SUM(screen_views), 0) AS screen_views,
    LOGICAL_OR(is_engaged) AS is_engaged,
    {{ facts.first_known('page_location') }} AS landing_page,
    {%- for column in ['user_pseudo_id', 'device_category', 'country', 'stream_id', 'platform'] %}
    {{ facts.first_known(column) }} AS {{ column }},
    {%- endfor %}
    {{ traffic.best_touch() }},
    {{ facts.first_row(traffic.record, 'ga4_source IS NULL, place, ' ~ traffic.record) }} AS ga4
  FROM placed
  GROUP BY session_id, resolved_user_id, property
),

-- A click on an ad without tags arrives with no source, from the ad server, or as the engine's organic search.
clicks AS (
  SELECT
    * EXCEPT (ga4),
    {{ facts.fields('ga4', traffic.record) }},
    CASE
      WHEN touch.source IS NULL AND touch.medium IS NULL THEN touch.click
      WHEN LOWER(touch.medium) NOT IN ('organic', 'referral') THEN NULL
      WHEN touch.source IS NULL THEN COALESCE(touch.click, IF(has_gclid, 'gclid', NULL))
      -- An ad on YouTube or a publisher's site. GA4 took it for one, so the click ID is not stale.
      WHEN touch.click = 'gclid' AND LOWER(touch.medium) = 'referral' AND ga4.ga4_source = 'google' AND ga4.ga4_medium = 'cpc'
        THEN 'gclid'
      WHEN {{ traffic.is_ad_server('touch.source') }} THEN IF(has_gclid, 'gclid', 'dclid')
      WHEN {{ traffic.is_engine('touch.source', 'google') }}
        THEN CASE WHEN has_gclid THEN 'gclid' WHEN touch.click = 'dclid' THEN 'dclid' END
      WHEN has_msclkid AND {{ traffic.is_engine('touch.source', 'bing') }} THEN 'msclkid'
    END AS ad
  FROM totals
),

own AS (
  SELECT
    * EXCEPT (touch, ad),
    CASE WHEN ad IS NULL THEN touch.source WHEN ad = 'msclkid' THEN 'bing' ELSE 'google' END AS source,
    CASE WHEN ad IS NULL THEN touch.medium WHEN ad = 'dclid' THEN 'display' ELSE 'cpc' END AS medium,
    IF(ad IS NULL, touch.campaign, {{ traffic.named('touch.campaign') }}) AS campaign
  FROM clicks
),

-- GA4's record looks back to earlier sessions, so it only adds to what this one shows of the same source.
{% set is_recorded = 'LOWER(own.source) = LOWER(ga4_source)' %}
described AS (
  SELECT
    * EXCEPT (source, medium, campaign),
    COALESCE(own.source, IF(own.medium IS NULL, '(direct)', '(not set)')) AS source,
    COALESCE(IF({{ is_recorded }}, ga4_medium, NULL), own.medium, IF(own.source IS NULL, '(none)', '(not set)')) AS medium,
    CASE
      WHEN NOT COALESCE({{ is_recorded }}, FALSE) THEN own.campaign
      WHEN ga4_medium IS NOT NULL AND ga4_medium IS DISTINCT FROM own.medium THEN ga4_campaign
      ELSE COALESCE({{ traffic.named('ga4_campaign') }}, {{ traffic.named('own.campaign') }}, ga4_campaign)
    END AS campaign,
    IF({{ is_recorded }}, ga4_channel, NULL) AS reported_channel
  FROM own
)

SELECT
  described.*,
  {{ channel('source', 'medium', 'campaign', 'reported_channel') }} AS channel,
  {{ orders.sales_columns() }}
FROM described
LEFT JOIN {{ orders.sales('session_id', scope) }} AS sales USING (session_id)
