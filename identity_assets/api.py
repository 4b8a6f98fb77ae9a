"""All that a code location of your own needs. Import these from `identity_assets`."""

from identity_assets.assets import MODELS
from identity_assets.assets.attribution.attribution import attribution
from identity_assets.assets.attribution.conversions import conversions
from identity_assets.assets.attribution.markov_attribution import markov_attribution
from identity_assets.assets.attribution.touchpoints import touchpoints
from identity_assets.assets.checks import key_checks, no_rows, not_null
from identity_assets.assets.core.identity_mapping import identity_mapping
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.core.stitched_events import stitched_events
from identity_assets.assets.marts.by_person import by_person
from identity_assets.assets.marts.customer_360 import customer_360
from identity_assets.assets.marts.identity_resolved import identity_resolved
from identity_assets.assets.marts.sessions import sessions
from identity_assets.assets.marts.user_journey import user_journey
from identity_assets.assets.model import Model
from identity_assets.automation import daily_partitions
from identity_assets.export import first_day
from identity_assets.graph import build_definitions
from identity_assets.runtime.kinds import ByDay, Whole
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

__all__ = [
    "MODELS", "ByDay", "Column", "Model", "Settings", "Table", "Type", "Whole", "attribution", "build_definitions",
    "by_person", "conversions", "customer_360", "daily_partitions", "first_day", "identity_mapping",
    "identity_resolved", "key_checks", "markov_attribution", "no_rows", "not_null", "raw_ga4_events", "sessions",
    "stitched_events", "touchpoints", "user_journey",
]  # fmt: skip
