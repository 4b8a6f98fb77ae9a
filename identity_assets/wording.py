"""Findings as words, and as JSON."""

import json

from pydantic_core import to_jsonable_python

USER_ID_ADVICE = "If your site sends its user ID as a parameter or a user property, name it in IDENTITY_USER_ID_FROM."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0


def to_json(findings: object) -> str:
    """In printable ASCII, so that text from the data cannot steer a terminal."""
    return json.dumps(to_jsonable_python(findings), indent=2)
