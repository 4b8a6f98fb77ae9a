import re
from pathlib import Path

import pytest

from identity_assets.insights.credit import Credit
from identity_assets.insights.findings import find
from identity_assets_tests.export.saving import save
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE

SCRIPT = "<script>alert(1)</script>"
RETURNS = "Campaign Spend Revenue Per device Per customer"

# A finds the shop on a laptop and buys on a phone. B and C share a tablet. One visitor stays unknown.
STORY = [
    Event(1, "laptop", 1, source="google", medium="cpc", campaign=SCRIPT),
    Event(2, "laptop", 2),
    Event(5, "laptop", 3),
    Event(5, "laptop", 3, "A", at="12:05"),
    Event(5, "phone", 4, "A", at="13:00", source="newsletter", medium="email", campaign="weekly"),
    Event(5, "phone", 4, "A", at="13:01", name="purchase", transaction="T1", revenue=100.0),
    Event(5, "phone", 4, "A", at="13:02", name="purchase", transaction="T1", revenue=100.0),
    Event(1, "tablet", 5, at="23:55"),
    Event(2, "tablet", 5, "B", at="00:05"),
    Event(2, "tablet", 6, "C"),
    Event(2, "unknown", 7),
    Event(2, None, None, name="purchase", transaction="T2", revenue=7.0),
]


def findings(project):
    with project.open(write=False) as warehouse:
        return find(warehouse)


def page_text(path="identity-report.html"):
    body = Path(path).read_text(encoding="utf-8").rpartition("<body>")[2]
    return " ".join(re.sub(r"<script.*?</script>|<[^>]*>", " ", body, flags=re.DOTALL).split())


def test_the_figures(project):
    project.load(*STORY)

    found = findings(project)

    columns = ["events", "events_before", "events_after", "sessions", "sessions_before", "sessions_after"]
    assert {date: [counts[name] for name in columns] for date, counts in found.by_day.items()} == {
        day(1): [2, 0, 2, 2, 1, 2],
        day(2): [5, 2, 3, 3, 1, 2],
        day(5): [5, 4, 5, 2, 2, 2],
    }
    assert {band: users for band, users in found.waits.items() if users} == {"Under 30 min": 2, "4-7 days": 1}
    credit = found.attribution
    assert credit.channels["first_touch"] == [
        Credit("Email", device_conversions=1, device_revenue=100),
        Credit("Paid Search", conversions=1, revenue=100),
        Credit("Direct", conversions=1, revenue=7, device_conversions=1, device_revenue=7),
    ]
    assert credit.campaigns["linear"] == [
        Credit("Email", "weekly", 0.5, 50, 1, 100),
        Credit("Paid Search", SCRIPT, 0.5, 50),
    ]
    assert [tuple(row.values()) for row in credit.paths] == [("Direct", 1, 7), ("Paid Search → Email", 1, 100)]
    assert {band: n for band, n in (credit.hours | credit.touches).items() if n} == {"4-7 days": 1, "2 touches": 1}


def test_return_on_spend_covers_the_days_that_have_both_events_and_costs(local):
    spend = "date,source,medium,campaign,cost\n2025-12-01,bing,cpc,x,900\n2026-01-02,bing,cpc,x,20\n"
    local.configure(spend=save(local, "../spend.csv", spend))
    sold = {"source": "bing", "medium": "cpc", "campaign": "x", "name": "purchase", "revenue": 50.0}
    local.load(Event(1, "d1", **sold), Event(2, "d2", **sold), Event(3, "d3", **sold))

    local.cli("report")

    assert f"from 2026-01-01 to 2026-01-02. {RETURNS} x Paid Search 20 100 5.0×" in page_text()


def campaigns(project, spend, *events):
    rows = "".join(f"2026-01-01,{row}\n" for row in spend)
    project.configure(spend=save(project, "../spend.csv", f"date,source,medium,campaign,cost\n{rows}"))
    project.load(*events)
    project.cli("report")
    return page_text()


