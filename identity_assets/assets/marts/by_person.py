from pathlib import Path

from identity_assets.runtime.kinds import ByKey


def by_person(sql: Path, key: str = "resolved_user_id") -> ByKey:
    """The kind that redoes the visitors, or customers, who changed upstream. The file filters by `{{ scope }}`."""
    return ByKey(sql, key)
