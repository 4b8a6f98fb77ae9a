{# What counts as an ID. #}

{# Unicode's white space, spelled out because the engines' defaults differ. #}
{% set white_space = '[\\s\\x{0b}\\x{85}\\p{Z}]' %}

{% macro trimmed(id) -%}
  REGEXP_REPLACE({{ id }}, r'^{{ white_space }}+|{{ white_space }}+$', '')
{%- endmacro %}

{% macro bare(id) -%}
  {% set edge = white_space[:-1] ~ '\\x22\\x27]' -%}
  LOWER(REGEXP_REPLACE({{ id }}, r'^{{ edge }}+|{{ edge }}+$', ''))
{%- endmacro %}

{# What broken tags send in place of an ID, ignoring case and surrounding quotes. #}
{% macro is_placeholder(id) -%}
  (
    REGEXP_CONTAINS({{ bare(id) }}, r'(?s)^({{ [
      'null', 'undefined', 'none', 'nil', 'nan', 'n/a', 'na', '<na>', 'unknown', 'anonymous', 'anon', 'guest',
      'true', 'false', '\\(not set\\)', '\\[object object\\]', '\\[\\]', '\\{\\}', '-1',
      '[0-]*', '\\{\\{.*\\}\\}', placeholder_hashes | join('|')
    ] | join('|') }})$')
    {%- if settings.blocked_user_ids %}
    OR {{ bare(id) }} IN (
      SELECT {{ bare('blocked') }}
      FROM UNNEST([{{ settings.blocked_user_ids | map('literal') | join(', ') }}]) AS blocked
    )
    {%- endif %}
  )
{%- endmacro %}

{# The trimmed ID; NULL for a placeholder, and for a copy of the event's own device ID. #}
{% macro valid(id='user_id', device='user_pseudo_id') -%}
  CASE
    WHEN {{ id }} IS NULL THEN NULL
    WHEN {{ is_placeholder(id) }} THEN NULL
    ELSE NULLIF({{ trimmed(id) }}, COALESCE({{ device }}, ''))
  END
{%- endmacro %}

{% macro is_excluded(device='user_pseudo_id') -%}
  COALESCE({{ one_of(device, settings.excluded_devices) }}, FALSE)
{%- endmacro %}

{% macro hashed(id) -%}
  TO_HEX(SHA256({{ id }}))
{%- endmacro %}

{% macro as_number(id) -%}
  CAST('0x' || SUBSTR(TO_HEX(MD5({{ id }})), 1, 15) AS INT64)
{%- endmacro %}
