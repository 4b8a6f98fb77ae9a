{{ config(
  materialized='incremental', incremental_strategy='append', pre_hook="{{ delete_window() }}", post_hook="{{ repair() }}"
) }}

-- The columns of stitched_events. Those that the benchmark's export has no field for are constants.
with events as (
  select
    strptime(event_date, '%Y%m%d')::date as event_date,
    event_timestamp, event_name, user_pseudo_id, user_id,
    {{ param('ga_session_id') }}.int_value as ga_session_id,
    stream_id, platform, device.category as device_category, geo.country,
    coalesce({{ param('session_engaged') }}.string_value = '1', false) as is_engaged,
    {% for name in ['page_location', 'source', 'medium', 'campaign', 'dclid', 'msclkid'] %}
    {{ param(name) }}.string_value as {{ name }},
    {% endfor %}
    coalesce({{ param('gclid') }}.string_value, {{ param('gbraid') }}.string_value, {{ param('wbraid') }}.string_value) as click_id,
    coalesce(ecommerce.transaction_id, {{ param('transaction_id') }}.string_value) as transaction_id,
    nullif({{ param('ignore_referrer') }}.string_value = 'true', false) as is_referrer_ignored,
    if(event_name = 'purchase', {{ param('currency') }}.string_value, null) as currency,
    if(event_name = 'purchase', {{ param('value') }}.double_value, null) as event_value,
    ecommerce.purchase_revenue,
    {% for name in ['purchase_revenue_in_usd', 'event_value_in_usd', 'refund_value', 'refund_value_in_usd'] %}
    null::double as {{ name }},
    {% endfor %}
    {% for name in ['batch_page_id', 'batch_ordering_id', 'batch_event_index'] %}
    null::bigint as {{ name }},
    {% endfor %}
    {% for name in ['ga4_source', 'ga4_medium', 'ga4_campaign', 'ga4_channel', 'first_source', 'first_medium', 'first_campaign'] %}
    null::varchar as {{ name }},
    {% endfor %}
    'main' as property
  from {{ shards() }}
)

select events.*, {{ identity_columns() }}
from events {{ identity_joins() }}
