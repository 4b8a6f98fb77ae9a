-- The touches of a customer's conversions, and of those made on a device.
SELECT
  conversion_id, event_name, UNIX_MICROS(converted_at) AS converted_at, conversions.revenue, refunds,
  UNIX_MICROS(started_at) AS started_at, touches.session_id, channel, source, campaign, {{ models | join(', ') }}
FROM {{ ref('conversions') }} AS conversions
JOIN {{ ref('touchpoints') }} AS touches USING (conversion_id)
WHERE conversions.customer_id = {{ customer | literal }}{% if device %} OR user_pseudo_id = {{ device | literal }}{% endif %}
ORDER BY 3, conversion_id, touch_number
