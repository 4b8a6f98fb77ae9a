"""The IDs that are unlikely to be one person, or one person's device."""

import re
from collections import defaultdict
from dataclasses import dataclass

from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.insights.reader import Reader
from identity_assets.insights.sources import Referrer, Unassigned, doubtful_sources
from identity_assets.warehouse.connection import Warehouse
from identity_assets.wording import USER_ID_ADVICE, count

TOP = 10
PLAUSIBLE_DEVICES = 20
PLAUSIBLE_USERS = 10
EMAIL_LIKE = r"[^@ ](@|%40|%2540)[^@ ]+\.[^@ ]"


# In these three, `id` is None if it looks like an e-mail address.
@dataclass(frozen=True)
class User:
    id: str | None
    devices: int
    events: int
    is_suspect: bool


@dataclass(frozen=True)
class Device:
    id: str | None
    users: int
    events: int
    is_suspect: bool


@dataclass(frozen=True)
class Placeholder:
    id: str | None
    devices: int
    events: int


@dataclass(frozen=True)
class Tally:
    ids: int
    events: int


@dataclass(frozen=True)
class Audit:
    users: list[User]
    devices: list[Device]
    placeholders: list[Placeholder]
    device_id_copies: Tally
    email_like: Tally
    false_referrers: list[Referrer]
    unassigned: list[Unassigned]
    advice: str | None  # For a warehouse without any user ID.
    settings: dict[str, str]  # The variables that would deal with the suspects, keeping what they hold now.
    caveats: list[str]


def audit(warehouse: Warehouse) -> Audit:
    reader, settings = Reader(warehouse, needs=raw_ga4_events), warehouse.settings
    max_devices = min(PLAUSIBLE_DEVICES, settings.max_devices_per_user)
    max_users = min(PLAUSIBLE_USERS, settings.max_users_per_device)
    found = defaultdict(list)
    for row in reader.query("audit", email_like=EMAIL_LIKE, top=TOP, max_devices=max_devices, max_users=max_users):
        found[row["kind"]].append((row["id"], row["spread"], row["event_count"]))
    users = [User(id, spread, events, spread > max_devices) for id, spread, events in found["user"]]
    devices = [Device(id, spread, events, spread > max_users) for id, spread, events in found["device"]]

    variables, caveats = {}, reader.caveats()
    for name, present, suspects in [
        ("IDENTITY_BLOCKED_USER_IDS", settings.blocked_user_ids, [u.id for u in users if u.is_suspect]),
        ("IDENTITY_EXCLUDED_DEVICES", settings.excluded_devices, [d.id for d in devices if d.is_suspect]),
    ]:
        if not suspects:
            continue
        listed = [id for id in (*present, *suspects) if id and _can_be_listed(id)]
        if set(listed) - set(present):
            variables[name] = ",".join(listed)
        if left_out := len(present) + len(suspects) - len(listed):
            caveats.append(
                f"{name} also needs {count(left_out, 'ID')} that cannot be shown here: "
                "e-mail-like, or with a comma or a control character."
            )
    referrers, unassigned = doubtful_sources(reader, TOP, EMAIL_LIKE)
    if referrers:
        variables["IDENTITY_IGNORED_REFERRERS"] = ",".join(
            [*settings.ignored_referrers, *(r.source for r in referrers)]
        )
    return Audit(
        users,
        devices,
        [Placeholder(*row) for row in found["placeholder"]],
        Tally(*found["device_id_copy"][0][1:]),
        Tally(*found["email_like"][0][1:]),
        referrers,
        unassigned,
        None if found["valid"][0][1] else f"No event has a valid user ID. {USER_ID_ADVICE}",
        variables,
        caveats,
    )


def _can_be_listed(id: str) -> bool:
    return id.isprintable() and "," not in id and not re.search(EMAIL_LIKE, id)
