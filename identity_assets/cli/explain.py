from typing import TYPE_CHECKING

import click

from identity_assets.cli.options import opened, places
from identity_assets.cli.terminal import show, show_table

if TYPE_CHECKING:
    from identity_assets.insights.explanation import Explanation

USERS_SHOWN = 4


@click.command()
@click.argument("id")
@places
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def explain(id: str, source: str | None, warehouse: str | None, as_json: bool) -> None:
    """Show a user's or a device's sessions, the rule that assigned each stretch, and their conversions."""
    from identity_assets.insights import explanation
    from identity_assets.wording import to_json

    with opened(source, warehouse) as it:
        found = explanation.explain(it, id.strip())
    if as_json:
        show(to_json(found))
        return
    show(f"{found.kind.title()} {found.id!r}")
    _show_devices(found)
    _show_timeline(found)
    _show_links(found)
    _show_conversions(found)
    if found.not_stitched:
        show("\nNot stitched\n" + "\n".join(f"- {reason}" for reason in found.not_stitched))
    for caveat in found.caveats:
        show(f"Note: {caveat}", err=True, colour="yellow")


def _show_devices(found: "Explanation") -> None:
    def some(users: list[str]) -> str:
        more = f" and {len(users) - USERS_SHOWN} more" if len(users) > USERS_SHOWN else ""
        return ", ".join(users[:USERS_SHOWN]) + more or "nobody"

    if found.devices:
        show()
        show_table([(d.id, d.event_count, some(d.users)) for d in found.devices], ["Device", "Events", "Signed in"])


def _show_timeline(found: "Explanation") -> None:
    from identity_assets.insights.explanation import RULES
    from identity_assets.settings import MAIN_PROPERTY

    if not found.timeline:
        return
    is_user = found.kind == "user"
    has_properties = any(stretch.property != MAIN_PROPERTY for stretch in found.timeline)
    rows = [
        (
            f"{stretch.started_at:%Y-%m-%d %H:%M}",
            (stretch.device or "(no device)") if is_user else stretch.resolved_user_id,
            *([stretch.property] if has_properties else []),
            "-" if stretch.ga_session_id is None else str(stretch.ga_session_id),
            stretch.channel or "-",
            stretch.event_count,
            stretch.rule,
        )
        for stretch in found.timeline
    ]
    zone = found.timeline[0].started_at.tzinfo
    show()
    where = ["Device" if is_user else "Assigned to", *(["Property"] if has_properties else [])]
    show_table(rows, [f"From ({zone})", *where, "Session", "Channel", "Events", "Rule"])
    show()
    used = {stretch.rule for stretch in found.timeline}
    show_table([(rule, meaning) for rule, meaning in RULES.items() if rule in used])


def _show_links(found: "Explanation") -> None:
    if found.links:
        show()
        show_table(
            [(it.resolved_user_id, it.customer_id, it.link_status, ", ".join(it.evidence)) for it in found.links],
            ["Visitor", "Customer", "Link", "Shared identifiers"],
        )


def _show_conversions(found: "Explanation") -> None:
    for conversion in found.conversions:
        amounts = f" of {conversion.revenue:,.2f}" if conversion.revenue else ""
        amounts += f" ({conversion.refunds:,.2f} refunded)" if conversion.refunds else ""
        show(f"\nCredit for the {conversion.event_name}{amounts} at {conversion.converted_at:%Y-%m-%d %H:%M}")
        rows = [
            (
                f"{touch.started_at:%Y-%m-%d %H:%M}" if touch.started_at else "(no session)",
                touch.channel,
                touch.source,
                touch.campaign or "-",
                *(f"{weight:.0%}" for weight in touch.weights.values()),
            )
            for touch in conversion.touches
        ]
        show_table(rows, ["Touch", "Channel", "Source", "Campaign", "First", "Last", "Linear", "Position", "Decay"])
