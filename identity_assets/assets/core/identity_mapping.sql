-- One row for each device that ever signed in. It is derived from all of the device's sign-ins, never
-- patched, so the order in which days arrive cannot matter.
{% import 'macros/identity.sql' as identity with context %}

WITH users AS (
  SELECT
    user_pseudo_id,
    user_id,
    MIN(first_timestamp) AS first_timestamp,
    MAX(last_timestamp) AS last_timestamp,
    MAX(event_date) AS last_date,
    ROW_NUMBER() OVER (PARTITION BY user_pseudo_id ORDER BY MAX(last_timestamp) DESC, user_id DESC) AS recency
  FROM {{ identity.sign_ins() }}
  WHERE {{ scope }}
  GROUP BY user_pseudo_id, user_id
)

SELECT
  user_pseudo_id,
  MAX(IF(recency = 1, user_id, NULL)) AS resolved_user_id,
  ARRAY_AGG(user_id ORDER BY user_id) AS all_user_ids,
  COUNT(*) AS user_id_count,
  COUNT(*) > 1 AS has_multiple_users,
  TIMESTAMP_MICROS(MIN(first_timestamp)) AS first_seen_at,
  TIMESTAMP_MICROS(MAX(last_timestamp)) AS last_seen_at,
  MAX(last_date) AS last_seen_date
FROM users
GROUP BY user_pseudo_id
