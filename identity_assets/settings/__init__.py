"""Every setting, typed and validated."""

import hashlib
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import ByteSize, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from identity_assets.days import days_between
from identity_assets.errors import SettingError
from identity_assets.settings import demo, values
from identity_assets.settings.values import BigQueryPath
from identity_assets.settings.variables import MAIN_PROPERTY, refuse_misspellings, source_variable, variable

__all__ = ["MAIN_PROPERTY", "BigQueryPath", "Settings", "source_variable", "variable"]

# These say where and when to run, or with what limits, and cannot affect the rows.
_OPERATIONAL = {
    *("source", "warehouse", "duckdb_schema", "timezone", "lookback_days", "schedule"),
    *("lock_wait_seconds", "memory_limit", "max_bytes_billed", "gcp_project", "gcp_credentials"),
}


class Settings(BaseSettings):
    """Read from IDENTITY_* variables and from `.env`. docs/settings.md describes each."""

    model_config = SettingsConfigDict(
        env_prefix="IDENTITY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        env_nested_delimiter="__",
        env_nested_max_split=1,
        extra="ignore",
    )

    source: values.Place = demo.DEMO_EXPORT
    properties: values.Properties = {}
    warehouse: values.Place = demo.OWN_WAREHOUSE
    duckdb_schema: values.SchemaName = "main"
    start_date: date | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    lookback_days: int = Field(3, ge=0, le=3650)
    schedule: str = "0 12 * * *"
    strategy: Literal["most_recent", "time_bounded"] = "most_recent"
    stitched_as: Literal["table", "view"] = "table"
    blocked_user_ids: values.Texts = ()
    excluded_devices: values.Texts = ()
    max_users_per_device: int = Field(100, ge=1)
    max_devices_per_user: int = Field(1000, ge=1)
    guard: Literal["block", "quarantine"] = "block"
    event_params: values.ParamNames = ()
    link_params: values.ParamNames = ()
    export_columns: values.ExportColumns = ()
    user_id_from: values.UserIdPlaces = ()
    crm: values.TablePlace = None
    ignored_referrers: values.Hosts = ()
    channel_rules: values.OptionalFile = None
    currency: values.Currency = "USD"
    attribution_days: int = Field(90, ge=1, le=3650)
    conversion_events: values.Texts = ()
    spend: values.TablePlace = None
    lock_wait_seconds: float = Field(120, ge=0)
    memory_limit: Annotated[ByteSize, Field(ge=10**8)] | None = None
    max_bytes_billed: ByteSize = Field(ByteSize(2**40), ge=1)
    gcp_project: str | None = None
    gcp_credentials: SecretStr | None = None

    max_visitors_per_link: ClassVar[int] = 10  # Not a setting. A value that more visitors send links nobody.

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """The environment's settings, under those overrides that are not None."""
        try:
            refuse_misspellings(cls.model_fields)
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except UnicodeError:
            raise SettingError("Cannot read .env: save it as UTF-8.") from None
        except ValidationError as error:
            raise SettingError("\n".join(_message(each["loc"], each["msg"]) for each in error.errors())) from None

    @model_validator(mode="after")
    def _default_to_the_demo(self) -> Self:
        chosen = set(self.model_fields_set)
        if "warehouse" not in chosen:
            self.warehouse = demo.default_warehouse(self.sources.values())
        for name, value in demo.defaults_for(self.warehouse).items():
            if name not in chosen:
                setattr(self, name, value)
        return self

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.crm and not self.link_params:
            raise ValueError("IDENTITY_CRM needs IDENTITY_LINK_PARAMS to name the columns that link")
        if self.start_date and self.start_date > self.today():
            raise ValueError(f"IDENTITY_START_DATE: {self.start_date} is in the future")
        if len({name.lower() for name in self.carried_params}) < len(self.carried_params):
            raise ValueError("IDENTITY_EVENT_PARAMS, IDENTITY_LINK_PARAMS: two names differ only in case")
        return self

    @model_validator(mode="after")
    def _have_distinct_sources(self) -> Self:
        owners: dict[Path | BigQueryPath, str] = {}
        for name, source in self.sources.items():
            owner = owners.setdefault(source.resolve() if isinstance(source, Path) else source, name)
            if owner != name:
                raise ValueError(
                    f"{source_variable(owner)} and {source_variable(name)} both name {source}, "
                    "whose events would count twice"
                )
        return self

    @property
    def sources(self) -> dict[str, Path | BigQueryPath]:
        """Each property's export. The demo's is the default only for those who name none."""
        has_main = "source" in self.model_fields_set or not self.properties
        return ({MAIN_PROPERTY: self.source} if has_main else {}) | self.properties

    @property
    def carried_params(self) -> tuple[str, ...]:
        """The event parameters that the user asked for, whether to read, to link by or as the user ID."""
        return tuple(sorted({*self.event_params, *self.link_params, *self.user_id_keys("event_params")}))

    def user_id_keys(self, pairs: str) -> tuple[str, ...]:
        return tuple(place.partition(".")[2] for place in self.user_id_from if place.startswith(f"{pairs}."))

    def hashes(self) -> dict[str, str]:
        """Of each setting that can affect the rows, to tell later which have changed."""
        shaping = {name: value for name, value in self if name not in _OPERATIONAL}
        return {name: hashlib.sha256(repr(value).encode()).hexdigest()[:8] for name, value in shaping.items()}

    def changed_since(self, hashes: Mapping[str, str]) -> list[str]:
        return [name for name, value in self.hashes().items() if hashes.get(name, value) != value]

    def today(self) -> date:
        return datetime.now(self.timezone).date()

    def window(self, today: date | None = None) -> list[date]:
        """Today and the days before it that GA4 may still change, oldest first."""
        last = today or self.today()
        return days_between(last - timedelta(self.lookback_days), last)


def _message(location: tuple[str | int, ...], problem: str) -> str:
    path = [part for part in location[:2] if isinstance(part, str)]
    return (f"{variable(*path)}: " if path else "") + problem.removeprefix("Value error, ")
