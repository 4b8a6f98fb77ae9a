"""Why a user's or a device's events went to whom they did."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from identity_assets.assets.attribution.touchpoints import RULE_MODELS, touchpoints
from identity_assets.assets.core.stitched_events import stitched_events
from identity_assets.assets.marts.customer_360 import customer_360
from identity_assets.assets.marts.identity_resolved import identity_resolved
from identity_assets.assets.marts.sessions import sessions
from identity_assets.assets.marts.visits import visits
from identity_assets.errors import IdentityError
from identity_assets.insights.reader import Reader
from identity_assets.warehouse.connection import Warehouse
from identity_assets.wording import count

RULES = {
    "own_user_id": "Signed in: the events carry the user ID.",
    "same_session": "Backstitched to the one user who signed in during the session.",
    "only_user": "Backstitched to the one user who ever signed in on the device.",
    "most_recent": "Backstitched to the shared device's latest user.",
    "time_bounded": "Backstitched to the user of the shared device's closest sign-in.",
    "no_sign_in": "Not stitched: nobody has signed in on the device.",
    "excluded_device": "Not stitched: the device is in IDENTITY_EXCLUDED_DEVICES.",
}


@dataclass(frozen=True)
class Stretch:
    started_at: datetime
    ended_at: datetime
    device: str | None
    property: str
    ga_session_id: int | None
    session_id: str | None
    channel: str | None
    event_count: int
    resolved_user_id: str
    is_identified: bool
    rule: str
    placeholder: str | None
    is_shared_device: bool
    session_users: int


@dataclass(frozen=True)
class Device:
    id: str
    users: list[str]  # Everyone who signed in on it.
    event_count: int  # Of the ID that is being explained.


@dataclass(frozen=True)
class Link:
    resolved_user_id: str
    is_identified: bool
    customer_id: str
    link_status: str
    evidence: list[str]


@dataclass(frozen=True)
class Touch:
    started_at: datetime | None
    session_id: str | None
    channel: str
    source: str
    campaign: str | None
    weights: dict[str, float]  # By model.


@dataclass(frozen=True)
class Conversion:
    conversion_id: str
    event_name: str
    converted_at: datetime
    revenue: float
    refunds: float
    touches: list[Touch]


@dataclass(frozen=True)
class Explanation:
    id: str
    kind: Literal["user", "device", "customer", "placeholder"]
    devices: list[Device]
    timeline: list[Stretch]
    links: list[Link]
    conversions: list[Conversion]
    not_stitched: list[str]
    caveats: list[str]


def explain(warehouse: Warehouse, id: str) -> Explanation:
    reader = Reader(warehouse, needs=stitched_events)
    stretches = _stretches(reader, id)
    timeline = [stretch for stretch in stretches if id in (stretch.resolved_user_id, stretch.device)]
    links = _links(reader, {id, *(stretch.resolved_user_id for stretch in timeline)})
    if timeline or links:
        is_user = any(stretch.is_identified and stretch.resolved_user_id == id for stretch in timeline)
        return Explanation(
            id,
            "user" if is_user else "device" if timeline else "customer",
            _devices(stretches, timeline),
            timeline,
            links,
            _conversions(reader, id, links, is_device=bool(timeline) and not is_user),
            list(_not_stitched(id, stretches, timeline, links)),
            reader.caveats(),
        )
    if reader.query("is_placeholder", id=id)[0]["is_placeholder"]:
        reason = f"{id!r} is a placeholder, so it identifies nobody. `identity-assets audit` counts its events."
        return Explanation(id, "placeholder", [], [], [], [], [reason], reader.caveats())
    unknown = f"No user or device has the ID {id!r}. IDs are compared exactly, including case."
    raise IdentityError("\n".join([unknown, *reader.caveats()]))


def example_id(warehouse: Warehouse) -> str | None:
    """A user whose explanation shows several of the rules."""
    rows = Reader(warehouse, needs=customer_360).query("example")
    return rows[0]["customer_id"] if rows else None


def _stretches(reader: Reader, id: str) -> list[Stretch]:
    """All that happened on the ID's devices, whoever it went to."""
    footprint = reader.query("footprint", id=id, events="visits" if reader.is_current(visits) else "raw_ga4_events")
    if not footprint:
        return []
    devices = {row["user_pseudo_id"] for row in footprint}
    rows = reader.query(
        "stretches",
        days={row["event_date"] for row in footprint},
        devices=sorted(devices - {None}),
        deviceless_user=id if None in devices else None,
    )
    people = sorted({row["resolved_user_id"] for row in rows if id in (row["resolved_user_id"], row["device"])})
    found = reader.query("channels", people=people) if reader.has(sessions) else []
    channels = {row["session_id"]: row["channel"] for row in found}
    for row in rows:
        for column in ("started_at", "ended_at"):
            row[column] = _moment(reader, row[column])
    return [Stretch(**row, channel=channels.get(row["session_id"])) for row in rows]


