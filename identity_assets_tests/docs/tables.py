"""Prints docs/tables.md from the tables' declarations. `make docs` saves it."""

from identity_assets.assets import MODELS

INTRODUCTION = """\
# Tables

This page is made from the declarations in `identity_assets/assets` by `make docs`.

The two event tables also get a text column for each name in `IDENTITY_EVENT_PARAMS` and `IDENTITY_LINK_PARAMS`, and
[the export's own columns](exports.md#more-of-each-event) that `IDENTITY_EXPORT_COLUMNS` names.
Tables whose names start with `_` are internal; [How it works](architecture.md) lists them.
"""


def page():
    lines = [INTRODUCTION]
    for model in MODELS:
        lines += [f"## {model.name}", "", model.description, "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | `{c.type}` | {c.description} |" for c in model.table.columns]
        lines += ["", "| Check | On failure | Passes when |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {'blocks' if c.blocking else 'warns'} | {c.description} |" for c in model.checks]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
