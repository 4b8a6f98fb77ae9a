{# IDENTITY_USER_ID_FROM. `sent` is the export's own `user_id`. #}
{% import 'macros/ids.sql' as ids with context %}

{% macro found(sent) -%}
  IF({{ ids.valid(sent) }} IS NULL, COALESCE(
    {%- for column in user_id_columns(settings) %}
    {{ ids.valid('CAST(`' ~ column ~ '` AS STRING)') }},
    {%- endfor %}
    CAST(NULL AS STRING)
  ), NULL)
{%- endmacro %}

{% macro filled(sent) -%}
  COALESCE({{ found(sent) }}, {{ sent }})
{%- endmacro %}

{# Kept so that a day whose shards are gone can follow a change of the settings. #}
{% macro replaced(sent) -%}
  IF({{ found(sent) }} IS NULL, NULL, COALESCE({{ sent }}, ''))
{%- endmacro %}
