-- The purchase and refund events, set apart so that orders can be worked out without reading all visits.
{% import 'macros/events.sql' as kinds %}

SELECT *, money_event AS event_name, {{ kinds.is_refund('money_event') }} AS is_refund
FROM {{ ref('visits') }}
WHERE {{ scope }} AND money_event IS NOT NULL
