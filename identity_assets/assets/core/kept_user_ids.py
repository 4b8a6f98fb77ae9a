"""IDENTITY_USER_ID_FROM on days whose shards are gone: their IDs are filled again from the stored columns."""

from identity_assets.assets.core.events import SENT_USER_ID
from identity_assets.days import batches
from identity_assets.runtime.context import Context
from identity_assets.warehouse.sql import on_days

_SENT = "IF(_sent_user_id IS NULL, user_id, NULLIF(_sent_user_id, ''))"
_IMPORT = "{% import 'macros/user_ids.sql' as user_ids with context %}"


def fill_again(context: Context, replaced: str) -> None:
    """In a rebuild, bring in line the events that the filter `replaced` does not match."""
    engine, table = context.engine, context.table
    if not (context.plan.is_rebuild and SENT_USER_ID.name in engine.columns(table.name)):
        return
    values = {
        "user_id": context.sql(_IMPORT + "{{ user_ids.filled(sent) }}", sent=_SENT),
        SENT_USER_ID.name: context.sql(_IMPORT + "{{ user_ids.replaced(sent) }}", sent=_SENT),
    }
    is_stale = f"NOT ({replaced}) AND user_id IS DISTINCT FROM {values['user_id']}"
    stored = f"{engine.name(table.name)} WHERE {on_days(context.state.days)}"
    days = [row["event_date"] for row in engine.query(f"SELECT DISTINCT event_date FROM {stored} AND {is_stale}")]
    for batch in batches(days, engine.days_per_repair):
        engine.update(table, f"{on_days(batch)} AND {is_stale}", values)
