-- What goes with a forgotten person. Each trace gets `until`: its events up to that moment go.
-- `known` holds the requests, the excluded devices, and the link values and visitors that links.py found.
{% set never = 0 %}

WITH sign_ins AS (
  SELECT DISTINCT seen.device_hash, seen.session_hash, forgotten.until AS forgotten_at
  FROM {{ evidence }} AS seen
  LEFT JOIN {{ known }} AS forgotten ON forgotten.id_hash = seen.user_hash AND forgotten.kind = 'user'
  WHERE seen.user_hash IS NOT NULL
),

sessions AS (
  SELECT
    session_hash,
    LOGICAL_AND(forgotten_at IS NOT NULL) AS is_only_theirs,
    LOGICAL_AND(forgotten_at IS NULL) AS is_someone_elses
  FROM sign_ins
  GROUP BY session_hash
),

devices AS (
  SELECT
    id_hash AS device_hash,
    LOGICAL_OR(kind = 'excluded') AS is_excluded,
    MAX(IF(kind = 'device', until, NULL)) AS named_at,
    MAX(IF(kind = 'their_device', until, NULL)) AS theirs_until,
    MAX(IF(kind = 'visitor', until, NULL)) AS linked_until
  FROM (
    SELECT id_hash, kind, until FROM {{ known }}
    UNION ALL
    SELECT device_hash, 'their_device', forgotten_at FROM sign_ins
  )
  GROUP BY id_hash
),

carried AS (
  SELECT link_hashes, MAX(theirs.until) AS until
  FROM (SELECT DISTINCT link_hashes FROM {{ traces }})
  CROSS JOIN UNNEST(SPLIT(link_hashes, ',')) AS link_hash
  JOIN {{ known }} AS theirs ON theirs.id_hash = link_hash AND theirs.kind = 'link'
  GROUP BY link_hashes
)

SELECT
  trace.*,
  GREATEST(
    -- A device that was itself forgotten loses everything up to the request.
    COALESCE(devices.named_at, {{ never }}),
    CASE
      WHEN forgotten.id_hash IS NOT NULL THEN {{ always }}
      WHEN trace.user_hash IS NOT NULL OR sessions.is_someone_elses THEN {{ never }}
      WHEN trace.device_hash IS NULL OR devices.is_excluded THEN COALESCE(carried.until, {{ never }})
      WHEN sessions.is_only_theirs THEN {{ always }}
      WHEN devices.theirs_until IS NULL THEN COALESCE(devices.linked_until, {{ never }})
      ELSE GREATEST(
        devices.theirs_until, COALESCE(carried.until, {{ never }}), COALESCE(devices.linked_until, {{ never }})
      )
    END
  ) AS until
FROM {{ traces }} AS trace
LEFT JOIN {{ known }} AS forgotten ON forgotten.id_hash = trace.user_hash AND forgotten.kind = 'user'
LEFT JOIN sessions ON sessions.session_hash = trace.session_hash
LEFT JOIN devices ON devices.device_hash = trace.device_hash
LEFT JOIN carried ON carried.link_hashes = trace.link_hashes
