-- Both limits are applied to all sign-ins at once, so what is in quarantine depends on the events alone.
{% import 'macros/limits.sql' as limits with context %}

SELECT user_pseudo_id, CAST(NULL AS STRING) AS user_id FROM ({{ limits.crowded_devices(ref('_sign_ins')) }})
UNION ALL
SELECT NULL, user_id FROM ({{ limits.widespread_users(ref('_sign_ins')) }})
