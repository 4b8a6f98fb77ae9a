analytics:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('IDENTITY_WAREHOUSE') }}" # An absolute path, since dbt runs in its own folder.
      schema: analytics
