"""The change log: the IDs that each revision touched, kept until every follower has seen them."""

from collections.abc import Callable, Iterable

from identity_assets.runtime.state import Change, State
from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.sql import literal, one_of
from identity_assets.warehouse.table import Column, Table, Type

CHANGES = Table(
    "_changes",
    [
        Column("batch", Type.INT, "The revision that logged the ID."),
        Column("key", Type.STRING, "The kind of ID."),
        Column("id", Type.STRING),
    ],
)

NO_IDS = "(SELECT CAST(NULL AS STRING) AS id LIMIT 0)"


class ChangeLog:
    """The log as one step sees it. New batches are written only if they outlive the step."""

    def __init__(self, engine: Engine, state: State) -> None:
        self._engine = engine
        self._state = state
        self._stored = self._batches_in_use()
        self._new: dict[tuple[str, int], str] = {}

    def since(self, table: str, revision: int) -> list[Change]:
        return [change for change in self._state.changes if change.table == table and change.revision > revision]

    def add(self, key: str, ids: str, batch: int) -> int:
        """Returns the batch that holds the relation's IDs: an earlier one, if it was added before."""
        for (its_key, its_batch), its_ids in self._new.items():
            if (its_key, its_ids) == (key, ids):
                return its_batch
        self._new[key, batch] = ids
        return batch

    def ids(self, key: str, batches: Iterable[int]) -> str:
        """A relation with the batches' IDs, as `id`."""
        wanted = sorted(set(batches))
        selects = [f"SELECT id FROM {self._new[key, batch]}" for batch in wanted if (key, batch) in self._new]
        if stored := [batch for batch in wanted if (key, batch) not in self._new]:
            selects.append(f"SELECT id FROM {self._engine.name(CHANGES.name)} WHERE {_holding(key, stored)}")
        return f"({' UNION ALL '.join(selects)})" if selects else NO_IDS

    def is_stored(self, key: str, batches: Iterable[int]) -> bool:
        return all((key, batch) in self._stored for batch in batches)

    def close(self, is_awaited: Callable[[Change], bool]) -> list[str]:
        """Drop the changes that nobody awaits. Returns what adds the new ones, which must precede other writes."""
        self._state.drop_changes(change for change in self._state.changes if not is_awaited(change))
        in_use = self._batches_in_use()
        if spent := sorted(self._stored - in_use):
            self._engine.delete(CHANGES, " OR ".join(_holding(key, [batch]) for key, batch in spent))
        added = " UNION ALL ".join(
            f"SELECT DISTINCT {batch}, {literal(key)}, id FROM {ids} WHERE id IS NOT NULL"
            for (key, batch), ids in self._new.items()
            if (key, batch) in in_use
        )
        return [f"INSERT INTO {self._engine.name(CHANGES.name)} ({CHANGES.column_list}) {added}"] if added else []

    def _batches_in_use(self) -> set[tuple[str, int]]:
        return {(key, batch) for c in self._state.changes for key, batches in c.keys.items() for batch in batches}


def _holding(key: str, batches: Iterable[int]) -> str:
    return f"(`key` = {literal(key)} AND {one_of('batch', batches)})"
