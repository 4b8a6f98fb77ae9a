from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import UnsupportedError

from identity_assets.settings import Settings
from identity_assets.warehouse.dialect import to_duckdb
from identity_assets.warehouse.duckdb_file import in_memory
from identity_assets.warehouse.sql import literal

PAIRS = "[STRUCT('a' AS key, 1 AS value), STRUCT('b' AS key, 3 AS value), STRUCT('b' AS key, 2 AS value)]"
LOOKUP = (
    "SELECT (SELECT p.value FROM UNNEST(pairs) AS p WITH OFFSET AS n WHERE p.key = '{}' ORDER BY n LIMIT 1) AS v "
    f"FROM (SELECT {PAIRS} AS pairs)"
)


@pytest.fixture(scope="module")
def engine():
    with in_memory(Settings.model_construct()) as opened:
        yield opened


@pytest.mark.parametrize(
    ("select", "value"),
    [
        ("SELECT COUNTIF(x > 0) AS v FROM UNNEST([1]) AS x WHERE FALSE", 0),
        ("SELECT DIV(1 - 8, 1 + 1) AS v", -3),
        ("SELECT TIMESTAMP_MICROS(1) AS v", datetime(1970, 1, 1, 0, 0, 0, 1, UTC)),
        ("SELECT ARRAY_AGG(x ORDER BY x DESC LIMIT 1)[OFFSET(0)] AS v FROM UNNEST([1, 3, 2]) AS x", 3),
        (LOOKUP.format("b"), 3),
        (LOOKUP.format("c"), None),
        ("SELECT (SELECT STRING_AGG(x || x, '-' ORDER BY n) FROM UNNEST(['b', 'a']) x WITH OFFSET n) AS v", "bb-aa"),
        ("SELECT SAFE_CONVERT_BYTES_TO_STRING(FROM_HEX('c3a9')) AS v", "é"),
    ],
)
def test_rewrites_keep_bigquery_s_meaning(engine, select, value):
    assert engine.query(select) == [{"v": value}]


def test_what_cannot_be_translated_is_an_error(engine):
    with pytest.raises(UnsupportedError):
        engine.query("SELECT REGEXP_INSTR('a', 'a'), APPROX_TOP_COUNT('a', 1)")


@given(st.text(st.sampled_from("'\"`\\;\n\r\t-/*%{}$?:@ abnrtxu0名😀")))
def test_text_stays_text(engine, text):
    assert engine.query(f"SELECT {literal(text)} AS v") == [{"v": text}]


def test_a_few_rows_are_found_before_they_are_read(engine):
    table = engine.scratch("SELECT x, 2 * x AS v FROM UNNEST([1, 2, 3]) AS x")
    select = f"SELECT /* few rows */ * FROM {table} WHERE x IN (SELECT 2)"
    assert "rowid" in to_duckdb(select)
    assert engine.query(select) == [{"x": 2, "v": 4}]
