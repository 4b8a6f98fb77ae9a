"""The whole graph under a cap on memory, at two sizes. `make bench-scale` runs it."""

import shutil
from functools import partial

from tabulate import tabulate

from identity_assets_tests.benchmarks.rig import Rig


def measure(rig):
    source = rig.folder / "growing"
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    *history, latest = map(rig.shard, rig.days)
    for shard in history:
        (source / shard.name).symlink_to(shard)
    run = partial(rig.ours, "run", source=source)
    first = rig.from_nothing(rig.ours_file, run)
    (source / latest.name).symlink_to(latest)
    timings = [first, run()]
    rig.ours_file.unlink()
    return timings


def main():
    rows = [[f"{size:,}", *measure(Rig(90, size, cap_megabytes=2000))] for size in (100_000, 1_000_000)]
    print(tabulate(rows, ["Events a day", "First build, 89 days", "Daily run"], "github"))


if __name__ == "__main__":
    main()
