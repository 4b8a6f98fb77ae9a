"""Small tools for lists of rows."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta


def grouped(rows, column):
    """The rows by their value in the column, leaving out those that have none."""
    groups = defaultdict(list)
    for row in rows:
        if row[column] is not None:
            groups[row[column]].append(row)
    return groups


def moment(timestamp):
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=timestamp)
