-- Each conversion's path through its customer's sessions, on whichever device.
{% import 'macros/credit.sql' as credit with context %}

WITH touches AS (
  {{ credit.touches(
    ref('conversions'), credit.with_customer(ref('sessions')), 'customer_id', ['session_id', 'source', 'medium', 'campaign']
  ) }}
)

SELECT * REPLACE (COALESCE(source, '(direct)') AS source, COALESCE(medium, '(none)') AS medium)
FROM touches
