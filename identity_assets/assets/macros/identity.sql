{# Whose an event is. Any relation with an event's device, session, `user_id` and timestamp can be stitched. #}
{% import 'macros/ids.sql' as ids with context %}

{% set hour = 3600 * 1000 * 1000 %}

{# Under IDENTITY_GUARD=quarantine, a device over its limit counts as excluded, and a user over theirs as blocked. #}
{% set has_quarantine = settings.guard == 'quarantine' %}

{% macro in_quarantine(value, column) -%}
  COALESCE({{ value }} IN (SELECT held.{{ column }} FROM {{ ref('_quarantine') }} AS held), FALSE)
{%- endmacro %}

{% macro own_user(id='user_id', device='user_pseudo_id') -%}
  {% if has_quarantine -%}
    IF({{ in_quarantine(ids.trimmed(id), 'user_id') }}, NULL, {{ ids.valid(id, device) }})
  {%- else -%}
    {{ ids.valid(id, device) }}
  {%- endif %}
{%- endmacro %}

{% macro is_excluded(device='user_pseudo_id') -%}
  {% if has_quarantine -%}
    ({{ ids.is_excluded(device) }} OR {{ in_quarantine(device, 'user_pseudo_id') }})
  {%- else -%}
    {{ ids.is_excluded(device) }}
  {%- endif %}
{%- endmacro %}

{% macro sign_ins() -%}
  {% if has_quarantine -%}
    (
      SELECT * FROM {{ ref('_sign_ins') }}
      WHERE NOT {{ in_quarantine('user_pseudo_id', 'user_pseudo_id') }} AND NOT {{ in_quarantine('user_id', 'user_id') }}
    )
  {%- else -%}
    {{ ref('_sign_ins') }}
  {%- endif %}
{%- endmacro %}

{# The user of each GA session in which exactly one signed in. #}
{% macro session_users(devices) -%}
  (
    SELECT property, user_pseudo_id, ga_session_id, MIN(user_id) AS only_user_id
    FROM {{ sign_ins() }}
    {%- if devices %}
    WHERE user_pseudo_id IN (SELECT user_pseudo_id FROM {{ devices }})
    {%- endif %}
    GROUP BY property, user_pseudo_id, ga_session_id
    HAVING MIN(user_id) = MAX(user_id)
  )
{%- endmacro %}

{# Adds `_long` and `_short`, at most one of which is the stretch of `_owners` that holds each of `_events`.
   Short stretches are found by the hour, or the join would be quadratic on a busy device. #}
{% macro join_stretches() -%}
  {% for name, condition in {'_long': 'IS NULL', '_short': '= DIV(_events.event_timestamp, %d)' % hour}.items() %}
  LEFT JOIN {{ ref('_owners') }} AS {{ name }}
    ON {{ name }}.user_pseudo_id = _events.user_pseudo_id AND {{ name }}.hour {{ condition }}
    AND _events.event_timestamp >= {{ name }}.since AND _events.event_timestamp < {{ name }}.until
  {%- endfor %}
{%- endmacro %}

{# If the events are of few devices, `devices` is a relation that has them all, so that other sign-ins are not read. #}
{% macro stitch(events, devices=none) -%}
  {% set is_time_bounded = settings.strategy == 'time_bounded' -%}
  (
    WITH _candidates AS (
      SELECT
        _events.*,
        {{ own_user('_events.user_id', '_events.user_pseudo_id') }} AS _own_user,
        _sessions.only_user_id AS _session_user,
        COALESCE({{ '_long.user_id, _short.user_id, ' if is_time_bounded }}_mapping.resolved_user_id) AS _device_user,
        COALESCE(_mapping.has_multiple_users, {{ is_excluded('_events.user_pseudo_id') }}) AS is_shared_device
      FROM {{ events }} AS _events
      LEFT JOIN {{ ref('identity_mapping') }} AS _mapping ON _mapping.user_pseudo_id = _events.user_pseudo_id
      LEFT JOIN {{ session_users(devices) }} AS _sessions
        ON _sessions.user_pseudo_id = _events.user_pseudo_id AND _sessions.ga_session_id = _events.ga_session_id
        AND _sessions.property = _events.property
      {{ join_stretches() if is_time_bounded }}
    ),

    _resolved AS (
      SELECT
        * EXCEPT (_own_user, _session_user, _device_user),
        COALESCE(_own_user, _session_user, _device_user, user_pseudo_id) AS resolved_user_id,
        CASE
          WHEN _own_user IS NOT NULL THEN 'own'
          WHEN _session_user IS NOT NULL THEN 'session'
          WHEN _device_user IS NOT NULL THEN 'device'
        END AS identity_rule
      FROM _candidates
    )

    SELECT
      *,
      identity_rule IS NOT NULL AS is_identified,
      COALESCE(identity_rule != 'own', FALSE) AS is_backstitched,
      resolved_user_id || '_' || CAST(ga_session_id AS STRING) || IF(property = 'main', '', '_' || property) AS session_id
    FROM _resolved
  )
{%- endmacro %}

{# The keys, and each device that has sent one of them as a user ID. Only there can events be theirs. #}
{% macro _devices_of_keys(table) -%}
  (
    SELECT COALESCE(user_pseudo_id, user_id) AS user_pseudo_id FROM {{ ref(table) }} WHERE user_id IN (SELECT id FROM {{ keys }})
    UNION ALL
    SELECT id FROM {{ keys }}
  )
{%- endmacro %}

{# The stitched visits of the visitors in scope. #}
{% macro visits(scope) -%}
  {% set candidates -%}
    (
      SELECT * FROM {{ ref('visits') }}
      {%- if keys %}
      WHERE COALESCE(user_pseudo_id, user_id) IN {{ _devices_of_keys('visits') }}
      {%- endif %}
    )
  {%- endset -%}
  {{ once('SELECT * FROM ' ~ stitch(candidates, keys and _devices_of_keys('_sign_ins')) ~ ' WHERE ' ~ scope) }}
{%- endmacro %}
