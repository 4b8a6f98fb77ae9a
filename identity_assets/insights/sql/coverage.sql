-- By day, the events and sessions that have a user: before stitching, and after.
{% import 'macros/identity.sql' as identity with context %}

WITH first_sign_ins AS (
  SELECT user_pseudo_id, MIN(event_date) AS signed_in_on FROM {{ identity.sign_ins() }} GROUP BY user_pseudo_id
),

events AS (
  SELECT
    event_date, user_pseudo_id, ga_session_id,
    COUNT(*) AS total,
    COUNT(user_id) AS sent,
    COUNTIF(is_identified) AS identified,
    COUNTIF(is_backstitched) AS backstitched,
    LOGICAL_OR(is_shared_device) AS is_shared
  FROM {{ ref('stitched_events') }}
  WHERE {{ on_days(days) }}
  GROUP BY event_date, user_pseudo_id, ga_session_id
),

-- Sessions are GA4's own, so that before and after count the same things. Each counts on its first day.
visits AS (
  SELECT
    events.*,
    user_pseudo_id IS NOT NULL AND ga_session_id IS NOT NULL AND event_date = MIN(event_date) OVER same_session AS is_start,
    SUM(identified - backstitched) OVER same_session > 0 AS had_user,
    SUM(identified) OVER same_session > 0 AS has_user,
    -- A window has left the day behind by the time the device first signs in.
    DATE_DIFF(signed_in_on, event_date, DAY) > {{ window_days }} AS is_missed
  FROM events
  LEFT JOIN first_sign_ins USING (user_pseudo_id)
  WINDOW same_session AS (PARTITION BY user_pseudo_id, ga_session_id)
)

SELECT
  event_date,
  SUM(total) AS events,
  SUM(sent) AS events_with_any_id,
  SUM(identified - backstitched) AS events_before,
  SUM(identified) AS events_after,
  SUM(backstitched) AS backstitched,
  SUM(IF(is_missed, backstitched, 0)) AS backstitched_missed,
  SUM(IF(is_shared, backstitched, 0)) AS backstitched_shared,
  COUNTIF(is_start) AS sessions,
  COUNTIF(is_start AND had_user) AS sessions_before,
  COUNTIF(is_start AND has_user) AS sessions_after,
  COUNTIF(is_start AND is_missed) AS sessions_missed
FROM visits
GROUP BY event_date
ORDER BY event_date
