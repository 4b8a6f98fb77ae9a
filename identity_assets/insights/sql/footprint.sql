-- The devices of a user or device, and the days on which those were used.
{% import 'macros/ids.sql' as ids with context %}

WITH own AS (
  SELECT DISTINCT event_date, user_pseudo_id
  FROM {{ ref(events) }}
  WHERE {{ on_days(days) }} AND STRPOS(user_id, {{ id | literal }}) > 0 AND {{ ids.valid() }} = {{ id | literal }}
)

SELECT event_date, user_pseudo_id FROM own
UNION DISTINCT
SELECT event_date, user_pseudo_id
FROM {{ ref('_device_days') }}
WHERE {{ on_days(days) }} AND (user_pseudo_id = {{ id | literal }} OR user_pseudo_id IN (SELECT user_pseudo_id FROM own))
