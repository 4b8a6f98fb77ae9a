{{ config(materialized='incremental', incremental_strategy='append', pre_hook="{{ delete_window() }}") }}

select
  strptime(event_date, '%Y%m%d')::date as event_date,
  user_pseudo_id,
  {{ param('ga_session_id') }}.int_value as ga_session_id,
  user_id,
  min(event_timestamp) as first_timestamp,
  max(event_timestamp) as last_timestamp
from {{ shards() }}
where user_pseudo_id is not null and user_id not in ('', 'null', 'none', 'undefined')
group by all
