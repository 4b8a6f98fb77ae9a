"""Who comes to the shop, when, and on which device.

Each day's newcomers are drawn from that day's own seed, so they are the same whenever they are asked for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random
from typing import TypeVar

from identity_assets.demo.traffic import DIRECT, DISCOVERY, INSTALLS, RETURN, RETURN_TO_APP, Traffic

T = TypeVar("T")

LONGEST_JOURNEY = timedelta(60)
NEWCOMERS = (92, 96, 94, 90, 82, 66, 72)  # From Monday to Sunday.
COUNTRIES = {"United States": 48, "United Kingdom": 16, "Germany": 13, "Canada": 10, "France": 8, "Japan": 5}
CATEGORIES = {"mobile": 55, "desktop": 40, "tablet": 5}
# What a device's tag sends while nobody is signed in.
PLACEHOLDERS = {None: 958, "undefined": 22, "null": 10, "(not set)": 6, "0": 4}
UNKNOWN_PLACEHOLDER = "logged_out"  # Not a built-in one, so that `audit` has something to find.
HOURS = dict(enumerate([2, 1, 1, 1, 1, 2, 3, 5, 7, 8, 9, 9, 10, 9, 8, 8, 8, 9, 10, 12, 13, 11, 7, 4]))


@dataclass(frozen=True)
class Device:
    id: str | None  # None when consent is denied.
    category: str
    placeholder: str | None = None
    is_shared: bool = False
    platform: str = "WEB"

    @property
    def is_app(self) -> bool:
        return self.platform != "WEB"


@dataclass(frozen=True)
class Visit:
    person: str  # Their user ID, whether or not they ever reveal it.
    country: str
    device: Device
    day: date
    second: int
    traffic: Traffic
    last_click: Traffic  # The device's latest traffic that was not direct, as GA4 remembers it.
    is_first: bool  # On this device.
    signs_in: bool
    buys: bool
    seed: int


def arriving_on(day: date) -> Iterator[Visit]:
    """All the visits, on that day or later, of the people who first come on it."""
    return (visit for visit in _planned(day) if visit.day <= day + LONGEST_JOURNEY)


def _planned(day: date) -> Iterator[Visit]:
    random = Random(day.toordinal())
    for number in range(round(NEWCOMERS[day.weekday()] * random.uniform(0.88, 1.12))):
        person, country = f"u{day:%y%j}{number:03}", pick(random, COUNTRIES)
        if random.random() < 0.004:  # An old sign-up form still uses the address as the ID.
            person += "@example.com"
        kind = pick(random, {"passer-by": 56, "regular": 35, "household": 2, "hand-me-down": 1, "no consent": 6})
        if kind == "passer-by":
            device = _device(random, day)
            if random.random() < 0.012:
                device = replace(device, placeholder=UNKNOWN_PLACEHOLDER)
            yield from _journey(random, person, country, day, [device], 1)
        elif kind == "regular":
            devices = [_perhaps_app(_device(random, day)) for _ in range(pick(random, {1: 5, 2: 4, 3: 1}))]
            yield from _journey(random, person, country, day, devices, random.randint(2, 8))
        elif kind == "household":
            shared = Device(_cookie(random, day), random.choice(["desktop", "tablet"]), is_shared=True)
            for member in "ab":
                devices = [shared, _device(random, day)]
                yield from _journey(random, member + person[1:], country, day, devices, random.randint(4, 9))
        elif kind == "hand-me-down":
            devices = [Device(_cookie(random, day), pick(random, CATEGORIES), is_shared=True)]
            first_owner = list(_journey(random, person, country, day, devices, random.randint(2, 5)))
            handed_on = first_owner[-1].day + timedelta(random.randint(2, 10))
            yield from first_owner
            yield from _journey(random, "b" + person[1:], country, handed_on, devices, random.randint(2, 5))
        else:
            devices = [Device(None, pick(random, CATEGORIES))]
            yield from _journey(random, person, country, day, devices, random.randint(1, 3))


def _journey(
    random: Random, person: str, country: str, arrival: date, devices: list[Device], length: int
) -> Iterator[Visit]:
    """Anonymous visits, then perhaps an account, which they do not always sign in to."""
    has_account = random.random() < (0.6 if length > 1 else 0.03)
    first_sign_in = random.randrange(length) if has_account else length
    day, device = arrival, devices[0]
    last_clicks: dict[Device, Traffic] = {}
    for number in range(length):
        signs_in = number == first_sign_in or (number > first_sign_in and random.random() < 0.55)
        if signs_in and device.id and random.random() < 0.015:
            device = _kiosk(day)
        may_buy_as_guest = number > 0 and not device.is_shared
        second = pick(random, HOURS) * 3600 + random.randrange(3600)
        is_new = device not in last_clicks
        if device.is_app:
            traffic = pick(random, INSTALLS if is_new else RETURN_TO_APP)
        else:
            traffic = pick(random, RETURN if number else DISCOVERY)
        last_clicks[device] = last_clicks.get(device, DIRECT) if traffic == DIRECT else traffic
        yield Visit(
            person,
            country,
            device,
            day,
            second,
            traffic,
            last_click=last_clicks[device],
            is_first=is_new and not device.is_shared,
            signs_in=signs_in,
            buys=random.random() < (0.3 if signs_in else 0.07 * may_buy_as_guest),
            seed=random.getrandbits(32),
        )
        day += timedelta(1 + int(random.expovariate(1 / 5)))
        device = random.choice([devices[0], *devices])


def _device(random: Random, day: date) -> Device:
    return Device(_cookie(random, day), pick(random, CATEGORIES), pick(random, PLACEHOLDERS))


def _perhaps_app(device: Device) -> Device:
    """Some regulars use the app on their phone."""
    random = Random(device.id)
    if device.category != "mobile" or random.random() > 0.25:
        return device
    return Device(f"{random.getrandbits(128):032X}", "mobile", platform=random.choice(["IOS", "ANDROID"]))


def _kiosk(day: date) -> Device:
    """The tablet in the shop. It is reset each month, so it never trips the guard on users per device."""
    month = day.replace(day=1)
    return Device(_cookie(Random(f"kiosk {month}"), month), "tablet", is_shared=True)


def _cookie(random: Random, day: date) -> str:
    return f"{random.randrange(10**8, 2**31)}.{(day - date(1970, 1, 1)).days * 86400 + random.randrange(86400)}"


def pick(random: Random, weights: dict[T, int]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]
