-- The commonest paths to a conversion. Neighbouring touches of one channel show as one.
WITH turns AS (
  SELECT conversion_id, touch_number, channel, revenue
  FROM {{ ref('touchpoints') }}
  QUALIFY channel != COALESCE(LAG(channel) OVER (PARTITION BY conversion_id ORDER BY touch_number), '')
),

paths AS (
  SELECT STRING_AGG(channel, ' → ' ORDER BY touch_number) AS path, MAX(revenue) AS revenue
  FROM turns
  GROUP BY conversion_id
)

SELECT path, COUNT(*) AS conversions, SUM(revenue) AS revenue
FROM paths
GROUP BY path
ORDER BY 2 DESC, 1
LIMIT {{ shown }}
