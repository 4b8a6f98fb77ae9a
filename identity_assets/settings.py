"""Every setting, typed and validated."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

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

from identity_assets.errors import SettingError

DEMO_EXPORT = Path("identity-demo/export")
DEMO_WAREHOUSE = Path("identity-demo/demo.duckdb")
DEMO_MARKER = ".demo"
DEMO_LINK_PARAM = "email_sha256"
OWN_WAREHOUSE = Path("identity.duckdb")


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


def _split(value: Any) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    return tuple(sorted({item.strip() for item in items} - {""}))


def _param_names(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise ValueError(f"{name!r} is not a parameter name: use a letter, then letters, digits or _")
    return names


Place = Annotated[Path | BigQueryPath, NoDecode, PlainValidator(lambda value: _place(value))]
TablePlace = Annotated[
    Path | BigQueryPath | None, NoDecode, PlainValidator(lambda value: value and _place(value, is_table=True))
]
Texts = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
ParamNames = Annotated[Texts, AfterValidator(_param_names)]


class Settings(BaseSettings):
    """Read from IDENTITY_* variables and from `.env`. docs/settings.md describes each."""

    model_config = SettingsConfigDict(
        env_prefix="IDENTITY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    source: Place = DEMO_EXPORT
    warehouse: Place = OWN_WAREHOUSE
    start_date: date | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    lookback_days: int = Field(3, ge=0, le=3650)
    schedule: str = "0 12 * * *"
    strategy: Literal["most_recent", "time_bounded"] = "most_recent"
    blocked_user_ids: Texts = ()
    excluded_devices: Texts = ()
    max_users_per_device: int = Field(100, ge=1)
    max_devices_per_user: int = Field(1000, ge=1)
    event_params: ParamNames = ()
    link_params: ParamNames = ()
    crm: TablePlace = None
    lock_wait_seconds: float = Field(120, ge=0)
    memory_limit: Annotated[ByteSize, Field(ge=10**8)] | None = None
    max_bytes_billed: ByteSize = Field(ByteSize(2**40), ge=1)
    gcp_project: str | None = None
    gcp_credentials: SecretStr | None = None

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """The environment's settings, under those overrides that are not None."""
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except UnicodeError:
            raise SettingError("Cannot read .env: save it as UTF-8.") from None
        except ValidationError as error:
            problems = [
                "".join(f"IDENTITY_{name}: ".upper() for name in problem["loc"][:1])
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            ]
            raise SettingError("\n".join(problems)) from None

    @model_validator(mode="after")
    def _keep_the_demo_apart(self) -> Self:
        chosen = set(self.model_fields_set)
        if "warehouse" not in chosen and self.source == DEMO_EXPORT and not OWN_WAREHOUSE.exists():
            self.warehouse = DEMO_WAREHOUSE
        if "link_params" not in chosen and self.warehouse == DEMO_WAREHOUSE:
            self.link_params = (DEMO_LINK_PARAM,)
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

    @property
    def carried_params(self) -> tuple[str, ...]:
        """The event parameters that the user asked for, whether to read or to link by."""
        return tuple(sorted({*self.event_params, *self.link_params}))

    @property
    def has_crm(self) -> bool:
        return self.crm is not None

    def today(self) -> date:
        return datetime.now(self.timezone).date()

    def window(self, today: date | None = None) -> list[date]:
        """Today and the days before it that GA4 may still change, oldest first."""
        last = today or self.today()
        return days_between(last - timedelta(self.lookback_days), last)


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]
