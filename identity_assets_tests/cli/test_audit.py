import json
import shlex

from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE

RAW = CORE[:1]


def everywhere(user, devices=21):
    return [Event(1, f"d{number}", 1, user) for number in range(devices)]


def crowded(device, users=11):
    return [Event(1, device, number, f"U{number}") for number in range(users)]


def audit(project):
    return json.loads(project.cli("audit", "--json").stdout)


def test_it_lists_suspects_and_placeholders_and_ends_with_the_settings(project):
    project.configure(blocked_user_ids="test")
    project.load(
        *everywhere("signed out"),
        *everywhere("A", devices=20),
        *crowded("kiosk"),
        *(Event(1, device, 1, user) for device, user in [("p1", "null"), ("p2", " null "), ("p2", "TEST")]),
        Event(1, "p3", 1, "p3"),
        Event(1, "p4", 1, "u1@example.com"),
        models=RAW,
    )

    found = audit(project)

    assert found["users"] == [
        {"id": "signed out", "devices": 21, "events": 21, "is_suspect": True},
        {"id": "A", "devices": 20, "events": 20, "is_suspect": False},
    ]
    assert found["devices"][:2] == [
        {"id": "kiosk", "users": 11, "events": 11, "is_suspect": True},
        {"id": "d0", "users": 2, "events": 2, "is_suspect": False},
    ]
    assert len(found["devices"]) == 10
    assert found["placeholders"] == [
        {"id": "null", "devices": 2, "events": 2},
        {"id": "TEST", "devices": 1, "events": 1},
    ]
    assert found["device_id_copies"] == found["email_like"] == {"ids": 1, "events": 1}
    lines = [" ".join(line.split()) for line in project.cli("audit").stdout.splitlines()]
    assert {"signed out 21 21 suspect", "A 20 20", "null 2 2", "(the device's own ID) 1 1"} <= {*lines}
    assert lines[-2:] == ["IDENTITY_BLOCKED_USER_IDS='test,signed out'", "IDENTITY_EXCLUDED_DEVICES=kiosk"]


def test_its_settings_unblock_a_blocked_run(local):
    local.configure(max_devices_per_user=2, max_users_per_device=3)
    local.deliver(*everywhere("it's nobody", devices=3), *crowded("kiosk", users=4))
    assert local.cli("run").exit_code == 1

    for line in local.cli("audit").stdout.splitlines()[-2:]:
        name, value = shlex.split(line)[0].split("=")
        local.configure(**{name.removeprefix("IDENTITY_").lower(): value})
    local.build(models=CORE)

    found = audit(local)
    assert found["settings"] == {}
    assert found["placeholders"] == [{"id": "it's nobody", "devices": 3, "events": 3}]


def test_addresses_are_counted_and_never_printed(local):
    local.configure(blocked_user_ids="u1@example.com")
    local.load(
        *everywhere("u2@example.com"),
        *everywhere("nobody"),
        *crowded("u3@example.com"),
        Event(1, "p1", 1, "u1@example.com"),
        Event(1, "p2", 1, "u4%40example.com"),
        models=RAW,
    )

    found, text = local.cli("audit", "--json"), local.cli("audit")

    assert "example" not in found.output + text.output
    assert "e-mail addresses: 3, on 23 events." in text.stdout
    assert "IDENTITY_BLOCKED_USER_IDS also needs 2 IDs that cannot be shown" in text.stderr
    assert "IDENTITY_EXCLUDED_DEVICES also needs 1 ID that cannot be shown" in text.stderr
    assert json.loads(found.stdout)["settings"] == {"IDENTITY_BLOCKED_USER_IDS": "nobody"}


def test_every_suspect_is_listed_beyond_the_top_ten(local):
    local.load(*(event for number in range(12) for event in crowded(f"kiosk{number:02}")), models=RAW)

    assert audit(local)["settings"] == {"IDENTITY_EXCLUDED_DEVICES": ",".join(f"kiosk{n:02}" for n in range(12))}


def test_ids_that_a_setting_cannot_hold_are_shown_but_not_suggested(local):
    local.load(*everywhere("a,b"), *everywhere("\x1b[2J"), models=RAW)

    result = local.cli("audit")

    assert r"\x1b[2J" in result.stdout
    assert "also needs 2 IDs" in result.stderr
    assert result.stdout.endswith("No setting to suggest.\n")


def test_clean_data(local):
    local.load(Event(1, "d1", 1, "A"), Event(1, "d2"))

    result = local.cli("audit")

    assert [line for line in result.output.splitlines() if line] == [
        "User IDs on the most devices: none.",
        "Devices with the most users: none.",
        "Placeholders blocked: none.",
        "User IDs that look like e-mail addresses: 0, on 0 events.",
        "No setting to suggest.",
    ]


def test_its_lines_put_false_referrers_and_unassigned_sources_right(project):
    def referred(host, **more):
        return {"source": host, "medium": "referral", **more}

    odd = ["=a,b (c)", ' "é"\x1b[0m ', "someone@example.com"]
    project.configure(ignored_referrers="known.example")
    project.load(
        *(Event(1, f"d{n}", 1, **referred("blog.example")) for n in range(12)),
        *(Event(2, f"d{n}", 2, **referred("bank.example", name="purchase", revenue=10.0)) for n in range(3)),
        *(Event(2, f"d{n}", 2, **referred("mail.example", name="purchase")) for n in range(3, 6)),
        *(Event(2, f"d{n}", 2, **referred("forum.example")) for n in range(6, 12)),
        *(Event(1, f"new{n}", 1, **referred("coupons.example", name="purchase")) for n in range(3)),
        *(Event(1, f"poster{n}", 1, source="poster", medium="qr") for n in range(2)),
        *(Event(1, f"odd{n}", 1, source=source) for n, source in enumerate(odd)),
    )

    found = audit(project)

    assert found["false_referrers"] == [
        {"source": "bank.example", "sessions": 3, "first_sessions": 0, "purchases": 3, "revenue": 30}
    ]
    assert [(u["source"], u["sessions"]) for u in found["unassigned"]] == [("poster", 2), (odd[1], 1), (odd[0], 1)]
    *_, rules, settings = project.cli("audit").stdout.split("\n\n")
    assert settings.endswith("\nIDENTITY_IGNORED_REFERRERS=known.example,bank.example\n")

    file = project.folder / "channels.csv"
    file.write_text(rules.partition("\n")[2].replace("CHANNEL", "Print"), encoding="utf-8")
    project.configure(channel_rules=file, ignored_referrers=found["settings"]["IDENTITY_IGNORED_REFERRERS"])
    project.build()
    after = audit(project)
    assert (after["false_referrers"], after["unassigned"], after["caveats"]) == ([], [], [])
    assert project.rows("sessions", "channel").count("Print") == 4
