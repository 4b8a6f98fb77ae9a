-- Events folded by all that the rule asks about, with each ID hashed.
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/erasure.sql' as erasure with context %}

WITH folded AS (
  SELECT {{ events.identifying | join(', ') }}, event_date, MIN({{ moment }}) AS first_at, MAX({{ moment }}) AS last_at
  FROM {{ events.relation }}
  GROUP BY {{ events.identifying | join(', ') }}, event_date
),

hashed AS (
  SELECT
    *,
    {{ ids.hashed(ids.valid()) }} AS valid_user,
    {{ ids.hashed("NULLIF(" ~ ids.trimmed('user_id') ~ ", COALESCE(user_pseudo_id, ''))") }} AS sent_user
  FROM folded
)

SELECT
  {{ events.property_name }} AS property,
  event_date,
  {{ ids.hashed('user_pseudo_id') }} AS device_hash,
  {{ ids.hashed(events.property_name ~ " || ':' || CAST(ga_session_id AS STRING) || ':' || user_pseudo_id") }} AS session_hash,
  -- Blocking a forgotten user's ID must not let their events back in.
  COALESCE(valid_user, forgotten.id_hash) AS user_hash,
  {{ erasure.link_hashes(events.links) }} AS link_hashes,
  first_at,
  last_at,
  FALSE AS is_removed,
  {{ events.key }} AS event_key
FROM hashed
LEFT JOIN {{ users }} AS forgotten ON forgotten.id_hash = hashed.sent_user
