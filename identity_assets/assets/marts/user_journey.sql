-- Each person's sessions in order, across devices, with the touches that lead to each.

WITH first_sign_ins AS (
  SELECT resolved_user_id, TIMESTAMP_MICROS(sign_in_timestamp) AS signed_in_at
  FROM {{ ref('_visitors') }}
  WHERE {{ scope }} AND sign_in_timestamp IS NOT NULL
),

ordered AS (
  SELECT
    resolved_user_id, session_id, session_date, started_at, ended_at, source, medium, campaign, channel,
    event_count, purchases, revenue,
    ROW_NUMBER() OVER (PARTITION BY resolved_user_id ORDER BY started_at, session_id) AS session_number,
    DATE_DIFF(session_date, FIRST_VALUE(session_date) OVER so_far, DAY) AS days_since_first_touch,
    FIRST_VALUE(source) OVER so_far AS first_touch_source,
    FIRST_VALUE(channel) OVER so_far AS first_touch_channel,
    LAST_VALUE(IF(channel = 'Direct', NULL, source) IGNORE NULLS) OVER so_far AS touch_source,
    LAST_VALUE(NULLIF(channel, 'Direct') IGNORE NULLS) OVER so_far AS touch_channel,
    DATE_DIFF(
      session_date, LAST_VALUE(IF(channel = 'Direct', NULL, session_date) IGNORE NULLS) OVER so_far, DAY
    ) <= {{ settings.attribution_days }} AS is_touch_recent
  FROM {{ ref('sessions') }}
  WHERE {{ scope }}
  WINDOW so_far AS (
    PARTITION BY resolved_user_id ORDER BY started_at, session_id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
  )
)

SELECT
  ordered.*,
  COALESCE(ended_at < signed_in_at, FALSE) AS is_before_sign_in,
  IF(is_touch_recent, touch_source, '(direct)') AS last_non_direct_source,
  IF(is_touch_recent, touch_channel, 'Direct') AS last_non_direct_channel
FROM ordered
LEFT JOIN first_sign_ins USING (resolved_user_id)
