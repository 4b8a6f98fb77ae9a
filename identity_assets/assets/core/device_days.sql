-- When each device was used, so that finding its stale events takes no search of all events.
{% import 'macros/ids.sql' as ids with context %}

SELECT event_date, user_pseudo_id, {{ ids.as_number('user_pseudo_id') }} AS device_hash, ga_session_id, COUNT(*) AS event_count
FROM {{ ref('raw_ga4_events') }}
WHERE {{ scope }} AND user_pseudo_id IS NOT NULL
GROUP BY event_date, user_pseudo_id, ga_session_id
