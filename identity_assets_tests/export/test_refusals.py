"""What cannot be read is refused with its name and the cause, and nothing changes."""

import gzip
import json
import random

import pandas as pd
import pytest

from identity_assets.export.export_file import verify
from identity_assets.export.readers import MAX_JSON_ROW_BYTES
from identity_assets.export.survey import survey
from identity_assets.export.unreadable import UnreadableFileError
from identity_assets_tests.export.saving import (
    as_avro,
    as_csv,
    as_lines,
    as_parquet,
    as_shard,
    changed,
    flat,
    load,
    nested,
    refusal,
    save,
    without,
)
from identity_assets_tests.support.events import Event, export_table
from identity_assets_tests.support.project import CORE

# More rows than DuckDB reads at first.
MANY = [Event(1, f"d{n}") for n in range(3000)]


def overwritten(content, at):
    return content[:at] + b"\xff" * 4 + content[at + 4 :]


def array_cut_after(ending):
    return "[" + json.dumps(nested()[0]) + ending


def too_wide():
    return changed(nested(), items="x" * 2 * MAX_JSON_ROW_BYTES)


def with_a_damaged_page():
    content = as_parquet(export_table(MANY), compression="none", write_statistics=False)
    return overwritten(content, content.index(b"d2900"))


def unnested(columns):
    return [without([row], "event_params")[0] | columns(pair) for row in nested() for pair in row["event_params"]]


ROW_PER_PARAM, WRAPPED = "one row for each parameter", "wrapped in the column data"

