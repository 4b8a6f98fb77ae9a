"""Runs, ticks and their results, as Dagster's daemon and UI would have them."""

import dagster as dg

from identity_assets.graph import build_definitions
from identity_assets.orchestration.tags import range_tags
from identity_assets_tests.support.events import day
from identity_assets_tests.support.project import CORE


def definitions(project, models=CORE):
    return build_definitions(project.settings, models)


def launch(project, request, instance=None, *, models=CORE, only=None):
    return (
        definitions(project, models)
        .resolve_job_def("refresh_identity")
        .execute_in_process(
            request.run_config,
            instance,
            tags=request.tags,
            asset_selection=only and [dg.AssetKey(name) for name in only],
            raise_on_error=False,
        )
    )


def days(*numbers, **config):
    return dg.RunRequest(
        run_config={"resources": {"warehouse": {"config": config}}}, tags=range_tags([day(n) for n in numbers])
    )


def tick(project, moment):
    schedule = definitions(project).resolve_schedule_def("daily_window")
    return schedule(dg.build_schedule_context(scheduled_execution_time=moment))


def sense(project, instance):
    made = definitions(project)
    with dg.build_sensor_context(instance=instance, resources=made.resources) as context:
        found = made.resolve_sensor_def("changed_shards").evaluate_tick(context)
    return found.run_requests[0] if found.run_requests else dg.SkipReason(found.skip_message)


def figures(result, table):
    """By day."""
    found = result.asset_materializations_for_node(table)
    return {m.partition: {name: entry.value for name, entry in m.metadata.items()} for m in found}


def checks(result):
    return {f"{c.asset_key.path[-1]}.{c.check_name}": c for c in result.get_asset_check_evaluations()}


def failures(result):
    return [event.step_failure_data.user_failure_data.description for event in result.get_step_failure_events()]
