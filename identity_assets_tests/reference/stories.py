"""Small, awkward sets of events. Every seed draws on the same few IDs, so that they collide."""

from random import Random

from identity_assets_tests.support.events import Event

DAYS = [1, 2, 3, 40, 91, 92]  # Neighbours, and both sides of the 90 days of attribution.
DEVICES = ["d1", "d2", "123.456", "d'4\\", "端末"]
GUEST_DEVICES = ["g1", "g2", 'g"3', "gé4", "g_1"]  # Nobody signs in on these, so only links can join them.
USERS = ["A", "a", "O'Neil\\n", "Юля 🙂"]
PLACEHOLDERS = ["", " NULL ", "'undefined'", "0-0", "{{user id}}", "d41d8cd98f00b204e9800998ecf8427e"]
LINKS = {"email": ["e1", "e2", "E1", "é'3\\", "e4", "e5"], "lead": ["e1", "l2", "7"]}
TRANSACTIONS = ["t1", " t1 ", "t2", "t'3", "t4", "(not set)", "", None]

_TIMES = ["00:00", "00:05", "11:00", "12:00", "12:00", "12:00:00.000001", "13:00", "23:55", "23:59:59.999999"]
_NAMES = ["page_view", "page_view", "screen_view", "session_start", "first_visit", "purchase", "purchase", "click"]
_RARE_NAMES = ["in_app_purchase", "refund", "refund", "app_store_refund"]
_SITES = ["", "https://shop.co.uk", "https://www.shop.co.uk", "https://www.shop.co.uk", "https://blog.example"]
_PAGES = [
    *["", "/", "/", "/ü?q='\\", "/sale", "/?gclid=x", "/?a=1&wbraid=y", "/?gclid=", "/?gclid=x&utm_medium=organic"],
    *["/?msclkid=m&utm_campaign=a+b", "/?dclid=d", "/?utm_source=news&utm_medium=email", "/?utm_source=%C3%BCé%2"],
    "/?utm_source=google&utm_medium=cpc&utm_campaign=%FF+#top",
]
_SOURCES = ["google", "google", "Bing", "www.facebook.com", "youtube.com", "amazon", "news", "(direct)", "", None]
_MEDIUMS = ["organic", "organic", "cpc", "Email", "referral", "cpm", "social", "sms", "(none)", "(not set)", None]
_CAMPAIGNS = [None, None, "spring", "(organic)", "cross-network"]
REFERRERS = ["pay.shop.co.uk", "other.co.uk", "blog.example", "www.paypal.com", "ad.doubleclick.net", "chatgpt.com"]
_RECORDS = [
    ("google", "cpc", "pmax", "Cross-network"),
    ("google", "organic", "(organic)", "Organic Search"),
    ("News", "email", None, None),
    ("chatgpt.com", "referral", "(referral)", "Referral"),
]
CHANNEL_RULES = [("goo.*|bing", "", "spring|pmax", "Ours"), ("", r"\(not set\)", "", "It's bare")]
_AMOUNTS = [0.1, 0.2, 19.99, 100.0, 100.0, -5.0, None, 5e12]


def random_events(seed):
    """About a hundred events, some on each of `DAYS`."""
    random = Random(seed)
    sign_in_rate, link_rate = random.choice([0.1, 0.3, 0.5]), random.choice([0.03, 0.08, 0.2])
    events = []
    for day in DAYS:
        # One device is busy every day, so that a new day has old events on a shared device to move.
        for device in ["d1", "d1", *random.choices([*DEVICES, *GUEST_DEVICES, None, "", " d2 "], k=4)]:
            # Days in a row share their session IDs, so sessions cross midnight.
            session = day // 10 * 10 + random.randint(1, 3)
            for _ in range(random.randint(1, 4)):
                events += [_event(random, day, device, session, sign_in_rate, link_rate)] * random.choice([1, 1, 1, 2])
    return events


def random_crm(seed):
    """A few CRM rows: users with events, one without, and one that is a placeholder."""
    random = Random(seed)
    return [
        {"user_id": user, **{name: random.choice([*values, "n/a", None]) for name, values in LINKS.items()}}
        for user in random.sample([*USERS, " crm only ", "null"], random.randint(1, 3))
    ]


def _traffic(random):
    if random.random() < 0.35:
        return random.choice(REFERRERS), random.choice(["referral", "referral", None]), "(referral)"
    return random.choice(_SOURCES), random.choice(_MEDIUMS), random.choice(_CAMPAIGNS)


def _event(random, day, device, session, sign_in_rate, link_rate):
    def sometimes(rate, values):
        return random.choice(values) if random.random() < rate else None

    user = sometimes(0.15, [*PLACEHOLDERS, device])
    if device not in GUEST_DEVICES and (signed_in := sometimes(sign_in_rate, [*USERS, "\tA\u00a0", "d2"])):
        user = signed_in
    params = {name: sometimes(link_rate, [*values, f" {values[0]}", "unknown"]) for name, values in LINKS.items()}
    if device in GUEST_DEVICES and random.random() < 0.15:
        params["lead"] = "guests only"  # Otherwise nearly every group would have an account.
    params |= {"plan": sometimes(0.3, ["free", 2]), "session_engaged": sometimes(0.3, ["0", "1", 1])}
    name = sometimes(0.12, _RARE_NAMES) or random.choice(_NAMES)
    is_sale = "purchase" in name or "refund" in name or random.random() < 0.05
    amount = {"value" if "app" in name else "refund" if name == "refund" else "revenue": random.choice(_AMOUNTS)}
    source, medium, campaign = _traffic(random) if random.random() < 0.35 else [None] * 3
    return Event(
        day,
        device,
        random.choice([*[session] * 6, str(session), f"s{session}$o5$g1", "broken", None]),
        user,
        at=random.choice(_TIMES),
        name=name,
        page=sometimes(0.5, [random.choice(_SITES) + random.choice(_PAGES)]),
        source=source,
        medium=medium,
        campaign=campaign,
        ignore_referrer=sometimes(0.1, ["true", 0]),
        msclkid=sometimes(0.03, ["click"]),
        last_click=sometimes(0.3, _RECORDS) or (None,) * 4,
        first_touch=_traffic(random),
        gclid=sometimes(0.05, ["click", ""]),
        transaction=random.choice(TRANSACTIONS) if is_sale else None,
        **(amount if is_sale else {}),
        currency=sometimes(0.5, ["USD", "eur"]),
        usd_rate=random.choice([1, 1, 1, 1.25, None]),
        category=sometimes(0.5, ["desktop", "mobile"]),
        country=sometimes(0.5, ["Peru", "Côte d'Ivoire"]),
        batch_index=sometimes(0.4, [0, 1, 2]),
        params={key: value for key, value in params.items() if value is not None},
    )
