-- Where some people's sessions came from.
SELECT session_id, channel FROM {{ ref('sessions') }} WHERE {{ one_of('resolved_user_id', people) }}
