"""Every setting, typed and validated."""

import hashlib
import os
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from identity_assets import ga4
from identity_assets.days import days_between
from identity_assets.errors import SettingError

DEMO_EXPORT = Path("identity-demo/export")
DEMO_WAREHOUSE = Path("identity-demo/demo.duckdb")
DEMO_SPEND = Path("identity-demo/spend.csv")
DEMO_MARKER = ".demo"
DEMO_LINK_PARAM = "email_sha256"
OWN_WAREHOUSE = Path("identity.duckdb")

# How the names begin of the settings that say where and when to run, or with what limits.
_OPERATIONAL = (
    "source",
    "warehouse",
    "timezone",
    "lookback",
    "schedule",
    "lock_",
    "memory_",
    "max_bytes",
    "gcp_",
    "duckdb_",
)
MAIN_PROPERTY = "main"


@dataclass(frozen=True)
class BigQueryPath:
    project: str
    dataset: str
    table: str | None = None

    @property
    def dataset_id(self) -> str:
        return f"{self.project}.{self.dataset}"

    def __str__(self) -> str:
        return "bigquery://" + "/".join(filter(None, [self.project, self.dataset, self.table]))


def _place(value: object, *, is_table: bool = False) -> Path | BigQueryPath:
    text = str(value)
    if not re.match(r"\w+://", text):
        return Path(text).expanduser()
    table = r"/([\w-]+)" if is_table else ""
    if match := re.fullmatch(rf"bigquery://([\w.:-]+)/(\w+){table}/?", text, re.ASCII):
        return BigQueryPath(*match.groups())
    raise ValueError("expected a local path or bigquery://PROJECT/DATASET" + ("/TABLE" if is_table else ""))


def _split_in_order(value: Any) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    return tuple(dict.fromkeys(item.strip() for item in items if item.strip()))


def _split(value: Any) -> tuple[str, ...]:
    return tuple(sorted(_split_in_order(value)))


