"""Every ordinary way to save an export gives the rows that clean Parquet gives."""

import csv
import gzip
import json
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pytest

from identity_assets.export.export_file import select
from identity_assets.export.readers import MAX_JSON_ROW_BYTES
from identity_assets.export.survey import survey
from identity_assets_tests.export.saving import (
    EVENTS,
    as_avro,
    as_csv,
    as_lines,
    as_parquet,
    as_shard,
    changed,
    flat,
    joined,
    load,
    nested,
    save,
    without,
)
from identity_assets_tests.support.events import Event, day, export_table
from identity_assets_tests.support.project import Project

BOM = "\ufeff"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("clean")
        patch.chdir(folder)
        patch.setattr("os.environ", {})
        project = Project(folder)
        project.deliver(*EVENTS)
        return load(project)


def rewritten(value, key=str, leaf=lambda value: value, keep_nulls=True):
    if isinstance(value, list):
        return [rewritten(item, key, leaf, keep_nulls) for item in value]
    if isinstance(value, dict):
        items = [(k, v) for k, v in reversed(value.items()) if keep_nulls or v is not None]
        return {key(k): rewritten(v, key, leaf, keep_nulls) for k, v in items}
    return None if value is None else leaf(value)


def as_bq_writes():
    return rewritten(nested(), leaf=str, keep_nulls=False)


def with_json_text(rows):
    return [{k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()} for row in rows]


def frame():
    return export_table(EVENTS).to_pandas()


def retyped(events, zone=None):
    return events.assign(
        event_date=pd.to_datetime(events.event_date).dt.tz_localize(zone),
        event_timestamp=pd.to_datetime(events.event_timestamp, unit="us", utc=bool(zone)),
    )


def zipped(text):
    return gzip.compress(text.encode())


def as_fivetran_writes():
    names = {"event_date": "date", "event_timestamp": "timestamp", "event_name": "name"}
    return retyped(pd.DataFrame(joined(nested(), "_", "param_{}"))).rename(columns=names)


FORMS = {
    "bq extract.avro": lambda: as_avro(export_table(EVENTS)),
    "snappy.avro": lambda: as_avro(export_table(EVENTS), "snappy"),
    "dlt.json": lambda: as_lines(joined(nested(), "__", "{}")),
    "dots.csv": lambda: as_csv(joined(nested(), ".", "event_params.{}")),
    "fivetran.parquet": lambda: as_fivetran_writes().to_parquet(),
    "fivetran.json": lambda: as_fivetran_writes().to_json(orient="records", date_format="iso", date_unit="us"),
    "plain words.json": lambda: as_lines([row | {"device": "phone", "traffic_source": "ads"} for row in flat()]),
    "titled.csv": lambda: "sep=,\n\n# Events\n" + as_csv(flat()),
    "powershell.json": lambda: as_lines(nested()).encode("utf-16"),
    "no extension": as_shard,
    "zipped.parquet.gz": lambda: gzip.compress(as_shard()),
    "zipped inside.parquet.gz": lambda: as_parquet(export_table(EVENTS), compression="gzip"),
    "strings, reordered, no nulls.parquet": lambda: as_parquet(rewritten(nested(), leaf=str)),
    "UPPER.PARQUET": lambda: as_parquet(rewritten(nested(), key=str.upper)),
    "json text.parquet": lambda: as_parquet(with_json_text(rewritten(nested(), key=str.upper))),
    "flat.parquet": lambda: as_parquet(flat()),
    "lines.json": lambda: as_lines(nested()),
    "bq extract.json.gz": lambda: zipped(as_lines(as_bq_writes())),
    "zipped without saying so": lambda: zipped(as_lines(nested())),
    "unzipped by the browser.json.gz": lambda: as_lines(nested()),
    "bquxjob_1a [2] (copy).json": lambda: json.dumps(as_bq_writes(), indent=2),
    "array.JSON.GZ": lambda: zipped(json.dumps(nested())),
    "windows.jsonl": lambda: BOM + as_lines(nested()).replace("\n", "\r\n\r\n"),
    "windows array.json": lambda: BOM + json.dumps(nested(), indent=1).replace("\n", "\r\n") + "\r\n\r\n",
    "upper.ndjson": lambda: as_lines(rewritten(nested(), key=str.upper)),
    "json text.json": lambda: as_lines(with_json_text(nested())),
    "flat.json": lambda: as_lines(flat()),
    "plain.csv": lambda: as_csv(flat()),
    "zipped.csv.gz": lambda: zipped(as_csv(flat())),
    "windows.csv": lambda: BOM + as_csv(flat(), lineterminator="\r\n\r\n") + "," * 18 + "\r\n",
    "quoted.csv": lambda: as_csv(rewritten(flat(), key=str.upper), quoting=csv.QUOTE_ALL),
    "words.csv": lambda: as_csv(rewritten(flat(), key=lambda name: name.replace("_", " ").title())),
    "european.csv": lambda: as_csv(flat(), delimiter=";").replace("1234.5", "1234,50"),
    "unicode text.txt": lambda: as_csv(flat(), delimiter="\t").encode("utf-16"),
    "padded.csv": lambda: as_csv([row | {"event_name": f" {row['event_name']}"} for row in flat()]),
    "spaced.csv": lambda: as_csv(flat(), delimiter="|").replace("|", "; ") + "  \n",
    "mixed endings.csv": lambda: as_csv(flat()).replace("\n", "\r\n", 2),
    "nulls.csv": lambda: as_csv(changed(flat(), user_pseudo_id="null", user_id="NULL", purchase_revenue="NA")),
    "json text.csv": lambda: as_csv(with_json_text(nested())),
    "pandas.parquet": lambda: frame().to_parquet(),
    "pandas times.parquet": lambda: retyped(frame()).to_parquet(),
    "pandas zoned times.parquet": lambda: retyped(frame(), "Asia/Tokyo").to_parquet(),
    "pandas dates.parquet": lambda: frame().assign(event_date=day(1)).to_parquet(),
    "pandas numbers.parquet": lambda: frame().astype({"event_date": int, "stream_id": float}).to_parquet(),
    "pandas flat.parquet": lambda: pd.DataFrame(flat()).to_parquet(),
    "pandas.json": lambda: frame().astype({"stream_id": float}).to_json(orient="records"),
    "pandas dates.json": lambda: frame().assign(event_date=day(1)).to_json(orient="records", lines=True),
    "pandas times.json": lambda: retyped(frame()).to_json(orient="records", date_format="iso", date_unit="us"),
    "pandas flat.json": lambda: pd.DataFrame(flat()).to_json(orient="records", lines=True),
    "pandas.csv": lambda: pd.DataFrame(flat()).to_csv(),
    "pandas times.csv": lambda: retyped(pd.DataFrame(flat()), "Asia/Tokyo").to_csv(index=False),
    "event_date=20260101/partitioned.parquet": lambda: frame().drop(columns="event_date").to_parquet(),
    "event_date=19990101/user_id=x/misfiled.parquet": as_shard,
}


