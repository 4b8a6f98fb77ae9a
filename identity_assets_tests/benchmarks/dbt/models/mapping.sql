{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='user_pseudo_id') }}

select
  user_pseudo_id,
  max((last_timestamp, user_id))[2] as latest_user,
  list_sort(list(distinct user_id)) as all_user_ids,
  len(all_user_ids) as user_id_count,
  user_id_count > 1 as has_multiple_users,
  make_timestamptz(min(first_timestamp)) as first_seen_at,
  make_timestamptz(max(last_timestamp)) as last_seen_at,
  max(event_date) as last_seen_date
from {{ ref('sign_ins') }}
{% if is_incremental() %}
  where user_pseudo_id in (select user_pseudo_id from {{ ref('sign_ins') }} where event_date >= {{ window_start() }})
{% endif %}
group by user_pseudo_id
