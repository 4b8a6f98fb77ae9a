{# An incremental run opens only the window's four files. #}
{% macro shards() %}
  {% set folder = env_var('BASELINE_SOURCE') %}
  {% if is_incremental() %}
    read_parquet([
      {% for back in range(4) %}
        '{{ folder }}/events_{{ (run_started_at - modules.datetime.timedelta(back)).strftime("%Y%m%d") }}.parquet',
      {% endfor %}
    ])
  {% else %}
    read_parquet('{{ folder }}/*.parquet')
  {% endif %}
{% endmacro %}
