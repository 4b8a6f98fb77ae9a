-- A day's events of one session fold into one row, unless they differ in something that a mart asks about.
{% import 'macros/facts.sql' as facts with context %}

{% set alike -%}
  resolved_user_id, event_date, user_pseudo_id, session_id, is_identified, device_category, country,
  source, medium, campaign, is_ad_click, is_purchase, transaction_id, amount
  {%- for name in links %}, link_{{ name }}{% endfor %}
{%- endset %}

WITH events AS (
  SELECT
    resolved_user_id, event_date, user_pseudo_id, session_id, is_identified, is_backstitched, event_name,
    device_category, country, source, medium, campaign, is_engaged,
    {{ facts.event_order }},
    NULLIF(page_location, '') AS page_location,
    -- A link that names its own medium has the last word.
    COALESCE(NULLIF(click_id, '') IS NOT NULL OR REGEXP_CONTAINS(page_location, r'[?&](gclid|gbraid|wbraid)=[^&#]'), FALSE)
      AND NOT COALESCE(medium = 'organic' AND page_location LIKE '%utm_medium=organic%', FALSE) AS is_ad_click,
    {{ facts.purchase_columns() }}
    {%- for name, column in links.items() %},
    CAST(`{{ column }}` AS STRING) AS link_{{ name }}
    {%- endfor %}
  FROM {{ ref('stitched_events') }}
  WHERE {{ scope }}
),

folded AS (
  SELECT
    {{ alike }},
    {{ facts.first_row(facts.event_order ~ ', page_location', facts.event_order ~ ', page_location') }} AS opening,
    MAX(event_timestamp) AS last_timestamp,
    MIN(IF(is_identified AND NOT is_backstitched, event_timestamp, NULL)) AS sign_in_timestamp,
    COUNT(*) AS event_count,
    COUNTIF(event_name = 'page_view') AS page_views,
    LOGICAL_OR(is_engaged) AS is_engaged
  FROM events
  GROUP BY {{ alike }}, page_location IS NULL, IF(is_purchase, event_timestamp, NULL)
)

SELECT
  * EXCEPT (opening),
  opening.event_timestamp, opening.batch_page_id, opening.batch_ordering_id, opening.batch_event_index, opening.page_location
FROM folded
