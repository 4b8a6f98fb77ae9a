-- A day's events of one device and session fold into one row, unless they differ in something that a mart asks about.
-- So each purchase and refund has a row of its own.
{% import 'macros/events.sql' as kinds %}
{% import 'macros/facts.sql' as facts with context %}
{% import 'macros/identity.sql' as identity with context %}
{% import 'macros/ids.sql' as ids with context %}
{% import 'macros/money.sql' as money with context %}
{% import 'macros/traffic.sql' as traffic with context %}

{% set is_time_bounded = settings.strategy == 'time_bounded' %}
{% set visit -%}
  event_date, property, user_pseudo_id, ga_session_id, user_id, stream_id, platform, device_category, country,
  {{ traffic.record }}, {{ money.detail_columns }}, has_page {{- ', stretch' if is_time_bounded }}
  {%- for name in settings.link_params %}, link_{{ name }}{% endfor %}
{%- endset %}
{% set opening = facts.event_order ~ ', page_location' %}

WITH events AS (
  SELECT
    event_date, property, _events.user_pseudo_id, ga_session_id, event_name, stream_id, platform,
    {{ ids.trimmed('_events.user_id') }} AS user_id,
    device_category, country, is_engaged, {{ traffic.record }}, {{ facts.event_order }},
    NULLIF(page_location, '') AS page_location,
    COALESCE(page_location != '', FALSE) AS has_page,
    {{ money.details() }},
    {{ traffic.clues() }}
    {%- for name in settings.link_params %},
    CAST(_events.`{{ param_column(name) }}` AS STRING) AS link_{{ name }}
    {%- endfor %}
    {%- if is_time_bounded %},
    -- A visit is cut where a shared device changes hands, so that all of it has one owner.
    COALESCE(_long.until, _short.until) AS stretch
    {%- endif %}
  FROM (SELECT *, {{ kinds.has_money }} AS _has_money FROM {{ ref('raw_ga4_events') }} WHERE {{ scope }}) AS _events
  {{ identity.join_stretches() if is_time_bounded }}
),

-- Most events repeat their neighbours' clues, so they are folded once before the clues are weighed.
alike AS (
  SELECT
    {{ visit }}, {{ traffic.clue_columns }},
    {{ facts.first_row(opening, opening) }} AS opening,
    MAX(event_timestamp) AS last_timestamp,
    COUNT(*) AS event_count,
    COUNTIF(event_name = 'page_view') AS page_views,
    COUNTIF(event_name = 'screen_view') AS screen_views,
    LOGICAL_OR(is_engaged) AS is_engaged
  FROM events
  GROUP BY {{ visit }}, {{ traffic.clue_columns }}
),

folded AS (
  SELECT
    {{ visit }},
    {{ facts.first_row(opening, opening) }} AS opening,
    {{ traffic.best_touch() }},
    MAX(last_timestamp) AS last_timestamp,
    SUM(event_count) AS event_count,
    SUM(page_views) AS page_views,
    NULLIF(SUM(screen_views), 0) AS screen_views,
    LOGICAL_OR(is_engaged) AS is_engaged
  FROM {{ traffic.touches('(SELECT * EXCEPT (opening), ' ~ facts.fields('opening', opening) ~ ' FROM alike)') }}
  GROUP BY {{ visit }}
)

SELECT
  * EXCEPT (opening, touch),
  {{ facts.fields('opening', opening) }},
  {{ facts.fields('touch', traffic.touch_columns) }},
  {{ money.amounts() }}
FROM folded
