"""`stitched_events` as a table or a view."""

import duckdb
import pytest

from identity_assets.assets import MODELS
from identity_assets.assets.model import catalog_of
from identity_assets.runtime.step import BlockedError
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE


def kind_of(project):
    if getattr(project, "service", None):
        return project.service.admin.get_table(
            project.service.table_id(project.warehouse, "stitched_events")
        ).table_type
    with duckdb.connect(project.warehouse) as connection:
        kinds = dict(connection.sql("SELECT table_name, table_type FROM information_schema.tables").fetchall())
        return kinds["stitched_events"].removeprefix("BASE ")


def test_switching_either_way_takes_one_run(project):
    project.load(Event(1, "d1"), Event(1, "d2", 5), Event(1, "d2", 5, "B"), Event(1, "d3"), models=CORE)
    for number, mode, user in [(9, "view", "A"), (10, "table", "C")]:
        project.configure(stitched_as=mode)
        project.load(Event(number, "d1", number, user), models=CORE)
        assert kind_of(project) == mode.upper()
        assert {(user, "device"), (user, "own"), ("B", "session"), ("d3", None)} <= {
            *project.rows("stitched_events", "resolved_user_id, identity_rule")
        }


def test_a_view_shows_new_days_with_the_old_mapping_while_that_is_blocked(local):
    local.configure(stitched_as="view", max_users_per_device=1, event_params="plan")
    local.load(Event(1, "d1", 1, "A"), models=CORE)
    local.configure(event_params="")  # The stored view still names the column.
    with pytest.raises(BlockedError):
        local.load(Event(2, "d1", 2), Event(2, "d1", 2, "B"), models=CORE)
    assert local.rows("stitched_events", "session_id") == ["A_1", "A_2", "B_2"]

    local.configure(max_users_per_device=2)
    local.build(models=CORE)
    assert local.rows("stitched_events", "session_id") == ["A_1", "B_2", "B_2"]
    assert "plan" not in local.table("raw_ga4_events")[0]


def test_a_visit_is_cut_where_its_device_changes_hands_and_joined_again(local):
    local.configure(strategy="time_bounded")
    local.load(Event(1, "d1", 1, "A"), Event(5, "d1", 5, at="11:00"), Event(5, "d1", 5, at="13:00"))
    local.load(Event(9, "d1", 9, "B"))
    assert local.rows("sessions", "session_id") == ["A_1", "A_5", "B_5", "B_9"]
    local.load(Event(8, "d1", 8, "A"))
    assert local.rows("sessions", "session_id") == ["A_1", "A_5", "A_8", "B_9"]
    assert local.rows("visits", "ga_session_id") == [1, 5, 8, 9]


@pytest.mark.parametrize("mode", ["table", "view"])
def test_no_mart_reads_events(local, mode):
    local.configure(stitched_as=mode)
    catalog = catalog_of(MODELS, local.settings)
    readers = {node.asset for table in CORE[::2] for node in catalog.followers(table.name)}
    assert readers == {"identity_mapping", "stitched_events", "visits"}
    assert catalog.upstream_assets("sessions") == ["identity_mapping", "visits"]
