"""A few events, the ways in which people save them, and what tests ask of a load."""

import csv
import io
import json

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from identity_assets.errors import IdentityError
from identity_assets_tests.support.events import Event, export_table
from identity_assets_tests.support.project import CORE

EVENTS = [
    Event(1, "1234567.8901234500", 2**33, at="00:00:00.000001", page='https://a.test/?q=a,"b"', batch_index=1),
    Event(1, "007", 2, "0042", source="google", medium="cpc", campaign="été", gclid="g1", category="mobile"),
    Event(1, "007", 2, "名前", "23:59:59.999999", "purchase", transaction="01", revenue=1234.5, country="Perú"),
    Event(1, None, None, at="13:00"),
]


def load(project, **options):
    project.build(models=CORE[:1], **options)
    return project.table("raw_ga4_events")


def refusal(project):
    """The message of a load that fails with exit status 1 and leaves the loaded rows alone."""
    before = loaded(project) if project.warehouse.exists() else []
    with pytest.raises(IdentityError) as caught:
        load(project)
    assert caught.value.exit_status == 1
    assert loaded(project) == before
    return str(caught.value)


def loaded(project):
    with project.open(write=False) as warehouse:
        names = [name for name in ("raw_ga4_events", "_shards") if warehouse.engine.columns(name)]
        return sorted((row for name in names for row in warehouse.engine.read(name)), key=repr)


def save(project, name, content):
    path = project.source / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def nested(events=EVENTS):
    return [event.exported() for event in events]


def flat(events=EVENTS):
    return [
        {
            "event_date": f"{event.date:%Y%m%d}",
            "event_timestamp": event.timestamp,
            "event_name": event.name,
            "user_pseudo_id": event.device,
            "user_id": event.user,
            "ga_session_id": event.session,
            "stream_id": "100",
            "platform": "WEB",
            "device_category": event.category,
            "country": event.country,
            "page_location": event.page,
            "source": event.source,
            "medium": event.medium,
            "campaign": event.campaign,
            "gclid": event.gclid,
            "transaction_id": event.transaction,
            "purchase_revenue": event.revenue,
            "purchase_revenue_in_usd": event.revenue,
            "batch_event_index": event.batch_index,
            **event.params,
        }
        for event in events
    ]


def without(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


def changed(rows, **values):
    """The rows, with other values in the last."""
    return [*rows[:-1], rows[-1] | values]


def as_parquet(rows, **options):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows, file, **options)
    return file.getvalue()


def as_shard(events=EVENTS):
    return as_parquet(export_table(events))


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_csv(rows, **dialect):
    file = io.StringIO()
    writer = csv.DictWriter(file, rows[0], **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def as_avro(table, codec="null"):
    """With the unions and record names that `bq extract` writes."""

    def avro_type(type_, name):
        if pa.types.is_list(type_):
            return {"type": "array", "items": avro_type(type_.value_type, name)[1]}
        if pa.types.is_struct(type_):
            fields = [{"name": field.name, "type": avro_type(field.type, f"{name}.{field.name}")} for field in type_]
            return ["null", {"type": "record", "name": name, "fields": fields}]
        return ["null", {"int64": "long", "bool": "boolean"}.get(str(type_), str(type_))]

    file = io.BytesIO()
    fastavro.writer(file, avro_type(pa.struct(table.schema), "root")[1], table.to_pylist(), codec=codec)
    return file.getvalue()


def joined(rows, joint, param):
    """Flattened as a loader would: each record's path joined, and each parameter's name in a pattern."""

    def columns(value, path):
        if isinstance(value, dict):
            return {name: leaf for key in value for name, leaf in columns(value[key], [*path, key]).items()}
        return {joint.join(path): value}

    keys = {pair["key"] for row in rows for pair in row["event_params"]}
    return [
        columns(without([row], "event_params")[0], [])
        | {param.format(key): None for key in sorted(keys)}
        | {param.format(pair["key"]): next(iter(pair["value"].values())) for pair in row["event_params"]}
        for row in rows
    ]
