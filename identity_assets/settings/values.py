"""The types of the settings, each with its way of reading a variable's text."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator
from pydantic_settings import NoDecode

from identity_assets import ga4
from identity_assets.settings.variables import MAIN_PROPERTY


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
ExportColumns = Annotated[Texts, AfterValidator(ga4.paths_named)]
Hosts = Annotated[Texts, AfterValidator(_hosts)]
UserIdPlaces = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_in_order), AfterValidator(_user_id_places)]
OptionalFile = Annotated[Path | None, BeforeValidator(lambda path: Path(path).expanduser() if path else None)]
SchemaName = Annotated[str, AfterValidator(_schema_name)]
Currency = Annotated[str, AfterValidator(_currency)]
