"""Statements whose bills are worked out by hand. They need ZetaSQL, but no emulator."""

from datetime import date

import pyarrow as pa
import pytest

from identity_assets_tests.benchmarks.bill import report, rules, traffic
from identity_assets_tests.benchmarks.bill.client import Statement
from identity_assets_tests.benchmarks.bill.stored import Stored, holds, sizes

pytestmark = pytest.mark.bigquery

GB = 10**9
DAYS = [date(2026, 1, number) for number in range(1, 11)]
EVENTS = pa.schema({"day": pa.date32(), "device": pa.string(), "page": pa.string()})
OWNERS = pa.schema({"device": pa.string(), "owner": pa.string()})
TWO_DAYS = "day BETWEEN DATE '2026-01-01' AND DATE '2026-01-02'"

# Each of ten days holds 111 GB, so a bill's digits count the days read of `page`, `device` and `day`.
BY_DAY = {day: {"day": GB, "device": 10 * GB, "page": 100 * GB} for day in DAYS}
TABLES = {
    "plain": Stored(EVENTS, BY_DAY.copy, "day"),
    "clustered": Stored(EVENTS, BY_DAY.copy, "day", is_clustered=True),
    "scratch": Stored(EVENTS, {None: {"day": 10 * GB, "device": 100 * GB, "page": 1000 * GB}}.copy),
    "owners": Stored(OWNERS, {None: {"device": 0.5 * GB, "owner": 0.25 * GB}}.copy),
    "tiny": Stored(OWNERS, {None: {"device": 30, "owner": 20}}.copy),
    "capped": Stored(EVENTS, {None: BY_DAY[DAYS[0]]}.copy, most_per_partition=100 * GB),
    "joined": Stored(
        EVENTS.append(OWNERS.field("owner")),
        view="SELECT e.*, owner FROM `p.d.clustered` AS e LEFT JOIN `p.d.owners` USING (device)",
    ),
}


def bill(sql):
    filled = sql.format(two=TWO_DAYS, **{name: f"`p.d.{name}`" for name in TABLES})
    return rules.bill(filled, lambda name: TABLES.get(name.removeprefix("p.d.")))


READS = [
    # Columns
    ("SELECT * FROM {plain}", 1110),
    ("SELECT * EXCEPT (page) FROM {plain} LIMIT 1", 110),
    ("SELECT device FROM (SELECT *, UPPER(page) AS loud FROM (SELECT * FROM {plain}))", 100),
    ("SELECT device FROM (SELECT device, MAX(page) AS page FROM {plain} GROUP BY device)", 100),
    ("SELECT device FROM (SELECT DISTINCT * FROM {plain})", 1110),
    ("SELECT device FROM (SELECT * FROM {plain} UNION ALL SELECT * FROM {clustered})", 200),
    ("SELECT device FROM (SELECT * FROM {plain} UNION DISTINCT SELECT * FROM {clustered})", 2220),
    ("SELECT device FROM (SELECT *, RANK() OVER (ORDER BY page) AS n FROM {plain})", 100),
    ("SELECT day FROM {plain} WHERE TRUE QUALIFY RANK() OVER (PARTITION BY device ORDER BY page) = 1", 1110),
    ("SELECT part FROM {plain}, UNNEST(SPLIT(page)) AS part ORDER BY day", 1010),
    ("SELECT 1 FROM {owners} AS o WHERE EXISTS (SELECT * FROM {plain} AS e WHERE e.device = o.device)", 100.5),
    ("SELECT (SELECT MAX(day) FROM {plain}), (SELECT MAX(owner) FROM {owners})", 10.25),
    ("WITH unused AS (SELECT * FROM {plain}) SELECT owner FROM {owners}", 0.25),
    ("SELECT * FROM {capped}", 100),
    # Partitions
    ("SELECT device FROM {plain} WHERE {two}", 22),
    ("SELECT device FROM {plain} WHERE day >= '2026-01-03' AND day IN ('2026-01-01', '2026-01-09')", 11),
    ("SELECT device FROM {plain} WHERE ({two}) IS NOT TRUE", 88),
    ("SELECT day FROM {plain} WHERE ({two} AND device = 'a') IS NOT TRUE", 110),
    ("SELECT device FROM {plain} WHERE {two} OR device = 'a'", 110),
    ("SELECT device FROM {plain} WHERE day IN (SELECT DATE '2026-01-01')", 110),
    ("SELECT device FROM {plain} WHERE CAST(day AS STRING) = '2026-01-01'", 110),
    ("SELECT device FROM {scratch} WHERE {two}", 110),
    ("SELECT n FROM (SELECT day AS d, COUNT(device) AS n FROM {plain} GROUP BY d) WHERE d = '2026-01-01'", 11),
    ("SELECT n FROM (SELECT day, RANK() OVER (PARTITION BY day ORDER BY device) AS n FROM {plain}) WHERE {two}", 22),
    ("SELECT n FROM (SELECT day, RANK() OVER (PARTITION BY device ORDER BY day) AS n FROM {plain}) WHERE {two}", 110),
    ("SELECT day FROM (SELECT day FROM {plain} LIMIT 5) WHERE {two}", 10),
    ("SELECT 1 FROM {plain} AS a JOIN {clustered} AS b USING (day) WHERE a.day = '2026-01-01'", 11),
    ("SELECT 1 FROM {owners} AS o LEFT JOIN {plain} AS e ON e.device = o.device AND {two}", 22.5),
    ("SELECT 1 FROM {plain} AS e LEFT JOIN {owners} AS o ON e.device = o.device AND {two}", 110.5),
    # References
    ("WITH e AS (SELECT * FROM {plain}) SELECT device FROM e UNION ALL SELECT device FROM e WHERE {two}", 102),
    ("WITH e AS (SELECT * FROM {clustered}) SELECT device FROM e UNION ALL SELECT device FROM e WHERE {two}", 122),
    # Views
    ("SELECT owner FROM {joined} WHERE {two}", 22.75),
    ("SELECT page FROM {joined}", 1100.5),
    # Free
    ("SELECT COUNT(*) FROM {plain}", 0),
    ("SELECT * FROM {plain} WHERE FALSE", 0),
    ("SELECT * FROM {plain} LIMIT 0", 0),
    ("CREATE VIEW `p.d.new` AS SELECT * FROM {plain}", 0),
    ("INSERT INTO {owners} (device) VALUES ('a')", 0),
    ("TRUNCATE TABLE {clustered}", 0),
    ("BEGIN TRANSACTION", 0),
]
WRITES = [
    ("CREATE TABLE `p.d.new` AS SELECT device FROM {plain} WHERE {two}", 22),
    ("INSERT INTO {clustered} SELECT * FROM {plain} WHERE {two}", 222),
    ("INSERT INTO {owners} (device) VALUES ((SELECT MAX(device) FROM {plain}))", 100),
    ("DELETE FROM {plain} WHERE {two}", 0),
    ("DELETE FROM {plain} WHERE {two} AND device IN (SELECT device FROM {owners})", 22 + 0.5 + 222),
    ("DELETE FROM {plain} WHERE device = 'a'", 100 + 1110),
    ("DELETE FROM {scratch} WHERE {two}", 10 + 1110),
    ("DELETE FROM {owners} WHERE TRUE", 0.75),
    ("UPDATE {plain} AS e SET page = owner FROM {owners} AS o WHERE {two} AND e.device = o.device", 22 + 0.75 + 222),
    (
        "MERGE {plain} AS e USING {owners} AS o ON e.device = o.device AND {two} "
        "WHEN NOT MATCHED THEN INSERT (page) VALUES (owner)",
        22 + 0.75 + 222,
    ),
    ("MERGE {plain} AS e USING {owners} ON FALSE WHEN NOT MATCHED BY SOURCE AND e.device = 'a' THEN DELETE", 1210),
]


