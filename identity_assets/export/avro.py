"""Avro, written again as Parquet. DuckDB's own Avro reader would have to be downloaded."""

from itertools import islice
from typing import IO, Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

_ROWS_AT_ONCE = 10_000

# By logical type, else by type.
_TYPES = {
    **dict.fromkeys(["string", "enum", "null"], pa.string()),
    **dict.fromkeys(["int", "long"], pa.int64()),
    **dict.fromkeys(["float", "double"], pa.float64()),
    **dict.fromkeys(["bytes", "fixed"], pa.binary()),
    **dict.fromkeys(["timestamp-millis", "timestamp-micros"], pa.timestamp("us", "UTC")),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time-micros": pa.time64("us"),
}


def to_parquet(avro: IO[bytes], parquet: IO[bytes]) -> None:
    try:
        rows = fastavro.reader(avro)
        schema = pa.schema(_arrow_type(fastavro.schema.expand_schema(rows.writer_schema)))
        with pq.ParquetWriter(parquet, schema) as writer:
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                writer.write_table(pa.Table.from_pylist(batch, schema))
    except OSError:
        raise
    except Exception as error:  # Damage shows as almost any error, from fastavro or from a codec.
        raise EOFError(f"it is cut off, or is damaged Avro ({error})") from None


def _arrow_type(avro: Any) -> pa.DataType:
    match avro:
        case [*choices]:
            return _arrow_type(next((choice for choice in choices if choice != "null"), "null"))
        case {"type": "record", "fields": fields}:
            return pa.struct({field["name"]: _arrow_type(field["type"]) for field in fields})
        case {"type": "array", "items": items}:
            return pa.list_(_arrow_type(items))
        case {"type": "map", "values": values}:
            return pa.map_(pa.string(), _arrow_type(values))
        case {"logicalType": "decimal", "precision": precision}:
            return pa.decimal128(precision, avro.get("scale", 0))
        case {"type": name}:
            return _TYPES.get(avro.get("logicalType")) or _arrow_type(name)
    return _TYPES[avro]
