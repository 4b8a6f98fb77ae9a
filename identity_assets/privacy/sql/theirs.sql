-- The IDs that are the subjects' own. Only a watched device has all its events among the traces.
WITH of_devices AS (
  SELECT device_hash, session_hash, is_removed OR last_at <= until AS goes
  FROM {{ judged }} AS trace
  JOIN {{ watched }} AS watched ON watched.id_hash = trace.device_hash
)

SELECT id_hash, 'user' AS kind FROM {{ users }}
UNION ALL
SELECT device_hash, 'device' FROM of_devices GROUP BY device_hash HAVING LOGICAL_AND(goes)
UNION ALL
SELECT session_hash, 'session' FROM of_devices WHERE session_hash IS NOT NULL GROUP BY session_hash HAVING LOGICAL_AND(goes)
UNION ALL
SELECT DISTINCT device_hash, 'signed_in_on'
FROM {{ judged }} AS trace
JOIN {{ users }} AS users ON users.id_hash = trace.user_hash
WHERE device_hash IS NOT NULL
