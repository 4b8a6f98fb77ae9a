"""Times whole processes, ours in turn with a tuned dbt project. `make bench` runs it."""

from functools import partial

import click
import duckdb

from identity_assets_tests.benchmarks.rig import Rig, aside, median

CORE = ["run", "--select", "*stitched_events"]

# The rules once more, straight from the files, in a form that suits this export: it has no placeholders.
_WRONG_ROWS = """
WITH events AS (
    SELECT event_timestamp, user_pseudo_id, user_id, event_params[3].value.int_value AS ga_session_id
    FROM read_parquet($files)
),
devices AS (
    SELECT user_pseudo_id, max((event_timestamp, user_id))[2] AS latest FROM events WHERE user_id NOTNULL GROUP BY 1
),
visits AS (
    SELECT user_pseudo_id, ga_session_id, min(user_id) AS sole FROM events GROUP BY 1, 2 HAVING sole = max(user_id)
),
expected AS (
    SELECT event_timestamp, user_pseudo_id, coalesce(user_id, sole, latest, user_pseudo_id) || '_' || ga_session_id
    FROM events LEFT JOIN devices USING (user_pseudo_id) LEFT JOIN visits USING (user_pseudo_id, ga_session_id)
)
SELECT (SELECT (count(*), sum(hash(*COLUMNS(*)))) FROM expected)
    != (SELECT (count(*), sum(hash(event_timestamp, user_pseudo_id, session_id))) FROM stitched_events)
"""


def confirm(rig):
    with duckdb.connect(rig.ours_file, read_only=True) as connection:
        if connection.execute(_WRONG_ROWS, {"files": f"{rig.source}/*.parquet"}).fetchone()[0]:
            raise SystemExit("stitched_events is wrong, so there is nothing worth timing.")


@click.command()
@click.option("--days", default=90)
@click.option("--events-a-day", default=100_000)
@click.option("--repeats", default=3)
def main(days, events_a_day, repeats):
    rig = Rig(days, events_a_day)
    core, whole = partial(rig.ours, *CORE), partial(rig.ours, "run")
    daily_core = rig.daily(rig.ours_file, core)
    daily_core()
    aside(confirm, rig)
    print(f"{days} days of {events_a_day:,} events. The daily run's answer is right. Medians of {repeats}:")
    measures = {
        "dbt, daily run": rig.daily(rig.dbt_file, rig.dbt),
        "Three tables, daily run": daily_core,
        "Whole graph, daily run": rig.daily(rig.ours_file, whole),
        "dbt, first build": partial(rig.from_nothing, rig.dbt_file, rig.dbt),
        "Three tables, first build": partial(rig.from_nothing, rig.ours_file, core),
        "Whole graph, first build": partial(rig.from_nothing, rig.ours_file, whole),
    }
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(repeats)]
    rig.tidy()
    for name in measures:
        print(f"{name:28}{median([timings[name] for timings in rounds])}")


if __name__ == "__main__":
    main()
