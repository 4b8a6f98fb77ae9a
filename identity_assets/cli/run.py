from datetime import datetime

import click

from identity_assets.cli.options import opened, places

DAY = click.DateTime(["%Y-%m-%d", "%Y%m%d"])


@click.command()
@places
@click.option("--from", "first", type=DAY, metavar="DAY", help="Load from this day, in place of the window.")
@click.option("--to", "last", type=DAY, metavar="DAY", help="Load up to and including this day.")
@click.option("--full-refresh", is_flag=True, help="Derive everything again.")
@click.option("--accept-fewer", is_flag=True, help="Load the days from --from to --to even if they lose events.")
@click.option("--select", default="*", help="A Dagster asset selection, such as '*stitched_events'.")
def run(
    source: str | None,
    warehouse: str | None,
    first: datetime | None,
    last: datetime | None,
    full_refresh: bool,
    accept_fewer: bool,
    select: str,
) -> None:
    """Rematerialize the window, and catch up every day that is new, changed or unfinished."""
    if first and last and first > last:
        raise click.UsageError("--from is after --to.")
    if accept_fewer and not (first and last):
        raise click.UsageError("--accept-fewer deletes events, so name its days with --from and --to.")

    from identity_assets import runs
    from identity_assets.cli.summary import show_run

    with opened(source, warehouse, write=True) as it:
        result = runs.run(
            it,
            first=first.date() if first else None,
            last=last.date() if last else None,
            full_refresh=full_refresh,
            accept_fewer=accept_fewer,
            select=select,
        )
        show_run(result, it)
