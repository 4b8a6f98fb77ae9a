-- The older events that a change of identity may have moved: those of a device with another owner, and those
-- of a session with other sign-ins.
{% import 'macros/ids.sql' as ids with context %}

{% macro among(key) -%}
  device_hash IN (SELECT {{ ids.as_number('id') }} FROM {{ changed(key) }})
{%- endmacro %}

SELECT event_date, user_pseudo_id AS id, event_count AS events
FROM {{ ref('_device_days') }}
WHERE {{ scope }} AND {{ among('user_pseudo_id') }}
  AND ({{ among('owner') }} OR CAST(ga_session_id AS STRING) IN {{ changed('ga_session_id') }})
