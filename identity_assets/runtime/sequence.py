"""Taking steps one after another, where no Dagster instance would keep a record of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import tenacity

from identity_assets.errors import IdentityError, WriteConflictError
from identity_assets.runtime.catalog import Catalog
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.context import Request
from identity_assets.runtime.outcome import CheckResult, Figures, Outcome, publish, staged_figures
from identity_assets.runtime.state import State
from identity_assets.runtime.step import BlockedError, Step
from identity_assets.warehouse.connection import Warehouse, plain_errors

_after_a_conflict = tenacity.retry(
    retry=tenacity.retry_if_exception_type(WriteConflictError),
    wait=tenacity.wait_random(*WriteConflictError.wait_seconds),
    stop=tenacity.stop_after_attempt(WriteConflictError.retries),
    reraise=True,
)


@dataclass(frozen=True)
class Steps:
    catalog: Catalog
    warehouse: Warehouse
    open_state: Callable[[Warehouse], State]

    def run(self, assets: Sequence[str], request: Request) -> Outcome:
        """A failure stops only the assets downstream of it."""
        outcome, left_out = Outcome(), set[str]()
        for asset in assets:
            if left_out.intersection(self.catalog.upstream_assets(asset)):
                left_out.add(asset)
                continue
            try:
                findings, outcome.figures[asset] = self._materialize(asset, request, assets)
            except IdentityError as error:
                findings = error.findings if isinstance(error, BlockedError) else {}
                outcome.error = outcome.error or error
                left_out.add(asset)
            outcome.checks += _results(asset, findings)
        return outcome

    def check(self, assets: Sequence[str]) -> Outcome:
        found = {asset: self._step(asset).examine_published(self._checks(asset)).findings for asset in assets}
        return Outcome(checks=[result for asset in assets for result in _results(asset, found[asset])])

    @_after_a_conflict
    def _materialize(self, asset: str, request: Request, run: Sequence[str]) -> tuple[Mapping[Check, Finding], Figures]:
        step = self._step(asset)
        with plain_errors(), step.engine.transaction():
            found = step.prepare(request, self._checks(asset), run)
            return found.findings, staged_figures(step, found) | publish(step)

    def _step(self, asset: str) -> Step:
        return Step(self.catalog, asset, self.warehouse, self.open_state(self.warehouse))

    def _checks(self, asset: str) -> list[str]:
        return [check.name for check in self.catalog.nodes[asset].checks]


def _results(asset: str, findings: Mapping[Check, Finding]) -> list[CheckResult]:
    return [CheckResult(f"{asset}.{check.name}", check.blocking, found) for check, found in findings.items()]
