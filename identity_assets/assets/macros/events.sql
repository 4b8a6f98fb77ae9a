{# The events that GA4 counts as revenue, and as refunds. #}

{% macro is_purchase(name='event_name') -%}
  {{ name }} IN (
    'purchase', 'ecommerce_purchase', 'in_app_purchase', 'app_store_subscription_convert', 'app_store_subscription_renew'
  )
{%- endmacro %}

{% macro is_refund(name='event_name') -%}
  {{ name }} IN ('refund', 'app_store_refund')
{%- endmacro %}

{% set has_money %}({{ is_purchase() }} OR {{ is_refund() }}){% endset %}
