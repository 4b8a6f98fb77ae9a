-- Under time_bounded, who owns a shared device when: each user from halfway between two sign-ins to the next
-- such point. The last stretch needs no row, because the mapping names its user.
{% import 'macros/identity.sql' as identity with context %}

WITH sign_ins AS (
  SELECT user_pseudo_id, first_timestamp AS moment, MAX(user_id) AS user_id
  FROM {{ identity.sign_ins() }}
  WHERE {{ scope }}
  GROUP BY user_pseudo_id, moment
),

neighbours AS (
  SELECT *, LEAD(user_id) OVER in_order AS next_user, LEAD(moment) OVER in_order AS next_moment
  FROM sign_ins
  WINDOW in_order AS (PARTITION BY user_pseudo_id ORDER BY moment)
),

handovers AS (
  -- Rounded up, so that a tie goes to the later sign-in.
  SELECT user_pseudo_id, user_id, DIV(moment + next_moment + 1, 2) AS until
  FROM neighbours
  WHERE next_user != user_id
),

stretches AS (
  SELECT *, COALESCE(LAG(until) OVER (PARTITION BY user_pseudo_id ORDER BY until), {{ -(2 ** 62) }}) AS since
  FROM handovers
),

spans AS (
  SELECT *, DIV(since, {{ identity.hour }}) AS first_hour, DIV(until, {{ identity.hour }}) AS last_hour
  FROM stretches
)

SELECT *, IF(last_hour - first_hour > 1, NULL, first_hour) AS hour FROM spans
UNION ALL
SELECT *, last_hour FROM spans WHERE last_hour - first_hour = 1
