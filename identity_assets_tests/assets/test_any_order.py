"""After every whole run, the tables equal the plain-Python model, whatever happened before."""

import os
from dataclasses import dataclass, field, replace
from itertools import cycle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from identity_assets.assets import MODELS
from identity_assets_tests import reference
from identity_assets_tests.reference import attribution
from identity_assets_tests.reference.spending import random_spend
from identity_assets_tests.reference.stories import (
    CHANNEL_RULES,
    DAYS,
    DEVICES,
    LINKS,
    REFERRERS,
    USERS,
    random_crm,
    random_events,
)
from identity_assets_tests.support.events import Event, day

# For a longer hunt: ANY_ORDER_EXAMPLES=200 pytest -k any_history
EXAMPLES = int(os.environ.get("ANY_ORDER_EXAMPLES", "2"))
MODES = ["table", "view"]
ALL = len(MODELS)
STRATEGIES = ["most_recent", "time_bounded"]
CRM_SCHEMA = pa.schema(dict.fromkeys(["user_id", *LINKS, "transaction_id"], pa.string()))


class History:
    """Drives a project, and keeps track of the events that it should hold."""

    def __init__(self, project, **rules):
        self.project = project
        self.rules = reference.Rules(**rules)
        self.crm, self.spend = [], []
        self.source, self.loaded = {}, {}
        self.pending = set()
        self.has_lost_shards = False
        self._ways = cycle([project.materialize, project.build, project.build])  # With Dagster, and without.

    def deliver(self, *events):
        self.project.deliver(*events)
        self.source |= {e.day: [other for other in events if other.day == e.day] for e in events}
        self.pending |= {event.day for event in events}

    def remove(self, number):
        # A source with no shard at all is an error.
        if number in self.source and len(self.source) > 1:
            self.project.remove_shard(f"events_{day(number):%Y%m%d}")
            del self.source[number]
            self.has_lost_shards = True

    def change(self, **rules):
        self.rules = replace(self.rules, **rules)

    def run(self, tables=ALL, again=None, full_refresh=False):
        """Build the first so many tables, and one day again even if it has not changed."""
        self._configure()
        days = again and [*self.pending, again]
        next(self._ways)(days=days, models=MODELS[:tables], full_refresh=full_refresh)
        self.pending = set()
        # A day whose shard is gone keeps its rows, with only the parameters that were carried when it was read.
        carried = {"session_engaged", *self.rules.event_params, *self.rules.link_params}
        self.loaded |= {n: [_keeping(carried, e) for e in events] for n, events in self.source.items()}
        if tables == len(MODELS):
            self._compare()

    def _configure(self):
        crm = self.project.folder / "crm.parquet"
        pq.write_table(pa.Table.from_pylist(self.crm, CRM_SCHEMA), crm)
        self.project.configure(**self.rules.options, crm=crm if self.crm and self.rules.link_params else "")
        channels = self.project.folder / "channels.csv"
        channels.write_text("\n".join(["source,medium,campaign,channel", *map(",".join, self.rules.channel_rules)]))
        self.project.configure(channel_rules=channels)
        spend = self.project.folder / "spend.parquet"
        pq.write_table(pa.Table.from_pylist(self.spend), spend)
        self.project.configure(spend=spend if self.spend else "")

    def _compare(self):
        events = [event for events in self.loaded.values() for event in events]
        expected = reference.tables(events, self.rules, self.crm, spend=self.spend)
        for name, rows in self.project.tables(expected).items():
            if name == "raw_ga4_events" and self.has_lost_shards:
                # It also keeps columns that are no longer asked for, if they cannot be read again.
                rows = [{column: row[column] for column in expected[name][0]} for row in rows]
            assert_same(rows, expected[name], name)


def assert_same(rows, expected, name):
    if name in attribution.TABLES:
        attribution.assert_agree(rows, expected, name)
    else:
        assert _sorted(rows) == _sorted(expected), name


def _sorted(rows):
    """A column that was added later comes last, so the order must not depend on the columns' order."""
    return sorted(rows, key=lambda row: [str(row[column]) for column in sorted(row)])


def _keeping(names, event):
    return replace(event, params={name: value for name, value in event.params.items() if name in names})


@dataclass
class Turn:
    """What happens up to and including one run."""

    seed: int
    deliver: set
    remove: int | None = None
    change: dict = field(default_factory=dict)
    crm_seed: int | None = None
    tables: int = ALL
    again: int | None = None
    full_refresh: bool = False


