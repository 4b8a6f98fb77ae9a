import os
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from identity_assets_tests.benchmarks.bill import report
from identity_assets_tests.benchmarks.bill.year import Year
from identity_assets_tests.bigquery import service


@click.command()
@click.option("--mode", "modes", type=click.Choice([*report.BUDGETS, "dbt"]), multiple=True, help="Default: all.")
@click.option("--itemise", is_flag=True, help="Print each statement's bill.")
@click.option("--sql", is_flag=True, help="Print each statement's bill and text.")
@click.option("--days", default=365, type=click.IntRange(8), help="Of history. The budgets are for 365.")
@click.option("--sessions", default=40, type=click.IntRange(10), help="A day, before scaling to 100,000.")
def main(modes, itemise, sql, days, sessions):
    """Bill a first build and a daily run at 1M events a day. Exits 1 over a budget."""
    modes = modes or [*report.BUDGETS, "dbt"]
    for name in list(os.environ):
        if name.startswith("IDENTITY_") or name == "BIGQUERY_TEST_PROJECT":
            del os.environ[name]
    is_over = False
    with TemporaryDirectory() as folder, chdir(folder), service.start(Path(folder)) as emulator:
        year = Year(emulator, Path(folder), days, sessions)
        if set(modes) != {"dbt"}:
            year.deliver_history()
        for mode in modes:
            first, daily = year.dbt() if mode == "dbt" else year.ours(mode)
            if itemise or sql:
                for title, statements in (("First build", first), ("Daily run", daily)):
                    lines = report.itemised(f"{title}: {mode}", statements, year.client.unscaled, with_sql=sql)
                    print(lines, end="\n\n")
            if mode == "dbt":
                three_days, refresh = report.gigabytes(daily), report.gigabytes(first)
                print(f"dbt: the three-day pattern {three_days:,.1f} GB, a full refresh {refresh:,.1f} GB", end="\n\n")
            else:
                figures = report.figures(mode, first, daily)
                print(report.summary(f"IDENTITY_STITCHED_AS={mode}", figures), end="\n\n", flush=True)
                is_over |= any(figure.is_over for figure in figures)
    raise SystemExit(is_over)


main()
