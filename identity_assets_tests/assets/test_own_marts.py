"""Marts that users declare."""

import pytest

import identity_assets as ia
from identity_assets.errors import SettingError
from identity_assets.runtime.context import Request
from identity_assets_tests.support.events import Event, day

VISITOR = ia.Column("resolved_user_id", ia.Type.STRING)
SESSIONS = "{{ ref('sessions') }}"
OF_EVENTS = "FROM {{ ref('stitched_events') }} WHERE {{ scope }} GROUP BY 1"
COUNT = f"SELECT resolved_user_id, COUNT(*) / 4 AS value FROM {SESSIONS} WHERE {{{{ scope }}}} GROUP BY 1"


def mart(sql, type=ia.Type.FLOAT, key=VISITOR, name="mine", kind=None, follows=ia.sessions, also_reads=()):
    table = ia.Table(name, [key, ia.Column("value", type)])
    return ia.Model(table, "", kind or ia.by_person(sql, key.name), follows=follows, also_reads=also_reads)


def test_every_input_sets_the_scope(local):
    resolved = "{{ ref('identity_resolved') }}"
    marts = [
        mart(
            f"""SELECT DISTINCT resolved_user_id, customer_id AS value
            FROM {SESSIONS} JOIN {resolved} USING (resolved_user_id) WHERE {{{{ scope }}}}""",
            ia.Type.STRING,
            name="customer_of",
            also_reads=[ia.identity_resolved],
        ),
        mart(
            f"""SELECT resolved_user_id, device_count AS value
            FROM {resolved} JOIN {{{{ ref('customer_360') }}}} USING (customer_id) WHERE {{{{ scope }}}}""",
            name="devices_of_customer",
            follows=ia.identity_resolved,
            also_reads=[ia.customer_360],
        ),
        mart(
            "SELECT resolved_user_id, MAX(event_name) AS value " + OF_EVENTS,
            ia.Type.STRING,
            name="event_of",
            also_reads=[ia.stitched_events],
        ),
        mart(
            "",
            key=ia.Column("event_date", ia.Type.DATE),
            name="identified",
            kind=ia.ByDay("SELECT event_date, COUNTIF(is_identified) AS value " + OF_EVENTS),
            follows=ia.stitched_events,
        ),
    ]
    local.configure(link_params="email")
    linked = {"params": {"email": "x"}}
    models = [*ia.MODELS, *marts]
    local.load(Event(1, "guest", **linked), Event(1, "d1"), Event(2, "other", name="click"), models=models)
    local.load(Event(9, "d1", 2, "A", **linked), Event(2, "other", name="scroll"), models=models)
    assert local.rows("customer_of", "resolved_user_id, value") == [("A", "A"), ("guest", "A"), ("other", "other")]
    assert ("other", "scroll") in local.rows("event_of", "resolved_user_id, value")
    assert local.rows("identified", "event_date, value") == [(day(1), 1), (day(2), 0), (day(9), 1)]

    # Nothing of the guest's changes but their customer's row.
    local.load(Event(10, "d2", 3, "A"), models=models)
    assert local.rows("devices_of_customer", "resolved_user_id, value") == [("A", 3), ("guest", 3), ("other", 1)]


def test_an_undeclared_input_is_refused_at_load(local):
    with pytest.raises(SettingError, match="mine reads sessions, which is not among its inputs"):
        ia.build_definitions(local.settings, [*ia.MODELS, mart(COUNT, follows=ia.user_journey)], first_day=day(1))


def test_new_sql_or_a_new_type_rebuilds_but_a_new_comment_does_not(project):
    project.load(Event(1, "d1"), models=[*ia.MODELS[:5], mart(COUNT, ia.Type.INT)])
    assert project.rows("mine", "value") == [0]
    project.build(models=[mart(COUNT)])
    assert project.rows("mine", "value") == [0.25]
    project.build(models=[mart(COUNT.replace("/ 4", "/ 2"))])
    assert project.rows("mine", "value") == [0.5]

    project.tamper("mine", "UPDATE {table} SET value = 7 WHERE TRUE")
    project.build(models=[mart("-- Halves.\n" + COUNT.replace("/ 4", "/* of all */\n  / 2 {# sessions #}"))])
    assert project.rows("mine", "value") == [7]


def test_a_removed_mart_holds_nothing_back_and_catches_up_if_it_returns(local):
    models = [*ia.MODELS, mart(COUNT)]
    local.load(Event(1, "d1"), models=models)
    local.load(Event(2, "d1", 2, "A"))
    assert local.table("_changes") == []
    local.load(Event(3, "d2"), models=models)
    assert local.rows("mine", "resolved_user_id, value") == [("A", 0.5), ("d2", 0.25)]


def test_a_run_that_loads_no_day_rebuilds_nothing(local):
    local.load(Event(1, "d1", 1, "A"))
    local.tamper("customer_360", "UPDATE {table} SET device_count = 7 WHERE TRUE")
    local.build(days=[5])
    assert local.rows("customer_360", "device_count") == [7]


def test_a_table_that_is_current_passes_its_checks_when_it_is_run_alone(local):
    local.load(Event(1, "d1", 1, "A", name="purchase", revenue=5.0))
    before = local.snapshot()
    for model in reversed(ia.MODELS):
        local.build(models=[model])
    local.build()
    assert local.snapshot() == before


def test_a_daily_run_rewrites_only_who_changed(local):
    local.load(*(Event(1, f"d{n}") for n in range(5)))
    local.deliver(Event(9, "d1", 2, "A"))
    with local.open() as warehouse:
        written = {}
        for model in ia.MODELS:
            step = local.step(warehouse, model)
            written[model.name] = step.prepare(Request([day(1), day(9)])).rows_written
            step.publish()
    assert [written[name] for name in ("sessions", "user_journey", "identity_resolved", "customer_360")] == [2, 2, 1, 1]
