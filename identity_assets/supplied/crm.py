"""The optional CRM table: `user_id`, and columns named in IDENTITY_LINK_PARAMS."""

from pathlib import Path

from identity_assets.errors import SettingError
from identity_assets.export import values
from identity_assets.export.readers import File
from identity_assets.settings import BigQueryPath
from identity_assets.supplied.small_table import read_values
from identity_assets.warehouse.connection import Warehouse


def read_crm(warehouse: Warehouse, place: Path | BigQueryPath) -> tuple[str, list[str]]:
    """The table as a relation of text columns in the warehouse, and the link parameters that it has."""
    if isinstance(place, BigQueryPath):
        from identity_assets.export.bigquery import open_table

        engine, name, columns = open_table(place, warehouse)
        links = _links(warehouse, place, columns)
        texts = ", ".join(f"CAST(`{n}` AS STRING) AS `{n}`" for n in ["user_id", *links])
        select = f"SELECT {texts} FROM {name}"
        return warehouse.engine.scratch(f"SELECT * FROM {warehouse.engine.receive(engine, select)}"), links

    if not place.is_file():
        raise SettingError(f"IDENTITY_CRM: there is no file {place}.")
    file = File(place, ["user_id"])
    links = _links(warehouse, place, list(file.reader.columns))
    rows = read_values(file, {name: values.exact_id(file.reader, name.lower()) for name in ["user_id", *links]})
    return warehouse.engine.upload(rows.to_reader()), links


def _links(warehouse: Warehouse, place: object, columns: list[str]) -> list[str]:
    wanted = warehouse.settings.link_params
    links = [name for name in wanted if name.lower() in columns and name.lower() != "user_id"]
    if "user_id" not in columns or not links:
        raise SettingError(
            f"IDENTITY_CRM: {place} needs the column user_id and at least one of {', '.join(wanted)}. "
            f"It has {', '.join(columns)}."
        )
    return links
