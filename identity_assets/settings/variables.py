"""The names of the environment's variables."""

import os
from collections.abc import Iterable
from difflib import get_close_matches

from dotenv import dotenv_values

from identity_assets.errors import SettingError

MAIN_PROPERTY = "main"


def variable(*path: str) -> str:
    return f"IDENTITY_{'__'.join(path).upper()}"


def source_variable(name: str) -> str:
    """The variable that gives a property its source."""
    return variable("source") if name == MAIN_PROPERTY else variable("properties", name)


def refuse_misspellings(settings: Iterable[str]) -> None:
    names = [name.upper() for name in settings]
    for given, value in {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}.items():
        meant = value and _nearest(given.upper(), names)
        if meant and meant != given.upper():
            raise SettingError(f"{given} is not a setting. Did you mean {meant}?")


def _nearest(given: str, settings: list[str]) -> str | None:
    """None unless it is close to a setting: other software uses the prefix too, as in Azure's IDENTITY_ENDPOINT."""
    prefix, _, name = given.replace("_ASSETS_", "_", 1).partition("_")
    if given.removeprefix("IDENTITY_") in settings or not get_close_matches(prefix, ["IDENTITY"], cutoff=0.87):
        return None
    word, _, rest = name.partition("_")
    if rest and get_close_matches(word, ["PROPERTIES", "PROPERTY"], cutoff=0.8):
        return f"IDENTITY_PROPERTIES__{rest.removeprefix('_')}"
    anagrams = [setting for setting in settings if sorted(setting) == sorted(name)]
    return next((f"IDENTITY_{setting}" for setting in anagrams + get_close_matches(name, settings, cutoff=0.75)), None)
