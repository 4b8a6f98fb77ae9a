-- Which visitors and CRM accounts hold which identifiers. Only identifiers that link someone are kept.
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/erasure.sql' as erasure with context %}

WITH sightings AS (
  {% for name in settings.link_params %}
  {{ 'UNION ALL' if not loop.first }}
  SELECT DISTINCT resolved_user_id AS visitor, {{ name | literal }} AS name, link_{{ name }} AS value, FALSE AS is_crm
  FROM {{ ref('_activity') }}
  -- Whatever strangers type into a kiosk must not make them one customer.
  WHERE link_{{ name }} IS NOT NULL AND (is_identified OR NOT {{ ids.is_excluded() }})
  {% endfor %}
  {% for name in crm_links %}
  UNION ALL
  SELECT {{ ids.valid('user_id', 'NULL') }}, {{ name | literal }}, `{{ name }}`, TRUE
  FROM {{ crm }}
  WHERE NOT {{ erasure.is_forgotten_user(ref('_forgotten')) }}
  {% endfor %}
),

edges AS (
  SELECT
    visitor,
    name || '=' || {{ ids.valid('value', 'NULL') }} AS identifier,
    LOGICAL_OR(is_crm) AS is_in_crm,
    LOGICAL_OR(NOT is_crm) AS is_seen
  FROM sightings
  WHERE visitor IS NOT NULL
  GROUP BY 1, 2
)

SELECT visitor, identifier, is_in_crm
FROM edges
WHERE identifier IS NOT NULL
QUALIFY COUNT(*) OVER (PARTITION BY identifier) > 1
  AND COUNTIF(is_seen) OVER (PARTITION BY identifier) <= {{ max_visitors }}
