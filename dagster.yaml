# Every asset is in one pool, so the daemon starts one run at a time.
concurrency:
  pools:
    granularity: run
    default_limit: 1

# A run whose process was killed would otherwise hold the pool for good.
run_monitoring:
  enabled: true
  max_runtime_seconds: 43200

telemetry:
  enabled: false
