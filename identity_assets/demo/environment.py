"""The demo's settings, and how other commands can be given the same."""

import os
import shlex
from contextlib import suppress
from datetime import date
from pathlib import Path

from identity_assets.errors import SettingError
from identity_assets.settings import Settings, variable
from identity_assets.settings.demo import DEMO_EXPORT, DEMO_LINK_PARAM, DEMO_SPEND, DEMO_WAREHOUSE

_FOR_OWN_DATA = ("start_date", "crm")
_SHAPING = (
    "timezone",
    "strategy",
    "blocked_user_ids",
    "excluded_devices",
    "event_params",
    "link_params",
    "ignored_referrers",
    "channel_rules",
    "attribution_days",
    "conversion_events",
    "spend",
)


def demo_settings(warehouse: str | None) -> Settings:
    """The user's settings, less those that describe their own data."""
    # A warehouse that is named beside a source is meant for that source.
    named = None if os.environ.get("IDENTITY_SOURCE") or _property_variables() else os.environ.get("IDENTITY_WAREHOUSE")
    settings = Settings.load(
        source=DEMO_EXPORT,
        warehouse=warehouse or named or DEMO_WAREHOUSE,
        link_params=DEMO_LINK_PARAM,
        currency="USD",
        spend=DEMO_SPEND,
        # To `load`, None means "as in the environment", so these two are unset in a second step.
        start_date=date.min,
        crm="",
    )
    return settings.model_copy(update={**dict.fromkeys(_FOR_OWN_DATA), "properties": {}})


def shell_line(command: str, settings: Settings) -> str:
    """The command, with whatever it takes for it to run under these settings."""
    with suppress(SettingError):
        if Settings.load().model_dump() == settings.model_dump():
            return command
    values = {"source": settings.source, "warehouse": settings.warehouse}
    values |= {n: getattr(settings, n) for n in _SHAPING if getattr(settings, n) != Settings.model_fields[n].default}
    variables = {variable(name): _text(value) for name, value in values.items()}
    variables |= {
        name: "" for name in ("IDENTITY_START_DATE", "IDENTITY_CRM", "IDENTITY_CURRENCY") if os.environ.get(name)
    }
    variables |= dict.fromkeys(_property_variables(), "")
    line = " ".join([*(f"{name}={shlex.quote(text)}" for name, text in variables.items()), command])
    # Dagster lets `.env` override the shell's variables, so the command must start out of its sight.
    return f"(cd {DEMO_EXPORT.parent} && {line})" if Path(".env").exists() else line


def _property_variables() -> list[str]:
    return [name for name, value in os.environ.items() if value and name.startswith("IDENTITY_PROPERTIES__")]


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return str(value.absolute() if isinstance(value, Path) else value)
