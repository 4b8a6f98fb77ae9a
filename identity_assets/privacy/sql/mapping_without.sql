-- The rows of devices that a forgotten user shared, with only the other users.
WITH others AS (
  SELECT user_pseudo_id, ARRAY_AGG(user_id ORDER BY user_id) AS user_ids, COUNT(*) AS users, MAX(user_id) AS any_user
  FROM (
    SELECT user_pseudo_id, user_id
    FROM {{ ref('identity_mapping') }} CROSS JOIN UNNEST(all_user_ids) AS user_id
  )
  WHERE NOT {{ is_among('user_id', 'user') }} AND NOT {{ is_among('user_pseudo_id', 'device') }}
  GROUP BY user_pseudo_id
)

SELECT
  mapping.* REPLACE (
    IF({{ is_among('resolved_user_id', 'user') }}, any_user, resolved_user_id) AS resolved_user_id,
    user_ids AS all_user_ids,
    COALESCE(users, 0) AS user_id_count,
    users > 1 AS has_multiple_users
  )
FROM {{ ref('identity_mapping') }} AS mapping
LEFT JOIN others ON others.user_pseudo_id = mapping.user_pseudo_id
WHERE COALESCE(users, 0) != user_id_count
