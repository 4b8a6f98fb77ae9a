"""The `identity-assets` command. Each command imports what it needs when called, so `--help` is instant."""

import atexit
import gc
import signal
from contextlib import suppress
from pathlib import Path

import click
from dotenv import load_dotenv

from identity_assets.cli import access, audit, check, demo, explain, forget, report, run
from identity_assets.cli.terminal import say


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            say("Interrupted. Every table is whole; run the command again to finish.")
            ctx.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="identity-assets")
def cli() -> None:
    """GA4 identity resolution on DuckDB or BigQuery.

    Settings come from IDENTITY_* variables and from .env. Start with `identity-assets demo`.
    """


for command in (
    demo.demo,
    run.run,
    check.check,
    explain.explain,
    audit.audit,
    report.report,
    access.access,
    forget.forget,
):
    cli.add_command(command)


def main() -> None:
    # For DAGSTER_HOME and Google's variables, as `dagster` itself does.
    with suppress(UnicodeError):  # Loading the settings reports it.
        load_dotenv(Path(".env"), encoding="utf-8-sig")
    # Imports make many objects that live to the end, and collecting among them slows every command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    cli()
