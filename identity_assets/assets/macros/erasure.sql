{# IDs as the warehouse keeps them for people who were forgotten. #}
{% import 'macros/ids.sql' as ids with context %}

{% macro is_forgotten_user(forgotten) -%}
  COALESCE(
    {{ ids.hashed(ids.trimmed('user_id')) }} IN (SELECT id_hash FROM {{ forgotten }} WHERE kind IN ('user', 'unseen')),
    FALSE
  )
{%- endmacro %}

{# `columns` gives the column of each link parameter. #}
{% macro link_hashes(columns) -%}
  ''
  {%- for name, column in columns.items() %}
    {% set value = ids.valid('CAST(%s AS STRING)' % column, 'NULL') %}
    || COALESCE({{ ids.hashed((name ~ '=') | literal ~ ' || ' ~ value) }} || ',', '')
  {%- endfor %}
{%- endmacro %}
