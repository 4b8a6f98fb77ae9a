import pytest

from identity_assets.assets import MODELS
from identity_assets.assets.model import catalog_of
from identity_assets_tests.support.events import Event

HEADER = "source,medium,campaign,channel\n"


@pytest.fixture
def rules(tmp_path):
    return tmp_path / "channels.csv"


def test_the_first_rule_that_matches_whole_values_wins_and_an_edit_reaches_history(project, rules):
    rules.write_text(
        HEADER
        + "google|bing,cpc,brand.*,Brand Search\n"
        + ",,\"\\d{2,3}'s\",O'Neil's {{ own }} \\ -- channel\n"
        + "poster,,,Print\n"
        + ".*er,,.*,Anything else\n",
        encoding="utf-8",
    )
    project.configure(channel_rules=rules)
    cases = [
        ({"source": "Bing", "medium": "CPC", "campaign": "Brand UK"}, "Brand Search"),
        ({"source": "google", "medium": "cpc", "campaign": "non-brand"}, "Paid Search"),
        ({"gclid": "x", "last_click": ("google", "cpc", "brand", "Paid Search")}, "Brand Search"),
        ({"source": "radio", "campaign": "80's"}, "O'Neil's {{ own }} \\ -- channel"),
        ({"source": "poster"}, "Print"),
        ({"source": "flyer"}, "Anything else"),
    ]
    project.load(*(Event(1, f"d{n}", **sent) for n, (sent, _) in enumerate(cases)))
    assert project.rows("user_journey", "session_id, channel") == [(f"d{n}_1", c) for n, (_, c) in enumerate(cases)]

    rules.write_text(HEADER + ",,,All\n", encoding="utf-8")
    project.build()
    assert set(project.rows("customer_360", "first_touch_channel")) == {"All"}


def test_a_process_that_is_already_running_sees_an_edit(local, rules):
    local.configure(channel_rules=rules)
    sessions = catalog_of(MODELS, local.settings).nodes["sessions"]
    seen = []
    for text in ["a,,,A\n", "a,,,Another\n", "a,,,A\n\n"]:
        rules.write_text(HEADER + text, encoding="utf-8")
        seen.append(sessions.fingerprint())
    assert seen[0] == seen[2] != seen[1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "there is no file"),
        ("source,channel,campain\na,B,c\n", "lacks medium, campaign"),
        (HEADER + "a,,,A\n*.example,,,B\n", "rule 2: source '*.example' is not a regular expression"),
        (HEADER + "a)|(b,,,A\n", "rule 1: source 'a)|(b' is not"),
        (HEADER + ",,(?!brand).*,A\n", "rule 1: campaign '(?!brand).*' is not"),
        (HEADER + "a,b,c,\n", "rule 1 names no channel"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(local, rules, text, said):
    if text:
        rules.write_text(text, encoding="utf-8")
    local.deliver(Event(1, "d1"))
    local.configure(channel_rules=rules)

    result = local.cli("run")

    assert result.exit_code == 2
    assert "IDENTITY_CHANNEL_RULES" in result.stderr
    assert said in result.stderr
