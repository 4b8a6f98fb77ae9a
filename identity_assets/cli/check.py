import click

from identity_assets.cli.options import opened, places


@click.command()
@places
def check(source: str | None, warehouse: str | None) -> None:
    """Run every check on the published tables. Writes nothing; exits 1 on a blocking failure."""
    from identity_assets import runs
    from identity_assets.cli.summary import show_checks
    from identity_assets.errors import IdentityError

    with opened(source, warehouse) as it:
        outcome = runs.check(it)
        show_checks(outcome, it, in_full=True)
        if any(check.blocking and not check.finding.passed for check in outcome.checks):
            raise IdentityError("A blocking check failed.")
        outcome.raise_failure()
