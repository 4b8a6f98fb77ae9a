"""What a run would be billed on BigQuery: `make bench-bigquery`. docs/bigquery.md gives the method."""
