import json
import os
from pathlib import Path

import click

from identity_assets.cli.options import opened, places, refuse_an_input
from identity_assets.cli.subjects import chosen_kind, typed_id, user_or_device
from identity_assets.cli.terminal import show, show_table
from identity_assets.errors import SettingError

DEFAULT_OUTPUT = Path("identity-access.json")


@click.command()
@click.argument("person", metavar="ID")
@user_or_device
@places
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=DEFAULT_OUTPUT, show_default=True)
def access(person: str, user: bool, device: bool, source: str | None, warehouse: str | None, output: Path) -> None:
    """Write every row that is held about a user or a device, by table, as one JSON file."""
    from identity_assets.privacy.access import Access

    person, chosen = typed_id(person), chosen_kind(user, device)
    with opened(source, warehouse) as it:
        refuse_an_input(output, it.settings)
        held = Access(it, person, chosen)
        _write(held.rows, output)

    counts = [(name, len(rows)) for name, rows in held.rows.items() if rows]
    if counts:
        show_table(counts, ["Table", "Rows"])
    else:
        show("No row is held about this ID.")
    if held.unsearched:
        show(f"Could not search {', '.join(held.unsearched)}: no column there says whose a row is.", colour="yellow")
    show(f"\nThe answer is in {output}")


def _write(rows: object, path: Path) -> None:
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(rows, inf_nan_mode="null"), indent=2, ensure_ascii=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # It is personal data, so a new file is for its owner alone.
        with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text + "\n")
    except OSError as error:
        raise SettingError(f"Cannot write to {path}: {error.strerror}.") from None
