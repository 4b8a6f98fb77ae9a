"""Where the demo keeps its files. Someone who has named nothing else gets these, so every command works on the demo."""

from collections.abc import Collection
from pathlib import Path

from identity_assets.settings.values import BigQueryPath

DEMO_EXPORT = Path("identity-demo/export")
DEMO_WAREHOUSE = Path("identity-demo/demo.duckdb")
DEMO_SPEND = Path("identity-demo/spend.csv")
DEMO_MARKER = ".demo"
DEMO_LINK_PARAM = "email_sha256"
OWN_WAREHOUSE = Path("identity.duckdb")


def default_warehouse(sources: Collection[Path | BigQueryPath]) -> Path:
    return DEMO_WAREHOUSE if DEMO_EXPORT in sources and not OWN_WAREHOUSE.exists() else OWN_WAREHOUSE


def defaults_for(warehouse: Path | BigQueryPath) -> dict[str, object]:
    if warehouse != DEMO_WAREHOUSE:
        return {}
    return {"link_params": (DEMO_LINK_PARAM,)} | ({"spend": DEMO_SPEND} if DEMO_SPEND.exists() else {})
