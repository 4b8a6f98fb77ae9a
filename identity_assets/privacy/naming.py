"""Working out what the IDs in a request are the IDs of."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from identity_assets.errors import SettingError
from identity_assets.export.values import ROUNDED_ID
from identity_assets.privacy.tables import Kind, Subject, forgotten, hashed
from identity_assets.privacy.verdict import SQL, Crm
from identity_assets.runtime.context import Context
from identity_assets.warehouse.table import Column, Table, Type

_GIVEN = Table("given", [Column("id", Type.STRING)])
_SEPARATOR = re.compile(r"[,;\s]")


@dataclass(frozen=True)
class Named:
    """A row of named.sql."""

    id: str
    is_placeholder: bool
    signs_in: bool
    is_in_crm: bool
    is_device: bool
    is_own_device: bool  # The device sends its own ID as `user_id`, as it does where the two are made equal.
    device_users: int

    def kinds(self, chosen: Kind | None) -> list[Kind]:
        if self.is_placeholder and not (self.is_device and chosen == Kind.DEVICE):
            # A script that passes `null` must not erase every stranger whose tag sent it.
            raise SettingError(f"{self.id!r} is a placeholder, which many people send. Name a user or a device.")
        if chosen:
            return [chosen]
        if self.is_two_people:
            raise SettingError(f"{self.id!r} is both a user and someone else's device. Add --user or --device.")
        return [Kind.USER] * self.is_user + [Kind.DEVICE] * self.is_device or [Kind.UNSEEN]

    def has_events(self, chosen: Kind | None) -> bool:
        return (self.signs_in and chosen != Kind.DEVICE) or (self.is_device and chosen != Kind.USER)

    @property
    def is_user(self) -> bool:
        return self.signs_in or self.is_in_crm

    @property
    def is_known(self) -> bool:
        return self.is_user or self.is_device

    @property
    def is_two_people(self) -> bool:
        return self.is_user and self.is_device and not (self.is_own_device and not self.device_users)


def _is_file(text: str) -> bool:
    try:
        return Path(text).suffix.lower() in (".txt", ".csv") or Path(text).exists()
    except (OSError, ValueError):  # No file can have such a name.
        return False


def look_up(context: Context, typed: Sequence[str], listed: Sequence[str], crm: Crm | None) -> list[Named]:
    """The IDs that were typed, and those listed in a file. Refuses one that matches nothing as it is not one ID."""
    parts = {text: [part.strip("'\"") for part in _SEPARATOR.split(text)] for text in [*typed, *listed]}
    wanted = sorted({*parts, *(part for of_one in parts.values() for part in of_one)})
    given = context.engine.upload_rows(_GIVEN, [(text,) for text in wanted])
    select = context.sql(SQL / "named.sql", given=given, crm=crm and crm[0], days=context.state.days)
    found = {row["id"]: Named(**row) for row in context.engine.query(select)}
    earlier = {subject.id_hash for subject in forgotten(context.engine)}
    for text in (text for text in parts if not found[text].is_known and hashed(text) not in earlier):
        if text in typed and (len(parts[text]) > 1 or _is_file(text)):
            raise SettingError(
                f"{text!r} matches nothing, and looks like a list or a file. Give `forget` each ID as an argument, "
                "or --file with one a line."
            )
        if re.fullmatch(ROUNDED_ID, text):
            raise SettingError(f"{text!r} matches nothing. A spreadsheet has rounded it: save the column as text.")
        if any(found[part].is_known for part in parts[text]):
            raise SettingError(f"{text!r} matches nothing, but a part of it does. Give --file one bare ID a line.")
    return [found[text] for text in parts]


def subjects_of(named: Sequence[Named], chosen: Kind | None) -> list[Subject]:
    now = time.time_ns() // 1000
    return [Subject(hashed(each.id), kind, now) for each in named for kind in each.kinds(chosen)]
