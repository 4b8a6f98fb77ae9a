{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='user_pseudo_id') }}

select
  user_pseudo_id,
  arg_max(user_id, event_timestamp) as resolved_user_id,
  list(distinct user_id) as all_user_ids,
  len(all_user_ids) as user_id_count,
  user_id_count > 1 as has_multiple_users,
  make_timestamp(max(event_timestamp)) as last_seen_at,
  strptime(max(event_date), '%Y%m%d')::date as last_seen_date
from {{ shards() }}
where user_pseudo_id is not null and user_id not in ('', 'null', 'none', 'undefined')
group by user_pseudo_id
