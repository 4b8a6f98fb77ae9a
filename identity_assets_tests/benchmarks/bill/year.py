"""A history of small days on the emulator, and the runs that are metered on it."""

import os
from datetime import UTC, datetime, timedelta
from unittest import mock

from identity_assets_tests.benchmarks.bill import dbt, traffic
from identity_assets_tests.benchmarks.bill.client import MeteredClient
from identity_assets_tests.benchmarks.bill.stored import Stored, sizes

SESSIONS_A_DAY = 100_000
EXPORT_BYTES_A_DAY = 730 * traffic.EVENTS_PER_SESSION * SESSIONS_A_DAY
WINDOW = 4


class Year:
    """`days` of history, and today."""

    def __init__(self, service, folder, days, sessions_a_day):
        self._service, self._folder = service, folder
        today = datetime.now(UTC).date()
        self._days = [today - timedelta(back) for back in range(days, -1, -1)]
        self._source = service.new_dataset()
        place = service.new_dataset()
        self._export = service.table_id(place, "export")
        self.client = MeteredClient(service, SESSIONS_A_DAY / sessions_a_day)
        service.client = lambda: self.client

        events = traffic.export(self._days, sessions_a_day)
        service.write_table(place, "export", events)
        measured = sizes(events, "shard", SESSIONS_A_DAY / sessions_a_day)
        # Real events have far more parameters than these. Whoever reads them pays the flat rate, and no more.
        self._sizes = {day: size | {"shard": 0, "event_params": EXPORT_BYTES_A_DAY} for day, size in measured.items()}
        self.client.tables[self._export] = Stored(
            traffic.SCHEMA, lambda: self._sizes, "shard", most_per_partition=EXPORT_BYTES_A_DAY
        )

    def deliver_history(self):
        self._deliver(self._days[:-1])

    def _deliver(self, days):
        script = []
        for day in days:
            select = f"SELECT * EXCEPT (shard) FROM `{self._export}` WHERE shard = '{day}'"
            script.append(f"CREATE TABLE `{self._shard(day)}` AS {select}")
            self.client.tables[self._shard(day)] = Stored(
                traffic.SCHEMA.remove(0), {None: self._sizes[day]}.copy, most_per_partition=EXPORT_BYTES_A_DAY
            )
        self._service.admin.query(";\n".join(script)).result()

    def _shard(self, day):
        return self._service.table_id(self._source, f"events_{day:%Y%m%d}")

    def ours(self, mode):
        """The statements of the first build, and of the daily run after it."""
        project = self._service.new_project(self._folder / mode)
        project.source = self._source
        project.configure(stitched_as=mode, link_params="email_sha256")
        self._service.admin.delete_table(self._shard(self._days[-1]), not_found_ok=True)
        # For an instance that keeps them, the assets also query each day's figures. Storing those would take minutes.
        with (
            mock.patch.dict(os.environ, DAGSTER_HOME=str(project.folder)),
            mock.patch("dagster.AssetExecutionContext.log_event"),
        ):
            (project.folder / "dagster.yaml").write_text("telemetry: {enabled: false}")
            first_build = self._run(project)
            self._deliver(self._days[-1:])
            return first_build, self._run(project)

    def _run(self, project):
        self.client.sent = []
        result = project.cli("run")
        assert result.exit_code == 0, result.output
        return self.client.sent

    def dbt(self):
        """The statements of a full refresh, and of the three-day pattern after it."""
        place = self._service.new_dataset()
        names = {name: f"`{self._service.table_id(place, name)}`" for name in ("mapping", "stitched", "staged")}
        runs = []
        for script, days in ((dbt.FULL_REFRESH, self._days[:-1]), (dbt.DAILY, self._days[-WINDOW:])):
            self.client.sent = []
            between = f"BETWEEN DATE '{days[0]}' AND DATE '{days[-1]}'"
            self.client.query(";\n".join(script).format(export=f"`{self._export}`", days=between, **names)).result()
            runs.append(self.client.sent)
        return runs
