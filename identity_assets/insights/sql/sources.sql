-- The referrers that look false, and the largest sources that have no channel.
WITH sources AS (
  SELECT
    source,
    medium,
    channel,
    COUNT(*) AS session_count,
    COUNTIF(session_number = 1) AS first_sessions,
    COUNTIF(purchases > 0) AS buying_sessions,
    SUM(purchases) AS purchases,
    ROUND(SUM(revenue), 2) AS revenue
  FROM {{ ref('user_journey') }}
  GROUP BY source, medium, channel
),

compared AS (
  SELECT
    *,
    SUM(session_count) OVER () - session_count AS other_sessions,
    SUM(buying_sessions) OVER () - buying_sessions AS other_buying_sessions
  FROM sources
)

SELECT source, medium, channel, session_count, first_sessions, purchases, revenue
FROM compared
WHERE NOT REGEXP_CONTAINS(source || ' ' || medium, {{ email_like | literal }})
  AND (
    channel = 'Unassigned'
    OR (
      channel = 'Referral' AND LOWER(medium) = 'referral'
      AND REGEXP_CONTAINS(source, r'^[\w-]+(\.[\w-]+)+$')
      -- Webmail also brings back people who came before, and really does send them.
      AND NOT REGEXP_CONTAINS(source, r'(^|\.)(mail|webmail|outlook)\.|\.android\.gm$')
      AND buying_sessions >= GREATEST(3, other_buying_sessions / 100)
      AND buying_sessions * other_sessions >= 2 * other_buying_sessions * session_count
      AND first_sessions <= session_count / 5
    )
  )
QUALIFY ROW_NUMBER() OVER (PARTITION BY channel ORDER BY IF(channel = 'Referral', purchases, session_count) DESC, source, medium) <= {{ top }}
ORDER BY IF(channel = 'Referral', purchases, session_count) DESC, source, medium
