"""Every check can fail, and a blocking failure publishes nothing."""

import pytest

from identity_assets.assets import MODELS
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE

RECONCILES = "reconciles_with_stitched_events"
HEALTHY = [Event(1, "d1", 1, "A", name="purchase", transaction="t1", revenue=10.0), Event(1, "d2", 2, "B")]

# export/test_keeping.py fails these.
OF_FILES = [("raw_ga4_events", "shards_are_loaded"), ("raw_ga4_events", "no_days_held_back")]

# Troubles that events can cause. For each check: the settings, the next events, and what it says of them.
BAD_DATA = {
    ("raw_ga4_events", "events_have_sessions"): (
        {},
        [Event(2, "d1", None), *[Event(2, "d1")] * 19, Event(2, None, None), Event(3, "d1", None), Event(3, "d1")],
        "Found 50% without a session on 2026-01-03.",
    ),
    ("raw_ga4_events", "no_missing_days"): ({}, [Event(3, "d1")], "Found no shard for 2026-01-02."),
    ("visits", "amounts_in_reporting_currency"): (
        {},
        [Event(2, "d1", name="purchase", transaction="t2", revenue=1500.0, currency="JPY", usd_rate=None)],
        "Found purchase 't2' of 1,500.00 JPY on 2026-01-02.",
    ),
    ("identity_resolved", "no_conflicting_accounts"): (
        {"link_params": "email"},
        [Event(2, device, params={"email": "e1"}) for device in ("d1", "d2", "d3")],
        "Found 'A'; 'B'; 'd3'.",
    ),
}
# Likewise, and then the settings that remove the cause.
BLOCKING_DATA = {
    ("identity_mapping", "user_id_count_in_range"): (
        {"max_users_per_device": 2},
        [Event(2, "d1", 3, "C"), Event(2, "d1", 4, "D")],
        ["device 'd1' with 3 users", "IDENTITY_EXCLUDED_DEVICES", "IDENTITY_MAX_USERS_PER_DEVICE"],
        {"excluded_devices": "d1"},
    ),
    ("identity_mapping", "devices_per_user_in_range"): (
        {"max_devices_per_user": 2},
        [Event(2, device, 3, "logged-out") for device in ("d1", "d2", "d3")],
        ["user 'logged-out' on 3 devices", "IDENTITY_BLOCKED_USER_IDS", "IDENTITY_MAX_DEVICES_PER_USER"],
        {"max_devices_per_user": 3},
    ),
}
STALE = ("raw_ga4_events", "export_is_fresh")


def nulled(column):
    return f"UPDATE {{table}} SET {column} = NULL WHERE TRUE", f"2 rows without {column}"


def key_edits(column):
    return {
        f"{column}_unique": (f"UPDATE {{table}} SET {column} = 'same' WHERE TRUE", "'same' in 2 rows"),
        f"{column}_not_null": nulled(column),
    }


# No events can fail the rest, so the table is edited. For each check in turn: the edit, and what it says of it.
LOST_CENT = ("UPDATE {table} SET revenue = 9.99 WHERE revenue = 10", "It should have 2 events and 10.00 revenue.")
MORE_EVENTS = ("UPDATE {table} SET event_count = 2 WHERE TRUE", "It has 4 events and 10.00 revenue.")
EDITS = {
    "identity_mapping": {**key_edits("user_pseudo_id"), "resolved_user_id_not_null": nulled("resolved_user_id")},
    "stitched_events": {
        "session_id_not_null": nulled("session_id"),
        "resolved_user_id_not_null": nulled("resolved_user_id"),
        "row_count_matches_raw": (
            "DELETE FROM {table} WHERE event_date = '2026-01-01' AND user_pseudo_id = 'd2'",
            "for 2 raw events on 2026-01-01",
        ),
    },
    "visits": {"event_count_matches_raw": (MORE_EVENTS[0], "4 events for 2 raw ones on 2026-01-01")},
    "sessions": {RECONCILES: LOST_CENT, **key_edits("session_id")},
    "user_journey": {RECONCILES: MORE_EVENTS, **key_edits("session_id")},
    "identity_resolved": {RECONCILES: MORE_EVENTS, **key_edits("resolved_user_id")},
    "customer_360": {RECONCILES: LOST_CENT, **key_edits("customer_id")},
    "conversions": {
        "conversion_id_unique": ("INSERT INTO {table} SELECT * FROM {table}", "in 2 rows"),
        "conversion_id_not_null": nulled("conversion_id"),
    },
    "touchpoints": {"weights_sum_to_one": ("UPDATE {table} SET time_decay = 0.9 WHERE TRUE", "do not add up to 1")},
    "attribution": {
        "credit_matches_conversions": ("DELETE FROM {table} WHERE model = 'linear'", "revenue of 0.00 under linear"),
        "spend_matches_source": ("UPDATE {table} SET spend = 0.01 WHERE TRUE", "spend of 0.01 under first_touch"),
    },
    "markov_attribution": {"credit_matches_conversions": (LOST_CENT[0], "9.99 under markov, in place of 10.00")},
}


def up_to(table):
    return MODELS[: [model.name for model in MODELS].index(table) + 1]


def examine(project, table, name):
    """What one check finds in the published table."""
    with project.open(write=False) as warehouse:
        (found,) = project.step(warehouse, up_to(table)[-1]).examine_published([name]).findings.values()
        return found


def test_every_check_has_a_case_that_fails_it():
    covered = {
        *BAD_DATA,
        *BLOCKING_DATA,
        STALE,
        *OF_FILES,
        *((table, name) for table in EDITS for name in EDITS[table]),
    }
    assert covered == {(model.name, check.name) for model in MODELS for check in model.checks}