FAULTS = {
    "zero.parquet": (lambda: "", "it is empty"),
    "blank.json": (lambda: "\n\n", "it is empty"),
    "none.json": (lambda: "[]", "it is empty"),
    "cut.parquet": (lambda: as_shard()[:-20], "cut off"),
    "cut.json": (lambda: as_lines(nested())[:-20], "Malformed JSON"),
    "cut at a comma.json": (lambda: array_cut_after(",\n"), "cut off"),
    "cut at a comma.json.gz": (lambda: gzip.compress(array_cut_after(",").encode()), "cut off"),
    "cut before a comma.json": (lambda: array_cut_after(""), "JSON"),
    "cut.csv": (lambda: as_csv(flat())[:-20], "Line: 5"),
    "cut in quotes.csv": (lambda: as_csv(flat()) + '20260101,"17', "unterminated quote"),
    "cut.json.gz": (lambda: gzip.compress(as_lines(nested()).encode())[:-4], "cut off"),
    "cut.csv.gz": (lambda: gzip.compress(as_csv(flat()).encode())[:-4], "cut off"),
    "checksum.json.gz": (lambda: overwritten(gzip.compress(as_lines(nested()).encode()), -8), "CRC"),
    "noise": (lambda: random.Random(1).randbytes(5000), "not Parquet, Avro or text"),
    "notes.txt": (lambda: "Exported on Monday\n", "lacks event_date"),
    "sign in.json": (lambda: "<html>Please sign in</html>", "not a GA4 event export"),
    "orders.json": (lambda: '{"order": 1}', "not a GA4 event export"),
    "orders.csv": (lambda: "order,total\n1,2\n", "lacks event_date"),
    "orders.parquet": (lambda: as_parquet([{"order": 1}]), "lacks event_date, event_timestamp"),
    "no device.parquet": (lambda: as_parquet(without(nested(), "user_pseudo_id")), "lacks user_pseudo_id"),
    "no device.json": (lambda: as_lines(without(nested(), "user_pseudo_id")), "lacks user_pseudo_id"),
    "no name.json": (lambda: as_lines(without(nested(), "event_name")), "lacks event_name"),
    "no time.json": (lambda: as_lines(without(nested(), "event_timestamp")), "event_timestamp is missing from 4"),
    "no session.csv": (lambda: as_csv(without(flat(), "ga_session_id")), "lacks ga_session_id"),
    "february.parquet": (lambda: as_parquet(changed(nested(), event_date="20260230")), "'20260230' is not a possible"),
    "far.json": (lambda: as_lines(changed(nested(), event_date="99991231")), "'99991231' is not a possible"),
    "ambiguous.csv": (lambda: as_csv(changed(flat(), event_date="01/02/2026")), "write dates as YYYYMMDD"),
    "seconds.json": (lambda: as_lines(changed(nested(), event_timestamp=1767268800)), "is in seconds"),
    "never.json": (lambda: as_lines(changed(nested(), event_timestamp=2**63 - 1)), "not a possible time"),
    "rounded time.csv": (lambda: as_csv(changed(flat(), event_timestamp="1.76727E+15")), "all its digits"),
    "rounded id.csv": (lambda: as_csv(changed(flat(), user_id="1.23457E+11")), "user_id 1.23457E+11 was rounded"),
    "float id.json": (lambda: as_lines(changed(nested(), user_pseudo_id=12.5)), "user_pseudo_id 12.5 was saved as"),
    "thousands.csv": (lambda: as_csv(changed(flat(), purchase_revenue="1,234")), "purchase_revenue 1,234 is not"),
    "ansi.csv": (lambda: as_csv(flat()).encode("cp1252", "replace"), "save it as CSV UTF-8"),
    "pandas nested.csv": (lambda: export_table(MANY[:2]).to_pandas().to_csv(), "neither nested nor JSON text"),
    "pandas columns.json": (lambda: pd.DataFrame(flat()).to_json(), "event_timestamp"),
    "cut.avro": (lambda: as_avro(export_table(MANY))[:-40], "cut off"),
    "unnested.csv": (lambda: as_csv(unnested(lambda p: {"event_params.key": p["key"]})), ROW_PER_PARAM),
    "unnested.json": (lambda: as_lines(unnested(lambda p: p)), ROW_PER_PARAM),
    "aliased.json": (lambda: as_lines(unnested(lambda p: {"p": p})), ROW_PER_PARAM),
    "exploded.json": (lambda: as_lines(unnested(lambda p: {"event_params": p})), ROW_PER_PARAM),
    "exploded.parquet": (lambda: export_table(MANY).to_pandas().explode("event_params").to_parquet(), ROW_PER_PARAM),
    "wrapped.json": (lambda: as_lines([{"id": 1, "data": row} for row in nested()]), WRAPPED),
    "wrapped.parquet": (lambda: as_parquet([{"data": row} for row in nested()]), WRAPPED),
    "wrapped.csv": (lambda: as_csv([{"id": 1, "data": json.dumps(row)} for row in nested()]), WRAPPED),
    "deep syntax.json": (lambda: as_lines(nested(MANY)) + "{oops}\n" + as_lines(nested()), "Malformed JSON"),
    "deep cut.json": (lambda: json.dumps(nested(MANY))[:-1], "Malformed JSON"),
    "deep shape.json": (lambda: as_lines(changed(nested(MANY), event_params=5)), "Expected ARRAY"),
    "deep value.csv": (lambda: as_csv(changed(flat(MANY), purchase_revenue="#REF!")), "purchase_revenue #REF!"),
    "deep extra cell.csv": (lambda: as_csv(flat(MANY))[:-1] + ",x,y\n", "Line: 3001: Expected Number of Columns"),
    "deep page.parquet": (with_a_damaged_page, "UTF8"),
    "wide.json": (lambda: as_lines(too_wide()), "over the limit of 16 MiB"),
    "wide array.json": (lambda: json.dumps(too_wide()), "over the limit of 16 MiB"),
    "wide.csv": (lambda: as_csv(changed(flat(), page_location="x" * 2**21)), "over the limit of 2 MB"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_refused_by_name(local, name):
    content, cause = FAULTS[name]
    local.deliver(Event(9, "sound"))
    path = save(local, name, content())
    message = refusal(local)
    assert message.startswith(f"Cannot read {path}: ")
    assert cause in message.removeprefix(f"Cannot read {path}: ")
    assert len(message) < 1000


@pytest.mark.parametrize("name", ["zero.parquet", "deep value.csv"])
def test_the_command_fails_plainly_and_a_damaged_file_wipes_no_day(local, name):
    content, cause = FAULTS[name]
    save(local, "events_20260101", as_shard())
    local.build(models=CORE)
    before = local.snapshot(CORE)
    path = save(local, "events_20260101", content())
    local.deliver(Event(2, "later"))
    result = local.cli("run")
    assert result.exit_code == 1
    assert f"Cannot read {path}" in result.output
    assert cause in result.output
    assert "Traceback" not in result.output
    assert local.snapshot(CORE) == before


def test_a_source_without_event_files_is_refused(local):
    local.deliver(Event(1, "d"))
    load(local)
    local.remove_shard("events_20260101")
    save(local, "_SUCCESS", "")
    assert f"{local.source} holds no events" in refusal(local)


def test_a_source_of_files_without_rows_is_refused(local):
    save(local, "results.parquet", as_shard([]))
    assert f"{local.source} holds no events" in refusal(local)


def test_a_broken_link_is_refused(local):
    (local.source / "events.json").symlink_to("elsewhere.json")
    assert "events.json: No such file" in refusal(local)


@pytest.mark.parametrize(
    ("empty", "other"),
    [
        ("events_20260102.json", "events_20260101.json"),
        ("events_20260102-000000000001.json", "events_20260101-000000000000.json"),
        ("b/part-00001.json", "a/part-00000.json"),
    ],
)
def test_an_empty_file_is_refused_unless_another_part_of_it_has_events(local, empty, other):
    save(local, other, as_lines(nested()))
    assert f"{save(local, empty, '')}: it is empty" in refusal(local)


def test_a_day_that_a_file_gains_after_its_survey_is_not_read_as_undated(local):
    path = save(local, "rolling.json", as_lines(nested()))
    (file,) = survey([path], local.settings).values()
    save(local, "rolling.json", as_lines(nested([Event(2, "d")])))
    with pytest.raises(UnreadableFileError, match="changed while it was being read"):
        verify({file: file.contents})
