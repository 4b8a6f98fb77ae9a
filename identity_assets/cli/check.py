import click

from identity_assets.cli.options import opened, places


@click.command()
@places
def check(source: str | None, warehouse: str | None) -> None:
    """Run every check on the published tables. Writes nothing; exits 1 on a blocking failure."""
    from identity_assets import runs
    from identity_assets.cli.summary import raise_failure, show_checks
    from identity_assets.errors import IdentityError

    with opened(source, warehouse) as it:
        result = runs.check(it)
        show_checks(result, it, in_full=True)
        if any(not c.passed and c.blocking for c in result.get_asset_check_evaluations()):
            raise IdentityError("A blocking check failed.")
        raise_failure(result)
