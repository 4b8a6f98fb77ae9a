"""Whatever happens to two properties' files, the tables hold the events that the model says must be kept."""

import os
from dataclasses import replace
from itertools import count
from random import Random

import pyarrow.parquet as pq
import pytest

from identity_assets_tests import reference
from identity_assets_tests.assets.test_any_order import assert_same
from identity_assets_tests.reference.keeping import kept
from identity_assets_tests.reference.stories import LINKS, random_events
from identity_assets_tests.support.events import day, export_table

# For a longer hunt: ANY_ORDER_EXAMPLES=200 pytest -k any_files
EXAMPLES = int(os.environ.get("ANY_ORDER_EXAMPLES", "1"))
TODAY = 3  # The day with an intraday shard. Its files keep their date, and have no rows of other days.


class Source:
    """One property's folder, and what the warehouse should have kept of it."""

    def __init__(self, folder, stream, random):
        folder.mkdir(exist_ok=True)
        self.folder, self.stream, self.random = folder, stream, random
        self.files, self.days, self.serial = {}, {}, count()
        for number in (1, 2):
            self.write(f"events_{day(number):%Y%m%d}", self.new_events(number))
        self.stream_today()

    def new_events(self, number):
        # Each has a moment of its own, or two parts could pass for one day saved twice.
        events = [event for event in random_events(self.random.random()) if event.day == number]
        return [replace(e, stream=self.stream, at=f"{e.at[:5]}:00.{next(self.serial):03}") for e in events]

    def write(self, name, events):
        self.files[name] = events
        pq.write_table(export_table(events), self.folder / name)

    def remove(self, name):
        (self.folder / name).unlink()
        return self.files.pop(name)

    def pick(self, *, of_today=True):
        names = [name for name, events in self.files.items() if of_today or events[0].day != TODAY]
        return self.random.choice(names) if names else self.deliver(1)

    def deliver(self, number=None):
        number = number or self.random.randint(1, TODAY)
        self.write(name := f"events_{day(number):%Y%m%d}", self.new_events(number))
        return name

    def stream_today(self):
        self.write(f"events_intraday_{day(TODAY):%Y%m%d}", self.new_events(TODAY))

    def expire(self):
        if len(self.files) > 1:
            self.remove(self.pick())

    def split(self):
        events = self.remove(name := self.pick())
        for part in filter(None, [events[::2], events[1::2]]):
            self.write(f"{name}-{next(self.serial)}", part)

    def shrink(self):
        name = self.pick()
        self.write(name, self.files[name][self.random.randrange(len(self.files[name])) :])

    def rename(self):
        name, new_name = self.pick(of_today=False), f"saved {next(self.serial)}"
        (self.folder / name).rename(self.folder / new_name)
        self.files[new_name] = self.files.pop(name)

    def add_stray_row(self):
        name = self.pick(of_today=False)
        self.write(name, [*self.files[name], self.new_events(3 - self.files[name][0].day)[0]])

    def change(self):
        common = [self.expire, self.split, self.shrink, self.rename]
        for action in self.random.choices([*common, *common, self.deliver, self.stream_today, self.add_stray_row], k=3):
            action()

    def should_hold(self):
        self.days = kept(self.days, self.files)
        return [event for shards in self.days.values() for events in shards.values() for event in events]


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_any_files_end_in_the_tables_of_the_model(local, seed):
    random = Random(seed)
    rules = reference.Rules(strategy=["most_recent", "time_bounded"][seed % 2], link_params=tuple(LINKS))
    main, blog = Source(local.source, "1", random), Source(local.folder / "blog", "2", random)
    local.configure(**rules.options, properties__blog=blog.folder)
    for _ in range(5):
        local.build(full_refresh=random.random() < 0.15)
        for name, rows in reference.tables(main.should_hold(), rules, properties={"blog": blog.should_hold()}).items():
            assert_same(local.table(name), rows, name)
        for source in random.choice([[main], [blog], [main, blog], [main, blog]]):
            source.change()
