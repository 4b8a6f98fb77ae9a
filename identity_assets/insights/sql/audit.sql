-- What is odd about the user IDs. It reads raw events, so it also works after a guard has blocked the mapping.
{% import 'macros/ids.sql' as ids with context %}

WITH sent AS (
  SELECT user_id, user_pseudo_id, COUNT(*) AS event_count
  FROM {{ ref('raw_ga4_events') }}
  WHERE {{ on_days(days) }} AND user_id IS NOT NULL
  GROUP BY user_id, user_pseudo_id
),

judged AS (
  SELECT
    {{ ids.trimmed('user_id') }} AS sent_id,
    {{ ids.valid() }} AS valid_id,
    {{ ids.is_placeholder('user_id') }} AS is_placeholder,
    user_pseudo_id AS device,
    {{ ids.is_excluded() }} AS is_excluded,
    event_count
  FROM sent
),

findings AS (
  SELECT 'user' AS kind, valid_id AS id, COUNT(DISTINCT device) AS spread, SUM(event_count) AS event_count
  FROM judged WHERE valid_id IS NOT NULL AND device IS NOT NULL AND NOT is_excluded GROUP BY valid_id
  UNION ALL
  SELECT 'device', device, COUNT(DISTINCT valid_id), SUM(event_count)
  FROM judged WHERE valid_id IS NOT NULL AND device IS NOT NULL AND NOT is_excluded GROUP BY device
  UNION ALL
  SELECT 'placeholder', sent_id, COUNT(DISTINCT device), SUM(event_count)
  FROM judged WHERE is_placeholder GROUP BY sent_id
  UNION ALL
  SELECT 'device_id_copy', CAST(NULL AS STRING), COUNT(DISTINCT device), COALESCE(SUM(event_count), 0)
  FROM judged WHERE valid_id IS NULL AND NOT is_placeholder
  UNION ALL
  SELECT 'valid', CAST(NULL AS STRING), COUNT(DISTINCT valid_id), COALESCE(SUM(event_count), 0)
  FROM judged WHERE valid_id IS NOT NULL
  UNION ALL
  SELECT 'email_like', CAST(NULL AS STRING), COUNT(DISTINCT sent_id), COALESCE(SUM(event_count), 0)
  FROM judged WHERE REGEXP_CONTAINS(sent_id, {{ email_like | literal }})
),

ranked AS (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY kind ORDER BY spread DESC, event_count DESC, id) AS place
  FROM findings
)

-- An address never leaves the warehouse.
SELECT kind, IF(REGEXP_CONTAINS(id, {{ email_like | literal }}), NULL, id) AS id, spread, event_count
FROM ranked
WHERE CASE kind
  WHEN 'user' THEN spread > 1 AND (place <= {{ top }} OR spread > {{ max_devices }})
  WHEN 'device' THEN spread > 1 AND (place <= {{ top }} OR spread > {{ max_users }})
  ELSE TRUE
END
ORDER BY kind, place
