"""What follows an erasure from the raw events: clearing the other tables, and DuckDB's file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from identity_assets.assets.core.events import RAW
from identity_assets.assets.migrations import open_state
from identity_assets.errors import IdentityError, WriteConflictError
from identity_assets.privacy.scrub import scrub
from identity_assets.privacy.tables import SCRUBBED, UNCLEARED
from identity_assets.runtime.catalog import Catalog
from identity_assets.runtime.changes import CHANGES
from identity_assets.runtime.context import Context, Plan, Request
from identity_assets.runtime.state import State, advance
from identity_assets.runtime.step import Step
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.rewrite import rewrite


@dataclass(frozen=True)
class Cleared:
    stale: list[str]  # Declared tables that could not be derived again, and only lost the person's rows.
    unreached: list[str]  # Other tables, in which no column tells whose a row is.

    @property
    def warning(self) -> str:
        return (
            f"Could not reach {', '.join(self.unreached)}: no column there says whose a row is. "
            "Materialize these again to clear them."
        )


def stale_assets(catalog: Catalog, state: State) -> list[str]:
    """Of those that have been built, and all that they read."""
    stale = catalog.stale((name for name in catalog.assets if name in state.builds), state)
    return [name for name in stale if name != RAW.name]


def clear(warehouse: Warehouse, catalog: Catalog) -> Cleared:
    """Does nothing unless an erasure is unfinished. Whatever stops it, the next call starts again."""
    state = open_state(warehouse)
    if not (erased_after := state.notes.get(UNCLEARED)):
        return Cleared([], [])
    stale = stale_assets(catalog, state)
    if stale and state.notes.get(SCRUBBED) == erased_after:
        return Cleared([], [])
    behind = [
        name
        for name, build in state.builds.items()
        if not build.is_view
        and (catalog.nodes[name].asset in stale if name in catalog.nodes else build.revision <= int(erased_after))
    ]
    unreached = _scrub(warehouse, catalog, state, behind) if behind else []
    if isinstance(place := warehouse.settings.warehouse, Path):
        warehouse.release()
        rewrite(place, warehouse.settings, warehouse.say)
        state = open_state(warehouse)
    if state.notes.get(UNCLEARED) == erased_after:
        if stale:
            # A housemate's first touch can still be the person's, so the file is rewritten again after the rebuild.
            state.notes[SCRUBBED] = erased_after
        else:
            state.notes = {name: note for name, note in state.notes.items() if name not in (UNCLEARED, SCRUBBED)}
        advance(warehouse.engine, state)
    warehouse.last_published = state.revision
    return Cleared([n for n in stale if n in state.builds], [n for n in unreached if n not in catalog.nodes])


def clear_after_run(warehouse: Warehouse, catalog: Catalog) -> None:
    """The run's own result stands, even if this has to wait for the next."""
    try:
        if (cleared := clear(warehouse, catalog)).unreached:
            warehouse.say(cleared.warning)
    except WriteConflictError:
        pass  # The other run ends with this too.
    except IdentityError as error:
        warehouse.say(f"The erased events are still readable in the file, and the next run tries again. {error}")


def clear_after_step(step: Step) -> None:
    """For runs that Dagster starts, whose last step is the one that leaves none of the run's tables stale."""
    if UNCLEARED in step.state.notes and not step.run.intersection(stale_assets(step.catalog, step.state)):
        clear_after_run(step.warehouse, step.catalog)


@contextmanager
def clearing_if_it_fails(step: Step) -> Iterator[None]:
    """A run with a failed step never comes to that last one."""
    try:
        yield
    except IdentityError as error:
        if UNCLEARED in step.state.notes and not isinstance(error, WriteConflictError):
            clear_after_run(step.warehouse, step.catalog)
        raise


def _scrub(warehouse: Warehouse, catalog: Catalog, state: State, names: list[str]) -> list[str]:
    engine = warehouse.engine
    with engine.transaction():
        context = Context(warehouse, state, catalog.nodes[RAW.name].table, Request(), Plan(), catalog.render)
        unreached = scrub(context, names)
        # The log names people too. Without it, and without the deleted rows, these tables must be rebuilt.
        engine.delete(CHANGES, "TRUE")
        state.drop_changes(state.changes)
        for name in names:
            state.builds[name].revision = 0
        advance(engine, state)
    return unreached
