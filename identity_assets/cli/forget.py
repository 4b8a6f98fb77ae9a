from typing import TYPE_CHECKING, BinaryIO

import click

from identity_assets.cli.options import opened, places
from identity_assets.cli.subjects import chosen_kind, read_ids, typed_id, user_or_device
from identity_assets.cli.terminal import say, show, show_table

if TYPE_CHECKING:
    from identity_assets.privacy.forgetting import Forgetting

_MOST_DEVICES = 20


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--file", "files", type=click.File("rb"), multiple=True, help="A file with one ID a line.")
@user_or_device
@places
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget(
    ids: tuple[str, ...],
    files: tuple[BinaryIO, ...],
    user: bool,
    device: bool,
    source: str | None,
    warehouse: str | None,
    yes: bool,
) -> None:
    """Erase users or devices from every table, and keep them out of later loads."""
    typed, listed = [*map(typed_id, ids)], [text for file in files for text in read_ids(file)]
    if not (typed or listed):
        raise click.UsageError("Give an ID, or --file.")

    from identity_assets.privacy.forgetting import Forgetting
    from identity_assets.warehouse.connection import plain_errors

    chosen = chosen_kind(user, device)
    with opened(source, warehouse, write=True, create=False) as it:
        forgetting = Forgetting(it, typed, listed, chosen)
        _show_what_goes(forgetting)
        if not yes:
            click.confirm("\nThis cannot be undone. Go on?", abort=True)
        forgetting.erase()
        try:
            with plain_errors():
                cause, cleared = forgetting.derive(), forgetting.clear()
        except BaseException:
            say("The raw events are erased, but not yet every copy of them. To finish, forget the same IDs again.")
            raise

    if cleared.stale:
        say(f"The pipeline is blocked: {cause}")
        say(f"Their rows are gone from {', '.join(cleared.stale)}, whose totals catch up in the next successful run.")
    if cleared.unreached:
        show(cleared.warning, colour="yellow")
    _show_outcome(forgetting, "the other tables" if cleared.unreached else "every table")


def _show_what_goes(forgetting: "Forgetting") -> None:
    from identity_assets.wording import count

    losses, days = forgetting.losses, forgetting.days
    if losses:
        show(f"This removes {count(sum(loss.removed for loss in losses), 'event')}, from {days[0]} to {days[-1]}:\n")
        rows = [(loss.device or "(none)", loss.removed, loss.kept) for loss in losses[:_MOST_DEVICES]]
        show_table(rows, ["Device", "Events removed", "Other people's events kept"])
        show(f"and {count(len(losses) - len(rows), 'more device')}\n" if losses[_MOST_DEVICES:] else "")
    if forgetting.unmatched:
        show(f"No loaded event belongs to {count(len(forgetting.unmatched), 'ID')}.")


def _show_outcome(forgetting: "Forgetting", where: str) -> None:
    from identity_assets.wording import count

    for text in forgetting.unmatched:
        if text in forgetting.users_as_devices:
            show(f"{text}: is a user, whose events stay. To erase them, leave out --device.", colour="yellow")
        else:
            show(f"{text}: matches nothing, and is kept out from now on.")
    if matched := len(forgetting.ids) - len(forgetting.unmatched):
        show(f"Forgotten in {where}: {count(matched, 'ID')}. The export is untouched: delete the events there too.")
