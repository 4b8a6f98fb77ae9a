-- The CRM, and the rows that still link someone in the warehouse although their user has been deleted from it.
{% import 'macros/ids.sql' as ids with context %}

WITH held AS (
  SELECT resolved_user_id, identifier
  FROM {{ ref('_links') }}, UNNEST(evidence) AS identifier
  WHERE is_known AND customer_id = resolved_user_id
  EXCEPT DISTINCT
  SELECT resolved_user_id, identifier FROM {{ ref('_visitors') }}, UNNEST(identifiers) AS identifier
),

listed AS (
  SELECT DISTINCT {{ ids.valid('user_id', 'NULL') }} AS resolved_user_id, TRUE AS is_listed FROM {{ crm }}
)

SELECT user_id {%- for name in links %}, `{{ name }}`{% endfor %} FROM {{ crm }}
UNION ALL
SELECT
  resolved_user_id
  {%- for name in links %},
  IF(STARTS_WITH(identifier, {{ (name ~ '=') | literal }}), SUBSTR(identifier, {{ name | length + 2 }}), NULL)
  {%- endfor %}
FROM held
LEFT JOIN listed USING (resolved_user_id)
WHERE is_listed IS NULL
