from collections.abc import Callable
from pathlib import Path

from identity_assets.assets.step import Step


def by_person(sql: Path, key: str = "resolved_user_id") -> Callable[[Step], str]:
    """Builds a mart by redoing the people who changed upstream. The file filters by `{{ scope }}`."""

    def build(step: Step) -> str:
        step.pass_on_people(step.changes)
        return step.merge_sql(step.table, sql, [step.among(key, step.changes)]).rows

    return build
