"""Prints the tags of a run over all the demo's days. Dagster can re-execute only a run that it launched."""

import json

from identity_assets import export
from identity_assets.orchestration.tags import range_tags
from identity_assets.settings import Settings

if __name__ == "__main__":
    settings = Settings.load()
    print(json.dumps(range_tags([export.first_day(settings), settings.today()])))
