-- For each moment at which a shared device was used, the user of the sign-in closest in time.
-- One sorted pass; joining events to sign-ins would be quadratic on a busy device.
WITH moments AS (
  SELECT user_pseudo_id, moment, MAX(user_id) AS user_id
  FROM (
    SELECT user_pseudo_id, first_timestamp AS moment, user_id FROM shared_sign_ins
    UNION ALL
    SELECT user_pseudo_id, event_timestamp, NULL
    FROM {{ events }}
    WHERE user_pseudo_id IN (SELECT user_pseudo_id FROM shared_sign_ins)
  )
  GROUP BY user_pseudo_id, moment
),

neighbours AS (
  SELECT
    user_pseudo_id,
    moment,
    LAST_VALUE(user_id IGNORE NULLS) OVER earlier AS previous_user,
    LAST_VALUE(IF(user_id IS NULL, NULL, moment) IGNORE NULLS) OVER earlier AS previous_moment,
    FIRST_VALUE(user_id IGNORE NULLS) OVER later AS next_user,
    FIRST_VALUE(IF(user_id IS NULL, NULL, moment) IGNORE NULLS) OVER later AS next_moment
  FROM moments
  WINDOW
    earlier AS (PARTITION BY user_pseudo_id ORDER BY moment ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
    later AS (PARTITION BY user_pseudo_id ORDER BY moment ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
)

SELECT
  user_pseudo_id,
  moment,
  -- A tie goes to the later sign-in.
  IF(next_user IS NULL OR moment - previous_moment < next_moment - moment, previous_user, next_user) AS user_id
FROM neighbours
