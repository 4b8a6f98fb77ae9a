{% macro identity_joins() %}
  left join {{ ref('mapping') }} as mapping on mapping.user_pseudo_id = events.user_pseudo_id
  left join (
    select user_pseudo_id, ga_session_id, min(user_id) as sole_user from {{ ref('sign_ins') }}
    group by all having min(user_id) = max(user_id)
  ) as sessions on sessions.user_pseudo_id = events.user_pseudo_id and sessions.ga_session_id = events.ga_session_id
{% endmacro %}

{% macro identity_columns() %}
  coalesce(events.user_id, sole_user, latest_user, events.user_pseudo_id) as resolved_user_id,
  coalesce(events.user_id, latest_user) is not null as is_identified,
  events.user_id is null and latest_user is not null as is_backstitched,
  coalesce(has_multiple_users, false) as is_shared_device,
  coalesce(events.user_id, sole_user, latest_user, events.user_pseudo_id) || '_' || events.ga_session_id as session_id,
  case
    when events.user_id is not null then 'own' when sole_user is not null then 'session'
    when latest_user is not null then 'device'
  end as identity_rule
{% endmacro %}

{# Older rows of the devices that signed in during the window; of those, only the ones that come out differently. #}
{% macro repair() %}
  {% if is_incremental() and env_var('BASELINE_REPAIRS') == 'yes' %}
    update {{ this }} as stored set
      resolved_user_id = fixed.resolved_user_id, is_identified = fixed.is_identified,
      is_backstitched = fixed.is_backstitched, is_shared_device = fixed.is_shared_device,
      session_id = fixed.session_id, identity_rule = fixed.identity_rule
    from (
      select events.rowid as row_number, events.resolved_user_id as was_user, events.identity_rule as was_rule,
        events.is_shared_device as was_shared, {{ identity_columns() }}
      from {{ this }} as events {{ identity_joins() }}
      where events.event_date < {{ window_start() }} and events.user_pseudo_id in (
        select user_pseudo_id from {{ ref('sign_ins') }} where event_date >= {{ window_start() }}
      )
    ) as fixed
    where stored.rowid = fixed.row_number
      and (was_user, was_rule, was_shared) is distinct from (fixed.resolved_user_id, fixed.identity_rule, fixed.is_shared_device)
  {% endif %}
{% endmacro %}
