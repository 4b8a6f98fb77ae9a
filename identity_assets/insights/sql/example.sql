-- A user worth explaining: a few devices, a guest checkout linked to them, and a long way to their first sign-in.
SELECT customer_id
FROM {{ ref('customer_360') }} AS customers
JOIN {{ ref('identity_resolved') }} AS visitors USING (customer_id)
WHERE resolved_user_id = customer_id AND is_identified AND device_count BETWEEN 2 AND 4
ORDER BY link_status = 'linked' DESC, device_count DESC, sessions_before_sign_in DESC, customer_id
LIMIT 1
