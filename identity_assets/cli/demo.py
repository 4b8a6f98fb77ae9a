import shlex

import click

from identity_assets.cli import report
from identity_assets.cli.options import expected_failures
from identity_assets.cli.terminal import say, show, show_table


@click.command()
@click.option("--warehouse", help="A DuckDB file, or bigquery://PROJECT/DATASET, in place of the demo's own file.")
def demo(warehouse: str | None) -> None:
    """Make a sample export that ends today, run everything on it, and show what stitching found."""
    from identity_assets import runs
    from identity_assets.cli.summary import show_run
    from identity_assets.demo import shards, showcase, spend
    from identity_assets.demo.environment import demo_settings, shell_line
    from identity_assets.insights.explanation import example_id
    from identity_assets.settings.demo import DEMO_EXPORT, DEMO_SPEND
    from identity_assets.warehouse.connection import Warehouse

    with expected_failures():
        settings = demo_settings(warehouse)
        say(f"Simulating a shop's GA4 export in {DEMO_EXPORT}")
        today = settings.today()
        shards.write(DEMO_EXPORT, today, settings.timezone)
        spend.write(DEMO_SPEND, shards.first_day(DEMO_EXPORT, today), today)
        with Warehouse(settings, say) as it:
            show_run(runs.run(it), it)
            show()
            show("The best customers in customer_360:")
            headers = ["Customer", "Devices", "Sessions", "Before sign-in", "Revenue", "First touch", "Converted by"]
            show_table([list(row.values()) for row in showcase.best_customers(it.engine)], headers)
            show()
            report.write_and_show(it, DEMO_EXPORT.parent / report.DEFAULT_OUTPUT)
            example = example_id(it)
    commands = {"Open the asset graph": "dagster dev -m identity_assets.definitions"}
    if example:
        commands["See how one person was stitched"] = f"identity-assets explain {shlex.quote(example)}"
    commands["Look for suspect IDs"] = "identity-assets audit"
    for purpose, command in commands.items():
        show(f"\n{purpose}:\n  {shell_line(command, settings)}")