@pytest.mark.parametrize(("sql", "gigabytes"), READS + WRITES)
def test_a_statement_s_bill(sql, gigabytes):
    assert bill(sql).total == gigabytes * GB


def test_each_table_costs_ten_mebibytes_at_least():
    assert bill("SELECT * FROM {tiny}").total == 10 * 2**20
    assert bill("SELECT device FROM {tiny} UNION ALL SELECT device FROM {owners}").total == 10 * 2**20 + 0.5 * GB
    assert bill("DELETE FROM {tiny} WHERE TRUE").total == 10 * 2**20


def test_whole_days_deleted_from_a_clustered_table_are_free_but_noted():
    found = bill("DELETE FROM {clustered} WHERE {two}")
    assert (found.total, found.doubtful) == (0, 222 * GB)


def test_sizes_follow_google_s_data_types():
    rows = pa.table(
        {
            "day": [DAYS[0], DAYS[0], DAYS[1]],
            "text": ["é", None, ""],
            "flag": [True, False, None],
            "list": [[{"key": "ab", "n": 1}, {"key": None, "n": 2}], None, []],
        }
    )
    assert sizes(rows, "day", scale=10) == {
        DAYS[0]: {"day": 160, "text": 40, "flag": 20, "list": 200},
        DAYS[1]: {"day": 80, "text": 20, "flag": 0, "list": 0},
    }


def test_only_columns_that_name_someone_make_a_table_grow_with_traffic():
    events = traffic.export(DAYS, 10)
    growing = {name for name in events.column_names if holds(events[name], traffic.ANY_ID)}
    assert growing == {"user_id", "user_pseudo_id", "ecommerce", "event_params"}


@pytest.mark.parametrize(("table", "again", "is_over"), [("plain", 0, False), ("scratch", 4 * 110, True)])
def test_batches_that_each_read_all_of_history_are_over_budget(table, again, is_over):
    pairs = [f"day BETWEEN DATE '{DAYS[n]}' AND DATE '{DAYS[n + 1]}'" for n in range(0, 10, 2)]
    batches = [
        f"CREATE TABLE `p.d.new_{n}` OPTIONS (expiration_timestamp = TIMESTAMP '2026-02-01 12:00:0{n}') AS "
        f"SELECT device FROM {{{table}}} WHERE {days}"
        for n, days in enumerate(pairs)
    ]
    build = [Statement("raw_ga4_events", sql, bill(sql)) for sql in batches]

    assert report.read_again(build) == again
    assert any(figure.is_over for figure in report.figures("table", build, [])) == is_over


def test_a_daily_run_is_held_to_the_budgets_of_its_mode():
    def over(mode, statements):
        daily = [Statement(asset, sql, bill(sql)) for asset, sql in statements]
        return [figure.value for figure in report.figures(mode, [], daily) if figure.is_over]

    run = [("stitched_events", "SELECT day FROM {plain}"), ("sessions", "SELECT device FROM {plain}")]
    assert over("table", run) == []
    assert over("view", run) == [10, 110]
    assert over("table", [("sessions", "BEGIN TRANSACTION")] + [("sessions", "SELECT 1")] * 10) == []
    assert over("table", [("sessions", "SELECT 1")] * 11) == [11]
