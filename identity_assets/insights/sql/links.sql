-- Some visitors, the others of their customers, and those who hold one of the identifiers.
SELECT resolved_user_id, is_identified, customer_id, link_status, evidence
FROM {{ ref('identity_resolved') }}
WHERE {{ one_of('resolved_user_id', people) }} OR {{ one_of('customer_id', customers) }}
  {%- if identifiers %}
  OR EXISTS (SELECT 1 FROM UNNEST(evidence) AS identifier WHERE {{ one_of('identifier', identifiers) }})
  {%- endif %}
ORDER BY resolved_user_id
