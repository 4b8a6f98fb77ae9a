import pytest
from playwright.sync_api import expect

from identity_assets_tests.cli.test_report import SCRIPT, STORY

pytestmark = pytest.mark.browser

MARKUP = "<b>Ads</b>"


@pytest.fixture
def report(local, tmp_path):
    rules = tmp_path / "channels.csv"
    rules.write_text(f"source,medium,campaign,channel\ngoogle,,,{MARKUP}\n")
    local.configure(channel_rules=rules)
    local.load(*STORY)
    local.cli("report", "--output", tmp_path / "report.html")
    return (tmp_path / "report.html").as_uri()


def test_it_draws_offline_and_a_script_in_a_campaign_stays_text(page, report):
    requests, trouble = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

    page.goto(report)

    expect(page.get_by_role("heading", level=1)).to_have_text("Stitching raises identified sessions from 57% to 86%.")
    expect(page.locator(".campaigns:visible td:first-child")).to_have_text(["weekly Email", f"{SCRIPT} {MARKUP}"])
    expect(page.locator(".channels:visible td:first-child")).to_have_text(["Email", MARKUP, "Direct"])
    expect(page.locator("#paths td:first-child")).to_have_text([f"{MARKUP} → Email", "Direct"])
    expect(page.locator("#waits .bartext")).to_have_text(["2", "1"])
    expect(page.locator("#people .bartext")).to_have_text(["1", "1", "3", "3"])
    for chart, expected in [("events", [[0, 0.4, 0.8], [1, 0.6, 1]]), ("sessions", [[0.5, 1 / 3, 1], [1, 2 / 3, 1]])]:
        expect(page.locator(f"#{chart}-by-day .scatterlayer .point")).to_have_count(6)
        assert page.locator(f"#{chart}-by-day").evaluate("chart => chart.data.map(line => line.y)") == expected
    assert requests == [report]
    assert trouble == []


def test_the_switch_shows_one_model_at_a_time(page, report):
    page.goto(report)
    revenue = page.locator(".channels:visible .bar.customer")

    expect(revenue).to_have_text(["50", "50", "7"])
    page.get_by_text("First touch", exact=True).click()
    expect(revenue).to_have_text(["0", "100", "7"])
    page.keyboard.press("ArrowRight")
    expect(revenue).to_have_text(["100", "0", "7"])


@pytest.mark.parametrize("width", [320, 390])
def test_it_fits_a_phone(page, report, width):
    page.set_viewport_size({"width": width, "height": 800})

    page.goto(report)

    expect(page.locator("#waits .bartext").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
