"""The models as Dagster assets, and the IO manager that publishes them."""
