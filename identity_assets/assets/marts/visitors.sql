-- What the later marts need of each visitor's whole history, so that only this step reads `visits`.
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/ids.sql' as ids with context %}

WITH stitched AS (
  SELECT * FROM {{ identity.visits(scope) }} WHERE resolved_user_id IS NOT NULL
),

totals AS (
  SELECT
    resolved_user_id,
    LOGICAL_OR(is_identified) AS is_identified,
    SUM(event_count) AS event_count,
    NULLIF(SUM(IF(session_id IS NULL, event_count, 0)), 0) AS events_without_session,
    MIN(event_timestamp) AS first_timestamp,
    MAX(last_timestamp) AS last_timestamp,
    MIN(IF(identity_rule = 'own', event_timestamp, NULL)) AS sign_in_timestamp,
    COUNTIF(user_pseudo_id = resolved_user_id) > 0 AS is_device
  FROM stitched
  GROUP BY resolved_user_id
),

devices AS (
  SELECT resolved_user_id, ARRAY_AGG(user_pseudo_id ORDER BY user_pseudo_id) AS other_devices
  FROM (SELECT DISTINCT resolved_user_id, user_pseudo_id FROM stitched WHERE user_pseudo_id != resolved_user_id)
  GROUP BY resolved_user_id
),

sightings AS (
  SELECT resolved_user_id, CAST(NULL AS STRING) AS identifier FROM stitched WHERE FALSE
  {%- for name in settings.link_params %}
  UNION DISTINCT
  SELECT resolved_user_id, {{ (name ~ '=') | literal }} || {{ ids.valid('link_' ~ name, 'NULL') }}
  FROM stitched
  -- Whatever strangers type into a kiosk must not make them one customer.
  WHERE link_{{ name }} IS NOT NULL AND (is_identified OR NOT {{ identity.is_excluded() }})
  {%- endfor %}
),

links AS (
  SELECT resolved_user_id, ARRAY_AGG(identifier ORDER BY identifier) AS identifiers
  FROM sightings
  WHERE identifier IS NOT NULL
  GROUP BY resolved_user_id
)

SELECT totals.*, COALESCE(other_devices, []) AS other_devices, COALESCE(identifiers, []) AS identifiers
FROM totals
LEFT JOIN devices USING (resolved_user_id)
LEFT JOIN links USING (resolved_user_id)
