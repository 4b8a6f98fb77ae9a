"""No name that a user picks means anything to an engine, or to the project's own SQL."""

import re
from pathlib import Path

import identity_assets
from identity_assets.assets.core.events import RAW, param_column
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE

KNOWN_TO_AN_ENGINE = ["rowid", "filename", "file_index", "file_row_number", "current_date", "user", "select", "null"]


def aliases(folder=""):
    """Of every table, column and query in the source."""
    root = Path(identity_assets.__file__).parent / folder
    files = [path for kind in ("sql", "py") for path in root.rglob(f"*.{kind}")]
    text = " ".join(path.read_text(encoding="utf-8") for path in files)
    return {*re.findall(r"\bAS ([a-z]\w*)", text), *re.findall(r"\b([a-z]\w*) AS \(", text)}


def test_parameters_named_like_our_aliases_change_nothing(local):
    names = sorted({*aliases(), *KNOWN_TO_AN_ENGINE} - {*RAW.names})
    params = dict.fromkeys(names, "x")
    first = [Event(1, "d", params=params), Event(1, "e", name="purchase", revenue=5.0, params=params)]
    later = [Event(9, "d", 2, "A", params=params), Event(9, "e", 2, "B", params=params)]

    def tables(project, **settings):
        project.configure(**settings)
        project.load(*first)
        project.load(*later)
        assert project.cli("forget", "B", "--yes").exit_code == 0
        return project.snapshot()

    plain = tables(type(local)(local.folder / "plain"))
    columns = {param_column(name): "x" for name in names}
    for name in ("raw_ga4_events", "stitched_events"):
        plain[name] = [row | columns for row in plain[name]]
    assert tables(local, event_params=",".join(names)) == plain


def test_link_parameters_named_like_our_aliases_erase_the_same(local):
    names = sorted({*aliases("privacy"), *KNOWN_TO_AN_ENGINE} - {*RAW.names})
    theirs = dict.fromkeys(names, "x")
    local.configure(link_params=",".join(names))
    local.load(Event(1, "d", 1, "A", params=theirs), Event(1, "guest", params=theirs), Event(1, "e"), models=CORE[:1])
    assert local.cli("forget", "A", "--yes").exit_code == 0
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["e"]
