"""Following link values from a forgotten person to the anonymous visitors who are the same person."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from identity_assets.privacy.tables import ALWAYS, Kind, Subject, hashed
from identity_assets.settings import Settings


@dataclass(frozen=True)
class Sighting:
    """A row of sightings.sql."""

    device: str | None
    signed_in: str | None
    session_of: str | None
    link_hashes: str
    is_crm: bool
    first_at: int
    last_at: int

    @property
    def values(self) -> list[str]:
        return self.link_hashes.split(",")[:-1]


class Sender(NamedTuple):
    """Who a link value speaks for. "other" is another user, or a device that another user shares."""

    kind: Literal["them", "visitor", "other", "forgotten"]
    id: str = ""


THEM = Sender("them")


class Links:
    """What the sightings show of all subjects. Every ID is a hash."""

    def __init__(
        self, sightings: Iterable[Sighting], subjects: Sequence[Subject], settings: Settings, common: set[str]
    ) -> None:
        """The `common` values are known to link nothing."""
        blocked = (f"{name}={value}" for name in settings.link_params for value in settings.blocked_user_ids)
        self.void = common | set(map(hashed, blocked))
        self.users = {subject.id_hash for subject in subjects if subject.is_user}
        self.on_device: dict[str | None, list[Sighting]] = defaultdict(list)
        self.sign_ins: dict[str | None, list[Sighting]] = defaultdict(list)
        self.of_user: dict[str, list[Sighting]] = defaultdict(list)
        self.of_value: dict[str, list[Sighting]] = defaultdict(list)
        for sighting in sightings:
            self.on_device[sighting.device].append(sighting)
            if sighting.signed_in:
                self.sign_ins[sighting.device].append(sighting)
                self.of_user[sighting.signed_in].append(sighting)
            for value in sighting.values:
                self.of_value[value].append(sighting)

        self.listed = set(map(hashed, settings.excluded_devices))
        # A device with too many users is a kiosk, even before the check that it trips has had it excluded.
        self.excluded = self.listed | {
            device
            for device, sign_ins in self.sign_ins.items()
            if device and len({each.signed_in for each in sign_ins} - self.users) > settings.max_users_per_device
        }
        self.known = {("excluded", device): ALWAYS for device in self.excluded}
        self.watched = {subject.id_hash for subject in subjects}  # Whose sightings the answer depends on.
        self.with_links: set[str] = set()  # The subjects whose values are on anonymous events.
        self.common: set[str] = set()
        for subject in subjects:
            self._follow(subject)
        self.common -= {value for kind, value in self.known if kind == "link"}

    def _follow(self, subject: Subject) -> None:
        kinds = [subject.kind]
        if subject.kind == Kind.UNSEEN:
            kinds = [Kind.USER] if self.of_user[subject.id_hash] else [Kind.USER, Kind.DEVICE]
        for kind in kinds:
            self._note(kind, [subject.id_hash], subject.forgotten_at)
            # Twice, so that nothing which happens after a request brings back what it erased.
            for until in (subject.forgotten_at, ALWAYS) if kind != Kind.THEIR_DEVICE else ():
                values, visitors = _Walk(self, subject, kind == Kind.USER, until).linked()
                self._note("link", values, until)
                self._note("visitor", visitors, until)
                if any(not sighting.signed_in for value in values for sighting in self.of_value[value]):
                    self.with_links.add(subject.id_hash)

    def _note(self, kind: str, ids: Iterable[str], until: int) -> None:
        for id_hash in ids:
            self.known[kind, id_hash] = max(until, self.known.get((kind, id_hash), 0))


class _Walk:
    """One subject's link group, going by what had happened up to a moment."""

    def __init__(self, links: Links, subject: Subject, is_user: bool, until: int) -> None:
        self._links, self._subject, self._until = links, subject, until
        self._user = subject.id_hash if is_user else None
        self._own = links.of_user[subject.id_hash] if is_user else []
        devices = {sighting.device for sighting in self._own} if is_user else {subject.id_hash}
        self._devices = {device for device in devices if device and device not in links.excluded}
        # Only its sign-ins can tell that a device has too many users.
        links.watched |= {device for device in devices if device and device not in links.listed}

    def linked(self) -> tuple[set[str], set[str]]:
        """Their values, and the anonymous devices that sent those."""
        theirs = [*self._own, *(sighting for device in self._devices for sighting in self._links.on_device[device])]
        own = self._values(theirs, THEM)
        holders: dict[str, set[Sender]] = {}
        waiting, visited = set(own), set[Sender]()
        while waiting:
            value = waiting.pop()
            holders[value] = self._holders(value)
            for visitor in {sender for sender in holders[value] if sender.kind == "visitor"} - visited:
                visited.add(visitor)
                waiting |= self._values(self._links.on_device[visitor.id], visitor) - holders.keys()
        values = {value for value, senders in holders.items() if senders}
        if any(sender.kind == "other" for senders in holders.values() for sender in senders):
            # In a conflict only a user's own values are surely theirs. A device's may all be the account's.
            values &= own if self._user else set()
        return values, {sender.id for value in values for sender in holders[value] if sender.kind == "visitor"}

    def _values(self, sightings: Iterable[Sighting], sender: Sender) -> set[str]:
        sent = (sighting for sighting in sightings if sighting.link_hashes and sender in self._senders(sighting))
        return {value for sighting in sent for value in sighting.values} - self._links.void

    def _holders(self, value: str) -> set[Sender]:
        """None if there are too many for the value to link any."""
        self._links.watched.add(value)
        seen, listed = set[Sender](), set[Sender]()
        for sighting in self._links.of_value[value]:
            if sighting.device and not sighting.signed_in:
                self._links.watched.add(sighting.device)
            (listed if sighting.is_crm else seen).update(self._senders(sighting))
            if len(seen) > Settings.max_visitors_per_link:
                if self._until != ALWAYS:
                    self._links.common.add(value)
                return set()
        return seen | listed

    def _senders(self, sighting: Sighting) -> Iterator[Sender]:
        links, device, asked_at = self._links, sighting.device, self._subject.forgotten_at
        if not self._has_happened(sighting):
            return
        if sighting.signed_in:
            yield self._account(sighting.signed_in)
        elif not device or device in links.excluded:
            return
        elif sighting.session_of:
            yield self._account(sighting.session_of)
        elif (users := self._users_on(device)) - links.users:
            yield Sender("other", users.pop() if len(users) == 1 else f"on {device}")
        elif device not in self._devices:
            yield Sender("visitor", device)
        else:
            # After the request, a device may have a new owner.
            if sighting.first_at <= asked_at:
                yield THEM
            if asked_at < min(sighting.last_at, self._until):
                yield Sender("visitor", device)

    def _has_happened(self, sighting: Sighting) -> bool:
        return sighting.first_at <= self._until or sighting.signed_in in self._links.users

    def _users_on(self, device: str) -> set[str]:
        return {s.signed_in for s in self._links.sign_ins[device] if s.signed_in and self._has_happened(s)}

    def _account(self, user: str) -> Sender:
        return THEM if user == self._user else Sender("forgotten" if user in self._links.users else "other", user)
