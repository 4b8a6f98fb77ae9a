from pathlib import Path

from identity_assets.assets.checks import key_checks, not_null
from identity_assets.assets.core.events import RAW
from identity_assets.assets.core.keys import DEVICE, HANDOVER, OWNER, SESSION, VISITOR
from identity_assets.assets.core.limits import QUARANTINE, Quarantine, limit_checks
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.model import Model, left_empty
from identity_assets.runtime.kinds import ByDay, ByKey
from identity_assets.runtime.watch import Lookup, Watch
from identity_assets.warehouse.table import Column, Table, Type

HERE = Path(__file__).parent

sign_ins = Model(
    Table(
        "_sign_ins",
        [
            *RAW.pick("user_pseudo_id", "event_date", "ga_session_id"),
            Column("user_id", Type.STRING, "Valid and trimmed."),
            Column("first_timestamp", Type.INT),
            Column("last_timestamp", Type.INT),
            *RAW.pick("property"),
        ],
        partition_by="event_date",
    ),
    "The mapping's evidence: who signed in, by device, day and session.",
    ByDay(HERE / "sign_ins.sql"),
    follows=raw_ga4_events,
    watch=Watch({DEVICE: ["user_pseudo_id", "user_id"], SESSION: ["CAST(ga_session_id AS STRING)"]}),
)

quarantine = Model(
    QUARANTINE,
    "Under `IDENTITY_GUARD=quarantine`, the devices and users that are over their limit.",
    Quarantine(HERE / "quarantine.sql"),
    follows=sign_ins,
    watch=Watch({DEVICE: ["user_pseudo_id"]}),
    only_if=lambda settings: settings.guard == "quarantine",
)

OWNERS = Table(
    "_owners",
    [
        *sign_ins.table.pick("user_pseudo_id", "user_id"),
        Column("since", Type.INT),
        Column("until", Type.INT, "The first microsecond after the stretch."),
        Column("hour", Type.INT, "A short stretch has a row for each hour since 1970 that it touches."),
    ],
)

owners = Model(
    OWNERS,
    "Under `time_bounded`, who owns each shared device and when.",
    ByKey(HERE / "owners.sql", DEVICE),
    follows=sign_ins,
    also_reads=[quarantine],
    watch=Watch({OWNER: ["user_pseudo_id"], HANDOVER: ["CAST(until AS STRING) || ' ' || user_pseudo_id"]}),
    varies=lambda settings: {} if settings.strategy == "time_bounded" else left_empty(OWNERS),
)

MAPPING = Table(
    "identity_mapping",
    [
        Column("user_pseudo_id", Type.STRING, "The device."),
        Column("resolved_user_id", Type.STRING, "The user of its latest sign-in; on a tie, the greater ID."),
        Column("all_user_ids", Type.STRINGS, "Everyone who signed in on it, sorted."),
        Column("user_id_count", Type.INT, "How many they are."),
        Column("has_multiple_users", Type.BOOL, "There is more than one."),
        Column("first_seen_at", Type.TIMESTAMP, "Its first sign-in."),
        Column("last_seen_at", Type.TIMESTAMP, "Its latest sign-in."),
        Column("last_seen_date", Type.DATE, "The last `event_date` with a sign-in."),
    ],
    cluster_by=["user_pseudo_id"],
)

_CHECKS = [*key_checks("user_pseudo_id"), not_null("resolved_user_id")]

identity_mapping = Model(
    MAPPING,
    "One row for each device that ever signed in. A day's sign-ins are merged with all the others.",
    ByKey(HERE / "identity_mapping.sql", DEVICE),
    checks=[*_CHECKS, *limit_checks(is_blocking=True)],
    follows=sign_ins,
    also_reads=[quarantine],
    parts=[sign_ins, quarantine, owners],
    watch=Watch({OWNER: ["user_pseudo_id"]}, columns=["user_pseudo_id", "resolved_user_id", "has_multiple_users"]),
    lookups=[
        Lookup(
            DEVICE,
            VISITOR,
            """SELECT id FROM {{ ids }}
            UNION ALL
            SELECT user_id FROM {{ ref('identity_mapping') }}, UNNEST(all_user_ids) AS user_id
            WHERE user_pseudo_id IN (SELECT id FROM {{ ids }})""",
        )
    ],
    varies=lambda settings: {"checks": [*_CHECKS, *limit_checks(is_blocking=settings.guard == "block")]},
)

# What macros/identity.sql reads.
IDENTITY_TABLES = (identity_mapping, sign_ins, quarantine, owners)