def test_clean_parquet_keeps_every_value(clean):
    (purchase,) = [row for row in clean if row["event_name"] == "purchase"]
    assert {name: value for name, value in purchase.items() if value} == {
        "event_date": day(1),
        "event_timestamp": 1767311999999999,
        "event_name": "purchase",
        "user_pseudo_id": "007",
        "user_id": "名前",
        "ga_session_id": 2,
        "stream_id": "100",
        "platform": "WEB",
        "property": "main",
        "country": "Perú",
        "transaction_id": "01",
        "purchase_revenue": 1234.5,
        "purchase_revenue_in_usd": 1234.5,
    }
    assert [row["user_pseudo_id"] for row in clean] == ["1234567.8901234500", "007", None, "007"]


@pytest.mark.parametrize("name", FORMS)
def test_form_gives_the_clean_rows(local, clean, name):
    save(local, name, FORMS[name]())
    assert load(local) == clean


def test_schema_vintages_load_side_by_side(local):
    one, two, three, four, five = (nested([Event(n, "d", n, revenue=n)]) for n in range(1, 6))
    recent = ["ecommerce", "collected_traffic_source", "batch_event_index", "user_id", "geo"]
    save(local, "2018.parquet", as_parquet(without(one, *recent)))
    save(local, "2018.json", as_lines(without(two, *recent)))
    save(local, "untyped.parquet", as_parquet(changed(three, **dict.fromkeys([*recent, "event_params"]))))
    save(local, "nan.parquet", as_parquet(changed(four, **dict.fromkeys(recent, float("nan")))))
    save(local, "future.parquet", as_parquet(changed(five, publisher={"ad_format": "x"}, stream_id=100)))
    load(local)
    assert local.rows("raw_ga4_events", "event_date, ga_session_id, purchase_revenue, user_id, stream_id") == [
        (day(1), 1, None, None, "100"),
        (day(2), 2, None, None, "100"),
        (day(3), None, None, None, "100"),
        (day(4), 4, None, None, "100"),
        (day(5), 5, 5.0, None, "100"),
    ]


def test_json_of_events_without_consent_needs_no_device_column(local):
    save(local, "denied.json", as_lines(rewritten(nested([Event(1, None, None)]), keep_nulls=False)))
    assert [row["user_pseudo_id"] for row in load(local)] == [None]


