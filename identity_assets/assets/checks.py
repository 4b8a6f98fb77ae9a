"""How a check is declared, and the checks that every key gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from identity_assets.assets.step import Step

SHOWN = 10


@dataclass(frozen=True)
class Finding:
    passed: bool
    message: str = ""


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    evaluate: "Callable[[Step], Finding]"
    blocking: bool = True


REFRESH = "`identity-assets run` finishes an interrupted or blocked run; with --full-refresh it undoes edits."


def finding(offenders: Sequence[str], advice: str) -> Finding:
    if not offenders:
        return Finding(passed=True)
    more = " and more" if len(offenders) > SHOWN else ""
    return Finding(False, f"Found {'; '.join(offenders[:SHOWN])}{more}. {advice}")


def no_rows(
    name: str, description: str, select: str, offender: str, advice: str = REFRESH, *, blocking: bool = True
) -> Check:
    """Passes if the query finds nothing. It reads `{{ rows }}`; `offender` formats each row that it finds."""

    def evaluate(step: "Step") -> Finding:
        rows = step.engine.query(f"{step.sql(select, rows=step.rows, step=step)} LIMIT {SHOWN + 1}")
        return finding([offender.format(**row) for row in rows], advice)

    return Check(name, description, evaluate, blocking)


def not_null(column: str, where: str = "TRUE", wherever: str = "") -> Check:
    return no_rows(
        f"{column}_not_null",
        f"`{column}` is not NULL{wherever and ' wherever '}{wherever}.",
        "{% import 'macros/ids.sql' as ids with context %}"
        f"SELECT COUNT(*) AS n FROM {{{{ rows }}}} WHERE {column} IS NULL AND ({where}) HAVING COUNT(*) > 0",
        f"{{n:,}} rows without {column}",
    )


def key_checks(column: str) -> list[Check]:
    unique = no_rows(
        f"{column}_unique",
        f"No two rows have the same `{column}`.",
        f"SELECT {column} AS id, COUNT(*) AS n FROM {{{{ rows }}}} GROUP BY 1 HAVING n > 1 ORDER BY 1",
        "{id!r} in {n} rows",
    )
    return [unique, not_null(column)]
