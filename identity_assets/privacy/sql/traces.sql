-- Events folded by all that the rule asks about, with each ID hashed. No parameter's name starts with an underscore.
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/erasure.sql' as erasure with context %}

WITH _folded AS (
  SELECT {{ events.identifying | join(', ') }}, event_date, MIN({{ moment }}) AS _first_at, MAX({{ moment }}) AS _last_at
  FROM {{ events.relation }}
  GROUP BY {{ events.identifying | join(', ') }}, event_date
),

_hashed AS (
  SELECT
    *,
    {{ ids.hashed(ids.valid()) }} AS _valid_user,
    {{ ids.hashed("NULLIF(" ~ ids.trimmed('user_id') ~ ", COALESCE(user_pseudo_id, ''))") }} AS _sent_user
  FROM _folded
)

SELECT
  {{ events.property_name }} AS property,
  event_date,
  {{ ids.hashed('user_pseudo_id') }} AS device_hash,
  {{ ids.hashed(events.property_name ~ " || ':' || CAST(ga_session_id AS STRING) || ':' || user_pseudo_id") }} AS session_hash,
  -- Blocking a forgotten user's ID must not let their events back in.
  COALESCE(_valid_user, _forgotten_user) AS user_hash,
  {{ erasure.link_hashes(events.links) }} AS link_hashes,
  _first_at AS first_at,
  _last_at AS last_at,
  FALSE AS is_removed,
  {{ events.key }} AS event_key
FROM _hashed
LEFT JOIN (SELECT id_hash AS _forgotten_user FROM {{ users }}) AS _users ON _forgotten_user = _sent_user
