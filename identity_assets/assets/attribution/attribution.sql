-- What each model credits to each channel and campaign on each day, beside what was spent there.
{% import 'macros/credit.sql' as credit with context %}

-- An empty path is Direct too, so a kiosk's many direct sessions need not meet each of its orders.
WITH referred AS (
  SELECT * FROM {{ ref('sessions') }} WHERE channel != 'Direct'
),

device_touches AS (
  {{ credit.touches(ref('conversions'), 'referred', 'user_pseudo_id', ['channel', 'campaign']) }}
),

{% if spend -%}
spend AS (
  {% include 'attribution/spend.sql' %}
),
{%- endif %}

entries AS (
  {%- for kind, rows in [('customer', ref('touchpoints')), ('device', 'device_touches')] %}
  SELECT
    '{{ kind }}' AS kind, conversion_date, model, channel, campaign, revenue AS amount,
    CASE model {% for name in models %}WHEN '{{ name }}' THEN {{ name }} {% endfor %}END AS weight
  FROM {{ rows }} AS touches, UNNEST({{ models | list }}) AS model
  {{ 'UNION ALL' if spend or not loop.last }}
  {%- endfor %}
  {%- if spend %}
  SELECT 'spend', spend_date, model, channel, campaign, cost, 1 FROM spend, UNNEST({{ models | list }}) AS model
  {%- endif %}
)

{# A sum of floats depends on their order, unless they are whole numbers. #}
{% macro total(kind, value, unit) -%}
  SUM(IF(kind = '{{ kind }}', ROUND({{ value }} * {{ unit }}), 0)) / {{ unit }}
{%- endmacro -%}

SELECT
  conversion_date, model, channel, campaign,
  {{ total('customer', 'weight', '1e9') }} AS conversions,
  {{ total('customer', 'weight * amount', '1e6') }} AS revenue,
  {{ total('spend', 'amount', '1e6') }} AS spend,
  {{ total('device', 'weight', '1e9') }} AS device_conversions,
  {{ total('device', 'weight * amount', '1e6') }} AS device_revenue
FROM entries
WHERE weight > 0
GROUP BY conversion_date, model, channel, campaign
