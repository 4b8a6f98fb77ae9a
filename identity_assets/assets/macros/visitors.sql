{# The rows of `_visitors` that belong to the customers in scope. A step and its checks share one copy. #}
{% macro of_customers(scope) -%}
  {% set members -%}
    SELECT customer_id, is_known, visitors.*
    FROM (SELECT resolved_user_id, customer_id, is_known FROM {{ ref('identity_resolved') }} WHERE {{ scope }}) AS links
    JOIN {{ ref('_visitors') }} AS visitors USING (resolved_user_id)
  {%- endset -%}
  {{ once(members) }}
{%- endmacro %}
