-- Under time_bounded, the older visits that were cut at a handover, or now must be.
WITH handovers AS (
  SELECT CAST(SUBSTR(id, 1, STRPOS(id, ' ') - 1) AS INT64) AS moment, SUBSTR(id, STRPOS(id, ' ') + 1) AS user_pseudo_id
  FROM {{ changed('handover') }}
),

spans AS (
  SELECT event_date, user_pseudo_id, MIN(event_timestamp) AS since, MAX(last_timestamp) AS until, SUM(event_count) AS events
  FROM {{ ref('visits') }}
  WHERE {{ scope }} AND user_pseudo_id IN (SELECT user_pseudo_id FROM handovers)
  GROUP BY event_date, user_pseudo_id, ga_session_id
)

SELECT DISTINCT event_date, user_pseudo_id AS id, since, events
FROM spans
JOIN handovers USING (user_pseudo_id)
WHERE moment > since AND moment <= until
