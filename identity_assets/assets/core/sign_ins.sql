-- The evidence for the mapping: who signed in on which device, by day and session.
{% import 'macros/ids.sql' as ids with context %}

WITH sent AS (
  SELECT
    event_date,
    property,
    user_pseudo_id,
    ga_session_id,
    user_id,
    MIN(event_timestamp) AS first_timestamp,
    MAX(event_timestamp) AS last_timestamp
  FROM {{ ref('raw_ga4_events') }}
  WHERE {{ scope }} AND user_id IS NOT NULL AND user_pseudo_id IS NOT NULL AND NOT {{ ids.is_excluded() }}
  -- Finding the closest sign-in takes every one of them.
  GROUP BY 1, 2, 3, 4, 5 {%- if settings.strategy == 'time_bounded' %}, event_timestamp {%- endif %}
),

validated AS (
  SELECT * REPLACE ({{ ids.valid() }} AS user_id) FROM sent
)

SELECT DISTINCT * FROM validated WHERE user_id IS NOT NULL
