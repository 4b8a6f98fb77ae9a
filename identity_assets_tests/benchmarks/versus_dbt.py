"""Times whole processes, ours in turn with a tuned dbt 2 project that gives the same rows. `make bench` runs it."""

import shutil
import sys
import timeit
from collections import defaultdict
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import mean, median

import click
import duckdb
from tabulate import tabulate

from identity_assets.assets.core.events import STITCHED
from identity_assets_tests.benchmarks.rig import OURS, ROOT, Rig, aside

DBT_HOME, DBT_PROJECT = ROOT / ".venv-dbt", Path(__file__).with_name("dbt")
BASELINE = "dbt 2"
# A file takes far more runs than these to need compacting, so the last is made to.
COMPACTING = [
    sys.executable,
    "-c",
    "import identity_assets.warehouse.duckdb as d; d.DuckDB.max_bloat = 0; import identity_assets.__main__",
]


def dbt(rig, source, file, day, *, repairs):
    files = sorted(map(str, source.iterdir()))
    variables = {
        "BASELINE_DAY": str(day),
        "BASELINE_ALL": str(files),
        "BASELINE_WINDOW": str(files[-4:]),
        "BASELINE_REPAIRS": "yes" if repairs else "no",
        "BASELINE_WAREHOUSE": str(file),
        "LD_LIBRARY_PATH": str(DBT_HOME / "package"),
        "DBT_TARGET_PATH": str(rig.folder / "target"),
        "DBT_LOG_PATH": str(rig.folder / "logs"),
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "DBT_DISABLE_VERSION_CHECK": "true",
    }
    # Without a network, so that it can download and report nothing.
    command = ["unshare", "--map-root-user", "--net", DBT_HOME / "bin/dbt", "run"]
    return rig.time([*command, "--project-dir", DBT_PROJECT, "--profiles-dir", DBT_PROJECT], variables)


def ours(rig, source, file, day, *, select, mode):
    days = ["--from", str(day - timedelta(3))] if file.exists() else []
    program = COMPACTING if day == rig.today else [OURS]
    return rig.ours("run", "--select", select, *days, program=program, source=source, warehouse=file, stitched_as=mode)


CONTENDERS = {
    BASELINE: partial(dbt, repairs=True),
    "dbt 2, three days only (incomplete)": partial(dbt, repairs=False),
    "Three tables, table": partial(ours, select="*stitched_events", mode="table"),
    "Three tables, view": partial(ours, select="*stitched_events", mode="view"),
    "Whole graph, table": partial(ours, select="*", mode="table"),
    "Whole graph, view": partial(ours, select="*", mode="view"),
}


def checksum(file, table):
    with duckdb.connect(file, read_only=True) as connection:
        return connection.execute(f"SELECT count(*), sum(hash({', '.join(STITCHED.names)})) FROM {table}").fetchone()


def deleted_rows(file):
    """They stay in the file until it is compacted."""
    with duckdb.connect(file, read_only=True) as connection:
        sizes = connection.execute("SELECT table_name, estimated_size FROM duckdb_tables()").fetchall()
        return sum(size - connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name, size in sizes)


def query_times(file, day):
    with duckdb.connect(file, read_only=True) as connection:
        # Not the first or the last, for whom DuckDB would skip most of a table by its minima and maxima.
        (user,) = connection.execute("SELECT quantile_disc(resolved_user_id, 0.5) FROM identity_mapping").fetchone()
        queries = [
            f"SELECT count(DISTINCT resolved_user_id) FROM stitched_events WHERE event_date = '{day}'",
            f"SELECT * FROM stitched_events WHERE resolved_user_id = '{user}'",
        ]
        return [
            median(timeit.repeat(lambda q=q: connection.execute(q).fetchall(), number=1, repeat=5)) for q in queries
        ]


@click.command()
@click.option("--days", default=90)
@click.option("--events-a-day", default=100_000)
@click.option("--runs", default=10, help="Daily runs in a row. Our last one compacts the file.")
def main(days, events_a_day, runs):
    rig = Rig(days, events_a_day)
    scene = rig.folder / "versus"
    shutil.rmtree(scene, ignore_errors=True)
    source = scene / "export"
    source.mkdir(parents=True)
    files = {name: scene / f"warehouse_{number}.duckdb" for number, name in enumerate(CONTENDERS)}
    timings, deleted = defaultdict(list), defaultdict(list)
    for number, day in enumerate(rig.days, 1):
        (source / rig.shard(day).name).symlink_to(rig.shard(day))
        for name, run in CONTENDERS.items() if number >= days - runs else []:
            timings[name].append(run(rig, source, files[name], day))
            if number >= days - 1:
                deleted[name].append(aside(deleted_rows, files[name]))

    sums = {
        name: aside(checksum, file, "stitched" if "dbt" in name else "stitched_events") for name, file in files.items()
    }
    if wrong := [name for name, found in sums.items() if (found == sums[BASELINE]) == ("incomplete" in name)]:
        raise SystemExit(f"The rows are not as expected in: {', '.join(wrong)}.")

    def figures(name):
        first, *daily = (timing.seconds for timing in timings[name])
        return first, mean(daily), daily[-1]

    rows = []
    for name in CONTENDERS:
        (first, daily, last), (their_first, their_daily, _) = figures(name), figures(BASELINE)
        memory = max(timing.megabytes for timing in timings[name]) / 1000
        dead = "{:,} to {:,}".format(*deleted[name])
        rows.append([name, first, first / their_first, daily, daily / their_daily, last, dead, memory])
    print(f"{events_a_day:,} events a day: a first build of {days - runs} days, then {runs} daily runs.")
    headers = ["", "First build, s", "Of dbt's", "Daily run, s", "Of dbt's", "Last, s", "Its deleted rows", "Peak GB"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))
    queries = [
        [mode, *aside(query_times, files[f"Three tables, {mode}"], rig.days[days // 2])] for mode in ("table", "view")
    ]
    print(tabulate(queries, ["Query, s", "By day", "By person"], "github", floatfmt=".3f"))
    shutil.rmtree(scene)


if __name__ == "__main__":
    main()
