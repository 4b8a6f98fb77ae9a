"""Who comes to the shop, when, and on which device.

Each day's newcomers are drawn from that day's own seed, so they are the same whenever they are asked for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")

LONGEST_JOURNEY = timedelta(60)
NEWCOMERS = (92, 96, 94, 90, 82, 66, 72)  # From Monday to Sunday.


class Traffic(NamedTuple):
    source: str | None = None
    medium: str | None = None
    campaign: str | None = None
    is_ad_click: bool = False


DISCOVERY = {
    Traffic("google", "organic", "(organic)"): 28,
    Traffic("bing", "organic", "(organic)"): 4,
    Traffic(is_ad_click=True): 7,
    Traffic("google", "cpc", "trail_shoes", is_ad_click=True): 9,
    Traffic("google", "cpc", "rain_jackets", is_ad_click=True): 6,
    Traffic("instagram", "paid_social", "new_collection"): 14,
    Traffic("facebook", "paid_social", "lookalikes"): 7,
    Traffic("youtube.com", "referral", "(referral)"): 5,
    Traffic("reviews.example", "referral", "(referral)"): 7,
    Traffic(): 13,
}
RETURN = {
    Traffic(): 56,
    Traffic("newsletter", "email", "weekly_picks"): 15,
    Traffic("newsletter", "email", "basket_reminder"): 7,
    Traffic("google", "organic", "(organic)"): 14,
    Traffic("google", "cpc", "brand", is_ad_click=True): 8,
}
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


@dataclass(frozen=True)
class Visit:
    person: str  # Their user ID, whether or not they ever reveal it.
    country: str
    device: Device
    day: date
    second: int
    traffic: Traffic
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
            devices = [_device(random, day) for _ in range(pick(random, {1: 5, 2: 4, 3: 1}))]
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
    for number in range(length):
        signs_in = number == first_sign_in or (number > first_sign_in and random.random() < 0.55)
        if signs_in and device.id and random.random() < 0.015:
            device = _kiosk(day)
        may_buy_as_guest = number > 0 and not device.is_shared
        yield Visit(
            person,
            country,
            device,
            day,
            second=pick(random, HOURS) * 3600 + random.randrange(3600),
            traffic=pick(random, RETURN if number else DISCOVERY),
            signs_in=signs_in,
            buys=random.random() < (0.3 if signs_in else 0.07 * may_buy_as_guest),
            seed=random.getrandbits(32),
        )
        day += timedelta(1 + int(random.expovariate(1 / 5)))
        device = random.choice([devices[0], *devices])


def _device(random: Random, day: date) -> Device:
    return Device(_cookie(random, day), pick(random, CATEGORIES), pick(random, PLACEHOLDERS))


def _kiosk(day: date) -> Device:
    """The tablet in the shop. It is reset each month, so it never trips the guard on users per device."""
    month = day.replace(day=1)
    return Device(_cookie(Random(f"kiosk {month}"), month), "tablet", is_shared=True)


def _cookie(random: Random, day: date) -> str:
    return f"{random.randrange(10**8, 2**31)}.{(day - date(1970, 1, 1)).days * 86400 + random.randrange(86400)}"


def pick(random: Random, weights: dict[T, int]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]
