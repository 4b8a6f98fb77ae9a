"""IDs, paths and settings are data in every query and template, whatever they hold."""

import pytest

from identity_assets_tests.export.saving import as_csv, as_lines, as_shard, flat, load, nested, save
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE, Project

ODD = ["O'Brien", 'say "hi"', "a';--b", "C:\\new\\", "\\'", "a{{ b }}", "{% if", "{0}%s?$1`", "名前 مرحبا 🙂", "a\nb"]
FOLDER = 'it\'s "a"; {{ x }} {0} [1] 名前'


@pytest.mark.parametrize("form", [as_shard, lambda e: as_lines(nested(e)), lambda e: as_csv(flat(e))])
def test_ids_and_paths_stay_as_they_are(tmp_path, form):
    project = Project(tmp_path / FOLDER)
    save(project, f"{FOLDER}/{FOLDER}", form([Event(1, f"d{text}", user=text) for text in ODD]))
    load(project)
    assert project.rows("raw_ga4_events", "user_pseudo_id, user_id") == sorted((f"d{text}", text) for text in ODD)
    assert project.rows("_shards", "name") == [f"{FOLDER}/{FOLDER}"]


@pytest.mark.parametrize("name", ["a\\b.json", "a\\b [1]*.json"])
def test_a_backslash_in_a_name_is_no_folder(local, name):
    save(local, name, as_lines(nested([Event(1, "d")])))
    save(local, name.replace("\\", "/"), as_lines(nested([Event(2, "e")])))
    assert [row["user_pseudo_id"] for row in load(local)] == ["d", "e"]


def test_settings_match_ids_exactly(local):
    local.configure(blocked_user_ids=",".join(f"b{t}." for t in ODD), excluded_devices=",".join(f"k{t}" for t in ODD))
    signs_in = [("d", "u{}"), ("e", "b{}."), ("k", "u{}")]
    local.load(*(Event(1, d + text, user=user.format(text)) for text in ODD for d, user in signs_in), models=CORE)
    assert local.rows("identity_mapping", "user_pseudo_id, resolved_user_id") == sorted((f"d{t}", f"u{t}") for t in ODD)