def _moment(reader: Reader, timestamp: int) -> datetime:
    seconds, micros = divmod(timestamp, 10**6)
    return datetime.fromtimestamp(seconds, reader.settings.timezone).replace(microsecond=micros)


def _devices(stretches: list[Stretch], timeline: list[Stretch]) -> list[Device]:
    users, events = defaultdict(set), Counter[str]()
    for stretch in stretches:
        if stretch.rule == "own_user_id":
            users[stretch.device].add(stretch.resolved_user_id)
    for stretch in timeline:
        if stretch.device:
            events[stretch.device] += stretch.event_count
    return [Device(device, sorted(users[device]), number) for device, number in events.items()]


def _links(reader: Reader, people: set[str]) -> list[Link]:
    """The people's customers, with everyone who is linked to them or in conflict with them."""
    if not reader.has(identity_resolved):
        return []
    ids = sorted(people)
    own = [row for row in reader.query("links", people=ids, customers=ids, identifiers=[]) if row["evidence"]]
    if not own:
        return []
    customers = sorted({row["customer_id"] for row in own})
    identifiers = sorted({identifier for row in own for identifier in row["evidence"]})
    return [Link(**row) for row in reader.query("links", people=[], customers=customers, identifiers=identifiers)]


def _conversions(reader: Reader, id: str, links: list[Link], *, is_device: bool) -> list[Conversion]:
    if not reader.has(touchpoints):
        return []
    customer = next((link.customer_id for link in links if link.resolved_user_id == id), id)
    found: dict[str, Conversion] = {}
    for row in reader.query("touches", customer=customer, device=id if is_device else None, models=RULE_MODELS):
        key, converted_at = row["conversion_id"], _moment(reader, row["converted_at"])
        conversion = Conversion(key, row["event_name"], converted_at, row["revenue"], row["refunds"], [])
        started_at = _moment(reader, row["started_at"]) if row["session_id"] else None
        weights = {model: row[model] for model in RULE_MODELS}
        touch = Touch(started_at, row["session_id"], row["channel"], row["source"], row["campaign"], weights)
        found.setdefault(key, conversion).touches.append(touch)
    return list(found.values())


def _not_stitched(id: str, stretches: list[Stretch], timeline: list[Stretch], links: list[Link]) -> Iterator[str]:
    reasons = Counter[str]()
    linked = {link.resolved_user_id for link in links if link.customer_id != link.resolved_user_id}
    for stretch in timeline:
        if stretch.placeholder is not None:
            cause = "the device's own ID" if stretch.placeholder.strip() == stretch.device else "a placeholder"
            reasons[f"sent the user ID {stretch.placeholder!r}, which is {cause} and was ignored"] += (
                stretch.event_count
            )
        if stretch.session_users > 1 and stretch.rule in ("most_recent", "time_bounded"):
            reasons[
                f"could not go by session: {stretch.session_users} accounts signed in during "
                f"session {stretch.ga_session_id} on {stretch.device!r}"
            ] += stretch.event_count
    for stretch in stretches:
        on_device = f"on {stretch.device!r}"
        if stretch.rule == "excluded_device":
            reasons[f"{on_device} stayed anonymous, as it is in IDENTITY_EXCLUDED_DEVICES"] += stretch.event_count
        elif stretch.rule == "no_sign_in":
            link = ", though a link joins it to a customer" if stretch.device in linked else ""
            reasons[f"{on_device} stayed anonymous, as nobody has signed in there{link}"] += stretch.event_count
        elif stretch.rule != "own_user_id" and id not in (stretch.resolved_user_id, stretch.device):
            reasons[f"{on_device} went to another of its users, by the rule {stretch.rule}"] += stretch.event_count
    yield from (f"{count(events, 'event')} {reason}." for reason, events in reasons.items())
    if any(link.link_status == "conflict" for link in links):
        yield "The shared identifiers lead to more than one account. Two accounts never merge, so each stays apart."
