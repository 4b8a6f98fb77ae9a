from identity_assets.assets import MODELS
from identity_assets_tests.support.events import Event, day

UP_TO_SESSIONS = MODELS[:4]

CHANNELS = [
    ("(direct)", "(none)", None, "Direct"),
    ("google", "cpc", "PMax Cross-Network", "Cross-network"),
    ("amazon.co.uk", "cpc", None, "Paid Shopping"),
    ("google", "cpc", "spring shopping", "Paid Shopping"),
    ("google", "cpc", "eshop", "Paid Shopping"),
    ("Bing", "PPC", None, "Paid Search"),
    ("l.facebook.com", "paid_social", None, "Paid Social"),
    ("youtube.com", "cpv", None, "Paid Video"),
    ("partner", "banner", None, "Display"),
    ("partner", "cpm", None, "Display"),
    ("partner", "retargeting", None, "Paid Other"),
    ("etsy.com", "referral", None, "Organic Shopping"),
    ("t.co", "referral", None, "Organic Social"),
    ("partner", "social-media", None, "Organic Social"),
    ("m.youtube.com", "referral", None, "Organic Video"),
    ("partner", "promo_video", None, "Organic Video"),
    ("uk.search.yahoo.com", "referral", None, "Organic Search"),
    ("partner", "organic", None, "Organic Search"),
    ("chatgpt.com", "ai-assistant", None, "AI Assistant"),
    ("mail.google.com", "referral", None, "Referral"),
    ("notfacebook.com", "link", None, "Referral"),
    ("newsletter", "E-Mail", None, "Email"),
    ("e_mail", "weekly", None, "Email"),
    ("partner", "affiliate", None, "Affiliates"),
    ("podcast", "audio", None, "Audio"),
    ("sms", "reminder", None, "SMS"),
    ("app", "web_push", None, "Mobile Push Notifications"),
    ("firebase", "reminder", None, "Mobile Push Notifications"),
    ("poster", "qr", None, "Unassigned"),
    ("poster", None, None, "Unassigned"),
]


def buys(number, device, session, transaction, revenue, **more):
    return Event(number, device, session, name="purchase", transaction=transaction, revenue=revenue, **more)


def test_a_session_is_one_row_whatever_its_shape(project):
    project.load(
        Event(1, "d1", 1, at="23:50", name="session_start"),
        Event(1, "d1", 1, at="23:51", page="", category="mobile"),
        Event(1, "d1", 1, at="23:55", page="/second", batch_index=2, country="Chile"),
        Event(1, "d1", 1, at="23:55", page="/welcome", batch_index=1, country="Peru"),
        Event(1, "no start", 1),
        Event(1, "no session", None),
        Event(1, None, 1),
        models=UP_TO_SESSIONS,
    )
    project.load(
        Event(2, "d1", 1, at="00:01", name="session_start", page="/later", category="tablet"),
        buys(2, "d1", 1, "t1", 12.5, user="A", at="00:10", params={"session_engaged": "1"}),
        models=UP_TO_SESSIONS,
    )
    direct = {"source": "(direct)", "medium": "(none)", "campaign": None, "channel": "Direct"}
    assert project.table("sessions") == [
        {
            "session_id": "A_1",
            "resolved_user_id": "A",
            "is_identified": True,
            "session_date": day(1),
            "started_at": Event(1, "d1", at="23:50").moment,
            "ended_at": Event(2, "d1", at="00:10").moment,
            "event_count": 6,
            "page_views": 3,
            "is_engaged": True,
            "landing_page": "/welcome",
            "device_category": "mobile",
            "country": "Peru",
            **direct,
            "purchases": 1,
            "revenue": 12.5,
        },
        {
            "session_id": "no start_1",
            "resolved_user_id": "no start",
            "is_identified": False,
            "session_date": day(1),
            "started_at": Event(1, "no start").moment,
            "ended_at": Event(1, "no start").moment,
            "event_count": 1,
            "page_views": 1,
            "is_engaged": False,
            "landing_page": None,
            "device_category": None,
            "country": None,
            **direct,
            "purchases": 0,
            "revenue": 0,
        },
    ]


