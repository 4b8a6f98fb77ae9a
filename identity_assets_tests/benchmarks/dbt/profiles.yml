baseline:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('BASELINE_WAREHOUSE') }}"
      settings:
        preserve_insertion_order: false
