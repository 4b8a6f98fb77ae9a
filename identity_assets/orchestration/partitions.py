"""Which days the UI shows as missing or failed, though the table has caught up on them."""

from datetime import date

import dagster as dg

from identity_assets.assets.core.events import RAW
from identity_assets.orchestration.names import Names
from identity_assets.runtime.step import Step

Status = dg.AssetPartitionStatus


def caught_up(step: Step, names: Names, context: dg.AssetExecutionContext) -> set[date]:
    """A table that has just been published accounts for every day of the raw events."""
    partitions = context.assets_def.partitions_def
    assert partitions
    days = partitions.get_partition_keys()

    def having(table: str, *statuses: Status | None) -> set[date]:
        found = context.instance.get_status_by_partition(names.key(table), days, partitions) or {}
        return {date.fromisoformat(day) for day in days if found.get(day) in statuses}

    if step.node.name == RAW.name:
        return having(RAW.name, None).intersection(step.state.days)
    behind = having(step.node.name, None, Status.FAILED)
    return behind and behind & having(RAW.name, Status.MATERIALIZED)  # Each question takes a twentieth of a second.
