"""Removing forgotten people from tables that cannot be derived again now."""

from collections.abc import Collection

from identity_assets.assets.core.identity_mapping import MAPPING
from identity_assets.privacy.holdings import OF_ONE_EVENT, Holdings, Stored, event_key
from identity_assets.privacy.tables import TRACES, forgotten, watch_list
from identity_assets.privacy.verdict import SQL, Verdict
from identity_assets.runtime.context import Context, inline
from identity_assets.warehouse.sql import on_days


def scrub(context: Context, names: Collection[str]) -> list[str]:
    """Stage the deletion of their rows. Returns the tables in which no column tells whose a row is."""
    engine = context.engine
    verdict = Verdict(context, forgotten(engine), crm=None)
    verdict.reach(engine.name(TRACES.name), *watch_list(engine), is_complete=True)
    holdings = Holdings(verdict)
    tables = {table.name: table for table in holdings.tables}
    handed_over = None
    if {MAPPING.name, "sessions"} <= tables.keys():
        handed_over = engine.scratch(context.sql(SQL / "handed_over.sql", theirs=holdings.ids))
    orphans = _orphans(context, [name for name in names if name in tables])

    def theirs(table: Stored) -> str:
        found = [*holdings.by_name(table), *holdings.by_key(table)]
        if table.name in orphans:
            found.append(orphans[table.name])
        if table.has_events:
            days = on_days(context.state.days)
            return f"{days} AND ({' OR '.join([*found, holdings.by_rule(table, days)])})"
        if handed_over and "session_id" in table.columns:
            found.append(f"CAST(session_id AS STRING) IN (SELECT session_id FROM {handed_over})")
        return " OR ".join(found)

    # Every filter is worked out before the first row goes.
    wheres = {name: theirs(table) for name, table in tables.items() if name in names}
    for name, where in wheres.items():
        if name == MAPPING.name:
            # A housemate's events must go on being stitched.
            rows = engine.scratch(context.sql(SQL / "mapping_without.sql", is_among=holdings.is_among))
            kept = MAPPING.typed(f"SELECT * FROM {rows} WHERE user_id_count > 0")
            engine.replace(MAPPING, f"user_pseudo_id IN (SELECT user_pseudo_id FROM {rows})", inline(kept))
        elif where:
            engine.write(f"DELETE FROM {engine.name(name)} WHERE {where}")
    return [name for name, where in wheres.items() if not where]


def _orphans(context: Context, names: Collection[str]) -> dict[str, str]:
    """By table, a filter for the rows whose anonymous event was erased, such as a guest's order."""
    engine, found = context.engine, {}
    erased = f"SELECT DISTINCT event_date FROM {engine.name(TRACES.name)} WHERE is_removed AND event_date IS NOT NULL"
    days = [row["event_date"] for row in engine.query(erased)]
    for name, (day, time) in OF_ONE_EVENT.items():
        if days and name in names:
            left = engine.scratch(
                f"SELECT {event_key()} AS id FROM {engine.name(context.table.name)} "
                f"WHERE {on_days(days)} AND event_name IN (SELECT event_name FROM {engine.name(name)})"
            )
            found[name] = f"({on_days(days, day)} AND {event_key(day, time)} NOT IN (SELECT id FROM {left}))"
    if where := found.get("conversions"):
        gone = engine.scratch(f"SELECT conversion_id FROM {engine.name('conversions')} WHERE {where}")
        found["touchpoints"] = f"conversion_id IN (SELECT conversion_id FROM {gone})"
    return found
