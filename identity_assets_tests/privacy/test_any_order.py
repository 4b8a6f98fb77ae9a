"""With people forgotten between deliveries, the tables equal the plain-Python model of what stays."""

import os
from random import Random
from unittest.mock import patch

import pytest

from identity_assets_tests.assets.test_any_order import MODES, STRATEGIES, History
from identity_assets_tests.reference import core
from identity_assets_tests.reference.privacy import Erasure, Request
from identity_assets_tests.reference.stories import DAYS, random_crm, random_events
from identity_assets_tests.support.events import Event

# For a longer hunt: FORGET_EXAMPLES=100 pytest -k forgetting_between
EXAMPLES = int(os.environ.get("FORGET_EXAMPLES", "2"))
PEOPLE = {"ann": ["home", "ann's"], "bob": ["home", "tablet"], "cy": ["tablet", "cy's"], "A": ["A's"]}
GUESTS = [f"guest{n}" for n in range(8)]


class ForgetfulHistory(History):
    def __init__(self, project, **rules):
        super().__init__(project, **rules)
        self.requests, self.erased, self.erased_crm, self.stored = [], [], [], {}

    def forget(self, person, moment, is_device=False):
        with patch("time.time_ns", lambda: moment * 1000):
            result = self.project.cli("forget", person, "--device" if is_device else "--user", "--yes")
        assert result.exit_code == 0, result.output
        self.requests.append(Request(person, moment, is_device))
        self._compare(readable=())

    def _compare(self, readable=None):
        """An erased event that proves to be someone else's comes back, if a run can still read its day."""
        readable = self.source if readable is None else readable
        held = self.stored | {number: self.loaded[number] for number in readable}
        raw = {number: [core.raw_row(event, self.rules) for event in events] for number, events in held.items()}
        evidence = [*self.erased, *(row for rows in raw.values() for row in rows)]
        erasure = Erasure(evidence, self.requests, self.rules, [*self.crm, *self.erased_crm])
        self.erased += [row for rows in raw.values() for row in rows if erasure.goes(row) and row not in self.erased]
        self.erased_crm += [row for row in self.crm if self.rules.valid(row["user_id"]) in erasure.forgotten]
        self.stored = {
            number: [event for event, row in zip(events, raw[number], strict=True) if not erasure.goes(row)]
            for number, events in held.items()
        }
        whole = self.loaded, self.crm
        self.loaded, self.crm = self.stored, [row for row in self.crm if row not in self.erased_crm]
        super()._compare()
        self.loaded, self.crm = whole


def households(seed):
    """People who share devices and a kiosk, and guests who leave their addresses. Sessions cross midnight."""
    random, events = Random(seed), []
    for day in DAYS:
        for _ in range(7):
            person = random.choice([*PEOPLE])
            device = random.choice([*PEOPLE[person] * 3, "kiosk", "kiosk", *random.sample(GUESTS, 3), None])
            session = random.choice([day // 10 * 10 + random.randint(1, 3)] * 9 + [None])
            for _ in range(random.randint(1, 3)):
                signs_in = random.random() < (0.04 if device in GUESTS else 0.3)
                values = {"email": random.choice([person] * 6 + ["family"]), "lead": f"L{random.randint(1, 9)}"}
                params = {name: value for name, value in values.items() if random.random() < 0.25}
                at = random.choice(["00:05", "11:00", "13:00", "23:55"])
                events.append(Event(day, device, session, person if signs_in else None, at, params=params))
    return events


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_forgetting_between_deliveries(local, seed):
    random = Random(seed)
    story, users, devices = households, [*PEOPLE], ["home", "guest1", "guest2"]
    if seed % 3 == 2:
        story, users, devices = random_events, ["A", "O'Neil\\n", "Юля 🙂", "d2"], ["d2", "g1", "端末"]
    history = ForgetfulHistory(
        local,
        strategy=random.choice(STRATEGIES),
        stitched_as=MODES[seed % 2],
        link_params=("email", "lead"),
        excluded_devices=("kiosk",),
    )
    arrival = random.sample(DAYS, len(DAYS))
    history.deliver(*(event for event in story(seed) if event.day in arrival[:4]))
    history.run()
    for turn, due in enumerate(arrival[4:]):
        if not turn or random.random() < 0.5:
            is_device = bool(turn) and random.random() < 0.3
            moment = Event(random.choice([2, 40, 91, 99, 99]), None).timestamp
            history.forget(random.choice(devices if is_device else users), moment, is_device)
        days = {due, *random.sample(DAYS, random.choice([0, 0, 1]))}
        history.deliver(*(event for event in story(seed + turn * 1000) if event.day in days))
        if random.random() < 0.3:
            history.remove(random.choice([day for day in DAYS if day not in days]))
        if random.random() < 0.15:
            history.change(excluded_devices=tuple(random.sample(["kiosk", "tablet", "d1"], 2)))
        if random.random() < 0.2:
            history.crm = [*random_crm(seed + turn), {"user_id": users[0], "lead": f"L{turn + 1}"}]
        full_refresh = random.random() < 0.1
        with patch("identity_assets.privacy.screen._refuse_to_lose"):  # Every change of settings here is meant.
            history.run(full_refresh=full_refresh)
    assert history.erased or seed >= 2
