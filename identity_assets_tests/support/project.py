"""A source, a warehouse and settings, driven the way a user would drive them."""

import os
from contextlib import contextmanager
from itertools import groupby

import pyarrow.parquet as pq
from click.testing import CliRunner

from identity_assets import runs
from identity_assets.assets import MODELS
from identity_assets.assets.step import Step
from identity_assets.automation import take_inventory
from identity_assets.cli import cli
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse
from identity_assets_tests.support.events import day, export_table

CORE = MODELS[:3]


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
        return Settings.load(**{"source": self.source, "warehouse": self.warehouse, **self.options})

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
        """A run through Dagster; returns Dagster's result, failed or not."""
        with self.open() as warehouse:
            return runs.run(warehouse, **options)

    def build(self, *, days=None, models=MODELS, full_refresh=False):
        """A run's steps without Dagster, which is quicker. Loads the changed days unless some are named."""
        with self.open() as warehouse:
            wanted = sorted(take_inventory(warehouse).changed) if days is None else [day(n) for n in days]
            for model in models:
                step = Step(model, warehouse, wanted, full_refresh=full_refresh)
                with step.engine.transaction():
                    step.stage()
                    for check in model.checks:
                        found = check.evaluate(step) if check.blocking else None
                        assert not found or found.passed, f"{model.name}.{check.name}: {found.message}"
                    step.publish()

    def load(self, *events, models=MODELS):
        """Deliver the events and build."""
        self.deliver(*events)
        self.build(models=models)

    @contextmanager
    def _engine(self, *, write):
        with self.open(write=write) as warehouse:
            yield warehouse.engine

    def table(self, name):
        """All rows, as dicts, in a fixed order."""
        with self._engine(write=False) as engine:
            return sorted(engine.read(name), key=repr)

    def rows(self, name, columns):
        """Tuples of the columns, given as "a, b", sorted with NULLs first. One column gives bare values."""
        names = columns.replace(",", " ").split()
        found = [tuple(row[column] for column in names) for row in self.table(name)]
        found.sort(key=lambda row: [(value is not None, value) for value in row])
        return found if len(names) > 1 else [value for (value,) in found]

    def snapshot(self, models=MODELS):
        return {model.name: self.table(model.name) for model in models}

    def tamper(self, table, statement):
        """Edit a published table behind the product's back. `{table}` stands for its name."""
        with self._engine(write=True) as engine:
            engine.define(statement.format(table=engine.name(table)))

    @property
    def process_environment(self):
        return os.environ | self.environment