def rarely(values, otherwise=None, one_in=4):
    return st.sampled_from(range(one_in)).flatmap(lambda n: values if n == one_in - 1 else st.just(otherwise))


def some_of(values):
    return st.lists(st.sampled_from(values), max_size=2, unique=True).map(tuple)


seeds = st.integers(0, 10**6)
days = st.sampled_from(DAYS)
changes = st.one_of(
    st.fixed_dictionaries({name: values})
    for name, values in {
        "strategy": st.sampled_from(STRATEGIES),
        "blocked_user_ids": some_of([*USERS, "e1", "t1"]),
        "excluded_devices": some_of([*DEVICES, "g1"]),
        "ignored_referrers": some_of(REFERRERS[1:3]),
        "channel_rules": some_of(CHANNEL_RULES),
        "currency": st.sampled_from(["USD", "EUR"]),
        "attribution_days": st.sampled_from([1, 39, 91]),
        "conversion_events": some_of(["click", "session_start", "purchase"]),
        "event_params": some_of(["plan", "email"]),
        "link_params": some_of([*LINKS, "transaction_id"]),
    }.items()
)
turns = st.builds(
    Turn,
    seed=seeds,
    deliver=st.sets(days, max_size=2),
    remove=rarely(days),
    # A changed setting rebuilds everything, which would hide a faulty repair if it were common.
    change=rarely(changes, {}),
    crm_seed=rarely(seeds),
    tables=rarely(st.sampled_from([3, 1, 2, *range(4, ALL)]), ALL),
    again=rarely(days),
    full_refresh=rarely(st.just(True), False, one_in=12),
)


GUARDED = [("most_recent", "view"), ("time_bounded", "table")]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_any_history_ends_in_the_tables_of_the_model(new_project, strategy, mode):
    is_slow = getattr(new_project(), "is_slow", False)
    length = 1 if is_slow else 5

    @settings(max_examples=1 if is_slow else EXAMPLES)
    @given(seeds, st.permutations(DAYS), st.lists(turns, min_size=length, max_size=length))
    def play(seed, arrival, turns):
        history = History(new_project(), strategy=strategy, stitched_as=mode, link_params=tuple(LINKS))
        history.change(conversion_events=("click",))
        if (strategy, mode) in GUARDED:
            history.change(guard="quarantine", max_users_per_device=1, max_devices_per_user=1)
        history.deliver(*(event for event in random_events(seed) if event.day in arrival[-3:]))
        history.run()
        # Each turn brings the next day, early or late, and may rewrite others.
        for number, (turn, due) in enumerate(zip(turns, arrival, strict=False), 1):
            history.deliver(*(e for e in random_events(turn.seed + number) if e.day in {due, *turn.deliver}))
            history.remove(turn.remove)
            history.change(**turn.change)
            history.spend = random_spend(turn.seed + number)
            if number == 4:
                history.change(stitched_as=MODES[mode == "table"])
            if turn.crm_seed is not None:
                history.crm = random_crm(turn.crm_seed)
            history.run(ALL if number == length else turn.tables, turn.again, turn.full_refresh)
        if not is_slow:
            # The model has nothing to say of `visits` and the internal tables.
            kept_up = history.project.everything()
            history.project.build(full_refresh=True)
            assert history.project.everything() == kept_up

    play()


def test_links_that_come_and_go(project):
    """Only the link changes: the visitors at its far ends have no new events."""
    history = History(project, link_params=("email", "lead"))
    history.deliver(
        Event(1, "laptop", 1, "A", params={"email": "e1"}),
        Event(2, "tablet", 1, name="purchase", revenue=5.0, params={"lead": "l1"}),
        Event(3, "phone", 1, params={"email": "e1", "lead": "l1"}),
    )
    history.run()
    assert project.rows("customer_360", "customer_id, device_count") == [("A", 3)]

    history.deliver(Event(3, "phone", 1))
    history.run(tables=3)
    history.remove(2)
    history.crm = [{"user_id": "B", "lead": "l1"}]
    history.run()
    assert project.rows("customer_360", "customer_id") == ["A", "B", "phone"]

    history.crm = []
    history.run()
    assert project.rows("customer_360", "customer_id") == ["A", "phone", "tablet"]
