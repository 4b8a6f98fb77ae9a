-- The CRM's rows as traces of sign-ins that have no device and no time.
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/erasure.sql' as erasure with context %}

SELECT * FROM (
  SELECT DISTINCT
    CAST(NULL AS STRING) AS property,
    CAST(NULL AS DATE) AS event_date,
    CAST(NULL AS STRING) AS device_hash,
    CAST(NULL AS STRING) AS session_hash,
    {{ ids.hashed(ids.valid('user_id', 'NULL')) }} AS user_hash,
    {{ erasure.link_hashes(links) }} AS link_hashes,
    1 AS first_at,
    1 AS last_at,
    FALSE AS is_removed,
    CAST(NULL AS STRING) AS event_key
  FROM {{ crm }}
)
WHERE user_hash IS NOT NULL
