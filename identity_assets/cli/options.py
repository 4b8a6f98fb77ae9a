"""What the commands share: two options, an open warehouse, and failures without tracebacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from identity_assets.cli.terminal import say, show
from identity_assets.errors import IdentityError, SettingError

if TYPE_CHECKING:
    from identity_assets.settings import Settings
    from identity_assets.warehouse.connection import Warehouse

Command = TypeVar("Command", bound=Callable[..., None])


def places(command: Command) -> Command:
    source = click.option("--source", help="A folder or file, or bigquery://PROJECT/analytics_123.")
    warehouse = click.option("--warehouse", help="A DuckDB file, or bigquery://PROJECT/DATASET.")
    return source(warehouse(command))


@contextmanager
def expected_failures() -> Iterator[None]:
    from identity_assets.warehouse.connection import plain_errors

    try:
        with plain_errors():
            yield
    except IdentityError as error:
        show(f"Error: {error}", err=True, colour="red")
        raise click.exceptions.Exit(error.exit_status) from None


@contextmanager
def opened(source: object, warehouse: object, *, write: bool = False, create: bool = True) -> Iterator["Warehouse"]:
    from identity_assets.settings import Settings
    from identity_assets.warehouse.connection import Warehouse

    with (
        expected_failures(),
        Warehouse(Settings.load(source=source, warehouse=warehouse), say, write=write, create=create) as it,
    ):
        yield it


def refuse_an_input(output: Path, settings: "Settings") -> None:
    from identity_assets.export.files import find

    folders = [source for source in settings.sources.values() if isinstance(source, Path) and source.exists()]
    shards = [path for source in folders for path in find(source, settings)]
    inputs = [settings.warehouse, settings.crm, settings.spend, settings.channel_rules, *shards]
    if output.resolve() in {place.resolve() for place in inputs if isinstance(place, Path)}:
        raise SettingError("--output names the warehouse or one of its inputs. Choose another file.")
