-- Which visitors and CRM accounts hold which identifiers. Only identifiers that link someone are kept.
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/erasure.sql' as erasure with context %}

WITH sightings AS (
  SELECT resolved_user_id AS visitor, identifier, is_identified, first_timestamp, FALSE AS is_crm
  FROM {{ ref('_visitors') }}, UNNEST(identifiers) AS identifier
  {% for name in crm_links %}
  UNION ALL
  SELECT {{ identity.own_user('user_id', 'NULL') }}, {{ (name ~ '=') | literal }} || {{ ids.valid('`' ~ name ~ '`', 'NULL') }}, TRUE, NULL, TRUE
  FROM {{ crm }}
  WHERE NOT {{ erasure.is_forgotten_user(ref('_forgotten')) }}
  {% endfor %}
),

edges AS (
  SELECT
    visitor,
    identifier,
    LOGICAL_OR(is_identified) AS is_account,
    MIN(first_timestamp) AS first_timestamp,
    LOGICAL_OR(NOT is_crm) AS is_seen
  FROM sightings
  WHERE visitor IS NOT NULL AND identifier IS NOT NULL
  GROUP BY visitor, identifier
)

SELECT visitor, identifier, is_account, first_timestamp
FROM edges
WHERE TRUE
QUALIFY COUNT(*) OVER (PARTITION BY identifier) > 1
  AND COUNTIF(is_seen) OVER (PARTITION BY identifier) <= {{ settings.max_visitors_per_link }}
