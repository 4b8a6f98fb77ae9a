name: baseline
profile: baseline
flags:
  send_anonymous_usage_stats: false
