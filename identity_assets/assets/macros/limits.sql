{# Who is over a limit. `sign_ins` is any relation of devices and valid user IDs. #}

{% macro crowded_devices(sign_ins) -%}
  SELECT user_pseudo_id, COUNT(DISTINCT user_id) AS user_id_count FROM {{ sign_ins }}
  GROUP BY user_pseudo_id HAVING user_id_count > {{ settings.max_users_per_device }}
{%- endmacro %}

{% macro widespread_users(sign_ins) -%}
  SELECT user_id, COUNT(DISTINCT user_pseudo_id) AS devices FROM {{ sign_ins }}
  GROUP BY user_id HAVING devices > {{ settings.max_devices_per_user }}
{%- endmacro %}

{# What the checks judge. A block leaves the culprit in no table but the raw events, so a check by itself reads those. #}
{% macro evidence() -%}
  {% if is_staged -%}
    {{ ref('_sign_ins') }}
  {%- else -%}
    {% with scope = on_days(days) %}(
      {% include 'core/sign_ins.sql' %}
    ){% endwith %}
  {%- endif %}
{%- endmacro %}

{% macro devices_out_of_range() -%}
  {% set in_mapping -%}
    SELECT user_pseudo_id, user_id_count FROM {{ ref('identity_mapping') }}
    WHERE COALESCE(user_id_count, 0) NOT BETWEEN 1 AND {{ settings.max_users_per_device }}
  {%- endset %}
  {% if is_staged and settings.guard == 'block' -%}
    {{ in_mapping }}
  {%- else -%}
    SELECT user_pseudo_id, MAX(user_id_count) AS user_id_count
    FROM ({{ crowded_devices(evidence()) }} {{ 'UNION ALL ' ~ in_mapping if is_built }})
    GROUP BY user_pseudo_id
  {%- endif %}
{%- endmacro %}

{% macro users_out_of_range() -%}
  {% if is_staged and settings.guard == 'block' -%}
    SELECT user_id, COUNT(*) AS devices
    FROM (SELECT user_id FROM {{ ref('identity_mapping') }}, UNNEST(all_user_ids) AS user_id)
    GROUP BY user_id HAVING devices > {{ settings.max_devices_per_user }}
  {%- else -%}
    {{ widespread_users(evidence()) }}
  {%- endif %}
{%- endmacro %}
