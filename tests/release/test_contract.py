"""Installed over what a release installed and wrote, the code still offers all that the release did."""

import copy
import json
from fnmatch import fnmatchcase
from types import SimpleNamespace

import pytest

from tests.release import recordings
from tests.release.recordings import INSTALLED, LEFT_OUT, STORE, losses
from tests.support.downloads import REPOSITORY
from tests.support.installs import assert_loop_works, files_under, hook

RELEASES = recordings.load_all()
# Places where another value breaks no promise. The key must still be there.
MAY_DIFFER = {
    "answers/*detect*/json/confidence": "the detector is trained again",
    "answers/doctor --json/json/checks*": "checks come and go; their keys have a test below",
}
# Defaults that are no longer declared on the flag. Each has a test of its effect below.
MOVED = {"commands/guard/add/--level/default"}


def stored(machine):
    files = (file for file in (machine.root / STORE).rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if file.parent.name != "cache"}


@pytest.fixture(scope="module", params=RELEASES)
def upgraded(request, new_machine, first_install):
    with new_machine() as machine:
        machine.add_uv()
        machine.copy_environment(first_install)
        release = RELEASES[request.param]
        recordings.restore(machine, release)
        before = stored(machine)
        machine.install()
        after = stored(machine)
        report = recordings.probe(machine, release["now"], release["questions"])
        yield SimpleNamespace(machine=machine, release=release, report=report, before=before, after=after)


def promised(release):
    """The recording, with the two things that changed on purpose. Neither is in any JSON that we print."""
    settings = json.dumps(release["settings"]).replace('"budget": 4000', '"budget": 9500')
    answers = copy.deepcopy(release["answers"])
    for question, answer in answers.items():
        for prose in {"text", "returns"} & answer.keys() if "preamble" in question else ():
            # A model took the bare issue for an order.
            answer[prose] = answer[prose].replace("** use pip\n", '** The user ruled out "use pip"\n')
    return {**release, "settings": json.loads(settings), "answers": answers}


def broken_promises(release, report, part):
    lost = losses(promised(release)[part], report[part], (part,))
    found = (("/".join(map(str, place)), what) for place, what in lost)
    return [
        f"{place} {what}"
        for place, what in found
        if place not in MOVED
        if what == "is gone" or not any(fnmatchcase(place, pattern) for pattern in MAY_DIFFER)
    ]


@pytest.mark.parametrize("part", ["commands", "names", "settings", "tools", "answers"])
def test_all_that_was_released_is_as_it_was(upgraded, part):
    if upgraded.report[part] is None:
        pytest.skip("the MCP SDK needs Python 3.11")
    broken = broken_promises(upgraded.release, upgraded.report, part)
    assert not broken, "\n".join(broken)


def test_a_guard_with_no_level_still_asks(cli):
    rule = cli.log("Use uv")
    cli("guard", "add", rule, "--command", "pip")
    assert cli.record(rule)["guards"] == [{"level": "ask", "command": "pip"}]


def test_each_check_of_doctor_has_the_released_keys(upgraded):
    old, new = (each["answers"]["doctor --json"]["json"] for each in (upgraded.release, upgraded.report))
    assert new["checks"] and all(check.keys() >= old["checks"][0].keys() for check in new["checks"])


def test_the_upgrade_changes_nothing_that_was_stored(upgraded):
    assert upgraded.after == upgraded.before


def test_the_upgrade_leaves_no_old_code_and_no_old_cache(upgraded, first_install):
    workspace = upgraded.machine.workspace
    assert files_under(workspace / "lib") == files_under(first_install.workspace / "lib")
    assert not [
        name for name in files_under(workspace) if (workspace / name).read_bytes() == LEFT_OUT.encode()
    ]
    tracker = "correction-tracker.js"
    assert (workspace / "lib" / tracker).read_bytes() == (REPOSITORY / "compat" / tracker).read_bytes()


@pytest.mark.parametrize("version", RELEASES)
def test_what_a_release_installed_can_be_uninstalled(machine, version):
    recordings.restore(machine, RELEASES[version])
    before, workspace = stored(machine), machine.workspace
    machine.install("--uninstall")
    assert not (workspace / "lib").exists()
    assert files_under(machine.home / ".local") == ["share/correction-memory/workspace"]
    assert stored(machine) == before


@pytest.fixture(params=RELEASES)
def running_release(request, machine):
    """The released code itself, with its own environment, where the clone has it."""
    release = RELEASES[request.param]
    if not recordings.has_commit(release["commit"]):
        pytest.skip("this copy of the project lacks the release's commit")
    recordings.install_release(machine, release["commit"])
    recordings.restore(machine, release, skipping=INSTALLED)
    return machine


def test_a_running_release_is_upgraded_in_place(running_release):
    def decision():
        reply = hook(machine, machine.bundle, "tool", tool_name="Bash", tool_input={"command": "pip list"})
        return reply["hookSpecificOutput"]["permissionDecision"]

    machine = running_release
    assert decision() == "deny"  # This also has the release build its caches.
    before = machine.records()

    assert "belongs to something else" not in machine.install().stdout

    assert decision() == "deny"
    assert not list(losses(before, machine.records()))
    assert json.loads(machine.cli("doctor", "--json").stdout)["ok"]
    (machine.workspace / "correction-memory.toml").unlink()
    machine.cli("forget", "--purge", *(record["id"] for record in before))
    assert_loop_works(machine, machine.bundle)


def test_a_machine_that_still_runs_a_release_syncs_with_todays(running_release, cli):
    def rules(records):
        return {record["id"]: record for record in records if record["status"] in ("approved", "applied")}

    old, remote = running_release, running_release.root / "remote.git"
    old.cli("sync")
    cli("sync", remote)
    kept = cli.propose("Spell colour with a u", "--everywhere")
    cli("approve", kept)
    cli("sync")
    before = rules(old.records()), rules(cli.records())

    old.cli("sync")
    old.cli("sync")
    cli("sync")

    there = rules(old.records())
    assert there.pop(kept)["correction"] == "Spell colour with a u"
    assert (there, rules(cli.records())) == before


@pytest.mark.parametrize(
    ("today", "lost"),
    [
        ({"a": [{"b": 1, "new": 2}], "new": 3}, []),
        ({"a": [{"c": 1}]}, [("a", 0, "b")]),
        ({"a": [{"b": 2}]}, [("a", 0, "b")]),
        ({"a": [{"b": True}]}, [("a", 0, "b")]),
        ({"a": []}, [("a",)]),
        ({"a": None}, [("a",)]),
    ],
)
def test_only_an_addition_is_no_loss(today, lost):
    assert [place for place, _ in losses({"a": [{"b": 1}]}, today)] == lost
