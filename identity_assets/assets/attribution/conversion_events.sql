-- Each event that is named as a conversion, without identity. Purchases count as orders, and only so.
{% import 'macros/events.sql' as events with context %}

SELECT
  TO_HEX(MD5(ARRAY_TO_STRING(
    [property, event_name, user_pseudo_id, user_id, CAST(ga_session_id AS STRING), CAST(event_timestamp AS STRING)], '|', ''
  ))) AS conversion_id,
  event_date, property, user_pseudo_id, ga_session_id, user_id, event_name, event_timestamp
FROM {{ ref('raw_ga4_events') }}
WHERE {{ scope }} AND {{ one_of('event_name', settings.conversion_events) }} AND NOT {{ events.is_purchase() }}
