-- Each purchase, credited once to its device's first session and once to its person's.
{% import 'macros/facts.sql' as facts with context %}

WITH activity AS (
  SELECT * FROM {{ ref('_activity') }} WHERE {{ on_days(days) }}
),

bought AS (
  SELECT user_pseudo_id, resolved_user_id, SUM(purchases * amount) AS amount
  FROM {{ facts.purchases('activity', 'resolved_user_id') }}
  GROUP BY user_pseudo_id, resolved_user_id
),

{% for owner in ('user_pseudo_id', 'resolved_user_id') -%}
credited_by_{{ owner }} AS (
  SELECT session_id, amount
  FROM bought
  LEFT JOIN (
    SELECT {{ owner }}, {{ facts.first('session_id', 'event_timestamp, session_id') }} AS session_id
    FROM activity
    WHERE session_id IS NOT NULL AND {{ owner }} IN (SELECT {{ owner }} FROM bought)
    GROUP BY {{ owner }}
  ) AS first_sessions USING ({{ owner }})
),

{% endfor -%}

credits AS (
  SELECT session_id, amount AS device_amount, 0 AS person_amount FROM credited_by_user_pseudo_id
  UNION ALL
  SELECT session_id, 0, amount FROM credited_by_resolved_user_id
)

SELECT
  COALESCE(channel, '(no session)') AS channel,
  campaign,
  COUNT(DISTINCT sessions.session_id) AS session_count,
  {{ facts.money('SUM(device_amount)') }} AS per_device,
  {{ facts.money('SUM(person_amount)') }} AS per_person
FROM {{ ref('sessions') }} AS sessions
FULL JOIN credits ON credits.session_id = sessions.session_id
GROUP BY 1, 2
ORDER BY 1, 2
