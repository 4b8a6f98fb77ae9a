"""Every model gives the same rows on Google's reference evaluator as on DuckDB."""

import re
from pathlib import Path

import pytest

import identity_assets.assets
from identity_assets.runtime.context import Context
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets_tests.assets import test_traffic
from identity_assets_tests.bigquery import zeta
from identity_assets_tests.export.saving import as_parquet, save
from identity_assets_tests.reference.spending import random_spend
from identity_assets_tests.reference.stories import DAYS, random_events
from identity_assets_tests.support.project import CORE

pytestmark = pytest.mark.bigquery

ASSETS = Path(identity_assets.assets.__file__).parent
# These are only ever included by other queries.
INCLUDED = {"stitched_tallies.sql", "reconciliation.sql", "spend.sql"}
MODEL_FILES = {path.name for path in ASSETS.glob("*/*.sql") if path.parent.name != "macros"} - INCLUDED
TIME_BOUNDED_ONLY = {"owners.sql", "stale_visits.sql"}


@pytest.mark.parametrize("strategy", ["most_recent", "time_bounded"])
def test_both_engines_agree(local, monkeypatch, strategy):
    with_rows = set()
    render = Context.sql

    def render_and_compare(context, template, **values):
        sql = render(context, template, **values)
        if isinstance(template, Path) and template.name in MODEL_FILES and compare(context.engine, sql):
            with_rows.add(template.name)
        return sql

    monkeypatch.setattr(Context, "sql", render_and_compare)
    local.configure(strategy=strategy, link_params="email,transaction_id", blocked_user_ids="Ünïcode,it's")
    local.configure(conversion_events="click", spend=save(local, "../spend.parquet", as_parquet(random_spend(0))))
    rules = local.folder / "channels.csv"
    rules.write_text("source,medium,campaign,channel\nGOO.*|\\d+,,spring,It's ours\n", encoding="utf-8")
    local.configure(channel_rules=rules, ignored_referrers="pay.example")
    local.load(*random_events(0), *test_traffic.EVENTS)
    # Some days at a time, so that the others need repair.
    for seed in range(1, 4):
        local.load(*(event for event in random_events(seed) if event.day in DAYS[seed::3]))
    local.configure(guard="quarantine", max_users_per_device=1)
    local.build(models=CORE)
    assert with_rows == MODEL_FILES - (TIME_BOUNDED_ONLY if strategy == "most_recent" else set())


def compare(engine: DuckDB, sql):
    names = {*re.findall(r"`(\w+)`", sql), *re.findall(r"_scratch_\d+", sql)}
    existing = {name for (name,) in engine.run("SHOW TABLES").fetchall()}
    tables = {name: engine.arrow(f"SELECT * FROM `{name}`").read_all() for name in names & existing}
    ours = [tuple(row.values()) for row in engine.query(sql)]
    assert sorted(zeta.evaluate(sql, tables), key=order) == sorted(ours, key=order), sql
    return ours


def order(row):
    return [(value is not None, value) for value in row]
