"""GA4 identity resolution as a Dagster asset graph."""
