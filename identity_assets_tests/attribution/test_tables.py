"""Conversions and their credit, on journeys whose answers were worked out beforehand."""

import json
from dataclasses import replace
from pathlib import Path

from pytest import approx

from identity_assets.assets.attribution.touchpoints import RULE_MODELS
from identity_assets_tests.support.events import Event, day

TAGS = {
    "Paid Search": ("google", "cpc"),
    "Organic Search": ("google", "organic"),
    "Organic Social": ("facebook", "social"),
    "Display": ("news.example", "display"),
    "Email": ("newsletter", "email"),
    "Direct": (None, None),
}


def visit(number, device, channel, **fields):
    source, medium = TAGS[channel]
    return Event(number, device, **{"session": number, "source": source, "medium": medium, **fields})


def sale(number, device, revenue, **fields):
    usual = {"session": number, "at": "12:30", "transaction": f"{device}-{number}"}
    return Event(number, device, name="purchase", revenue=float(revenue), **usual | fields)


def journey(device, channels, *amounts, every=1):
    """A session for each channel, and purchases in the last."""
    last = 1 + every * (len(channels) - 1)
    visits = [visit(1 + every * n, device, channel) for n, channel in enumerate(channels)]
    return [*visits, *(sale(last, device, amount, transaction=f"{device}{n}") for n, amount in enumerate(amounts))]


def credit(touches, customer, model):
    return [t["revenue"] * t[model] for t in path(touches, customer)]


def path(touches, customer):
    return sorted((t for t in touches if t["customer_id"] == customer), key=lambda t: t["touch_number"])


def totals(project, model, *figures):
    found = {}
    for row in project.table("attribution"):
        if row["model"] == model:
            before = found.get((row["channel"], row["campaign"]), [0] * len(figures))
            found[row["channel"], row["campaign"]] = [n + row[name] for n, name in zip(before, figures, strict=True)]
    return found


def test_the_rules(project):
    discovery = ["Display", "Organic Social", "Paid Search"]
    project.load(
        *journey("three", ["Paid Search", "Organic Social", "Email"], 210, every=7),
        *journey("two", ["Paid Search", "Email", "Direct"], 210, every=7),
        *journey("direct", ["Direct", "Direct"], 210, every=7),
        *journey("four", [*discovery, "Organic Search"], 100, every=7),
        *journey("mailed", [*discovery, "Email"], 100, every=7),
        *journey("typed", [*discovery, "Direct"], 100, every=7),
        visit(1, "hours", "Email", at="00:00"),
        visit(8, "hours", "Display"),
        sale(8, "hours", 1),
        visit(8, "hours", "Paid Search", session=9, at="12:31"),
        sale(1, None, 5, session=None),
    )
    touches = project.table("touchpoints")

    answers = {
        "three": [[210, 0, 0], [0, 0, 210], [70, 70, 70], [84, 42, 84], [30, 60, 120]],
        "two": [[210, 0], [0, 210], [105, 105], [105, 105], [70, 140]],
        "direct": [[210, 0], [0, 210], [105, 105], [105, 105], [70, 140]],
        None: [[5]] * 5,
    }
    for customer, by_model in answers.items():
        assert [credit(touches, customer, model) for model in RULE_MODELS] == [approx(row) for row in by_model]
    assert credit(touches, "four", "position_based") == approx([40, 10, 10, 40])
    earlier, later = credit(touches, "hours", "time_decay")
    assert later / earlier == approx(2 ** (7.5 / 7))
    assert {t["customer_id"]: t["channel"] for t in touches if t["last_touch"]} == {
        **dict.fromkeys(["three", "two", "mailed"], "Email"),
        **dict.fromkeys(["direct", None], "Direct"),
        "four": "Organic Search",
        "typed": "Paid Search",
        "hours": "Display",
    }


def test_the_window_counts_calendar_days(local):
    local.load(
        visit(1, "d", "Display", at="23:59"),
        visit(2, "d", "Email", at="00:00"),
        sale(92, "d", 10, at="23:59"),
        visit(1, "gone", "Display", user="A"),
        sale(92, None, 20, session=None, user="A"),
    )
    assert local.rows("touchpoints", "customer_id, channel, session_id") == [
        ("A", "Direct", None),
        ("d", "Email", "d_2"),
    ]
    assert local.rows("markov_attribution", "channel, revenue") == [("Direct", 30)]

    local.configure(attribution_days=91)
    local.build()
    assert local.rows("touchpoints", "customer_id, channel") == [("A", "Display"), ("d", "Display"), ("d", "Email")]
    assert local.rows("markov_attribution", "channel, revenue") == [("Direct", approx(20)), ("Email", approx(10))]

    local.configure(attribution_days=89)
    local.build()
    assert local.rows("customer_360", "converting_channel") == ["Direct", "Direct"]


