"""Times everything else that users call, once each, on the demo and on a large export. `make bench-rest` runs it."""

import json
import shutil
import sys
from datetime import timedelta
from functools import partial

import click
import duckdb
from tabulate import tabulate

from identity_assets_tests.benchmarks import shapes
from identity_assets_tests.benchmarks.rig import OURS, Rig, aside

DAGSTER = [sys.executable, "-m", "dagster"]


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def users(warehouse):
    """Those with the most devices first."""
    with duckdb.connect(warehouse, read_only=True) as connection:
        select = "SELECT resolved_user_id FROM identity_mapping GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 501"
        return [user for (user,) in connection.execute(select).fetchall()]


def materialize(rig, days, source, warehouse):
    """The last so many days as one range on a persistent instance, as the UI launches it."""
    command = [*DAGSTER, "asset", "materialize", "-m", "identity_assets.definitions", "--select", "*"]
    home = rig.folder / "home"
    home.mkdir(exist_ok=True)
    variables = {"DAGSTER_HOME": home, "IDENTITY_SOURCE": source, "IDENTITY_WAREHOUSE": warehouse}
    return rig.time([*command, "--partition-range", f"{rig.today - timedelta(days - 1)}...{rig.today}"], variables)


def commands(rig, source):
    warehouse = fresh(rig.folder / "commands") / "ours.duckdb"
    shutil.rmtree(rig.folder / "home", ignore_errors=True)
    ours = partial(rig.ours, source=source, warehouse=warehouse)
    yield "First build", ours("run")
    user, *others = aside(users, warehouse)
    (listed := warehouse.with_name("ids.txt")).write_text("\n".join(others))
    yield "`explain`", ours("explain", user)
    yield "`audit`", ours("audit")
    yield "`report`", ours("report")
    yield "`check`", ours("check")
    yield "`access`", ours("access", user)
    yield "`run` with nothing new", ours("run")
    materialize(rig, 4, source, warehouse)  # A new instance first learns of every day.
    yield "The same from Dagster", materialize(rig, 4, source, warehouse)
    yield "The four attribution tables alone", ours("run", "--select", "conversions*")
    yield "`run` after changing the strategy", ours("run", strategy="time_bounded")
    yield "`run` with nothing new, under `time_bounded`", ours("run", strategy="time_bounded")
    ours = partial(ours, link_params="email_sha256,transaction_id")
    yield "`run` after adding a link parameter", ours("run")
    yield "`run` with nothing new, with links", ours("run")
    yield "`forget`, one user", ours("forget", user, "--yes")
    yield "`forget`, 500 users", ours("forget", "--file", listed, "--yes")
    yield "`run` with nothing new, after that", ours("run")


def first_builds(rig, files):
    for name in shapes.NAMES:
        settings = aside(shapes.save, name, files, fresh(rig.folder / "reshaped"))
        yield name, rig.from_nothing(rig.ours_file, partial(rig.ours, "run", **settings))
    shutil.rmtree(rig.folder / "reshaped")


def load_components(rig):
    """Two copies from YAML, in a project of their own."""
    package = fresh(rig.folder / "host")
    (rig.folder / "pyproject.toml").write_text("[tool.dg]\ndirectory_type = 'project'\nproject.root_module = 'host'")
    for name in ("shop", "blog"):
        attributes = {"name": name, "source": str(rig.source), "duckdb_schema": name}
        component = {"type": "identity_assets.component.IdentityComponent", "attributes": attributes}
        (fresh(package / "defs" / name) / "defs.yaml").write_text(json.dumps(component))
    for folder in (package, package / "defs"):
        (folder / "__init__.py").touch()
    program = (
        "import dagster as dg, pathlib; assert len(dg.load_from_defs_folder(project_root=pathlib.Path()).jobs) == 2"
    )
    return rig.time([sys.executable, "-c", program], {})


def show(headers, *columns):
    rows = [[cells[0][0], *(timing for _, timing in cells)] for cells in zip(*map(list, columns), strict=True)]
    print(tabulate(rows, headers, "github"), end="\n\n", flush=True)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["start", "commands", "shapes"]))
def main(parts):
    rig, parts = Rig(90, 100_000), parts or ["start", "commands", "shapes"]
    shutil.rmtree(rig.folder / "identity-demo", ignore_errors=True)
    starts, demo = {"`demo`": rig.time([OURS, "demo"], {})}, rig.folder / "identity-demo/export"
    if "start" in parts:
        loading = [sys.executable, "-c", "import identity_assets.definitions"]
        starts["`--help`"] = rig.ours("--help")
        starts["Loading the definitions"] = rig.time(loading, {"IDENTITY_SOURCE": rig.source})
        starts["Loading two components"] = load_components(rig)
        year = Rig(365, 1000)
        shutil.rmtree(year.folder / "home", ignore_errors=True)
        backfill = partial(materialize, year, 365, year.source, year.ours_file)
        starts["A backfill of 365 days of 1,000 events, from Dagster"] = year.from_nothing(year.ours_file, backfill)
        show(["", ""], starts.items())
    if "commands" in parts:
        show(["", "Demo", "9M events"], commands(rig, demo), commands(rig, rig.source))
    if "shapes" in parts:
        small, large = sorted(demo.glob("*.parquet")), sorted(rig.source.iterdir())[-10:]
        show(["First build", "Demo", "1M events"], first_builds(rig, small), first_builds(rig, large))


if __name__ == "__main__":
    main()
