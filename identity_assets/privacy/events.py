"""Events as the rule sees them."""

from collections.abc import Collection
from dataclasses import dataclass

from identity_assets.runtime.context import Context
from identity_assets.warehouse.sql import literal

_HOUR = 3600 * 10**6
_MIDNIGHT = f"DATE_DIFF(event_date, DATE '1970-01-01', DAY) * {24 * _HOUR}"

# Whatever a device's clock said, an event happened while its day lasted somewhere on Earth.
MOMENT = f"LEAST(GREATEST(COALESCE(event_timestamp, 0), {_MIDNIGHT} - {14 * _HOUR}), {_MIDNIGHT} + {36 * _HOUR})"

NEEDED = {"event_date", "event_timestamp", "user_pseudo_id", "ga_session_id", "user_id"}


@dataclass(frozen=True)
class Events:
    """A relation with at least the `NEEDED` columns."""

    relation: str
    columns: Collection[str]
    context: Context

    @property
    def property_name(self) -> str:
        return "property" if "property" in self.columns else literal("main")

    @property
    def links(self) -> dict[str, str]:
        """The column of each link parameter, as the raw events name it or as `visits` does."""
        names = self.context.settings.link_params
        own = {name: self.context.sql("{{ param_column(name) }}", name=name) for name in names}
        columns = {name: column if column in self.columns else f"link_{name}" for name, column in own.items()}
        return {name: f"`{column}`" for name, column in columns.items() if column in self.columns}

    @property
    def identifying(self) -> list[str]:
        own = ["`user_pseudo_id`", "`ga_session_id`", "`user_id`", *self.links.values()]
        return list(dict.fromkeys(["`property`", *own] if "property" in self.columns else own))

    @property
    def key(self) -> str:
        """Equal for the events that the rule can tell apart only by time."""
        texts = (f"CAST({column} AS STRING)" for column in self.identifying)
        return " || ".join(f"COALESCE(CAST(LENGTH({text}) AS STRING) || ':' || {text}, '-')" for text in texts)

    @property
    def mark(self) -> str:
        """Equal for the events that share a fate. A DELETE cannot join, so it looks these up."""
        return f"{self.key} || CAST({MOMENT} AS STRING)"
