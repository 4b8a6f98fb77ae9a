{{ config(
  materialized='incremental',
  incremental_strategy='append',
  pre_hook="{% if is_incremental() %}delete from {{ this }} where event_date >= date '{{ run_started_at.date() }}' - 3{% endif %}"
) }}

select
  strptime(events.event_date, '%Y%m%d')::date as event_date,
  event_timestamp,
  event_name,
  user_pseudo_id,
  user_id,
  list_filter(event_params, lambda p: p.key = 'ga_session_id')[1].value.int_value as ga_session_id,
  coalesce(mapping.resolved_user_id, user_pseudo_id) as resolved_user_id,
  mapping.resolved_user_id is not null as is_identified,
  coalesce(has_multiple_users, false) as is_shared_device,
  coalesce(mapping.resolved_user_id, user_pseudo_id) || '_' || ga_session_id as session_id
from {{ shards() }} as events
left join {{ ref('mapping') }} as mapping using (user_pseudo_id)
