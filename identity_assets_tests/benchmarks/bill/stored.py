"""What billing knows of a table: its layout, and the logical bytes of each column in each partition."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass
class Stored:
    schema: pa.Schema
    measure: Callable[[], dict] = dict  # Gives {day: {column: bytes}}. The day of an unpartitioned table is None.
    partition_by: str | None = None
    is_clustered: bool = False
    view: str | None = None
    most_per_partition: float = math.inf

    @cached_property
    def sizes(self):
        return self.measure()

    def bytes(self, day, columns):
        return min(self.most_per_partition, sum(self.sizes[day][column] for column in columns))


def sizes(rows, partition_by, scale=1):
    """The `Stored.sizes` of an Arrow table, with each row counted `scale` times."""
    keys = rows[partition_by].to_pylist() if partition_by else [None] * len(rows)
    numbers = {day: number for number, day in enumerate(dict.fromkeys(keys))}
    partitions = np.array([numbers[day] for day in keys], dtype=int)
    totals = {name: np.bincount(partitions, _widths(rows[name].combine_chunks())) for name in rows.column_names}
    return {day: {name: total[n] * scale for name, total in totals.items()} for day, n in numbers.items()}


def _widths(values):
    """Each value's bytes by Google's table of data sizes, in which NULL is free."""
    if pa.types.is_struct(values.type):
        return sum(map(_widths, values.flatten()))
    if pa.types.is_list(values.type):
        return np.bincount(pc.list_parent_indices(values).to_numpy(), _widths(values.flatten()), len(values))
    if pa.types.is_string(values.type):
        return pc.add(pc.binary_length(values), 2).fill_null(0).to_numpy()
    return values.is_valid().to_numpy(zero_copy_only=False) * (1 if pa.types.is_boolean(values.type) else 8)


def holds(values, pattern):
    """Whether any text in the column matches, however deeply it is nested."""
    if pa.types.is_struct(values.type):
        return any(holds(field, pattern) for field in values.flatten())
    if pa.types.is_list(values.type):
        return holds(pc.list_flatten(values), pattern)
    return pa.types.is_string(values.type) and bool(pc.any(pc.match_substring_regex(values, pattern)).as_py())
