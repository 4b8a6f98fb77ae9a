{# What a purchase or refund event is worth. #}
{% import 'macros/events.sql' as kinds %}
{% import 'macros/facts.sql' as facts with context %}

{# The export writes 0 for an amount that it does not have. #}
{% macro _value(unit) -%}
  CASE
    WHEN NOT _has_money THEN NULL
    WHEN {{ kinds.is_refund() }} THEN ABS(COALESCE(NULLIF(refund_value{{ unit }}, 0), NULLIF(event_value{{ unit }}, 0)))
    WHEN _has_money THEN COALESCE(NULLIF(purchase_revenue{{ unit }}, 0), NULLIF(event_value{{ unit }}, 0))
  END
{%- endmacro %}

{# All that tells such raw events apart, and NULL on any other. It needs `kinds.has_money` as the column `_has_money`. #}
{% set detail_columns = 'money_event, transaction_id, moment, currency, local_value, usd_value' %}
{% macro details() -%}
  IF(_has_money, event_name, NULL) AS money_event,
  IF(_has_money, transaction_id, NULL) AS transaction_id,
  IF(_has_money, {{ facts.moment() }}, NULL) AS moment,
  IF(_has_money AND UPPER(TRIM(currency)) NOT IN ('', '(NOT SET)', 'NULL', 'UNDEFINED'), UPPER(TRIM(currency)), NULL) AS currency,
  {{ _value('') }} AS local_value,
  {{ _value('_in_usd') }} AS usd_value
{%- endmacro %}

{# From those: the value as it was sent, and the amount in the reporting currency. #}
{% macro amounts() -%}
  {% set in_currency %}IF(currency IS NULL OR currency = {{ settings.currency | literal }}, local_value, NULL){% endset -%}
  {% set value = 'COALESCE(usd_value, %s)' % in_currency if settings.currency == 'USD' else in_currency -%}
  COALESCE(local_value, usd_value) AS sent_value,
  IF(local_value IS NULL AND usd_value IS NOT NULL, 'USD', currency) AS sent_currency,
  {{ facts.micros('IF(ABS(%s) > 1e11, NULL, %s)' % (value, value)) }} AS amount
{%- endmacro %}
