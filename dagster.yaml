# Every asset is in one pool, so the daemon starts one run at a time.
concurrency:
  pools:
    granularity: run
    default_limit: 1

# Frees the pool when a run's process dies.
run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 60

telemetry:
  enabled: false
