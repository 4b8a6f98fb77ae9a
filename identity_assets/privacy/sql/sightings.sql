-- Who signed in where, and who sent which link values: all that links.py needs.
WITH sessions AS (
  SELECT session_hash, MIN(user_hash) AS only_user
  FROM {{ evidence }}
  GROUP BY session_hash
  HAVING MIN(user_hash) = MAX(user_hash)
)

SELECT
  device_hash AS device,
  user_hash AS signed_in,
  sessions.only_user AS session_of,
  link_hashes,
  property IS NULL AS is_crm,
  MIN(COALESCE(first_at, 0)) AS first_at,
  MAX(COALESCE(last_at, 0)) AS last_at
FROM {{ evidence }} AS trace
LEFT JOIN sessions ON sessions.session_hash = trace.session_hash
WHERE user_hash IS NOT NULL OR link_hashes != ''
GROUP BY 1, 2, 3, 4, 5
ORDER BY 6, 1, 2, 3, 4
