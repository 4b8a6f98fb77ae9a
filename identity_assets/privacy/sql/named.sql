-- What the stored events and the CRM say of each given ID.
{% import 'macros/ids.sql' as ids with context %}

WITH pairs AS (
  SELECT user_pseudo_id, {{ ids.valid() }} AS user_id, {{ ids.trimmed('user_id') }} AS sent_id
  FROM (SELECT DISTINCT user_pseudo_id, user_id FROM {{ ref('raw_ga4_events') }} WHERE {{ on_days(days) }})
),

roles AS (
  SELECT IF(role = 'user', user_id, user_pseudo_id) AS id, role, user_id, sent_id
  FROM pairs
  CROSS JOIN UNNEST(['user', 'device']) AS role
  {%- if crm %}
  UNION ALL
  SELECT {{ ids.valid('user_id', 'NULL') }}, 'crm', NULL, NULL FROM {{ crm }}
  {%- endif %}
),

found AS (
  SELECT
    given.id,
    COUNTIF(role = 'user') > 0 AS signs_in,
    COUNTIF(role = 'crm') > 0 AS is_in_crm,
    COUNTIF(role = 'device') > 0 AS is_device,
    COUNTIF(role = 'device' AND sent_id = given.id) > 0 AS is_own_device,
    COUNT(DISTINCT IF(role = 'device', user_id, NULL)) AS device_users
  FROM {{ given }} AS given
  LEFT JOIN roles ON roles.id = given.id
  GROUP BY given.id
)

SELECT *, {{ ids.is_placeholder('id') }} AS is_placeholder FROM found
