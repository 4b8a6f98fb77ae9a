"""Simulated events and real ones never share a warehouse."""

from pathlib import Path

from identity_assets.errors import SettingError
from identity_assets.runtime.context import Context
from identity_assets.settings.demo import DEMO_MARKER, OWN_WAREHOUSE


def keep_demo_data_apart(context: Context) -> None:
    warehouse = context.settings.warehouse
    folders = [f for s in context.settings.sources.values() if isinstance(s, Path) for f in (s, s.parent)]
    is_demo = any((folder / DEMO_MARKER).exists() for folder in folders)
    was_demo = context.state.notes.setdefault("is_demo", str(is_demo))
    if was_demo != str(is_demo) or (is_demo and warehouse == OWN_WAREHOUSE):
        raise SettingError(
            f"{warehouse} is for your own events, so the demo's stay out. Set IDENTITY_SOURCE to your export."
            if is_demo
            else f"{warehouse} holds the demo's events. Set IDENTITY_WAREHOUSE to another place for your own."
        )
