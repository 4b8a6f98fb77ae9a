{# What the marts agree on about order and money. #}

{% set event_order = 'event_timestamp, batch_page_id, batch_ordering_id, batch_event_index' %}

{# The same as one text. #}
{% macro moment() -%}
  {% for name in event_order.split(', ') %}{{ " || ' ' || " if not loop.first }}COALESCE(CAST({{ name }} AS STRING), ''){% endfor %}
{%- endmacro %}

{# An aggregate: the value from the group's first row. #}
{% macro first(value, order) -%}
  ARRAY_AGG({{ value }} ORDER BY {{ order }} LIMIT 1)[OFFSET(0)]
{%- endmacro %}

{# The same for several columns, as a struct. #}
{% macro first_row(columns, order) -%}
  {% set fields %}{% for name in columns.split(', ') %}{{ name }} AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}{% endset -%}
  {{ first('STRUCT(' ~ fields ~ ')', order) }}
{%- endmacro %}

{# Those columns again, out of the struct. #}
{% macro fields(struct, columns) -%}
  {% for name in columns.split(', ') %}{{ struct }}.{{ name }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{# A row's place in its group, as ten digits. #}
{% macro place(group) -%}
  CAST(1000000000 + RANK() OVER (PARTITION BY {{ group }} ORDER BY {{ event_order }}) AS STRING)
{%- endmacro %}

{# An aggregate over rows with a `place`: the first text that is not NULL, in half the memory that `first` takes.
   The text itself breaks ties, so that engines and reruns agree. #}
{% macro first_known(column) -%}
  SUBSTR(MIN(place || {{ column }}), 11)
{%- endmacro %}

{# Money is added up in millionths, because a sum of floats depends on their order. #}
{% macro micros(amount) -%}
  SAFE_CAST(ROUND({{ amount }} * 1000000) AS INT64)
{%- endmacro %}

{% macro money(micros) -%}
  COALESCE({{ micros }}, 0) / 1000000
{%- endmacro %}

{# An aggregate: millionths as money. Whole units are added apart from the rest, so that neither sum can overflow. #}
{% macro total(micros) -%}
  {{ money('CAST(SUM(DIV(%s, 1000000)) AS FLOAT64) * 1000000 + SUM(MOD(%s, 1000000))' % (micros, micros)) }}
{%- endmacro %}
