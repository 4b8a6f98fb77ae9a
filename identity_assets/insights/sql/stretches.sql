-- The devices' events, in stretches: unbroken runs within a session that went to one person for one reason.
{% import 'macros/facts.sql' as facts with context %}

WITH events AS (
  SELECT
    user_pseudo_id AS device, property, ga_session_id, session_id, resolved_user_id, identity_rule, is_shared_device,
    {{ facts.event_order }},
    COALESCE(identity_rule = 'own', FALSE) AS is_sign_in,
    IF(identity_rule = 'own', NULL, user_id) AS placeholder
  FROM {{ ref('stitched_events') }}
  WHERE {{ on_days(days) }} AND (
    {{ one_of('user_pseudo_id', devices) }}
    {%- if deviceless_user %} OR (user_pseudo_id IS NULL AND resolved_user_id = {{ deviceless_user | literal }}){% endif %}
  )
),

{% set alike = 'device, property, ga_session_id, session_id, resolved_user_id, identity_rule, is_shared_device, is_sign_in, placeholder' -%}
{% set in_order = 'ORDER BY ' ~ facts.event_order ~ ', is_sign_in, resolved_user_id, placeholder' -%}

-- The difference between the two ranks is constant for as long as a run is unbroken.
numbered AS (
  SELECT
    *,
    DENSE_RANK() OVER (PARTITION BY device, property, ga_session_id {{ in_order }})
      - DENSE_RANK() OVER (PARTITION BY {{ alike }} {{ in_order }}) AS run
  FROM events
),

stretches AS (
  SELECT {{ alike }}, MIN(event_timestamp) AS started_at, MAX(event_timestamp) AS ended_at, COUNT(*) AS event_count
  FROM numbered
  -- Without a session, nothing says that two moments belong together, so a day is the longest stretch.
  GROUP BY {{ alike }}, run, IF(ga_session_id IS NULL, DATE(TIMESTAMP_MICROS(event_timestamp)), NULL)
),

session_users AS (
  SELECT device, property, ga_session_id, COUNT(DISTINCT resolved_user_id) AS users
  FROM stretches
  WHERE is_sign_in
  GROUP BY device, property, ga_session_id
)

SELECT
  started_at, ended_at, device, property, ga_session_id, session_id, event_count, resolved_user_id,
  identity_rule IS NOT NULL AS is_identified,
  CASE identity_rule
    WHEN 'own' THEN 'own_user_id'
    WHEN 'session' THEN 'same_session'
    WHEN 'device' THEN IF(is_shared_device, {{ settings.strategy | literal }}, 'only_user')
    ELSE IF(is_shared_device, 'excluded_device', 'no_sign_in')
  END AS rule,
  placeholder,
  is_shared_device,
  COALESCE(users, 0) AS session_users
FROM stretches
LEFT JOIN session_users USING (device, property, ga_session_id)
ORDER BY started_at, ended_at, is_sign_in, device, property, ga_session_id, resolved_user_id, placeholder
