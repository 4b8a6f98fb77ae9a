SELECT resolved_user_id, COUNT(DISTINCT session_date) AS active_days
FROM {{ ref('sessions') }}
WHERE {{ scope }}
GROUP BY resolved_user_id
