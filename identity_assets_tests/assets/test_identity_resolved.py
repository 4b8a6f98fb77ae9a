from random import Random

from identity_assets_tests.support.events import Event

LINK = "resolved_user_id, customer_id, is_known, link_status, evidence"


def visit(device, user=None, at="12:00", **params):
    return Event(1, device, 1, user, at, params=params)


def test_without_link_settings_each_visitor_is_their_own_customer(project):
    project.load(visit("d1", "A", email="e1"), visit("d2", email="e1"), visit(None, email="e1"))
    assert project.rows("identity_resolved", LINK) == [("A", "A", True, "none", []), ("d2", "d2", False, "none", [])]


def test_what_a_group_becomes(project):
    project.configure(link_params="email,lead,transaction_id")
    project.load(
        # One account, reached directly and through another visitor.
        visit("a1", "A", email="a"),
        visit("a2", at="08:00", email=" a ", lead="a", transaction_id="held by nobody else"),
        visit("a3", lead="a"),
        # No account.
        visit("b1", at="11:00", transaction_id="b"),
        Event(1, "b2", at="10:00", name="purchase", transaction="b"),
        # Two accounts.
        visit("c1", "C", email="c"),
        visit("c2", email="c", lead="d"),
        visit("d1", "D", lead="d"),
        # One value under two names, and in two cases.
        visit("e1", email="e"),
        visit("e2", lead="e"),
        visit("e3", email="E"),
    )
    assert project.rows("identity_resolved", LINK) == [
        ("A", "A", True, "linked", ["email=a"]),
        ("C", "C", True, "conflict", ["email=c"]),
        ("D", "D", True, "conflict", ["lead=d"]),
        ("a2", "A", True, "linked", ["email=a", "lead=a"]),
        ("a3", "A", True, "linked", ["lead=a"]),
        ("b1", "b2", False, "linked", ["transaction_id=b"]),
        ("b2", "b2", False, "linked", ["transaction_id=b"]),
        ("c2", "c2", False, "conflict", ["email=c", "lead=d"]),
        *((device, device, False, "none", []) for device in ("e1", "e2", "e3")),
    ]


def test_placeholders_kiosks_and_common_identifiers_link_nothing(project):
    project.configure(link_params="email", blocked_user_ids="test@example.com", excluded_devices="kiosk")
    useless = ["", "(not set)", "NULL", "d41d8cd98f00b204e9800998ecf8427e", "test@example.com"]
    project.load(
        *(visit(f"{side}{n}", email=value) for n, value in enumerate(useless) for side in "xy"),
        *(visit(device, email="typed at the kiosk") for device in ("kiosk", "home")),
        *(visit(f"crowd{n}", email="office") for n in range(10)),
    )
    linked = [row for row in project.rows("identity_resolved", "link_status, customer_id") if row[0] != "none"]
    assert linked == [("linked", "crowd0")] * 10

    project.load(Event(2, "the eleventh", params={"email": "office"}))
    assert project.rows("identity_resolved", "link_status") == ["none"] * 23
    assert len(project.table("customer_360")) == 23


def test_a_long_chain_is_one_customer_until_it_breaks(project):
    project.configure(link_params="email")
    devices = [f"d{n:03}" for n in range(120)]
    Random(1).shuffle(devices)
    # Each device shares one address with the device before it, and one with the next.
    project.load(
        visit(devices[0], "A"),
        *(
            Event(2 if n == 70 else 1, device, params={"email": f"e{n + step}"})
            for n, device in enumerate(devices)
            for step in (0, 1)
        ),
    )
    assert project.rows("customer_360", "customer_id, device_count") == [("A", 120)]

    project.load(Event(2, devices[70], params={"email": "e70"}))
    assert project.rows("customer_360", "customer_id, device_count") == [("A", 71), (min(devices[71:]), 49)]


def test_a_crm_links_visitors_to_accounts_that_never_signed_in_there(project):
    crm = project.folder / "crm.csv"
    crm.write_text("user_id,name,email\nA,Ann,a\n007,James,j\nnull,Nobody,n\nC,Cy,twins\nD,Di,twins\nE,Ed,unseen\n")
    project.configure(link_params="email,lead", crm=crm)
    project.load(
        visit("laptop", "A"),
        visit("phone", email="a"),
        visit("guest", email="j"),
        visit("nobody", email="n"),
        visit("twin", email="twins"),
    )
    assert project.rows("identity_resolved", LINK) == [
        ("A", "A", True, "linked", ["email=a"]),
        ("guest", "007", True, "linked", ["email=j"]),
        ("nobody", "nobody", False, "none", []),
        ("phone", "A", True, "linked", ["email=a"]),
        ("twin", "twin", False, "conflict", ["email=twins"]),
    ]
    assert project.rows("customer_360", "customer_id, is_known, device_count") == [
        ("007", True, 1),
        ("A", True, 2),
        ("nobody", False, 1),
        ("twin", False, 1),
    ]
