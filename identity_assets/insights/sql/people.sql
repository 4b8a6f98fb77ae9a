-- Devices against people, and how long users took from their first event to their first sign-in.
WITH pairs AS (
  SELECT
    user_pseudo_id,
    resolved_user_id,
    LOGICAL_OR(is_identified) AS is_identified,
    LOGICAL_OR(is_shared_device) AS is_shared,
    MIN(event_timestamp) AS first_timestamp,
    MAX(event_timestamp) AS last_timestamp,
    MIN(IF(is_identified AND NOT is_backstitched, event_timestamp, NULL)) AS sign_in_timestamp
  FROM {{ ref('stitched_events') }}
  WHERE {{ on_days(days) }} AND resolved_user_id IS NOT NULL
  GROUP BY user_pseudo_id, resolved_user_id
),

by_device AS (
  SELECT
    LOGICAL_OR(is_identified) AS is_identified,
    LOGICAL_OR(is_shared) AS is_shared,
    (MAX(last_timestamp) - MIN(first_timestamp)) / 3600e6 AS hours_seen
  FROM pairs
  WHERE user_pseudo_id IS NOT NULL
  GROUP BY user_pseudo_id
),

by_person AS (
  SELECT
    LOGICAL_OR(is_identified) AS is_identified,
    COUNT(user_pseudo_id) AS device_count,
    (MIN(sign_in_timestamp) - MIN(first_timestamp)) / 3600e6 AS hours_waited
  FROM pairs
  GROUP BY resolved_user_id
)

SELECT *
FROM (
  SELECT
    COUNT(*) AS devices,
    COUNTIF(is_identified) AS identified_devices,
    COUNTIF(is_shared) AS shared_devices,
    COUNTIF(hours_seen < 24) AS short_lived_devices
  FROM by_device
) AS device_counts
CROSS JOIN (
  SELECT
    COUNT(*) AS people,
    COUNTIF(is_identified) AS users,
    COUNTIF(device_count > 1) AS cross_device_users
    {%- for hours in wait_hours %},
    COUNTIF(hours_waited >= {{ hours }} {%- if not loop.last %} AND hours_waited < {{ loop.nextitem }}{% endif %}) AS waited_{{ loop.index0 }}
    {%- endfor %}
  FROM by_person
) AS person_counts