def test_every_check_blocks_but_those_on_doubtful_data():
    warnings = {(model.name, check.name) for model in MODELS for check in model.checks if not check.blocking}
    assert warnings == {*BAD_DATA, STALE, *OF_FILES}


@pytest.mark.parametrize("table", EDITS)
def test_an_edited_table_fails_its_checks(project, table):
    project.load(*HEALTHY, models=up_to(table))
    for name, (edit, message) in EDITS[table].items():
        assert examine(project, table, name).passed, name
        project.tamper(table, edit)
        found = examine(project, table, name)
        assert not found.passed, name
        assert message in found.message


@pytest.mark.parametrize(("table", "name"), BAD_DATA)
def test_doubtful_events_are_published_with_a_warning(project, table, name):
    options, events, message = BAD_DATA[table, name]
    project.configure(**options)
    project.load(*HEALTHY, models=up_to(table))
    assert examine(project, table, name).passed
    project.load(*events, models=up_to(table))
    found = examine(project, table, name)
    assert not found.passed
    assert message in found.message


def test_an_export_is_stale_once_its_newest_shard_leaves_the_window(project):
    ten_days_ago = (project.settings.today() - day(0)).days - 10
    project.load(Event(ten_days_ago, "d1"), models=CORE[:1])
    project.configure(lookback_days=20)
    assert examine(project, *STALE).passed
    project.configure(lookback_days=3)
    found = examine(project, *STALE)
    assert not found.passed
    assert f"no shard after {day(ten_days_ago)}" in found.message


@pytest.mark.parametrize(("table", "name"), BLOCKING_DATA)
def test_a_blocked_run_publishes_nothing_and_the_next_catches_up(project, table, name):
    limit, events, said, remedy = BLOCKING_DATA[table, name]
    project.configure(**limit)
    project.load(*HEALTHY)
    held = [model for model in MODELS[1:] if model.name != "visits"]  # It holds no identity.
    before = project.snapshot(held)

    project.deliver(*events)
    blocked = project.cli("run")
    assert blocked.exit_code == 1
    for words in [f"{table} was left as it was", name, *said]:
        assert words in blocked.stderr
    assert "Traceback" not in blocked.output
    assert project.snapshot(held) == before

    # With a later day in the source, nothing asks for the blocked one again.
    project.deliver(Event(20, "later"))
    project.configure(**remedy)
    assert project.cli("run").exit_code == 0
    assert project.rows("stitched_events", "event_date") == [day(1), day(1), *[day(2)] * len(events), day(20)]
    assert sum(project.rows("customer_360", "event_count")) == len(events) + 3


def test_a_mart_that_does_not_reconcile_blocks_those_after_it_until_a_full_refresh(project):
    project.load(*HEALTHY)
    project.deliver(Event(2, "d1"))
    project.build(models=up_to("sessions"))
    project.tamper("sessions", LOST_CENT[0])
    later = MODELS[len(up_to("sessions")) :]
    before = project.snapshot(later)
    blocked = project.cli("run", "--select", "user_journey*")
    assert blocked.exit_code == 1
    assert "user_journey was left as it was" in blocked.stderr
    assert "The rewritten part has 2 events and 9.99 revenue" in blocked.stderr
    assert "--full-refresh" in blocked.stderr
    assert project.snapshot(later) == before

    project.build(full_refresh=True)
    assert project.rows("user_journey", "session_id, revenue") == [("A_1", 10), ("B_2", 0)]


def test_check_exits_1_only_on_a_blocking_failure_and_writes_nothing(project):
    project.load(*HEALTHY, Event(3, "d1", 3, "B"))
    project.deliver(Event(4, "not loaded yet"))
    before = project.snapshot(), project.table("_shards"), project.table("_changes")

    warned = project.cli("check")
    assert warned.exit_code == 0
    assert "WARN raw_ga4_events.no_missing_days" in warned.stdout
    total = sum(len(model.checks) for model in MODELS)
    assert f"{total - 3} of {total} checks passed" in warned.stdout

    project.configure(max_users_per_device=1)
    failed = project.cli("check")
    assert failed.exit_code == 1
    assert "FAIL identity_mapping.user_id_count_in_range: Found device 'd1' with 2 users" in failed.stdout
    assert f"{total - 4} of {total} checks passed" in failed.stdout
    assert (project.snapshot(), project.table("_shards"), project.table("_changes")) == before


def test_reconciliation_says_what_is_left_out_and_why(project):
    def buys(device, session, transaction, revenue, at="12:00"):
        return Event(1, device, session, at=at, name="purchase", transaction=transaction, revenue=revenue)

    project.configure(link_params="transaction_id")
    project.load(
        buys("d1", 1, "t1", 1.0),
        buys("d1", 1, "t1", 20.0, at="13:00"),
        buys("linked to d1", 1, "t1", 300.0, at="14:00"),
        buys("d1", None, "t2", 4000.0),
        buys(None, None, "t3", 50000.0),
    )
    no_identity = "Left out: no identity: 1 event and 50,000.00 revenue"
    by_session = (
        f"It has 3 events and 301.00 revenue. {no_identity}; no session: 1 event and 4,000.00 revenue; "
        "repeated transactions: 20.00 revenue."
    )
    found = {model.name: examine(project, model.name, RECONCILES) for model in up_to("customer_360")[4:]}
    assert all(finding.passed for finding in found.values())
    assert {name: finding.message for name, finding in found.items()} == {
        "sessions": by_session,
        "user_journey": by_session,
        "identity_resolved": (
            f"It has 4 events and 4,301.00 revenue. {no_identity}; repeated transactions: 20.00 revenue."
        ),
        "customer_360": (
            f"It has 4 events and 4,001.00 revenue. {no_identity}; repeated transactions: 320.00 revenue."
        ),
    }
