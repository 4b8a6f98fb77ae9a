-- Each model's credit by channel and campaign, on some days.
SELECT
  model, channel, campaign,
  SUM(conversions) AS conversions, SUM(revenue) AS revenue,
  SUM(device_conversions) AS device_conversions, SUM(device_revenue) AS device_revenue, SUM(spend) AS spend
FROM {{ ref('attribution') }}
WHERE {{ on_days(days, 'conversion_date') }}
GROUP BY model, channel, campaign
