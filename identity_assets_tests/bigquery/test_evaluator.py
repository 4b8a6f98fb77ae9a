"""Every model gives the same rows on Google's reference evaluator as on DuckDB."""

import re
from pathlib import Path

import pytest

import identity_assets.assets
from identity_assets.assets import step
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets_tests.bigquery import zeta
from identity_assets_tests.reference.stories import random_events

pytestmark = pytest.mark.bigquery

ASSETS = Path(identity_assets.assets.__file__).parent
# Neither gives a table's rows: one is included by stitched_events.sql, the other is a check.
MODEL_FILES = {path.name for path in ASSETS.glob("[cm][oa]r*/*.sql")} - {"closest_users.sql", "reconciliation.sql"}


@pytest.mark.parametrize("strategy", ["most_recent", "time_bounded"])
def test_both_engines_agree(local, monkeypatch, strategy):
    with_rows = set()
    render = step.render

    def render_and_compare(template, engine, settings, **values):
        sql = render(template, engine, settings, **values)
        if isinstance(template, Path) and template.name in MODEL_FILES and compare(engine, sql):
            with_rows.add(template.name)
        return sql

    monkeypatch.setattr(step, "render", render_and_compare)
    local.configure(strategy=strategy, link_params="email,transaction_id", blocked_user_ids="Ünïcode,it's")
    for seed in range(4):
        local.load(*random_events(seed))
    assert with_rows == MODEL_FILES


def compare(engine: DuckDB, sql):
    names = {*re.findall(r"`(\w+)`", sql), *re.findall(r"_scratch_\d+", sql)}
    existing = {name for (name,) in engine.run("SHOW TABLES").fetchall()}
    tables = {name: engine.arrow(f"SELECT * FROM `{name}`").read_all() for name in names & existing}
    ours = [tuple(row.values()) for row in engine.query(sql)]
    assert sorted(zeta.evaluate(sql, tables), key=order) == sorted(ours, key=order), sql
    return ours


def order(row):
    return [(value is not None, value) for value in row]
