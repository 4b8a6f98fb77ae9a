{% macro window_start() %} date '{{ env_var("BASELINE_DAY") }}' - 3 {% endmacro %}

{% macro delete_window() %}
  {% if is_incremental() %} delete from {{ this }} where event_date >= {{ window_start() }} {% endif %}
{% endmacro %}

{# An incremental run opens only the window's four files, which the benchmark names. #}
{% macro shards() %}
  read_parquet({{ env_var('BASELINE_WINDOW') if is_incremental() else env_var('BASELINE_ALL') }})
{% endmacro %}

{% macro param(name) %}
  event_params[list_position(list_transform(event_params, lambda p: p.key), '{{ name }}')].value
{% endmacro %}
