from identity_assets.assets import MODELS
from identity_assets_tests.support.events import Event, day

UP_TO_SESSIONS = MODELS[:5]

CHANNELS = [
    ("(direct)", "(none)", None, "Direct"),
    ("google", "cpc", "PMax Cross-Network", "Cross-network"),
    ("amazon.co.uk", "cpc", None, "Paid Shopping"),
    ("google", "cpc", "spring shopping", "Paid Shopping"),
    ("google", "cpc", "eshop", "Paid Shopping"),
    ("Bing", "PPC", None, "Paid Search"),
    ("l.facebook.com", "paid_social", None, "Paid Social"),
    ("Meta", "paid_social", None, "Paid Social"),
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
    ("chatgpt.com", None, None, "AI Assistant"),
    ("gemini.google.com", "referral", None, "AI Assistant"),
    ("chatgpt.com", "cpc", None, "Paid Other"),
    ("www.xing.com", "referral", None, "Organic Social"),
    ("search.seznam.cz", "referral", None, "Organic Search"),
    ("mercadolibre.com.ar", "referral", None, "Organic Shopping"),
    ("x.com.au", "referral", None, "Referral"),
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
        Event(1, "d1", 1, at="23:51", name="screen_view", page="", category="mobile"),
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
    direct |= dict.fromkeys(["ga4_source", "ga4_medium", "ga4_campaign", "ga4_channel"])
    direct |= {"property": "main", "stream_id": "100", "platform": "WEB"}
    assert project.table("sessions") == [
        {
            "session_id": "A_1",
            "resolved_user_id": "A",
            "is_identified": True,
            "session_date": day(1),
            "started_at": Event(1, "d1", at="23:50").moment,
            "ended_at": Event(2, "d1", at="00:10").moment,
            "event_count": 6,
            "page_views": 2,
            "screen_views": 1,
            "user_pseudo_id": "d1",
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
            "screen_views": 0,
            "user_pseudo_id": "no start",
            "is_engaged": False,
            "landing_page": None,
            "device_category": None,
            "country": None,
            **direct,
            "purchases": 0,
            "revenue": 0,
        },
    ]


def test_every_channel(project):
    events = [Event(1, f"d{n:02}", source=s, medium=m, campaign=c) for n, (s, m, c, _) in enumerate(CHANNELS)]
    project.load(*events, models=UP_TO_SESSIONS)
    found = [channel for _, channel in project.rows("sessions", "session_id, channel")]
    assert [(*case[:3], channel) for case, channel in zip(CHANNELS, found, strict=True)] == CHANNELS


def test_a_transaction_counts_once_for_a_person_at_its_earliest(project):
    project.load(
        *[buys(5, "laptop", 2, "t1", 11.0, user="A")] * 2,
        buys(5, "someone else", 1, "t1", 7.0),
        *(buys(5, "no IDs", 1, id, 0.1, batch_index=n) for n, id in enumerate(["(not set)", "", None] * 2)),
        buys(5, "no revenue", 1, "t2", None),
        Event(5, "refund", 1, name="refund", transaction="t3", revenue=9.0),
        models=UP_TO_SESSIONS,
    )
    others = [("no IDs_1", 6, 0.6), ("no revenue_1", 1, 0), ("refund_1", 0, 0), ("someone else_1", 1, 7)]
    assert project.rows("sessions", "session_id, purchases, revenue") == [("A_2", 1, 11), *others]

    project.load(buys(1, "phone", 1, "t1", 10.0, user="A"), models=UP_TO_SESSIONS)
    assert project.rows("sessions", "session_id, purchases, revenue") == [("A_1", 1, 10), ("A_2", 0, 0), *others]
