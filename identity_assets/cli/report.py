from pathlib import Path
from typing import TYPE_CHECKING

import click

from identity_assets.cli.options import opened, places, refuse_an_input
from identity_assets.cli.terminal import show

if TYPE_CHECKING:
    from identity_assets.warehouse.connection import Warehouse

DEFAULT_OUTPUT = Path("identity-report.html")


@click.command()
@places
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=DEFAULT_OUTPUT, show_default=True)
def report(source: str | None, warehouse: str | None, output: Path) -> None:
    """Write one offline HTML page that shows what stitching gained, and which channels earned what."""
    with opened(source, warehouse) as it:
        write_and_show(it, output)


def write_and_show(warehouse: "Warehouse", output: Path) -> None:
    from identity_assets.insights.findings import find
    from identity_assets.insights.report import write_report

    refuse_an_input(output, warehouse.settings)
    findings = find(warehouse)
    write_report(findings, output)
    for caveat in findings.caveats:
        show(f"Note: {caveat}", err=True, colour="yellow")
    show("\n".join([findings.verdict, *(f"- {reason}" for reason in findings.reasons)]))
    show(f"\nThe report is in {output}")
