"""IDENTITY_EXPORT_COLUMNS: the export's own columns, in the event tables."""

import json

import pyarrow as pa
import pytest

from identity_assets import ga4
from identity_assets.assets.core.events import RAW, with_params
from identity_assets.errors import IdentityError, SettingError
from identity_assets_tests.export.saving import as_avro, as_csv, as_lines, as_parquet, flat, load, save
from identity_assets_tests.support.events import Event, export_table
from identity_assets_tests.support.project import CORE

SIZE = {"key": "size", "value": {"int_value": 42}}
ITEMS = [{"quantity": 2, "item_id": "boot", "price": 5.5}, {"item_id": "lace"}]
MORE = {
    "items": ITEMS,
    "user_properties": [{"key": "plan", "value": {"set_timestamp_micros": 7, "string_value": "pro"}}],
    "device": {"web_info": {"browser": "Firefox"}, "time_zone_offset_seconds": 3600},
    "geo": {"city": "Ghent"},
    "is_active_user": True,
}


def shard(event, **more):
    """With only these fields of each record, as an old vintage has."""
    table = export_table([event])
    table = table.drop_columns(list(more.keys() & table.column_names))
    for name, value in more.items():
        table = table.append_column(name, pa.array([value]))
    return table


def known(value):
    """Without what is NULL or an empty list."""
    if isinstance(value, dict):
        return {key: known(child) for key, child in value.items() if child not in (None, [])}
    return [known(item) for item in value] if isinstance(value, list) else value


def in_both_engines_and_between_them():
    pairs = [("bigquery", "bigquery"), ("files", "bigquery"), ("bigquery", "duckdb")]
    return [("files", "duckdb"), *(pytest.param(*pair, marks=pytest.mark.bigquery) for pair in pairs)]


@pytest.mark.parametrize(("source", "warehouse"), in_both_engines_and_between_them())
def test_identity_reaches_every_column_of_every_vintage(request, local, tmp_path, source, warehouse):
    project = local
    if "bigquery" in (source, warehouse):
        service = request.getfixturevalue("service")
        project = service.new_project(tmp_path / "remote") if source == "bigquery" else local
        project.warehouse = service.new_dataset() if warehouse == "bigquery" else local.warehouse
    project.configure(export_columns="*,geo.city")
    newer = [ITEMS[0] | {"item_params": [SIZE]}]
    project.write_shard("events_20260101", shard(Event(1, "d"), **MORE))
    project.write_shard("events_20260102", shard(Event(2, "d", 2), items=newer))
    project.build(models=CORE)
    project.load(Event(9, "d", 3, "A"), models=CORE)

    one, two, nine = project.table("stitched_events")
    assert {row["resolved_user_id"] for row in (one, two, nine)} == {"A"}
    assert known({name: one[name] for name in MORE}) == MORE
    assert known(one["event_params"]) == [{"key": "ga_session_id", "value": {"int_value": 1}}]
    assert (one["geo_city"], known(two["items"])) == ("Ghent", newer)
    assert (nine["items"], nine["geo"], nine["publisher"]) == ([], None, None)
    assert list(one["items"][0]) == [field.name for field in ga4.PATHS["items"].element.fields]


def test_every_form_gives_the_same_columns(local):
    local.configure(export_columns=",".join(MORE))
    one, two, three, four = (shard(Event(n, "d"), **MORE) for n in range(1, 5))
    save(local, "a.parquet", as_parquet(one))
    save(local, "b.avro", as_avro(two))
    save(local, "c.json", as_lines(three.to_pylist()))
    save(local, "d.csv", as_csv([{k: json.dumps(v).strip('"') for k, v in four.to_pylist()[0].items()}]))
    columns = {"device.web_info.browser": "Firefox", "device__time_zone_offset_seconds": 3600.0, "city": "Ghent"}
    lists = {name: json.dumps(MORE[name]) for name in ("items", "user_properties")}
    save(local, "e.csv", as_csv([flat([Event(5, "d")])[0] | columns | lists | {"is_active_user": "TRUE"}]))
    rows = [{name: row[name] for name in MORE} for row in load(local)]
    assert rows == [rows[0]] * 5
    assert known(rows[0]) == MORE


def test_a_column_comes_and_goes_with_the_setting(project):
    project.write_shard("events_20260101", shard(Event(1, "d"), **MORE))
    (before,) = load(project)
    project.configure(export_columns="items,geo")
    assert known(load(project)[0]) == known(before) | {"items": ITEMS, "geo": MORE["geo"]}
    project.configure(export_columns="")
    assert load(project) == [before]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"export_columns": "geo.citty"}, "The nearest is geo.city"),
        ({"export_columns": "city"}, "The nearest is geo.city"),
        ({"export_columns": "items.price"}, "carried whole: name items"),
        ({"export_columns": "event_params.plan"}, "use IDENTITY_EVENT_PARAMS"),
        ({"export_columns": "*", "event_params": "Device"}, "two columns named device"),
        ({"event_params": "country,param_country"}, "two columns named param_country"),
        ({"user_id_from": "member"}, "neither event_params.NAME nor"),
    ],
)
def test_a_name_that_is_unknown_or_taken_is_refused(local, settings, message):
    local.configure(**settings)
    with pytest.raises(SettingError, match=message):
        with_params(RAW, local.settings)


def test_a_stored_parameter_is_not_overwritten_by_the_export_column_of_its_name(local):
    local.configure(event_params="device")
    local.deliver(Event(1, "d", params={"device": "kiosk"}))
    load(local)
    local.configure(event_params="", export_columns="device")
    with pytest.raises(IdentityError, match="Rename the stored column"):
        load(local)
    assert local.rows("raw_ga4_events", "device") == ["kiosk"]
