-- One pass over stitched events, for their figures and all their checks.
{% import 'macros/identity.sql' as identity with context %}

SELECT
  event_date,
  COUNT(*) AS events,
  COUNTIF(is_identified) AS events_identified,
  COUNTIF(is_backstitched) AS events_backstitched,
  COUNTIF(IF(resolved_user_id IS NULL, COALESCE(user_pseudo_id, {{ identity.own_user() }}) IS NOT NULL, FALSE)) AS lack_resolved_user_id,
  COUNTIF(session_id IS NULL AND resolved_user_id IS NOT NULL AND ga_session_id IS NOT NULL) AS lack_session_id
FROM {{ rows }}
GROUP BY event_date
