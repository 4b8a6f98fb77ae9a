"""Checks that many tables share, and the usual way to declare one."""

from collections.abc import Sequence

from identity_assets.runtime.checks import Check, Finding

SHOWN = 10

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
    return Check(
        name,
        description,
        lambda _, rows: finding([offender.format(**row) for row in rows], advice),
        f"{select} LIMIT {SHOWN + 1}",
        blocking,
    )


def not_null(column: str) -> Check:
    return no_rows(
        f"{column}_not_null",
        f"`{column}` is not NULL.",
        f"SELECT COUNT(*) AS n FROM {{{{ rows }}}} WHERE {column} IS NULL HAVING COUNT(*) > 0",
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
