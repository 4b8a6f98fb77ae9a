-- One typed, flat row for each exported event.
{% import 'macros/ids.sql' as ids with context %}

{#- A parameter that was sent twice counts at its first. #}
{% macro param(name) -%}
  (SELECT p.value FROM UNNEST(event_params) AS p WITH OFFSET AS n WHERE p.key = {{ name | literal }} ORDER BY n LIMIT 1)
{%- endmacro %}

{% macro text(value) -%}
  COALESCE({{ value }}.string_value, CAST({{ value }}.int_value AS STRING))
{%- endmacro %}

{% macro finite(number) -%}
  IF(IS_NAN({{ number }}) OR IS_INF({{ number }}), NULL, {{ number }})
{%- endmacro %}

WITH events AS (
  SELECT
    * EXCEPT (event_params)
    {%- for name in params %},
    {{ param(name) }} AS p_{{ name }}
    {%- endfor %}
    {%- for name in carried %},
    {{ param(name) }} AS carried_{{ name }}
    {%- endfor %}
  FROM {{ export }}
)

SELECT
  event_date,
  event_timestamp,
  event_name,
  NULLIF({{ ids.trimmed('user_pseudo_id') }}, '') AS user_pseudo_id,
  user_id,
  COALESCE(
    p_ga_session_id.int_value,
    SAFE_CAST(REGEXP_EXTRACT(p_ga_session_id.string_value, r'^\s*(\d+)\s*$') AS INT64),
    -- Server-side tags sometimes send the session cookie as it is: s1747075570$o5$g1
    SAFE_CAST(REGEXP_EXTRACT(p_ga_session_id.string_value, r'^(?:GS\d\.\d\.)?s(\d+)\$') AS INT64)
  ) AS ga_session_id,
  stream_id,
  platform,
  category AS device_category,
  country,
  p_page_location.string_value AS page_location,
  COALESCE({{ text('p_session_engaged') }} IN ('1', 'true'), FALSE) AS is_engaged,
  -- Before mid-2023 the export had these as parameters only.
  COALESCE(manual_source, {{ text('p_source') }}) AS source,
  COALESCE(manual_medium, {{ text('p_medium') }}) AS medium,
  COALESCE(manual_campaign_name, {{ text('p_campaign') }}) AS campaign,
  COALESCE(gclid, p_gclid.string_value, p_gbraid.string_value, p_wbraid.string_value) AS click_id,
  COALESCE(transaction_id, {{ text('p_transaction_id') }}) AS transaction_id,
  {{ finite('purchase_revenue') }} AS purchase_revenue,
  {{ finite('purchase_revenue_in_usd') }} AS purchase_revenue_in_usd,
  batch_page_id,
  batch_ordering_id,
  batch_event_index
  {%- for name, column in carried.items() %},
  COALESCE(
    {{ text('carried_' ~ name) }},
    REGEXP_REPLACE(CAST(COALESCE(carried_{{ name }}.double_value, carried_{{ name }}.float_value) AS STRING), r'\.0$', '')
  ) AS `{{ column }}`
  {%- endfor %}
FROM events