def _param_names(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(r"[A-Za-z]\w{0,255}", name, re.ASCII):
            raise ValueError(f"{name!r} is not a parameter name: use a letter, then up to 255 letters, digits or _")
    return names


def _user_id_places(places: tuple[str, ...]) -> tuple[str, ...]:
    for place in places:
        pairs, _, key = place.partition(".")
        if pairs not in ("event_params", "user_properties"):
            raise ValueError(f"{place!r} is neither event_params.NAME nor user_properties.NAME")
        _param_names((key,))
    return places


def _hosts(texts: tuple[str, ...]) -> tuple[str, ...]:
    """People paste URLs and wildcards, and GA4 leaves `www.` out of a source."""
    hosts = set()
    for text in texts:
        match = re.fullmatch(r"(?:https?://)?(?:www\.|\*?\.)?([\w-]+(?:\.[\w-]+)*)\.?(?::\d+)?(?:/.*)?", text.lower())
        if not match:
            raise ValueError(f"{text!r} is not a host name, such as pay.example.com")
        hosts.add(match[1])
    return tuple(sorted(hosts))


def _schema_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError(f"{name!r} is not a schema name: use letters, digits and _")
    return name.lower()


def _currency(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{3}", code.strip()):
        raise ValueError(f"{code!r} is not a three-letter currency code, such as EUR")
    return code.strip().upper()


def _property_names(properties: object) -> object:
    if not isinstance(properties, dict):
        raise ValueError("give each property a variable of its own, as in IDENTITY_PROPERTIES__BLOG=SOURCE")
    for name in properties:
        if name == MAIN_PROPERTY:
            raise ValueError(f"the source of {name!r} is IDENTITY_SOURCE")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise ValueError(f"{name!r} is not a property name: use a letter, then letters, digits or _")
    return dict(sorted(properties.items()))


Place = Annotated[Path | BigQueryPath, NoDecode, PlainValidator(lambda value: _place(value))]
TablePlace = Annotated[
    Path | BigQueryPath | None, NoDecode, PlainValidator(lambda value: _place(value, is_table=True) if value else None)
]
Properties = Annotated[dict[str, Place], NoDecode, BeforeValidator(_property_names)]
Texts = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
ParamNames = Annotated[Texts, AfterValidator(_param_names)]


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

    source: Place = DEMO_EXPORT
    properties: Properties = {}
    warehouse: Place = OWN_WAREHOUSE
    duckdb_schema: Annotated[str, AfterValidator(_schema_name)] = "main"
    start_date: date | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    lookback_days: int = Field(3, ge=0, le=3650)
    schedule: str = "0 12 * * *"
    strategy: Literal["most_recent", "time_bounded"] = "most_recent"
    stitched_as: Literal["table", "view"] = "table"
    blocked_user_ids: Texts = ()
    excluded_devices: Texts = ()
    max_users_per_device: int = Field(100, ge=1)
    max_devices_per_user: int = Field(1000, ge=1)
    guard: Literal["block", "quarantine"] = "block"
    event_params: ParamNames = ()
    link_params: ParamNames = ()
    export_columns: Annotated[Texts, AfterValidator(ga4.paths_named)] = ()
    user_id_from: Annotated[
        tuple[str, ...], NoDecode, BeforeValidator(_split_in_order), AfterValidator(_user_id_places)
    ] = ()
    crm: TablePlace = None
    ignored_referrers: Annotated[Texts, AfterValidator(_hosts)] = ()
    channel_rules: Annotated[Path | None, BeforeValidator(lambda path: Path(path).expanduser() if path else None)] = (
        None
    )
    currency: Annotated[str, AfterValidator(_currency)] = "USD"
    attribution_days: int = Field(90, ge=1, le=3650)
    conversion_events: Texts = ()
    spend: TablePlace = None
    lock_wait_seconds: float = Field(120, ge=0)
    memory_limit: Annotated[ByteSize, Field(ge=10**8)] | None = None
    max_bytes_billed: ByteSize = Field(ByteSize(2**40), ge=1)
    gcp_project: str | None = None
    gcp_credentials: SecretStr | None = None

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """The environment's settings, under those overrides that are not None."""
        try:
            cls._refuse_misspellings()
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except UnicodeError:
            raise SettingError("Cannot read .env: save it as UTF-8.") from None
        except ValidationError as error:
            problems = [
                _variable_at(problem["loc"]) + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            ]
            raise SettingError("\n".join(problems)) from None

    @classmethod
    def _refuse_misspellings(cls) -> None:
        variables = {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}
        for variable, value in variables.items():
            meant = value and _nearest_variable(variable.upper(), [name.upper() for name in cls.model_fields])
            if meant and meant != variable.upper():
                raise SettingError(f"{variable} is not a setting. Did you mean {meant}?")

    @model_validator(mode="after")
    def _keep_the_demo_apart(self) -> Self:
        chosen = set(self.model_fields_set)
        if "warehouse" not in chosen and DEMO_EXPORT in self.sources.values() and not OWN_WAREHOUSE.exists():
            self.warehouse = DEMO_WAREHOUSE
        if "link_params" not in chosen and self.warehouse == DEMO_WAREHOUSE:
            self.link_params = (DEMO_LINK_PARAM,)
        if "spend" not in chosen and self.warehouse == DEMO_WAREHOUSE and DEMO_SPEND.exists():
            self.spend = DEMO_SPEND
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
        values = {name: value for name, value in self if not name.startswith(_OPERATIONAL)}
        return {name: hashlib.sha256(repr(value).encode()).hexdigest()[:8] for name, value in values.items()}

    def today(self) -> date:
        return datetime.now(self.timezone).date()

    def window(self, today: date | None = None) -> list[date]:
        """Today and the days before it that GA4 may still change, oldest first."""
        last = today or self.today()
        return days_between(last - timedelta(self.lookback_days), last)


def source_variable(name: str) -> str:
    """The variable that gives a property its source."""
    return "IDENTITY_SOURCE" if name == MAIN_PROPERTY else f"IDENTITY_PROPERTIES__{name.upper()}"


def _variable_at(location: tuple[str | int, ...]) -> str:
    parts = [part for part in location[:2] if isinstance(part, str)]
    return f"IDENTITY_{'__'.join(parts).upper()}: " if parts else ""


def _nearest_variable(variable: str, settings: list[str]) -> str | None:
    """None unless it is close to a setting: other software uses the prefix too, as in Azure's IDENTITY_ENDPOINT."""
    prefix, _, name = variable.replace("_ASSETS_", "_", 1).partition("_")
    if variable.removeprefix("IDENTITY_") in settings or not get_close_matches(prefix, ["IDENTITY"], cutoff=0.87):
        return None
    word, _, rest = name.partition("_")
    if rest and get_close_matches(word, ["PROPERTIES", "PROPERTY"], cutoff=0.8):
        return f"IDENTITY_PROPERTIES__{rest.removeprefix('_')}"
    anagrams = [setting for setting in settings if sorted(setting) == sorted(name)]
    return next((f"IDENTITY_{setting}" for setting in anagrams + get_close_matches(name, settings, cutoff=0.75)), None)
