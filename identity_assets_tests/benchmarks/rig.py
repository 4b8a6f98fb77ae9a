"""A generated export, and the timing of whole processes on it."""

import compileall
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Thread

from identity_assets_tests.benchmarks.generate import write_shard

ROOT = Path(__file__).parents[2]
OURS = Path(sys.executable).with_name("identity-assets")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def aside(function, *arguments):
    """Call in another process. Memory that this one had used would count as the timed processes' peak."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def kill_above(pid, megabytes):
    """As a container's limit would. Linux keeps the peak, so no burst slips between two looks."""
    with suppress(OSError):
        while peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            if int(peak[1]) * 1024 > megabytes * 1e6:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)


class Rig:
    def __init__(self, days, events_a_day, cap_megabytes=None):
        self.cap_megabytes = cap_megabytes
        self.today = today = datetime.now(UTC).date()
        self.days = [today - timedelta(back) for back in reversed(range(days))]
        self.folder = ROOT / ".bench" / f"{days}x{events_a_day}-{today}"
        self.source = self.folder / "export"
        self.source.mkdir(parents=True, exist_ok=True)
        for number, day in enumerate(self.days):
            if not self.shard(day).exists():
                aside(write_shard, self.shard(day), day, number, events_a_day)
        self.ours_file = self.folder / "ours.duckdb"
        compileall.compile_dir(ROOT / "identity_assets", quiet=1)

    def shard(self, day):
        return self.source / f"events_{day:%Y%m%d}.parquet"

    def ours(self, *arguments, program=(OURS,), **settings):
        values = {"source": self.source, "warehouse": self.ours_file, **settings}
        return self.time([*program, *arguments], {f"IDENTITY_{k.upper()}": str(v) for k, v in values.items()})

    def time(self, command, variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("IDENTITY_", "DAGSTER_HOME"))}
        environment = inherited | {"DO_NOT_TRACK": "1", "DAGSTER_DISABLE_TELEMETRY": "1"} | variables
        os.sync()  # Or this process would pay for the last one's writes.
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, env=environment, cwd=self.folder, stdout=output, stderr=output)
            if self.cap_megabytes:
                Thread(target=kill_above, args=(process.pid, self.cap_megabytes)).start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            output.seek(0)
            if status:
                raise SystemExit(f"{output.read()}Status {os.waitstatus_to_exitcode(status)}")
        return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def from_nothing(self, file, build):
        file.unlink(missing_ok=True)
        return build()
