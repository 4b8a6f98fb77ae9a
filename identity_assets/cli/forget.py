import click

from identity_assets.cli.options import opened, places
from identity_assets.cli.terminal import say, show, show_table


@click.command()
@click.argument("person", metavar="ID")
@places
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget(person: str, source: str | None, warehouse: str | None, yes: bool) -> None:
    """Erase a user or a device from every table, and keep them out of later loads."""
    if not (person := person.strip()):
        raise click.UsageError("ID is empty.")

    from identity_assets import forgetting
    from identity_assets.cli.summary import raise_failure

    def derive(if_it_fails: str) -> None:
        result = forgetting.derive(it)
        if result and not result.success:
            say(if_it_fails)
            raise_failure(result)

    with opened(source, warehouse, write=True, create=False) as it:
        forgetting.require_same_settings(it)
        forgetting.refuse_placeholder(it, person)
        if forgetting.links_may_be_behind(it):
            derive("The links between visitors must be up to date first, so nothing was erased:")

        with it.engine.transaction():
            erasure = forgetting.Erasure(it, person)
            removed = sum(loss.removed for loss in erasure.losses)
            if removed:
                show(f"This removes {removed:,} events, from {erasure.days[0]} to {erasure.days[-1]}:\n")
                rows = [(loss.device or "(none)", loss.removed, loss.kept) for loss in erasure.losses]
                show_table(rows, ["Device", "Events removed", "Other people's events kept"])
            else:
                show("No loaded event belongs to this ID. Forgetting it keeps its events out of later loads.")
            if not yes:
                click.confirm("\nThis cannot be undone. Go on?", abort=True)
            erasure.apply()

        derive("The events are erased, but tables derived from them are not yet. Fix this, then forget the ID again:")
        forgetting.clear_change_log(it)
        show("Forgotten in every table. The source export is untouched: delete the events there too.")