def test_a_numeric_user_id_becomes_its_digits(local):
    def rows(number, user):
        return changed(nested([Event(number, "a"), Event(number, "b")]), user_id=user)

    save(local, "int.parquet", as_parquet(rows(1, 2**62 + 1)))
    save(local, "float.parquet", as_parquet(rows(2, 42.0)))
    save(local, "int.json", as_lines(rows(3, 2**62 + 1)))
    save(local, "float.json", as_lines(rows(4, 42.0)))
    save(local, "text.json", as_lines(rows(5, "42.0")))
    table = pa.Table.from_pylist(without(rows(6, None), "user_id"))
    save(local, "decimal.parquet", as_parquet(table.append_column("user_id", pa.array([None, 7], pa.decimal128(38)))))
    big = str(2**62 + 1)
    assert [row["user_id"] for row in load(local) if row["user_id"]] == [big, "42", big, "42", "42.0", "7"]


@pytest.mark.parametrize("form", [as_shard, lambda e: as_lines(nested(e)), lambda e: as_csv(flat(e))])
def test_ga_session_id_is_an_int_or_digits_or_the_cookie(local, form):
    sent = [2**40, "1747075570", "s1747075570$o5$g1$t1747075580", "abc", "12abc", "1.5", "9" * 20, "", None]
    save(local, "events", form([Event(1, f"d{n}", session) for n, session in enumerate(sent)]))
    assert [row["ga_session_id"] for row in load(local)] == [2**40, 1747075570, 1747075570, *[None] * 6]


@pytest.mark.parametrize(("column", "loaded"), [("value", "event_value"), ("purchase_revenue", "purchase_revenue")])
def test_a_decimal_comma_is_read_wherever_it_cannot_separate_thousands(local, column, loaded):
    amounts = {"12,5": 12.5, "12,50": 12.5, "8,3333": 8.3333, "0,125": 0.125, "1234,567": 1234.567}
    rows = flat([Event(1, f"d{n}", name="purchase") for n in range(len(amounts))])
    save(local, "events.csv", as_csv([row | {column: a} for row, a in zip(rows, amounts, strict=True)], delimiter=";"))
    assert [row[loaded] for row in load(local)] == list(amounts.values())


def test_a_json_row_at_the_limit_is_read(local):
    rows = nested([Event(1, "a"), Event(1, "b")])
    room = MAX_JSON_ROW_BYTES - len(as_lines([rows[-1] | {"items": ""}]))
    save(local, "wide.json", as_lines(changed(rows, items="x" * room)))
    assert len(load(local)) == 2


def test_event_parameters_come_from_nested_and_flat_files(local):
    local.configure(event_params="order,country,platform,Plan,ratio")
    event = Event(1, "d", country="Peru", params={"order": 7, "Plan": "007", "ratio": 0.5})
    clashing = {"country": "PE", "platform": "shop"}

    def in_nested(number):
        return nested([replace(event, day=number, params=event.params | clashing)])

    def in_flat(number, **values):
        return changed(flat([replace(event, day=number)]), param_country="PE", param_platform="shop", **values)

    save(local, "nested.parquet", as_parquet(in_nested(1)))
    save(local, "nested.json", as_lines(in_nested(2)))
    save(local, "flat.parquet", as_parquet(in_flat(3, order=7.0)))
    save(local, "flat.json", as_lines(in_flat(4, order=7.0)))
    save(local, "flat.csv", as_csv(in_flat(5)))
    load(local)
    found = local.rows("raw_ga4_events", "order, Plan, ratio, country, param_country, platform, param_platform")
    assert found == [("7", "007", "0.5", "Peru", "PE", "WEB", "shop")] * 5


def test_an_export_column_is_not_taken_for_the_parameter_of_that_name(local):
    local.configure(event_params="platform,device,event_date")
    save(local, "no parameters.json", as_lines(without(nested([Event(1, "d")]), "event_params")))
    save(local, "flat.csv", as_csv(flat([Event(2, "d")])))
    load(local)
    assert local.rows("raw_ga4_events", "param_platform, device, param_event_date") == [(None, None, None)] * 2


def test_an_empty_part_beside_a_part_with_events_adds_nothing(local, clean):
    save(local, "events_20260101-000000000000.json", as_lines(nested(EVENTS[:2])))
    save(local, "events_20260101-000000000001.json", "")
    save(local, "part-00000.json.gz", zipped(""))
    save(local, "part-00001.json.gz", zipped(as_lines(nested(EVENTS[2:]))))
    assert load(local) == clean
    assert load(local, days=[1]) == clean


def test_files_of_one_form_are_read_in_one_call_and_counted_apart(local):
    for n in range(20):
        save(local, f"{n}.json", as_lines(nested([Event(1, f"d{n}", stream=str(n)), *[Event(2, f"e{n}")] * n])))
    files = survey(sorted(local.source.iterdir()), local.settings)
    assert files[local.source / "7.json"].contents == {day(1): (1, {"7"}), day(2): (7, {"100"})}
    assert select({file: file.contents for file in files.values()}).count("read_json") == 1
