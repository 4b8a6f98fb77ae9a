"""A source, a warehouse and settings, driven the way a user would drive them."""

import os
from contextlib import contextmanager
from itertools import groupby

import pyarrow.parquet as pq
from click.testing import CliRunner

from identity_assets import runs
from identity_assets.assets import MODELS
from identity_assets.assets.migrations import open_state
from identity_assets.assets.model import catalog_of
from identity_assets.cli import cli
from identity_assets.orchestration import in_process
from identity_assets.pending import take_inventory
from identity_assets.runtime.context import Request
from identity_assets.runtime.sequence import Steps
from identity_assets.runtime.step import Step
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse
from identity_assets_tests.support.events import day, export_table

CORE = MODELS[:3]
_ANY_DAY = "event_date BETWEEN DATE '2000-01-01' AND DATE '2100-01-01'"


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.source = folder / "export"
        self.source.mkdir(parents=True)
        self.warehouse = folder / "warehouse.duckdb"
        self.options = {}
        self.said = []

    def configure(self, **options):
        """Change settings for every later call. Values are written as in the environment."""
        self.options |= options

    @property
    def environment(self):
        values = {"source": self.source, "warehouse": self.warehouse, **self.options}
        return {f"IDENTITY_{name.upper()}": str(value) for name, value in values.items()}

    @property
    def settings(self):
        others = {name.partition("__")[2]: value for name, value in self.options.items() if "__" in name}
        return Settings.load(
            **{"source": self.source, "warehouse": self.warehouse, "properties": others, **self.options}
        )

    def write_shard(self, name, table):
        pq.write_table(table, self.source / f"{name}.parquet")

    def remove_shard(self, name):
        (self.source / f"{name}.parquet").unlink()

    def deliver(self, *events, kind="events"):
        """Write, or rewrite, a shard for each of the events' days."""
        for number, of_day in groupby(sorted(events, key=lambda e: e.day), lambda e: e.day):
            self.write_shard(f"{kind}_{day(number):%Y%m%d}", export_table(of_day))

    def open(self, *, write=True):
        return Warehouse(self.settings, self.said.append, write=write)

    def cli(self, *arguments, input=None):
        """Call the command in this process. The result has `exit_code`, `stdout`, `stderr` and `output`."""
        arguments = [str(argument) for argument in arguments]
        return CliRunner().invoke(cli, arguments, input=input, env=self.environment, catch_exceptions=False)

    def run(self, **options):
        """As the command line does it. Returns the outcome, failed or not."""
        with self.open() as warehouse:
            return runs.run(warehouse, **options)

    def step(self, warehouse, model):
        return Step(catalog_of(MODELS, warehouse.settings), model.name, warehouse, open_state(warehouse))

    def _days(self, warehouse, numbers):
        """The changed days, unless some are named."""
        return sorted(take_inventory(warehouse).changed) if numbers is None else [day(n) for n in numbers]

    def materialize(self, *, days=None, models=MODELS, full_refresh=False):
        """Run the models' Dagster assets, and raise their failure."""
        with self.open() as warehouse:
            select = " or ".join(f'key:"{model.name}"' for model in models)
            in_process.run(warehouse, select, Request(self._days(warehouse, days), full_refresh)).raise_failure()

    def build(self, *, days=None, models=MODELS, full_refresh=False):
        """As `materialize`, but without Dagster, which is quicker."""
        with self.open() as warehouse:
            request = Request(self._days(warehouse, days), full_refresh)
            steps = Steps(catalog_of([*MODELS, *models], warehouse.settings), warehouse, open_state)
            steps.run([model.name for model in models], request).raise_failure()

    def load(self, *events, models=MODELS):
        """Deliver the events and build."""
        self.deliver(*events)
        self.build(models=models)

    @contextmanager
    def _engine(self, *, write):
        with self.open(write=write) as warehouse:
            yield warehouse.engine

    def tables(self, names):
        """All rows of each, as dicts, in a fixed order."""

        def read(engine, name):
            if name != "stitched_events":
                return engine.read(name)
            # BigQuery does not list a view's rows.
            return engine.query(f"SELECT * FROM {engine.name(name)} WHERE {_ANY_DAY}")

        with self._engine(write=False) as engine:
            return {name: sorted(read(engine, name), key=repr) for name in names}

    def table(self, name):
        return self.tables([name])[name]

    def rows(self, name, columns):
        """Tuples of the columns, given as "a, b", sorted with NULLs first. One column gives bare values."""
        names = columns.replace(",", " ").split()
        found = [tuple(row[column] for column in names) for row in self.table(name)]
        found.sort(key=lambda row: [(value is not None, value) for value in row])
        return found if len(names) > 1 else [value for (value,) in found]

    def snapshot(self, models=MODELS):
        return self.tables(model.name for model in models)

    def everything(self, kept=()):
        """As `snapshot`, with the internal tables that are derived, and those named of the others."""
        return self.tables([*catalog_of(MODELS, self.settings).nodes, *kept])

    def tamper(self, table, statement):
        """Edit a published table behind the product's back. `{table}` stands for its name."""
        with self._engine(write=True) as engine:
            engine.define(statement.format(table=engine.name(table)))

    @property
    def process_environment(self):
        return os.environ | self.environment
