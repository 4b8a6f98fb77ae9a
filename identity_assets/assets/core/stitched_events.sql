-- Each event, with the person it belongs to.
{% import 'macros/ids.sql' as ids with context %}

-- Where a device has one user, the mapping settles everything. Only shared devices need the evidence.
WITH shared_sign_ins AS (
  SELECT *
  FROM {{ ref('_sign_ins') }}
  WHERE user_pseudo_id IN (SELECT user_pseudo_id FROM {{ ref('identity_mapping') }} WHERE has_multiple_users)
),

session_users AS (
  SELECT user_pseudo_id, ga_session_id, MIN(user_id) AS only_user_id
  FROM shared_sign_ins
  GROUP BY user_pseudo_id, ga_session_id
  HAVING MIN(user_id) = MAX(user_id)
),

{% if settings.strategy == 'time_bounded' -%}
closest_users AS (
  {% include 'core/closest_users.sql' %}
),
{%- endif %}

candidates AS (
  SELECT
    events.*,
    {{ ids.valid('events.user_id', 'events.user_pseudo_id') }} AS _own_user,
    COALESCE(
      session_users.only_user_id,
      {% if settings.strategy == 'time_bounded' %}closest_users.user_id,{% endif %}
      mapping.resolved_user_id
    ) AS _inferred_user,
    COALESCE(mapping.has_multiple_users, {{ ids.is_excluded('events.user_pseudo_id') }}) AS is_shared_device
  FROM {{ events }} AS events
  LEFT JOIN {{ ref('identity_mapping') }} AS mapping ON mapping.user_pseudo_id = events.user_pseudo_id
  LEFT JOIN session_users
    ON session_users.user_pseudo_id = events.user_pseudo_id AND session_users.ga_session_id = events.ga_session_id
  {%- if settings.strategy == 'time_bounded' %}
  LEFT JOIN closest_users
    ON closest_users.user_pseudo_id = events.user_pseudo_id AND closest_users.moment = events.event_timestamp
  {%- endif %}
),

resolved AS (
  SELECT
    * EXCEPT (_own_user, _inferred_user),
    COALESCE(_own_user, _inferred_user, user_pseudo_id) AS resolved_user_id,
    COALESCE(_own_user, _inferred_user) IS NOT NULL AS is_identified,
    _own_user IS NULL AND _inferred_user IS NOT NULL AS is_backstitched
  FROM candidates
)

SELECT *, resolved_user_id || '_' || CAST(ga_session_id AS STRING) AS session_id
FROM resolved
