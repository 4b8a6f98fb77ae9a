"""The rig must be able to fail."""

import pytest

from identity_assets_tests.bigquery.bounds import unbounded

pytestmark = pytest.mark.bigquery

BOUNDS = "event_date BETWEEN DATE '2026-01-01' AND DATE '2026-01-02'"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM `p.d.events_*` WHERE event_date = '20260101'",
        "SELECT * FROM `p.d.raw_ga4_events`",
        f"SELECT * FROM `p.d.raw_ga4_events` WHERE {BOUNDS} OR user_id = 'A'",
        "SELECT * FROM `p.d.stitched_events` WHERE event_date BETWEEN (SELECT MIN(d) FROM t) AND DATE '2026-01-02'",
        f"SELECT * FROM (SELECT * FROM `p.d.raw_ga4_events` LIMIT 9) WHERE {BOUNDS}",
        f"SELECT * FROM t WHERE {BOUNDS} AND id IN (SELECT user_id FROM `p.d.raw_ga4_events`)",
        "DELETE FROM `p.d.stitched_events` WHERE user_id = 'A'",
        "UPDATE `p.d.stitched_events` SET user_id = NULL WHERE TRUE",
        "INSERT INTO `p.d.stitched_events` (user_id) SELECT user_id FROM t",
    ],
)
def test_unbounded_statements_are_caught(sql):
    assert len(unbounded(sql)) == 1


def test_bounded_statements_pass():
    assert unbounded(f"SELECT * FROM `p.d.raw_ga4_events` WHERE user_id = 'A' AND {BOUNDS}") == []
    assert (
        unbounded(f"SELECT * FROM (SELECT * FROM `p.d.raw_ga4_events` UNION ALL SELECT * FROM t) WHERE {BOUNDS}") == []
    )


@pytest.mark.parametrize(
    ("sql", "complaint"), [("SELECT 1 + 'a' || 2", "ZetaSQL rejects"), ("FROM `p.d.raw_ga4_events`", "date bounds")]
)
def test_the_client_vets_what_it_sends(service, sql, complaint):
    with pytest.raises(AssertionError, match=complaint):
        service.client().query(sql)


def test_the_client_follows_a_table_that_becomes_a_view(service):
    place, client = service.new_dataset(), service.client()
    raw, stitched = (f"`{service.table_id(place, name)}`" for name in ("raw_ga4_events", "stitched_events"))
    for statement in [
        f"CREATE TABLE {raw} AS SELECT DATE '2026-01-01' AS event_date, 'A' AS old",
        f"CREATE TABLE {stitched} AS SELECT * FROM {raw} WHERE {BOUNDS}",
        f"TRUNCATE TABLE {stitched}",
        f"ALTER TABLE {raw} RENAME COLUMN `old` TO `renamed`",
        f"DROP TABLE IF EXISTS {stitched}",
        f"CREATE OR REPLACE VIEW {stitched} AS SELECT event_date, renamed AS viewed FROM {raw}",
    ]:
        client.query(statement).result()

    assert [row.viewed for row in client.query(f"SELECT viewed FROM {stitched} WHERE {BOUNDS}").result()] == ["A"]
    with pytest.raises(AssertionError, match="date bounds"):
        client.query(f"SELECT viewed FROM {stitched}")
    client.query(f"DROP VIEW {stitched}").result()
