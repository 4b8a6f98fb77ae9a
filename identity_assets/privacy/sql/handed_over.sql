-- The erased sessions that `sessions` counts as someone else's, because that person owns the device.
{% import 'macros/ids.sql' as ids with context %}

WITH numbered AS (
  SELECT session_id, resolved_user_id, SUBSTR(session_id, LENGTH(resolved_user_id) + 2) AS rest
  FROM {{ ref('sessions') }}
),

owners AS (
  SELECT user_pseudo_id, user_id FROM {{ ref('identity_mapping') }} CROSS JOIN UNNEST(all_user_ids) AS user_id
),

candidates AS (
  SELECT
    session_id,
    COALESCE(NULLIF(REGEXP_EXTRACT(rest, r'_(.*)'), ''), 'main') || ':' || REGEXP_EXTRACT(rest, r'^[^_]*') || ':'
      || COALESCE(owners.user_pseudo_id, resolved_user_id) AS session
  FROM numbered
  LEFT JOIN owners ON owners.user_id = numbered.resolved_user_id
)

SELECT DISTINCT session_id
FROM candidates
JOIN {{ theirs }} AS theirs ON theirs.id_hash = {{ ids.hashed('session') }} AND theirs.kind = 'session'
