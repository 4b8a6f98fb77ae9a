import re
import runpy
from pathlib import Path

import pytest

from identity_assets.assets import MODELS
from identity_assets.orchestration.tags import range_tags
from identity_assets.settings import Settings
from identity_assets_tests.docs import tables
from identity_assets_tests.support.events import Event, day

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def test_the_tables_page_is_current_and_describes_every_column():
    assert (DOCS / "tables.md").read_text(encoding="utf-8") == tables.page(), "Run `make docs`."
    assert [c.name for model in MODELS for c in model.table.columns if not c.description] == []


def test_every_setting_is_documented():
    documented = re.findall(
        r"^\| `IDENTITY_(\w+?)(?:__NAME)?`", (DOCS / "settings.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert sorted(name.lower() for name in documented) == sorted(Settings.model_fields)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_adds_a_mart_and_a_pandas_asset(local, monkeypatch):
    for name, value in local.environment.items():
        monkeypatch.setenv(name, value)

    def materialize(*days):
        definitions = runpy.run_path(str(DOCS / "examples/my_definitions.py"))["defs"]
        job = definitions.resolve_job_def("refresh_identity")
        result = job.execute_in_process(tags=range_tags([day(n) for n in days]))
        return result.asset_materializations_for_node("people")[0].metadata["people"].value

    local.deliver(Event(1, "d1", 1), Event(2, "d1", 2), Event(2, "d2"), Event(3, "d1", 3, "A"))
    assert materialize(1, 2) == 2
    assert local.rows("loyalty", "resolved_user_id, active_days") == [("d1", 2), ("d2", 1)]
    assert materialize(3) == 1
    assert local.rows("loyalty", "resolved_user_id, active_days") == [("A", 3), ("d2", 1)]

    # The command line does not know the mart, so `forget` leaves it to be rebuilt by its next run.
    assert local.cli("forget", "A", "--yes").exit_code == 0
    assert local.table("_changes") == []
    materialize(2)
    assert local.rows("loyalty", "resolved_user_id") == ["d2"]
