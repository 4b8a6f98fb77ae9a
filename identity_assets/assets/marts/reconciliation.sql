-- Where the events and revenue of the people in scope went.
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/orders.sql' as orders with context %}
{% import 'macros/visitors.sql' as visitors with context %}

{% set by_customer = person == 'customer_id' %}
{% set people -%}
  {% if by_customer and is_staged %}{{ visitors.of_customers(scope) }}
  {%- else %}(SELECT * FROM {{ ref('_visitors') }} WHERE {{ scope }}){% endif %}
{%- endset %}
{% set sent -%}
  (
    SELECT * FROM {{ ref('_orders') }} AS sent
    {%- if by_customer %}
    LEFT JOIN (SELECT resolved_user_id, customer_id FROM {{ people if is_staged else ref('identity_resolved') }}) AS links
      USING (resolved_user_id)
    {%- endif %}
    WHERE {{ scope }}
  )
{%- endset %}

{% set no_session = "'no session'" if needs_session else "'eligible'" %}
{% set line -%}
  CASE WHEN resolved_user_id IS NULL THEN 'no identity' WHEN session_id IS NULL THEN {{ no_session }} ELSE 'eligible' END
{%- endset %}

WITH orders AS (
  SELECT {{ line }} AS line, amount, repeated_amount
  FROM {{ orders.of_customers(sent) if by_customer else sent }}
),

lines AS (
  {% if is_staged and table != 'sessions' -%}
  -- `sessions` has been reconciled with the visits, in the step that summed them up here.
  SELECT
    IF(has_session, 'eligible', {{ no_session }}) AS line,
    IF(has_session, event_count - COALESCE(events_without_session, 0), events_without_session) AS events,
    0 AS amount
  FROM {{ people }} AS people, UNNEST([TRUE, FALSE]) AS has_session
  {%- else -%}
  SELECT {{ line }} AS line, event_count AS events, 0 AS amount FROM {{ identity.visits(scope) }}
  {%- endif %}
  UNION ALL
  SELECT line, 0, amount FROM orders
  UNION ALL
  SELECT 'repeated transactions', 0, repeated_amount FROM orders
  UNION ALL
  SELECT 'in the table', event_count, ROUND(revenue * 1000000) FROM {{ rows }}
)

-- The millionths are floats here, which cannot overflow.
SELECT line, SUM(events) AS events, SUM(amount) AS amount, SUM(ABS(amount)) AS size FROM lines GROUP BY line
