# Dagster keys a source's table as [source, table]. With our `name` as the source's, the graphs join by themselves.
sources:
  - name: shop
    schema: "{{ env_var('IDENTITY_DUCKDB_SCHEMA', 'main') }}"
    tables:
      - name: customer_360
