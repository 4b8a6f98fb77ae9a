"""A warehouse as version 0.1.0 left it, on either engine. `write_format_1.py` tells how it came to be.

It has all seven tables and the example's `loyalty`. The shards of days 1 and 2 have expired. A user and a device are
forgotten. Day 6 has reached `identity_mapping` and no further, so the repair of `late-laptop` is pending.
"""

import gzip
import json
from pathlib import Path

import duckdb

from identity_assets_tests.support.events import Event

FROZEN = Path(__file__).with_name("frozen")
DUCKDB = FROZEN / "warehouse.duckdb.gz"
BIGQUERY = FROZEN / "bigquery.json"
EXAMPLE = FROZEN / "my_definitions.py"

SETTINGS = {"event_params": "plan,property,currency", "link_params": "email_sha256"}
EXPIRED_DAYS = (1, 2)
PENDING_DAY = 6
FORGOTTEN = ("gone", "gone-tablet")

_EMAIL = {"email_sha256": "a1" * 32}
_AD = {"source": "google", "medium": "cpc", "campaign": "winter", "gclid": "click-1"}
_PLACE = {"category": "mobile", "country": "Norway"}


def _purchase(day, device, session, user, transaction, revenue, currency):
    params = {"plan": "gold", "property": "villa", "currency": currency}
    return Event(
        day, device, session, user, "12:30", "purchase", transaction=transaction, revenue=revenue, params=params
    )


# Everything that the export ever held.
EVENTS = [
    # Ann signs in on two devices, and a guest leaves her email address on a third.
    Event(1, "ann-phone", 11, page="https://shop.example/?a=1", batch_index=1, **_AD, **_PLACE),
    Event(1, "ann-phone", 11, at="12:05", params={"plan": "free", "property": "flat", "session_engaged": "1"}),
    Event(2, "ann-phone", 21, "ann", params=_EMAIL),
    _purchase(2, "ann-phone", 21, "ann", "T-1", 40.0, "EUR"),
    Event(3, "ann-laptop", 31, source="news", medium="email"),
    Event(4, "ann-laptop", 41, "ann"),
    Event(1, "guest", 12, params=_EMAIL),
    _purchase(4, "guest", 42, None, "T-2", 15.5, "USD"),
    # Bob and Cy share a device.
    Event(1, "family", 13),
    Event(2, "family", 22, at="09:00"),
    Event(2, "family", 22, "bob", at="09:10"),
    Event(3, "family", 32, "cy"),
    Event(5, "family", 51),
    # Nobody signs in, consent is denied, or the tag sends a placeholder.
    Event(2, "stranger", 23, "null", source="bing", medium="organic"),
    Event(5, "stranger", 52, params={"plan": "free"}),
    Event(1, None, None),
    Event(5, None, None),
    # These are forgotten, though the shards that remain still hold them.
    Event(1, "gone-phone", 14),
    Event(3, "gone-phone", 33, "gone", params={"email_sha256": "b2" * 32}),
    _purchase(4, "gone-phone", 43, "gone", "T-3", 99.0, "EUR"),
    Event(2, "gone-tablet", 24),
    Event(5, "gone-tablet", 53),
    # Dee's sign-in on the last day claims events of an expired day and of one that remains.
    Event(1, "late-laptop", 15, source="partner.example", medium="referral"),
    _purchase(2, "late-laptop", 25, None, "T-4", 20.0, "GBP"),
    Event(4, "late-laptop", 44),
    Event(6, "late-laptop", 61, "dee"),
    Event(6, "ann-phone", 62),
]
KEPT_EVENTS = [event for event in EVENTS if not (event.device or "").startswith("gone")]


def restore(project):
    """Give an empty project the warehouse, its settings, and the shards that remain, which count as unchanged."""
    project.configure(**SETTINGS)
    project.deliver(*(event for event in EVENTS if event.day not in EXPIRED_DAYS))
    if isinstance(project.warehouse, Path):
        _restore_duckdb(project)
    else:
        _restore_bigquery(project)


def _restore_duckdb(project):
    project.warehouse.write_bytes(gzip.decompress(DUCKDB.read_bytes()))
    with duckdb.connect(project.warehouse) as connection:
        for path in project.source.iterdir():
            status = path.stat()
            version = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            connection.execute("UPDATE _shards SET version = ? WHERE name = ?", [version, path.name])


def _restore_bigquery(project):
    from google.cloud import bigquery

    service, client = project.service, project.service.admin
    tables = json.loads(BIGQUERY.read_text())
    remaining = {table.table_id for table in client.list_tables(project.source.rpartition("/")[2])}
    for shard in tables["_shards"]["rows"]:
        if shard["name"] in remaining:
            delivered = client.get_table(service.table_id(project.source, shard["name"]))
            shard["version"] = f"{delivered.num_rows}:{delivered.modified}:0"
    for name, frozen in tables.items():
        reference = bigquery.TableReference.from_string(service.table_id(project.warehouse, name))
        table = bigquery.Table.from_api_repr({"tableReference": reference.to_api_repr(), **frozen["layout"]})
        client.create_table(table)
        if frozen["rows"]:
            config = bigquery.LoadJobConfig(schema=table.schema)
            client.load_table_from_json(frozen["rows"], table, job_config=config).result()
