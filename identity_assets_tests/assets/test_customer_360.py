from identity_assets_tests.reference.attribution import TABLES as WRITTEN_WHOLE
from identity_assets_tests.support.events import Event

SEARCH = {"source": "google", "medium": "organic"}
EMAIL = {"source": "newsletter", "medium": "email"}
HASHED = {"email_sha256": "5f2b"}


def buys(number, device, session, transaction="t1", revenue=10.0, **more):
    return Event(number, device, session, name="purchase", transaction=transaction, revenue=revenue, **more)


def rows_written(project):
    result = project.run()
    assert result.success
    rows = {name: figures["rows_written"] for name, figures in result.figures.items() if "rows_written" in figures}
    return {name: number for name, number in rows.items() if name not in WRITTEN_WHOLE}


def test_a_laptop_and_a_guest_checkout_on_a_phone_are_one_customer(project):
    project.configure(link_params="email_sha256")
    story = [
        Event(1, "laptop", 1, **SEARCH),
        Event(10, "laptop", 2, **EMAIL),
        Event(40, "laptop", 3, "A", name="login", params=HASHED),
        buys(40, "laptop", 3, "t1", 80.0, user="A", at="12:10"),
        buys(45, "phone", 4, "t2", 19.99, params=HASHED),
    ]
    project.load(*story[:2])
    project.load(*story[2:])
    assert project.table("customer_360") == [
        {
            "customer_id": "A",
            "is_known": True,
            "device_count": 2,
            "first_seen_at": story[0].moment,
            "last_seen_at": story[4].moment,
            "first_sign_in_at": story[2].moment,
            "event_count": 5,
            "session_count": 4,
            "sessions_before_sign_in": 2,
            "purchases": 2,
            "revenue": 99.99,
            "first_touch_channel": "Organic Search",
            "converting_channel": "Email",
            "refunds": 0,
            "net_revenue": 99.99,
        }
    ]
    assert project.rows("user_journey", "session_id, channel, last_non_direct_channel, revenue") == [
        ("A_1", "Organic Search", "Organic Search", 0),
        ("A_2", "Email", "Email", 0),
        ("A_3", "Direct", "Email", 80),
        ("phone_4", "Direct", "Direct", 19.99),
    ]


def test_purchases_and_the_channel_that_converted(project):
    project.configure(link_params="transaction_id")
    project.load(
        Event(1, "browses", 1, **SEARCH),
        # One transaction, sent by two visitors of one customer.
        buys(1, "twice", 1, "shared", 10.0),
        buys(2, "twice again", 1, "shared", 11.0),
        buys(1, "no session", None, "t2"),
        Event(1, "90 days", 1, **EMAIL),
        buys(91, "90 days", 2, "t3"),
        Event(1, "91 days", 1, **EMAIL),
        buys(92, "91 days", 2, "t4"),
        buys(1, "first purchase", 1, "t5", **SEARCH),
        buys(2, "first purchase", 2, "t6", **EMAIL),
        Event(1, "two tabs", 1, at="10:00", **SEARCH),
        Event(1, "two tabs", 2, at="10:30", **EMAIL),
        buys(1, "two tabs", 1, "t7", at="11:00"),
    )
    columns = "customer_id, session_count, purchases, revenue, first_touch_channel, converting_channel"
    assert project.rows("customer_360", columns) == [
        ("90 days", 2, 1, 10, "Email", "Email"),
        ("91 days", 2, 1, 10, "Email", "Direct"),
        ("browses", 1, 0, 0, "Organic Search", None),
        ("first purchase", 2, 2, 20, "Organic Search", "Organic Search"),
        ("no session", 0, 1, 10, None, "Direct"),
        ("twice", 2, 1, 10, "Direct", "Direct"),
        ("two tabs", 2, 1, 10, "Organic Search", "Organic Search"),
    ]
    anonymous = project.rows("customer_360", "is_known, first_sign_in_at, sessions_before_sign_in")
    assert set(anonymous) == {(False, None, 0)}


def test_a_daily_run_rewrites_only_the_people_who_changed(project):
    project.configure(link_params="email_sha256")
    project.load(
        *(Event(1, f"bystander{n}", 1, params={"email_sha256": f"pair{n // 2}"}) for n in range(20)),
        Event(1, "laptop", 1),
        Event(1, "phone", 2, params=HASHED),
    )
    project.deliver(Event(30, "laptop", 3, "A", params=HASHED))
    assert rows_written(project) == {
        "identity_mapping": 1,
        "sessions": 2,
        "user_journey": 2,
        "identity_resolved": 2,  # A, and the phone that is now linked to A.
        "customer_360": 1,
    }
    assert project.rows("customer_360", "customer_id, device_count")[0] == ("A", 2)
    assert len(project.table("customer_360")) == 11

    # This run reads day 30 again, and finds it as it was.
    assert set(rows_written(project).values()) == {0}
