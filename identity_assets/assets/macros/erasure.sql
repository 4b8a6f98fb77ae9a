{# Whether an event belongs to someone who was forgotten. `forgotten` has the columns of `_forgotten`. #}
{% import 'macros/ids.sql' as ids with context %}

{% macro is_forgotten_user(forgotten, id='user_id') -%}
  COALESCE({{ ids.hashed(ids.trimmed(id)) }} IN (SELECT id_hash FROM {{ forgotten }} WHERE is_named), FALSE)
{%- endmacro %}

{% macro is_before(forgotten, entries) -%}
  COALESCE(event_timestamp <= (
    SELECT MAX(entry.forgotten_at) FROM {{ forgotten }} AS entry
    WHERE {{ entries }} AND entry.id_hash = {{ ids.hashed('user_pseudo_id') }}
  ), FALSE)
{%- endmacro %}

{% macro is_forgotten(forgotten) -%}
  (
    {{ is_forgotten_user(forgotten) }}
    OR {{ is_before(forgotten, 'entry.is_named') }}
    -- Left in place, these would be handed to the next person who signs in on the device.
    OR ({{ ids.valid() }} IS NULL AND {{ is_before(forgotten, 'NOT entry.is_named') }})
  )
{%- endmacro %}
