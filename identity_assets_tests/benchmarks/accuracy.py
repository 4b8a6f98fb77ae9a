"""How often each strategy picks the right person, on the demo's simulated ground truth.

Run with `python -m identity_assets_tests.benchmarks.accuracy`.
"""

from collections import defaultdict
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from tabulate import tabulate

from identity_assets import runs
from identity_assets.days import days_between
from identity_assets.demo import shards
from identity_assets.demo.events import TRUTH_PARAM
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse

LAST_DAY = date(2026, 6, 30)
TEXTBOOK_LOOKBACK = 3
TEXTBOOK_PLACEHOLDERS = {None, "", "null", "undefined", "none"}


def stitch(folder, strategy):
    """The product's stitched events that have a device; the others cannot be backstitched."""
    # Unlike `load`, this takes nothing from the environment.
    settings = Settings.model_construct(
        source=folder / "export", warehouse=folder / "warehouse.duckdb", strategy=strategy, event_params=(TRUTH_PARAM,)
    )
    with Warehouse(settings, lambda _: None) as warehouse:
        assert runs.run(warehouse, select="*stitched_events").success
        return warehouse.engine.query(
            f"""SELECT event_date, event_timestamp, user_pseudo_id AS device, user_id AS sent, {TRUTH_PARAM} AS truth,
              IF(is_identified, resolved_user_id, NULL) AS assigned
            FROM stitched_events WHERE user_pseudo_id IS NOT NULL ORDER BY event_timestamp, user_id"""
        )


def textbook(events):
    """A run each day: merge each device's latest user in the window, then overwrite the window with it."""
    by_day = defaultdict(list)
    for event in events:
        by_day[event["event_date"]].append(event)
    days = days_between(min(by_day), max(by_day))
    mapping, stitched = {}, {}
    for today in range(len(days)):
        window = days[max(0, today - TEXTBOOK_LOOKBACK) : today + 1]
        mapping |= {e["device"]: e["sent"] for d in window for e in by_day[d] if e["sent"] not in TEXTBOOK_PLACEHOLDERS}
        stitched |= {day: [e | {"assigned": mapping.get(e["device"])} for e in by_day[day]] for day in window}
    return [event for of_day in stitched.values() for event in of_day]


def score(events):
    """Precision and recall, overall and on shared devices; then the signed-in events given to someone else."""
    signed_in = [event for event in events if event["sent"] == event["truth"]]
    anonymous = [event for event in events if event["sent"] != event["truth"]]
    users = {event["truth"] for event in signed_in}
    people = defaultdict(set)
    for event in events:
        people[event["device"]].add(event["truth"])

    figures = []
    for scope in (anonymous, [event for event in anonymous if len(people[event["device"]]) > 1]):
        right = sum(event["assigned"] == event["truth"] for event in scope)
        backstitched = sum(event["assigned"] not in (None, event["sent"]) for event in scope)
        figures += [right / backstitched, right / sum(event["truth"] in users for event in scope)]
    return [*figures, sum(event["assigned"] != event["truth"] for event in signed_in)]


def unavoidable(events):
    """Of the wrongly backstitched events, the share caused by someone who never signed in on that device."""
    known = {(event["device"], event["truth"]) for event in events if event["sent"] == event["truth"]}
    wrong = [event for event in events if event["assigned"] not in (None, event["sent"], event["truth"])]
    return sum((event["device"], event["truth"]) not in known for event in wrong) / len(wrong)


def main():
    with TemporaryDirectory() as folder:
        shards.write(Path(folder, "export"), LAST_DAY, ZoneInfo("UTC"))
        results = {f"`{strategy}`": stitch(Path(folder), strategy) for strategy in ("most_recent", "time_bounded")}
    results["Textbook pattern"] = events = textbook(results["`most_recent`"])
    print(f"Simulated: {len(events):,} events with a device, over the {shards.DAYS} days to {LAST_DAY}.\n")
    headers = ["", "Precision", "Recall", "Precision, shared", "Recall, shared", "Signed-in events reassigned"]
    print(tabulate([[name, *score(rows)] for name, rows in results.items()], headers, "github", floatfmt=".1%"))
    share = unavoidable(results["`most_recent`"])
    print(f"\n{share:.0%} of `most_recent`'s errors are events of someone who never signed in on that device.")


if __name__ == "__main__":
    main()
