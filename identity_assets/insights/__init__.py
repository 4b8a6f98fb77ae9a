"""Questions about what was stitched. They only read, and they never import Dagster."""