def test_traffic_comes_from_the_first_touch_and_an_untagged_ad_click_is_google_cpc(project):
    organic = {"source": "google", "medium": "organic"}
    ad = ("google", "cpc", None)
    cases = {
        "gclid": ([{"gclid": "x"}], ad),
        "gbraid as a parameter": ([{"params": {"gbraid": "x"}}], ad),
        "wbraid in the URL": ([{"page": "/?a=1&wbraid=x"}], ad),
        "click reported as organic": ([{**organic, "campaign": "(organic)", "gclid": "x"}], ad),
        "click on the next event": ([organic, {"gclid": "x"}], ad),
        "click, then a payment page": ([{"gclid": "x"}, {"source": "paypal.com", "medium": "referral"}], ad),
        "click with UTMs": (
            [{"gclid": "x", "source": "partner", "medium": "email", "campaign": "spring"}],
            ("partner", "email", "spring"),
        ),
        "click tagged as organic": (
            [{**organic, "page": "/?gclid=x&utm_source=google&utm_medium=organic"}],
            ("google", "organic", None),
        ),
        "empty click ID": ([{"gclid": "", "page": "/?gclid=&notgclid=x"}], ("(direct)", "(none)", None)),
        "direct, then tagged": (
            [{"source": "(direct)", "medium": "(none)"}, {"source": "(not set)", "medium": ""}, organic],
            ("google", "organic", None),
        ),
        "touches are not mixed": (
            [{"source": "poster"}, {"source": "bing", "medium": "cpc", "campaign": "spring"}],
            ("poster", "(not set)", None),
        ),
        "an older export": (
            [{"params": {"source": "news", "medium": "email", "campaign": "may"}}],
            ("news", "email", "may"),
        ),
    }
    project.load(
        *(
            Event(1, name, at=f"10:0{n}", **sent)
            for name, (all_sent, _) in cases.items()
            for n, sent in enumerate(all_sent)
        ),
        models=UP_TO_SESSIONS,
    )
    assert project.rows("sessions", "resolved_user_id, source, medium, campaign") == sorted(
        (name, *expected) for name, (_, expected) in cases.items()
    )


def test_every_channel(project):
    events = [Event(1, f"d{n:02}", source=s, medium=m, campaign=c) for n, (s, m, c, _) in enumerate(CHANNELS)]
    project.load(*events, models=UP_TO_SESSIONS)
    found = [channel for _, channel in project.rows("sessions", "session_id, channel")]
    assert [(*case[:3], channel) for case, channel in zip(CHANNELS, found, strict=True)] == CHANNELS


def test_a_transaction_counts_once_for_a_person_at_its_earliest(project):
    project.load(
        *[buys(5, "laptop", 2, "t1", 11.0, user="A")] * 2,
        buys(5, "someone else", 1, "t1", 7.0),
        *(buys(5, "no IDs", 1, transaction, 0.1) for transaction in ["(not set)", "", None] * 2),
        buys(5, "no revenue", 1, "t2", None),
        Event(5, "refund", 1, name="refund", transaction="t3", revenue=9.0),
        models=UP_TO_SESSIONS,
    )
    others = [("no IDs_1", 6, 0.6), ("no revenue_1", 1, 0), ("refund_1", 0, 0), ("someone else_1", 1, 7)]
    assert project.rows("sessions", "session_id, purchases, revenue") == [("A_2", 1, 11), *others]

    project.load(buys(1, "phone", 1, "t1", 10.0, user="A"), models=UP_TO_SESSIONS)
    assert project.rows("sessions", "session_id, purchases, revenue") == [("A_1", 1, 10), ("A_2", 0, 0), *others]
