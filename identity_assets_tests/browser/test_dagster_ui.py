"""The Dagster UI and daemon, as `dagster dev` serves them from this repository's own YAML files."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect

from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.servers import eventually, free_port, serving

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

ROOT = Path(__file__).parents[2]


@pytest.fixture
def dagster_dev(local, tmp_path, monkeypatch):
    """The server's address and its instance."""
    home, port = tmp_path / "home", free_port()
    home.mkdir()
    shutil.copy(ROOT / "dagster.yaml", home)
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    today = (local.settings.today() - day(0)).days
    local.configure(schedule="* * * * *")
    local.deliver(*(Event(today - back, "d1", back) for back in range(1, 8)), Event(today, "d1", 0, "A"))
    command = [sys.executable, "-m", "dagster", "dev", "-w", ROOT / "workspace.yaml", "--host", "127.0.0.1"]
    with (
        dg.DagsterInstance.get() as instance,
        serving([*command, "--port", str(port)], port, tmp_path / "dev.log", env=local.process_environment),
    ):
        yield f"http://127.0.0.1:{port}", instance


def finished_runs(page, instance, count):
    def finished():
        page.wait_for_timeout(200)  # The page's requests are routed only during calls to it.
        runs = instance.get_runs(ascending=True)[:count]
        return len(runs) == count and all(run.is_finished for run in runs) and runs

    runs = eventually(finished, seconds=150)
    assert [run.is_success for run in runs] == [True] * count
    return runs


def materialize(page, address, selection, config=None):
    page.goto(f"{address}/locations/identity_assets/jobs/refresh_identity")
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_role("dialog").get_by_role("textbox").first.fill(selection)
    page.keyboard.press("Enter")
    if config:
        page.get_by_role("dialog").get_by_text("Config", exact=True).click()
        page.get_by_role("button", name="Add config").click()
        page.locator(".CodeMirror").last.click()
        page.keyboard.insert_text(json.dumps({"resources": {"warehouse": {"config": config}}}))
        page.wait_for_timeout(1000)  # The editor passes its text on after a pause.
        page.get_by_role("button", name="Save config").click()
        expect(page.get_by_role("dialog")).to_have_count(1)  # The editor's fades out.
    page.get_by_role("dialog").get_by_role("button", name=re.compile("^Launch")).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_day_a_backfill_the_checks_and_a_scheduled_run(local, dagster_dev, page):
    address, instance = dagster_dev
    days = sorted(path.stem[-8:] for path in local.source.iterdir())
    days = [f"{text[:4]}-{text[4:6]}-{text[6:]}" for text in days]
    page.add_init_script("localStorage.setItem('communityNux', '1')")

    materialize(page, address, days[0])
    finished_runs(page, instance, 1)
    assert local.rows("sessions", "session_id") == ["d1_7"]

    local.tamper("stitched_events", "DELETE FROM {table} WHERE TRUE")
    materialize(page, address, f"[{days[1]}...{days[3]}]", {"full_refresh": True})
    assert "dagster/backfill" in finished_runs(page, instance, 2)[1].tags
    assert local.rows("stitched_events", "session_id") == ["d1_4", "d1_5", "d1_6", "d1_7"]

    page.goto(f"{address}/assets/identity_mapping?view=checks")
    page.get_by_text("user_id_count_in_range").first.click()
    expect(page.get_by_text("Each device has from 1 to").first).to_be_visible()
    expect(page.get_by_text("Passed").first).to_be_visible()
    page.get_by_role("button", name="Execute all").click()
    assert not finished_runs(page, instance, 3)[2].asset_selection

    page.goto(f"{address}/locations/identity_assets/schedules/daily_window")
    page.get_by_role("row", name="Running").locator("label").click()
    assert finished_runs(page, instance, 4)[3].tags["dagster/schedule_name"] == "daily_window"
    assert local.rows("sessions", "session_id") == [f"A_{back}" for back in range(8)]
    page.goto(f"{address}/assets/stitched_events?view=partitions&partition={days[0]}")
    expect(page.get_by_text("events_repaired").first).to_be_visible()


def test_make_dev_opens_on_a_run_of_the_demo_that_can_be_re_executed(tmp_path, monkeypatch, page):
    for name in ("Makefile", "dagster.yaml", "workspace.yaml", ".venv"):
        (tmp_path / name).symlink_to(ROOT / name)
    port = free_port()
    command = ["make", "--assume-old=.venv/.ready", "dev", f"ARGS=--port {port}"]
    page.add_init_script("localStorage.setItem('communityNux', '1')")

    with serving(command, port, tmp_path / "dev.log", cwd=tmp_path):
        monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / ".dagster"))
        with dg.DagsterInstance.get() as instance:
            (first,) = finished_runs(page, instance, 1)
            page.goto(f"http://127.0.0.1:{port}/runs/{first.run_id}")
            page.get_by_role("button", name=re.compile("^Re-execute all")).click()
            assert finished_runs(page, instance, 2)[1].parent_run_id == first.run_id

    # The UI has the demo's own settings, so its runs left the commands nothing to note.
    report = subprocess.run([ROOT / ".venv/bin/identity-assets", "report"], capture_output=True, text=True, check=True)
    assert report.stderr == ""
