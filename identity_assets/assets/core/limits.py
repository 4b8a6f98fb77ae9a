"""The guard against kiosks and unknown placeholders: devices with too many users, and users on too many devices."""

from dataclasses import replace

from identity_assets.assets.checks import no_rows
from identity_assets.runtime.checks import Check
from identity_assets.runtime.context import Context, Written
from identity_assets.runtime.kinds import Whole
from identity_assets.runtime.watch import Watch
from identity_assets.warehouse.table import Column, Table, Type

_MACROS = "{% import 'macros/limits.sql' as limits with context %}"

QUARANTINE = Table(
    "_quarantine",
    [
        Column("user_pseudo_id", Type.STRING, "A device that counts as excluded."),
        Column("user_id", Type.STRING, "Or a user who counts as blocked."),
    ],
)


class Quarantine(Whole):
    """An ID that enters or leaves is as rare as a changed setting, and likewise makes every follower rebuild."""

    def write(self, context: Context, watch: Watch | None) -> Written:
        if not watch:
            return super().write(context, None)
        engine, table, state = context.engine, context.table, context.state
        rows = engine.scratch(self.select(context, "TRUE"))
        if engine.query(f"{watch.differences(table, engine.name(table.name), rows)} LIMIT 1"):
            engine.replace(table, "TRUE", rows)
            state.builds[table.name].logged_after = state.revision + 1
        return Written(rows)


def limit_checks(*, is_blocking: bool) -> list[Check]:
    checks = [
        no_rows(
            "user_id_count_in_range",
            "Each device has from 1 to IDENTITY_MAX_USERS_PER_DEVICE users.",
            _MACROS + "{{ limits.devices_out_of_range() }} ORDER BY user_id_count DESC, user_pseudo_id",
            "device {user_pseudo_id!r} with {user_id_count} users",
            ("" if is_blocking else "Each is in quarantine, and counts as excluded. ")
            + "Add kiosks and test devices to IDENTITY_EXCLUDED_DEVICES, or raise IDENTITY_MAX_USERS_PER_DEVICE.",
        ),
        no_rows(
            "devices_per_user_in_range",
            "No user is on more than IDENTITY_MAX_DEVICES_PER_USER devices, as an unknown placeholder would be.",
            _MACROS + "{{ limits.users_out_of_range() }} ORDER BY devices DESC, user_id",
            "user {user_id!r} on {devices} devices",
            ("" if is_blocking else "Each is in quarantine, and counts as blocked. ")
            + "Add placeholders to IDENTITY_BLOCKED_USER_IDS, or raise IDENTITY_MAX_DEVICES_PER_USER.",
        ),
    ]
    return [replace(check, blocking=is_blocking, needs_table=False) for check in checks]
