-- How many conversions took how many touches, and how many half hours from the first.
SELECT touch_count, DIV(UNIX_MICROS(converted_at) - UNIX_MICROS(started_at), 1800000000) / 2 AS hours, COUNT(*) AS conversions
FROM {{ ref('touchpoints') }} AS touchpoints
JOIN {{ ref('conversions') }} AS conversions USING (conversion_id)
WHERE touch_number = 1 AND started_at IS NOT NULL
GROUP BY 1, 2