def test_a_late_sign_in_moves_old_credit_and_keeps_the_ids(project):
    project.configure(conversion_events="generate_lead,purchase", link_params="email")
    lead = Event(2, "phone", 2, name="generate_lead", at="12:10", value=99.0)
    project.load(
        visit(1, "laptop", "Paid Search", user="A"),
        visit(2, "phone", "Email"),
        lead,
        replace(lead, at="12:11"),
        sale(2, "phone", 100),
        Event(2, "phone", 2, name="refund", at="12:40", transaction="phone-2", refund=30.0),
    )
    ids = project.rows("conversions", "conversion_id")
    figures = ["conversions", "revenue", "device_conversions", "device_revenue"]
    assert totals(project, "first_touch", *figures) == {("Email", None): [2, 100, 2, 100]}

    project.load(visit(30, "phone", "Direct", user="A"))

    assert project.rows("conversions", "conversion_id") == ids
    assert project.rows("conversions", "event_name, customer_id, session_id, converted_at, revenue, refunds") == [
        ("generate_lead", "A", "A_2", lead.moment, 0, 0),
        ("purchase", "A", "A_2", sale(2, "phone", 100).moment, 100, 30),
    ]
    assert totals(project, "first_touch", *figures) == {
        ("Paid Search", None): [2, 100, 0, 0],
        ("Email", None): [0, 0, 2, 100],
    }


def test_markov_splits_paths_at_conversions(project):
    a, b, c = "Paid Search", "Email", "Display"
    project.load(
        *journey("first", [a, "Direct", b, a], 60, 30),
        # What follows their purchase is a path that did not convert.
        *(visit(number, "first", a) for number in (5, 6)),
        *journey("second", [b], 10),
        *journey("third", [b, "Direct"]),
        *journey("fourth", [c]),
        *journey("fifth", [c]),
    )
    assert project.rows("markov_attribution", "channel, removal_effect, conversions, revenue") == [
        (c, 0, 0, 0),
        (b, approx(5 / 9), approx(1.25), approx(30)),
        (a, approx(7 / 9), approx(1.75), approx(70)),
    ]


def test_spend_meets_its_campaigns_sessions(project):
    spend = "date,source,medium,campaign,cost\n2026-01-01,Google,CPC,Zoë\u2019s MAX,30\n2025-12-01,bing,cpc,idle,5\n"
    file = project.folder / "spend.csv"
    file.write_text(spend, encoding="utf-8")
    project.configure(spend=file)
    record = ("google", "cpc", "zoë's max", "Cross-network")
    project.load(Event(1, "d", gclid="x", last_click=record), sale(1, "d", 100))

    expected = {("Cross-network", "zoë's max"): [1, 100, 30], ("Paid Search", "idle"): [0, 0, 5]}
    for model in RULE_MODELS:
        assert totals(project, model, "conversions", "revenue", "spend") == expected

    file.write_text(spend.replace(",30", ",31"), encoding="utf-8")
    project.build()
    assert set(project.rows("attribution", "conversion_date, spend")) == {(day(1), 31), (day(-30), 5)}


def test_explain_shows_a_persons_conversions_with_their_credit(local):
    local.load(
        visit(1, "laptop", "Paid Search", user="A", campaign="shoes"),
        visit(8, "phone", "Email"),
        sale(8, "phone", 210, user="A"),
        *journey("stranger", ["Display"], 5),
    )

    for id in ("A", "phone"):
        lines = local.cli("explain", id).stdout.partition("Credit for the ")[2].splitlines()
        assert lines[0] == "purchase of 210.00 at 2026-01-08 12:30"
        assert [" ".join(line.split()) for line in lines[3:]] == [
            "2026-01-01 12:00 Paid Search google shoes 100% 0% 50% 50% 33%",
            "2026-01-08 12:00 Email newsletter - 0% 100% 50% 50% 67%",
        ]


def test_access_and_forget_reach_a_persons_conversions_and_no_housemates(local):
    spend = local.folder / "spend.csv"
    spend.write_text("date,source,medium,campaign,cost\n")
    local.configure(conversion_events="generate_lead", spend=spend)
    local.load(
        visit(1, "tablet", "Email", name="generate_lead"),
        sale(1, "tablet", 10, user="erased"),
        visit(2, "tablet", "Display", name="generate_lead"),
        sale(2, "tablet", 20, user="housemate"),
    )

    assert local.cli("access", "erased", "--output", "held.json").exit_code == 0
    held = json.loads(Path("held.json").read_text())
    assert sorted(row["revenue"] for row in held["conversions"]) == [0, 10]
    assert [row["channel"] for row in held["touchpoints"]] == ["Email", "Email"]
    assert len(held["_conversion_events"]) == 1

    # A spend file that has gone missing must not hold up an erasure.
    spend.unlink()
    assert local.cli("forget", "erased", "--yes").exit_code == 0
    assert local.rows("touchpoints", "customer_id, channel") == [("housemate", "Display")] * 2
    assert local.rows("conversions", "customer_id") == ["housemate"] * 2
    assert local.rows("_conversion_events", "event_date") == [day(2)]

    local.configure(conversion_events="", spend="")
    local.build()
    assert local.table("_conversion_events") == []
    assert set(local.rows("attribution", "channel, revenue")) == {("Display", 20)}
