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
        "DELETE FROM `p.d.stitched_events` WHERE user_id = 'A'",
        "UPDATE `p.d.stitched_events` SET user_id = NULL WHERE TRUE",
        "INSERT INTO `p.d.stitched_events` (user_id) SELECT user_id FROM t",
    ],
)
def test_unbounded_statements_are_caught(sql):
    assert len(unbounded(sql)) == 1


def test_bounded_statements_pass():
    assert unbounded(f"SELECT * FROM `p.d.raw_ga4_events` WHERE user_id = 'A' AND {BOUNDS}") == []


@pytest.mark.parametrize(
    ("sql", "complaint"), [("SELECT 1 + 'a' || 2", "ZetaSQL rejects"), ("FROM `p.d.raw_ga4_events`", "date bounds")]
)
def test_the_client_vets_what_it_sends(service, sql, complaint):
    with pytest.raises(AssertionError, match=complaint):
        service.client().query(sql)
