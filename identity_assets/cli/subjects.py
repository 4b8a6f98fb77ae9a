"""How `forget` and `access` are told who is meant."""

import codecs
import re
from typing import TYPE_CHECKING, BinaryIO

import click

from identity_assets.cli.options import Command

if TYPE_CHECKING:
    from identity_assets.privacy.tables import Kind

_HEADERS = {"id", "user_id", "user id", "user_pseudo_id", "customer_id"}


def user_or_device(command: Command) -> Command:
    user = click.option("--user", is_flag=True, help="The ID is a user's, even if a device has it too.")
    device = click.option("--device", is_flag=True, help="The ID is a device's, even if a user has it too.")
    return user(device(command))


def chosen_kind(user: bool, device: bool) -> "Kind | None":
    from identity_assets.privacy.tables import Kind

    if user and device:
        raise click.UsageError("Give --user or --device, not both.")
    return Kind.USER if user else Kind.DEVICE if device else None


def typed_id(text: str) -> str:
    if not text.strip():
        raise click.UsageError("ID is empty.")
    if re.search("[\ud800-\udfff]", text):  # Python's stand-ins for bytes that it could not decode.
        raise click.UsageError(f"{text!r} is not UTF-8 text.")
    return text.strip()


def read_ids(file: BinaryIO) -> list[str]:
    """One a line, as an editor or a spreadsheet saves a column."""
    content = file.read()
    try:
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise click.UsageError(f"Cannot read {file.name}: save it as UTF-8 text, with one ID a line.")
    text = re.sub(r"\Asep=.(?=[\r\n])", "", text)
    lines = [found for line in re.split(r"[\r\n]", text) if (found := _unquoted(line.strip().rstrip(",;")))]
    names = [_unquoted(name.strip()).lower() for name in re.split(r"[,;\t]", lines[0])] if lines else []
    if len(names) > 1 and _HEADERS.intersection(names):
        raise click.UsageError(f"{file.name} has several columns. Give --file one bare ID a line.")
    ids = lines[1:] if lines and lines[0].lower() in _HEADERS else lines
    if not ids:
        raise click.UsageError(f"{file.name} has no IDs.")
    return ids


def _unquoted(line: str) -> str:
    inside = line[1:-1]
    is_quoted = len(line) > 1 and line[0] == line[-1] == '"' and '"' not in inside.replace('""', "")
    return inside.replace('""', '"').strip() if is_quoted else line
