-- One typed, flat row for each exported event.
{% import 'macros/events.sql' as kinds %}
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/user_ids.sql' as user_ids with context %}

{#- A parameter that was sent twice counts at its first. #}
{% macro param(name, pairs='event_params') -%}
  (SELECT p.value FROM UNNEST({{ pairs }}) AS p WITH OFFSET AS n WHERE p.key = {{ name | literal }} ORDER BY n LIMIT 1)
{%- endmacro %}

{% macro text(value) -%}
  COALESCE({{ value }}.string_value, CAST({{ value }}.int_value AS STRING))
{%- endmacro %}

{% macro any_text(value) -%}
  COALESCE(
    {{ text(value) }},
    REGEXP_REPLACE(CAST(COALESCE({{ value }}.double_value, {{ value }}.float_value) AS STRING), r'\.0$', '')
  )
{%- endmacro %}

{% macro stated(text) -%}
  IF({{ text }} IN ('', '(not set)'), NULL, {{ text }})
{%- endmacro %}

{% macro finite(number) -%}
  IF(IS_NAN({{ number }}) OR IS_INF({{ number }}), NULL, {{ number }})
{%- endmacro %}

{% macro last_click(record, field) -%}
  {{ stated('session_traffic_source_last_click_' ~ record ~ '_campaign_' ~ field) }}
{%- endmacro %}

{#- The first exports with this record had no `cross_channel_campaign`, and named an Ads click apart. #}
{% macro reported(field, of_google_ads) -%}
  CASE
    WHEN {{ last_click('cross_channel', 'source') }} IS NOT NULL THEN {{ last_click('cross_channel', field) }}
    WHEN {{ last_click('google_ads', 'campaign_name') }} IS NOT NULL THEN {{ of_google_ads }}
    ELSE {{ last_click('manual', field) }}
  END
{%- endmacro %}

{% macro first_touch(field) -%}
  IF(event_name IN ('first_visit', 'first_open'), {{ stated('traffic_source_' ~ field) }}, NULL)
{%- endmacro %}

{#- A record is put together from its fields, so that every form gives the same: NULL if it has no value. #}
{% macro whole(path) -%}
  {%- set type = ga4.PATHS[path] -%}
  {%- if type.fields is defined -%}
    IF(
      {% for leaf in ga4.leaves(path) %}{{ ga4.column_name(leaf) }} IS NULL{{ ' AND ' if not loop.last }}{% endfor %},
      NULL,
      STRUCT({% for field in type.fields %}{{ whole(path ~ '.' ~ field.name) }} AS {{ field.name }}{{ ', ' if not loop.last }}{% endfor %})
    )
  {%- elif type.element is defined -%}
    COALESCE({{ path }}, [])
  {%- else -%}
    {{ ga4.column_name(path) }}
  {%- endif -%}
{%- endmacro %}

WITH events AS (
  SELECT
    *
    {%- for name in params %},
    {%- if name in ('currency', 'value') and name not in settings.carried_params %}
    IF({{ kinds.has_money }}, {{ param(name) }}, NULL) AS p_{{ name }}
    {%- else %}
    {{ param(name) }} AS p_{{ name }}
    {%- endif %}
    {%- endfor %}
    {%- for name in carried %},
    {{ param(name) }} AS carried_{{ loop.index }}
    {%- endfor %}
    {%- for name in carried_properties(settings) %},
    {{ param(name, 'user_properties') }} AS user_property_{{ loop.index }}
    {%- endfor %}
  FROM {{ export }}
),

valued AS (
  SELECT
    *,
    IF(
      {{ kinds.has_money }},
      COALESCE(p_value.double_value, p_value.float_value, p_value.int_value, SAFE_CAST(p_value.string_value AS FLOAT64)),
      NULL
    ) AS sent_value
  FROM events
)

{% set flat %}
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
  device_category,
  geo_country AS country,
  p_page_location.string_value AS page_location,
  COALESCE({{ text('p_session_engaged') }} IN ('1', 'true'), FALSE) AS is_engaged,
  -- Before mid-2023 the export had these as parameters only.
  COALESCE(collected_traffic_source_manual_source, {{ text('p_source') }}) AS source,
  COALESCE(collected_traffic_source_manual_medium, {{ text('p_medium') }}) AS medium,
  COALESCE(collected_traffic_source_manual_campaign_name, {{ text('p_campaign') }}) AS campaign,
  COALESCE(collected_traffic_source_gclid, p_gclid.string_value, p_gbraid.string_value, p_wbraid.string_value) AS click_id,
  COALESCE({{ stated('ecommerce_transaction_id') }}, {{ text('p_transaction_id') }}, ecommerce_transaction_id) AS transaction_id,
  {{ finite('ecommerce_purchase_revenue') }} AS purchase_revenue,
  {{ finite('ecommerce_purchase_revenue_in_usd') }} AS purchase_revenue_in_usd,
  batch_page_id,
  batch_ordering_id,
  batch_event_index,
  {{ property | default('main') | literal }} AS property,
  {{ text('p_currency') }} AS currency,
  -- App stores report millionths. No currency has 200,000 units to the dollar, and none has under 0.2.
  {{ finite('sent_value') }} / IF(
    event_name NOT IN ('purchase', 'refund') AND ABS(sent_value) / 200000 > NULLIF(ABS(event_value_in_usd), 0), 1000000, 1
  ) AS event_value,
  IF({{ 'TRUE' if 'event_value_in_usd' in settings.export_columns else kinds.has_money }}, {{ finite('event_value_in_usd') }}, NULL) AS event_value_in_usd,
  {{ finite('ecommerce_refund_value') }} AS refund_value,
  {{ finite('ecommerce_refund_value_in_usd') }} AS refund_value_in_usd,
  NULLIF(LOWER({{ text('p_ignore_referrer') }}) IN ('1', 'true'), FALSE) AS is_referrer_ignored,
  COALESCE({{ stated('collected_traffic_source_dclid') }}, {{ stated(text('p_dclid')) }}) AS dclid,
  {{ stated(text('p_msclkid')) }} AS msclkid,
  {{ reported('source', "'google'") }} AS ga4_source,
  {{ reported('medium', "'cpc'") }} AS ga4_medium,
  {{ reported('campaign_name', last_click('google_ads', 'campaign_name')) }} AS ga4_campaign,
  {{ last_click('cross_channel', 'default_channel_group') }} AS ga4_channel,
  {{ first_touch('source') }} AS first_source,
  {{ first_touch('medium') }} AS first_medium,
  {{ first_touch('name') }} AS first_campaign
  {%- for column in carried.values() %},
  {{ any_text('carried_' ~ loop.index) }} AS `{{ column }}`
  {%- endfor %}
  {%- for column in carried_properties(settings).values() %},
  {{ any_text('user_property_' ~ loop.index) }} AS `{{ column }}`
  {%- endfor %}
  {%- for path, column in carried_paths(settings).items() %},
  {{ whole(path) }} AS `{{ column }}`
  {%- endfor %}
FROM valued
{% endset %}

{% if settings.user_id_from %}
SELECT * EXCEPT (user_id), {{ user_ids.filled('user_id') }} AS user_id, {{ user_ids.replaced('user_id') }} AS _sent_user_id
FROM ({{ flat }})
{% else %}
{{ flat }}
{% endif %}
