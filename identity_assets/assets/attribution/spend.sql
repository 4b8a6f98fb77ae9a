-- Spend goes to the channel of its campaign's sessions, which GA4's record can set, and takes their spelling.
-- A campaign without sessions goes by the rules.
{% from 'macros/channel.sql' import channel with context %}

{# Without what a spreadsheet changes as one types: case, kinds of space, and apostrophes. #}
{% macro plain(name) -%}
  LOWER(REPLACE(REPLACE(COALESCE({{ name }}, ''), CHR(160), ' '), CHR(8217), CHR(39)))
{%- endmacro %}

WITH visited AS (
  SELECT LOWER(source) AS source, LOWER(medium) AS medium, campaign, channel, COUNT(*) AS session_count
  FROM {{ ref('sessions') }}
  GROUP BY 1, 2, 3, 4
),

ruled AS (
  SELECT *, {{ channel('source', 'medium', 'campaign') }} AS channel
  FROM (SELECT DISTINCT source, medium, campaign FROM {{ spend }}) AS campaigns
),

placed AS (
  SELECT
    ruled.source, ruled.medium, ruled.campaign AS written,
    COALESCE(visited.channel, ruled.channel) AS channel,
    COALESCE(visited.campaign, ruled.campaign) AS campaign
  FROM ruled
  LEFT JOIN visited
    ON visited.source = LOWER(ruled.source)
    AND visited.medium = LOWER(ruled.medium)
    AND {{ plain('visited.campaign') }} = {{ plain('ruled.campaign') }}
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY ruled.source, ruled.medium, ruled.campaign
    ORDER BY session_count DESC, visited.channel = ruled.channel, visited.channel, visited.campaign
  ) = 1
)

SELECT spend_date, placed.channel, placed.campaign, micros / 1e6 AS cost
FROM {{ spend }} AS costs
JOIN placed
  ON placed.source = costs.source AND placed.medium = costs.medium
  AND COALESCE(placed.written, '') = COALESCE(costs.campaign, '')
