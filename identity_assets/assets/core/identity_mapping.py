from pathlib import Path

from identity_assets.assets.checks import key_checks, no_rows, not_null
from identity_assets.assets.core.events import DEVICE_DAYS, RAW
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.model import Model
from identity_assets.assets.step import Step
from identity_assets.warehouse.sql import on_days
from identity_assets.warehouse.table import Column, Table, Type

SQL = Path(__file__).with_suffix(".sql")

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

SIGN_INS = Table(
    "_sign_ins",
    [
        *RAW.pick("user_pseudo_id", "event_date", "ga_session_id"),
        Column("user_id", Type.STRING, "Valid and trimmed."),
        Column("first_timestamp", Type.INT),
        Column("last_timestamp", Type.INT),
    ],
    partition_by="event_date",
    cluster_by=["user_pseudo_id"],
)


def build(step: Step) -> str:
    """Replace the days' evidence, then merge the rows of the devices whose evidence changed."""
    evidence = step.merge_sql(SIGN_INS, SQL.with_name("sign_ins.sql"), step.event_scopes, watch=SIGN_INS.names)
    mapping = step.merge_sql(
        MAPPING,
        SQL,
        [step.among("user_pseudo_id", evidence.changed)],
        watch=["user_pseudo_id", "resolved_user_id", "has_multiple_users"],
    )
    # On a shared device, any new evidence can move a session from one user to another.
    to_repair = f"""
        SELECT event_date, user_pseudo_id AS id FROM {step.engine.ref(DEVICE_DAYS.name)}
        WHERE {on_days(set(step.loaded_days) - set(step.days))} AND user_pseudo_id IN (
          SELECT id FROM {mapping.changed}
          UNION ALL SELECT user_pseudo_id FROM {mapping.rows} WHERE has_multiple_users
        )"""
    step.pass_on(to_repair, step.days)
    return mapping.rows


identity_mapping = Model(
    MAPPING,
    "One row for each device that ever signed in. A day's sign-ins are merged with all the others.",
    build,
    checks=[
        *key_checks("user_pseudo_id"),
        not_null("resolved_user_id"),
        no_rows(
            "user_id_count_in_range",
            "Each device has from 1 to IDENTITY_MAX_USERS_PER_DEVICE users.",
            """SELECT user_pseudo_id, user_id_count FROM {{ ref('identity_mapping') }}
            WHERE COALESCE(user_id_count, 0) NOT BETWEEN 1 AND {{ settings.max_users_per_device }}
            ORDER BY user_id_count DESC, user_pseudo_id""",
            "device {user_pseudo_id!r} with {user_id_count} users",
            "Add kiosks and test devices to IDENTITY_EXCLUDED_DEVICES, or raise IDENTITY_MAX_USERS_PER_DEVICE.",
        ),
        no_rows(
            "devices_per_user_in_range",
            "No user is on more than IDENTITY_MAX_DEVICES_PER_USER devices, as an unknown placeholder would be.",
            """SELECT user_id, COUNT(*) AS devices
            FROM (SELECT user_id FROM {{ ref('identity_mapping') }}, UNNEST(all_user_ids) AS user_id)
            GROUP BY user_id HAVING devices > {{ settings.max_devices_per_user }} ORDER BY devices DESC, user_id""",
            "user {user_id!r} on {devices} devices",
            "Add placeholders to IDENTITY_BLOCKED_USER_IDS, or raise IDENTITY_MAX_DEVICES_PER_USER.",
        ),
    ],
    follows=raw_ga4_events,
    settings=["strategy", "blocked_user_ids", "excluded_devices"],
    tables_for=lambda _: [MAPPING, SIGN_INS],
)
