"""Which purchases count, and for how much."""

from identity_assets_tests.support.events import Event

MARTS = ("sessions", "user_journey", "identity_resolved", "customer_360")


def buys(device, number, revenue, day=1, session=1, name="purchase", **more):
    return Event(day, device, session, name=name, transaction=number, revenue=revenue, **more)


def refunds(device, number, amount, day=2, **more):
    return Event(day, device, None, name="refund", transaction=number, refund=amount, **more)


def sales(project, table="customer_360", key="customer_id"):
    return {id: (n, revenue) for id, n, revenue in project.rows(table, f"{key}, purchases, revenue") if n}


def test_an_order_counts_once_in_every_table(project):
    project.load(
        # The server is first, but the browser's copy has the session.
        buys("server", "t1", 300.0, session=None, at="11:00"),
        buys("browser", "t1", 300.0),
        # GA4 converts the second copy at the next day's rate.
        buys("phone", "t2", 10.0, currency="EUR", usd_rate=1.5),
        buys("tablet", "t2", 10.0, day=2, currency="EUR", usd_rate=1.25),
        buys("reloads", " t3", 5.0),
        buys("reloads", "t3", 6.0, at="13:00"),
        buys("same number", "t3", 7.0),
        *(buys("hidden number", "(not set)", 25.0, at=at, params={"transaction_id": 5}) for at in ("12:00", "12:01")),
        *[buys("exported thrice", None, 0.1)] * 3,
        buys("exported thrice", "", 0.1, batch_index=1),
        buys("exported thrice", "", 0.2),
        buys("app", None, None, name="in_app_purchase", value=4.99),
        buys("app", None, None, day=2, name="app_store_subscription_renew", value=2.0),
        buys("app", None, None, day=2, name="app_store_subscription_cancel", value=2.0, at="13:00"),
    )
    expected = {
        "browser": (1, 300),
        "phone": (1, 15),
        "reloads": (1, 5),
        "same number": (1, 7),
        "hidden number": (1, 25),
        "exported thrice": (3, 0.4),
        "app": (2, 6.99),
    }
    assert sales(project) == expected
    assert sales(project, "identity_resolved", "resolved_user_id") == expected
    assert {id.removesuffix("_1"): sold for id, sold in sales(project, "sessions", "session_id").items()} == expected


def test_a_late_event_moves_the_orders_of_other_visitors(local):
    local.load(*(buys(f"d{n}", "12345", 1.0, day=2) for n in range(10)), buys("second", "t1", 9.0, day=2))
    assert sales(local) == {"d0": (1, 1), "second": (1, 9)}

    local.load(buys("the eleventh", "12345", 1.0), buys("first", "t1", 9.0))
    assert {mart: sum(local.rows(mart, "revenue")) for mart in MARTS} == dict.fromkeys(MARTS, 20)
    assert "second" not in sales(local)


def test_a_refund_goes_to_its_order_s_customer(project):
    project.load(*(buys(name, name, 100.0) for name in ("in part", "sent twice", "too much")), buys("own", "own", 8.0))
    project.load(
        refunds("office", "in part", 10.0),
        refunds("office", "in part", -10.0, day=3),
        refunds("office", "sent twice", 40.0),
        refunds("sent twice", "sent twice", 40.0, at="12:01"),
        refunds(None, "too much", 120.0),
        refunds("own", "before our history", 3.0),
        Event(2, "own", name="app_store_refund", value=-1.0),
    )
    assert project.rows("customer_360", "customer_id, purchases, revenue, refunds, net_revenue") == [
        ("in part", 1, 100, 20, 80),
        ("office", 0, 0, 0, 0),
        ("own", 1, 8, 4, 4),
        ("sent twice", 1, 100, 40, 60),
        ("too much", 1, 100, 100, 0),
    ]


def test_unlike_currencies_are_never_added(local):
    local.deliver(
        buys("dollars", "T-USD", 10.0, currency="USD"),
        buys("euros", "T-EUR", 10.0, currency=" eur", usd_rate=1.5),
        buys("yen", "T-JPY", 15000.0, currency="JPY", usd_rate=None),
        buys("zero dollars", "T-ZERO", 900.0, currency="JPY", usd_rate=0),
        buys("unstated", "T-NONE", 7.0, usd_rate=None),
    )
    said = local.cli("run").stdout
    assert local.rows("customer_360", "purchases, revenue") == [(1, 0), (1, 0), (1, 7), (1, 10), (1, 15)]
    assert "'T-JPY'" in said
    assert "15,000.00 JPY" in said
    assert "T-EUR" not in said

    local.configure(currency="eur")
    local.build()
    assert {id: revenue for id, (_, revenue) in sales(local).items() if revenue} == {"euros": 10, "unstated": 7}


def test_absurd_amounts_block_nothing(project):
    project.load(
        *(buys("junk", f"j{n}", amount) for n, amount in enumerate([5e12, 5e12, -1e300])),
        buys("junk", "t1", 9.0),
        *(buys("at the limit", f"l{n}", 1e11) for n in range(100)),
    )
    assert sales(project) == {"junk": (4, 9), "at the limit": (100, 1e13)}
