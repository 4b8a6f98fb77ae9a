"""Which channels and campaigns earned each conversion."""
