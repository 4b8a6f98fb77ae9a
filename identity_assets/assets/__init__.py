"""The tables: each is a short declaration beside its GoogleSQL."""

from identity_assets.assets.attribution.attribution import attribution
from identity_assets.assets.attribution.conversions import conversions
from identity_assets.assets.attribution.markov_attribution import markov_attribution
from identity_assets.assets.attribution.touchpoints import touchpoints
from identity_assets.assets.core.identity_mapping import identity_mapping
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.core.stitched_events import stitched_events
from identity_assets.assets.marts.customer_360 import customer_360
from identity_assets.assets.marts.identity_resolved import identity_resolved
from identity_assets.assets.marts.sessions import sessions
from identity_assets.assets.marts.user_journey import user_journey
from identity_assets.assets.marts.visits import visits

MODELS = (
    raw_ga4_events,
    identity_mapping,
    stitched_events,
    visits,
    sessions,
    user_journey,
    identity_resolved,
    customer_360,
    conversions,
    touchpoints,
    attribution,
    markov_attribution,
)
