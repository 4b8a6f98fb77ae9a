"""The same events in each shape that an export can have. Each function fills a folder, and returns its settings."""

import duckdb

_FLAT = """event_date, event_timestamp, event_name, user_pseudo_id, user_id, device.category AS device_category,
    list_filter(event_params, lambda p: p.key = 'ga_session_id')[1].value.int_value AS ga_session_id,
    list_filter(event_params, lambda p: p.key = 'page_location')[1].value.string_value AS page_location"""


def _saved(columns="*", options="FORMAT parquet", **settings):
    def save(files, folder):
        with duckdb.connect(config={"preserve_insertion_order": False}) as connection:
            connection.execute("SET enable_progress_bar = false")
            events = f"SELECT {columns} FROM read_parquet({list(map(str, files))})"
            connection.execute(f"COPY ({events}) TO '{folder / 'events'}' ({options})")
        return {"source": folder / "events", **settings}

    return save


def _avro(files, folder):
    # Imported here, or their memory would count as every timed process's.
    import pyarrow.parquet as pq

    from identity_assets_tests.export.saving import as_avro

    for file in files:
        (folder / f"{file.stem}.avro").write_bytes(as_avro(pq.read_table(file), "snappy"))
    return {"source": folder}


def _properties(files, folder):
    columns = "*, hash(user_pseudo_id) % 40 AS site, event_date AS day"
    _saved(columns, "FORMAT parquet, PARTITION_BY (site, day)")(files, folder)
    first, *others = sorted((folder / "events").iterdir())
    return {"source": first} | {f"properties__p{number}": source for number, source in enumerate(others)}


_SHAPES = {
    "Parquet": _saved(),
    "Parquet, with every column carried": _saved(export_columns="*"),
    "Parquet, all on one day": _saved("* REPLACE ('20260101' AS event_date)"),
    "JSON lines": _saved(options="FORMAT json"),
    "Flat CSV": _saved(_FLAT, "FORMAT csv"),
    "Avro": _avro,
    "5,000 Parquet files": _saved("*, hash(event_timestamp) % 5000 AS part", "FORMAT parquet, PARTITION_BY part"),
    "40 properties, a file for each and day": _properties,
}
NAMES = list(_SHAPES)


def save(name, files, folder):
    return _SHAPES[name](files, folder)
