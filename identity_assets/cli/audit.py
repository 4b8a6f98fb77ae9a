import shlex
from collections.abc import Sequence

import click

from identity_assets.cli.options import opened, places
from identity_assets.cli.terminal import show, show_table


@click.command()
@places
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def audit(source: str | None, warehouse: str | None, as_json: bool) -> None:
    """List the user IDs, devices and sources that look wrong, and the settings for them. Writes nothing."""
    from identity_assets.insights import suspects
    from identity_assets.wording import count, to_json

    with opened(source, warehouse) as it:
        found = suspects.audit(it)
    if as_json:
        show(to_json(found))
        return
    for caveat in found.caveats:
        show(f"Note: {caveat}", err=True, colour="yellow")
    _section(
        "User IDs on the most devices",
        ["User ID", "Devices", "Events", ""],
        [(_name(u.id), u.devices, u.events, "suspect" * u.is_suspect) for u in found.users],
    )
    _section(
        "Devices with the most users",
        ["Device", "Users", "Events", ""],
        [(_name(d.id), d.users, d.events, "suspect" * d.is_suspect) for d in found.devices],
    )
    blocked = [(_name(p.id), p.devices, p.events) for p in found.placeholders]
    if found.device_id_copies.events:
        blocked.append(("(the device's own ID)", found.device_id_copies.ids, found.device_id_copies.events))
    _section("Placeholders blocked", ["User ID", "Devices", "Events"], blocked)
    emails = found.email_like
    show(f"User IDs that look like e-mail addresses: {emails.ids:,}, on {count(emails.events, 'event')}.\n")
    if found.advice:
        show(f"{found.advice}\n")
    if found.false_referrers:
        _section(
            "Referrers that hold many sales but rarely begin a journey",
            ["Suspect", "Sessions", "First sessions", "Purchases", "Revenue"],
            [(r.source, r.sessions, r.first_sessions, r.purchases, round(r.revenue)) for r in found.false_referrers],
        )
    if found.unassigned:
        _section(
            "The largest Unassigned sources",
            ["Source", "Medium", "Sessions", "Revenue"],
            [(u.source, u.medium, u.sessions, round(u.revenue)) for u in found.unassigned],
        )
        show(
            "To give them channels, put these lines in the file that IDENTITY_CHANNEL_RULES names, and replace CHANNEL:"
        )
        show("\n".join(["source,medium,campaign,channel", *(u.rule for u in found.unassigned), ""]))
    if found.settings:
        show("If the suspects are not real people, their own devices or real referrers, set this and run again:")
        show("\n".join(f"{name}={shlex.quote(value)}" for name, value in found.settings.items()))
    elif not found.unassigned:
        show("No setting to suggest.")


def _name(id: str | None) -> str:
    return "(e-mail-like)" if id is None else id or "(empty)"


def _section(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    show(title if rows else f"{title}: none.")
    if rows:
        show_table(rows, headers)
    show()
