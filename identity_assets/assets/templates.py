"""Filling in a `.sql` file. Only the project's own text is ever a template; data goes in as values."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from identity_assets import ga4
from identity_assets.assets.core.events import carried_paths, carried_properties, param_column, user_id_columns
from identity_assets.settings import Settings
from identity_assets.supplied.channel_rules import channel_rules
from identity_assets.warehouse.sql import literal, on_days, one_of

_PLACEHOLDER_HASHES = [
    hashlib.new(algorithm, text, usedforsecurity=False).hexdigest()
    for algorithm in ("md5", "sha1", "sha256")
    for text in (b"", b"null", b"undefined")
]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), undefined=jinja2.StrictUndefined
    )
    environment.filters["literal"] = literal
    environment.globals |= {
        "channel_rules": channel_rules,
        "on_days": on_days,
        "one_of": one_of,
        "ga4": ga4,
        "carried_paths": carried_paths,
        "carried_properties": carried_properties,
        "param_column": param_column,
        "user_id_columns": user_id_columns,
        "placeholder_hashes": _PLACEHOLDER_HASHES,
    }
    return environment


@cache
def _compile(template: Path | str) -> jinja2.Template:
    text = template.read_text(encoding="utf-8") if isinstance(template, Path) else template
    return _environment().from_string(text)


def render(template: Path | str, /, *, settings: Settings, **values: Any) -> str:
    return _compile(template).render(settings=settings, **values)
