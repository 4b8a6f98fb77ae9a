"""Times everything else that users call, once each, on the demo and on 9M events. `make bench-rest` runs it."""

import shutil
import sys
from datetime import timedelta
from functools import partial

import duckdb

from identity_assets_tests.benchmarks.rig import OURS, Rig, aside

_FLAT = """event_date, event_timestamp, event_name, user_pseudo_id, user_id, device.category AS device_category,
    event_params[3].value.int_value AS ga_session_id, event_params[4].value.string_value AS page_location"""
# Each is the export's last million events, with the options to save them by.
_RESHAPED = {
    "Parquet": ("*", "FORMAT parquet"),
    "JSON lines": ("*", "FORMAT json"),
    "flat CSV": (_FLAT, "FORMAT csv"),
    "one day": ("* REPLACE ('20260101' AS event_date)", "FORMAT parquet"),
    "one device with two users": (
        "* REPLACE ('kiosk' AS user_pseudo_id, 'u' || hash(user_id) % 2 || user_id[:0] AS user_id)",
        "FORMAT parquet",
    ),
}


def reshape(files, columns, options, target):
    with duckdb.connect(config={"preserve_insertion_order": False}) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(
            f"COPY (SELECT {columns} FROM read_parquet({list(map(str, files))})) TO '{target}' ({options})"
        )


def first_value(warehouse, select):
    with duckdb.connect(warehouse, read_only=True) as connection:
        return connection.execute(select).fetchone()[0]


def show(name, timing):
    print(f"{name:56}{timing}", flush=True)


def commands(size, ours, warehouse):
    user = aside(first_value, warehouse, "SELECT mode(resolved_user_id) FROM identity_mapping")
    links = {"link_params": "email_sha256,transaction_id"}
    for name, call in {
        "check": partial(ours, "check"),
        "explain": partial(ours, "explain", user),
        "audit": partial(ours, "audit"),
        "report": partial(ours, "report"),
        "run, with nothing new": partial(ours, "run"),
        "run, after changing to time_bounded": partial(ours, "run", strategy="time_bounded"),
        "run, with time_bounded and nothing new": partial(ours, "run", strategy="time_bounded"),
        "run, after adding links": partial(ours, "run", **links),
        "run, with links and nothing new": partial(ours, "run", **links),
        "forget": partial(ours, "forget", user, "--yes", **links),
        "run, after forget": partial(ours, "run", **links),
    }.items():
        show(f"{size}: {name}", call())


def backfill(rig):
    """All days as one range on a persistent instance, as the UI launches it."""
    home = rig.folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    rig.ours_file.unlink(missing_ok=True)
    days = f"{rig.today - timedelta(364)}...{rig.today}"
    command = [sys.executable, "-m", "dagster", "asset", "materialize", "-m", "identity_assets.definitions"]
    variables = {"DAGSTER_HOME": home, "IDENTITY_SOURCE": rig.source, "IDENTITY_WAREHOUSE": rig.ours_file}
    return rig.time([*command, "--select", "*", "--partition-range", days], variables)


def main():
    rig = Rig(90, 100_000)
    show("--help", rig.ours("--help"))
    loading = [sys.executable, "-c", "import identity_assets.definitions"]
    show("Loading the definitions", rig.time(loading, {"IDENTITY_SOURCE": rig.source}))
    demo = rig.folder / "identity-demo"
    shutil.rmtree(demo, ignore_errors=True)
    show("demo", rig.time([OURS, "demo"], {}))
    places = {"source": "identity-demo/export", "warehouse": "identity-demo/demo.duckdb"}
    commands("Demo", partial(rig.ours, **places), demo / "demo.duckdb")
    rig.from_nothing(rig.ours_file, partial(rig.ours, "run"))
    commands("9M events", rig.ours, rig.ours_file)

    file = rig.folder / "reshaped"
    for name, (columns, options) in _RESHAPED.items():
        aside(reshape, sorted(rig.source.iterdir())[-10:], columns, options, file)
        # There, `touchpoints` would have tens of millions of rows.
        select = "*customer_360" if name.startswith("one device") else "*"
        build = partial(rig.ours, "run", "--select", select, source=file, strategy="time_bounded")
        show(f"First build of 1M events: {name}", rig.from_nothing(rig.ours_file, build))
    file.unlink()
    show("365-day backfill of 1,000 events a day", backfill(Rig(365, 1000)))


if __name__ == "__main__":
    main()
