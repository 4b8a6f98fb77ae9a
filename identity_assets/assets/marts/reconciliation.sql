-- Where every stitched event and its revenue went. Days that this step leaves alone are read from
-- `_activity`, which was reconciled when they were written.
{% import 'macros/facts.sql' as facts with context %}

{% set columns = 'resolved_user_id, session_id, ' ~ facts.event_order %}
{% set events -%}
  (
    SELECT
      *,
      CASE
        WHEN resolved_user_id IS NULL THEN 'no identity'
        {% if needs_session %}WHEN session_id IS NULL THEN 'no session'{% endif %}
        ELSE 'eligible'
      END AS line
    FROM (
      SELECT {{ columns }}, event_count, is_purchase, transaction_id, amount
      FROM {{ ref('_activity') }}
      WHERE NOT ({{ on_days(days) }})
      {% if days %}
      UNION ALL
      SELECT {{ columns }}, 1, {{ facts.purchase_columns() }} FROM {{ ref('stitched_events') }} WHERE {{ on_days(days) }}
      {% endif %}
    )
  )
{%- endset %}

{% set sent -%}
  {{ events }} AS events
  {% if person == 'customer_id' %}
  LEFT JOIN (SELECT resolved_user_id, customer_id FROM {{ ref('identity_resolved') }}) AS links USING (resolved_user_id)
  {% endif %}
{%- endset %}

SELECT line, SUM(event_count) AS events, SUM(event_count * amount) AS amount
FROM {{ events }}
GROUP BY line
UNION ALL
SELECT 'repeated transactions', 0, SUM((event_count - purchases) * amount)
FROM {{ facts.purchases(sent, person) }}
WHERE line = 'eligible'
UNION ALL
SELECT 'in the table', SUM(event_count), SUM({{ facts.micros('revenue') }})
FROM {{ ref(table) }}
