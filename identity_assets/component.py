"""The definitions as a Dagster Component, to be set up in a `defs.yaml`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, get_origin

import dagster as dg
from pydantic import Field, create_model

from identity_assets.errors import SettingError
from identity_assets.graph import build_definitions
from identity_assets.settings import Settings, variable

# A template variable that gives a Python object.
Injected = Annotated[Any, dg.Resolver.default(model_field_type=str | None)]


def _as_written(context: dg.ResolutionContext, value: Any) -> Any:
    """Dagster would turn text that looks like a number into one, and so round a device ID."""
    if isinstance(value, list):
        return [_as_written(context, item) for item in value]
    return value if isinstance(value, str) and "{{" not in value else context.resolve_value(value)


def _in_yaml(annotation: Any) -> Any:
    """Components take only plain types, so the rest are given as text, and `Settings` parses them."""
    if annotation in (int, float, bool) or get_origin(annotation) is Literal:
        return annotation | None
    text: Any = {dict: dict[str, str], tuple: list[str] | str}.get(get_origin(annotation), str)
    return Annotated[text | None, dg.Resolver(_as_written, model_field_type=text | None)]


if TYPE_CHECKING:
    _Settings = dg.Model
else:
    _Settings = create_model(
        "_Settings",
        __base__=dg.Model,
        **{
            name: (_in_yaml(field.annotation), Field(default=None, description=f"As {variable(name)}."))
            for name, field in Settings.model_fields.items()
        },
    )


class IdentityComponent(dg.Component, _Settings, dg.Resolvable):
    """GA4 identity resolution: stitched events, sessions and customers, on DuckDB or BigQuery.

    Each setting is an attribute, in lower case and without `IDENTITY_`. Those left out come from the environment.
    """

    name: str | None = Field(
        default=None, description="Prefixes the asset keys and the names of the job, schedule and sensor."
    )
    also_run: str | None = Field(default=None, description="An asset selection for the job to run as well.")
    duckdb: Injected = Field(default=None, description="The project's DuckDBResource, as a template variable.")
    bigquery: Injected = Field(default=None, description="The project's BigQueryResource, as a template variable.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        given = {name: getattr(self, name) for name in sorted(self.model_fields_set)}
        # Falling back to a default would load another export, or write to another warehouse.
        if empty := [name for name, value in given.items() if value is None or value == ""]:
            raise SettingError(f"{context.path}: no value for {', '.join(empty)}. Is a variable in `env` not set?")
        return build_definitions(
            Settings.load(**{name: value for name, value in given.items() if name in Settings.model_fields}),
            name=self.name,
            duckdb=self.duckdb,
            bigquery=self.bigquery,
            also_run=dg.AssetSelection.from_string(self.also_run) if self.also_run else None,
        )
