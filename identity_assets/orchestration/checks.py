"""Findings as Dagster's check results."""

from collections.abc import Iterator, Mapping

import dagster as dg

from identity_assets.days import describe_days
from identity_assets.orchestration.names import Names
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.step import Step

Findings = Mapping[Check, Finding]

BLOCKED_BY = "blocked_by"


def selected(context: dg.AssetExecutionContext) -> set[str]:
    return {key.name for key in context.selected_asset_check_keys}


def results(findings: Findings, step: Step, context: dg.AssetExecutionContext) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(
            check_name=check.name,
            passed=found.passed,
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
            description=found.message or _coverage(check, step),
        )
        for check, found in findings.items()
        if check.name in selected(context)
    ]


def _coverage(check: Check, step: Step) -> str:
    """Dagster keeps one result for all days, so a pass must not seem to clear another day's failure."""
    days = step.written.days
    if days is None or not check.select:
        return ""
    covered = f"Covers {describe_days(days)} only." if days else "Covers no day, as none was written."
    return f"{covered} Execute the check by itself to cover all days." if {*step.state.days} - {*days} else ""


def of_blocked_step(
    findings: Findings, step: Step, names: Names, context: dg.AssetExecutionContext
) -> Iterator[dg.AssetCheckEvaluation]:
    """A check result would be tied to the day's last materialization, and the UI would take it for outdated."""
    for result in results(findings, step, context):
        assert result.check_name
        yield dg.AssetCheckEvaluation(
            names.key(step.node.name),
            result.check_name,
            result.passed,
            severity=result.severity,
            description=result.description,
            blocking=result.severity == dg.AssetCheckSeverity.ERROR,
        )
    blockers = ", ".join(check.name for check, found in findings.items() if check.blocking and not found.passed)
    # Left without a result, the checks downstream would all show as errors beside the one that blocked.
    for key in _checks_downstream(step, names, context):
        yield dg.AssetCheckEvaluation(
            key.asset_key,
            key.name,
            passed=False,
            metadata={BLOCKED_BY: dg.MetadataValue.asset(names.key(step.node.name))},
            severity=dg.AssetCheckSeverity.WARN,
            description=f"Not run. The table was left as it was, because {blockers} blocked {step.node.name}.",
        )


def _checks_downstream(step: Step, names: Names, context: dg.AssetExecutionContext) -> Iterator[dg.AssetCheckKey]:
    catalog, chosen = step.catalog, context.run.asset_check_selection
    skipped = {step.node.name}
    for table in names.tables_in_run(catalog.assets, context):
        if skipped.intersection(catalog.upstream_assets(table)):
            skipped.add(table)
            keys = (dg.AssetCheckKey(names.key(table), check.name) for check in catalog.nodes[table].checks)
            yield from (key for key in keys if chosen is None or key in chosen)