def test_an_ad_earns_its_own_channel_s_revenue_in_any_spelling(local):
    sales = [
        ("facebook", "cpc", "sale", 50.0),
        ("news", "email", "sale", 1000.0),
        ("bing", "cpc", "Summer", 400.0),
        ("bing", "cpc", "summer", 300.0),
    ]
    events = [
        Event(1, f"d{n}", name="purchase", source=source, medium=medium, campaign=campaign, revenue=revenue)
        for n, (source, medium, campaign, revenue) in enumerate(sales)
    ]
    text = campaigns(local, ["facebook,cpc,sale,200", "bing,cpc,summer,100"], *events)
    assert f"{RETURNS} sale Paid Social 200 50 0.2× 0.2× Summer Paid Search 100 700 7.0× 7.0×" in text


def test_sales_from_ads_that_name_no_campaign_are_shown(local):
    text = campaigns(local, ["google,cpc,shoes,100"], Event(1, "d1", name="purchase", gclid="x", revenue=300.0))
    assert f"did better than shown. {RETURNS} shoes Paid Search 100 0 0.0× 0.0× (no campaign) Paid Search 0 300" in text
    assert 'class="loss"' not in Path("identity-report.html").read_text(encoding="utf-8")


def test_a_site_with_leads_and_no_revenue(local):
    local.configure(conversion_events="lead")
    leads = [Event(1, device, name="lead", source="bing", medium="cpc", campaign="x") for device in ("d1", "d2")]
    text = campaigns(local, ["bing,cpc,x,100"], *leads)
    assert "Conversions by channel" in text
    assert "Campaign Spend Conversions Per device Per customer x Paid Search 100 2.0 50 50" in text
    assert "Events identified" not in text  # Nobody signed in.


def test_the_page_and_the_summary(local):
    local.load(*STORY, Event(2, "tablet", 6, "D", at="12:01"))

    result = local.cli("report")

    assert result.output.splitlines() == [
        "Stitching raises identified sessions from 57% to 86%.",
        "- It gave a user to 4 anonymous events.",
        "- 25% of users came on more than one device.",
        "- A 3-day window alone would have missed 25% of the backstitched events.",
        "",
        "The report is in identity-report.html",
    ]
    text = page_text()
    assert "13 events, 2026-01-01 to 2026-01-05" in text
    assert "Events identified 53.8% → 84.6%" in text
    assert "Visitors to people 4 → 5" in text
    assert "&lt;script&gt;alert(1)&lt;/script&gt; Paid Search 0 100 +100" in text
    assert "Credit is a convention, not proof of cause" in text
    assert "25.0% of devices are shared or excluded (1 of 4)" in text
    assert "25.0% of backstitched events are on them (1 of 4)" in text
    assert "16.7% of identified sessions (1 of 6)" in text


@pytest.mark.parametrize(
    ("events", "reasons"),
    [
        ([Event(1, "d1")], ["No event has a user_id"]),
        ([Event(1, None, None)], ["No event has a user_id"]),
        ([Event(1, "d1", 1, "undefined")], ["Every user_id is a placeholder"]),
        (
            [Event(1, "d1"), Event(1, "d1", 1, "A", at="12:01"), Event(3, "d1", 2, "A")],
            ["It identifies only 0.0% more", "People sign in at once"],
        ),
        (
            [Event(1, "d1", 1, "A"), Event(1, "d1", at="11:00"), *(Event(1, f"v{n}") for n in range(9))],
            ["It identifies only 0.0% more", "Cookies are short-lived", "Few people sign in"],
        ),
    ],
)
def test_it_says_why_stitching_adds_little(local, events, reasons):
    local.load(*events, models=CORE)

    verdict, *given = local.cli("report").stdout.splitlines()[:-2]

    assert verdict == "Stitching adds little here."
    assert verdict in page_text()
    for line, reason in zip(given, reasons, strict=True):
        assert line.startswith(f"- {reason}")


def test_before_the_marts_are_built(local):
    local.load(*STORY, models=CORE)

    result = local.cli("report", "--output", "out/page.html")

    assert "Not built yet: visits, sessions" in result.stderr
    assert "Not built yet: visits, sessions" in page_text("out/page.html")
    assert "This needs the attribution tables" in page_text("out/page.html")


def test_an_output_that_cannot_be_written(local):
    local.load(Event(1, "d1"), models=CORE)

    for output, message in [
        (local.warehouse, "names the warehouse"),
        (next(local.source.iterdir()), "or one of its inputs"),
        (local.warehouse / "page", "Cannot write"),
    ]:
        result = local.cli("report", "--output", output)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert local.rows("stitched_events", "user_pseudo_id") == ["d1"]
