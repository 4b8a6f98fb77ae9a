"""A statement as ZetaSQL resolves it, in plain dicts. Each column is a number, unique within the statement."""

from identity_assets_tests.bigquery import zeta
from identity_assets_tests.bigquery.client import tables_needed

_BULKY = {"type", "signature", "type_annotation_map"}


def resolve(sql, catalog):
    """`catalog` gives the `Stored` of a name, or None."""
    schemas = {name: table.schema for name in tables_needed(sql) if (table := catalog(name))}
    return _plain(zeta.analyze(sql, schemas))


def _plain(message):
    kind = message.DESCRIPTOR.name
    if kind == "ResolvedColumnProto":
        return message.column_id
    if kind.startswith("AnyResolved"):
        return _plain(message.ListFields()[0][1])
    node = {}
    for field, value in message.ListFields():
        if field.name == "parent":
            node |= _plain(value)
        elif not field.message_type:
            node[field.name] = value
        elif field.name not in _BULKY:
            node[field.name] = [_plain(each) for each in value] if field.is_repeated else _plain(value)
    return node | {"kind": kind.removeprefix("Resolved").removesuffix("Proto")}
