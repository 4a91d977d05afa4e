"""Installed over what a release installed and wrote, the code still offers all that the release did."""

import copy
import json
import re
import time
import uuid
from fnmatch import fnmatchcase
from types import SimpleNamespace

import pytest

from tests.release import recordings
from tests.release.recordings import INSTALLED, LEFT_OUT, STORE, losses
from tests.support.claude_hooks import ClaudeHooks
from tests.support.downloads import REPOSITORY
from tests.support.installs import assert_loop_works, files_under, hook

RELEASES = recordings.load_all()
# Places where another value breaks no promise. The key must still be there.
MAY_DIFFER = {
    "answers/*detect*/json/confidence": "the detector is trained again",
    "answers/audit --json/json/rules/*": "a model now finds and drafts the rules",
    "answers/doctor --json/json/checks*": "checks come and go; their keys have a test below",
}
# Defaults that are no longer declared on the flag. Each has a test of its effect below.
MOVED = {"commands/guard/add/--level/default"}
# The changelog has the upgrade step for each.
REMOVED = {"commands/sweep"}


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
    """The recording, with what has changed on purpose since."""
    settings = json.dumps(release["settings"]).replace('"budget": 4000', '"budget": 9500')
    answers = copy.deepcopy(release["answers"])
    for question, answer in answers.items():
        for prose in {"text", "returns"} & answer.keys() if "preamble" in question else ():
            # A model took the bare issue for an order.
            answer[prose] = answer[prose].replace("** use pip\n", '** The user ruled out "use pip"\n')
        for line in answer["json"] if question.startswith("export") else ():
            if "more_guards" in line:  # These were kept apart from release 0.1, which would misread them.
                line["guards"] = [*line.get("guards", []), *line.pop("more_guards")]
    return {**release, "settings": json.loads(settings), "answers": answers}


def with_preambles_sorted(recording):
    """A rule that was said again now heads the others, and a hint on runs may follow them all."""
    answers = copy.deepcopy(recording["answers"])
    for question, answer in answers.items():
        for prose in {"text", "returns"} & answer.keys() if "preamble" in question else ():
            entries = re.split(r"(?m)^\d+\. ", answer[prose].partition("A required run counts")[0])
            answer[prose] = sorted(entry.strip() for entry in entries)
    return {**recording, "answers": answers}


def broken_promises(release, report, part):
    before = with_preambles_sorted(promised(release))
    lost = losses(before[part], with_preambles_sorted(report)[part], (part,))
    found = (("/".join(map(str, place)), what) for place, what in lost)
    return [
        f"{place} {what}"
        for place, what in found
        if place not in MOVED | REMOVED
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


@pytest.fixture(scope="module")
def after_0_2(new_machine, first_install):
    """Release 0.2's workspace, which has a guard of every kind, and its project, under today's code."""
    with new_machine() as machine:
        machine.copy_environment(first_install)
        recordings.restore(machine, RELEASES["0.2.0"])
        machine.install()
        yield machine


@pytest.fixture
def session(after_0_2, monkeypatch, request):
    monkeypatch.setenv("CORRECTION_MEMORY_WORKSPACE", str(after_0_2.workspace))
    monkeypatch.setattr(time, "time", lambda: RELEASES["0.2.0"]["now"])
    hooks = ClaudeHooks(request.getfixturevalue("home"), after_0_2.project, uuid.uuid4().hex)
    hooks.start()
    hooks.type("Carry on.")
    return hooks


def decision(session, tool, **given):
    if "file_path" in given:
        given["file_path"] = str(session.project / given["file_path"])
    return session.fire("PreToolUse.Bash", tool_name=tool, tool_input=given).output.get("permissionDecision")


def edit(session, name):
    call = {"tool_name": "Write", "tool_input": {"file_path": str(session.project / name), "content": "new"}}
    session.fire("PreToolUse.Write", tool_use_id="edit", **call)
    (session.project / name).write_text(uuid.uuid4().hex)
    session.fire(
        "PreToolUse.Write", hook_event_name="PostToolUse", tool_use_id="edit", tool_response={}, **call
    )
    done = {**call, "tool_use_id": "edit", "tool_response": "File created successfully"}
    session.fire("PostToolBatch.user-rejection", tool_calls=[done])


@pytest.mark.parametrize(
    ("stopped", "innocent"),
    [
        ("pip install rich", "uv add rich"),
        ("with-env pip list", "with-env ls"),
        ("git push", "git fetch"),
        ("git rebase topic", "git status"),
        ("pytest", "uv run pytest"),
        ("aws s3 ls", "aws s3 ls --region eu-west-1"),
        ("yarn install", "curl --version && make"),  # Of the team's rules, one is muted and one not trusted.
    ],
)
def test_the_guards_on_commands_and_the_trust_of_0_2_hold(session, stopped, innocent):
    assert decision(session, "Bash", command=stopped) == "deny"
    assert decision(session, "Bash", command=innocent) is None


def test_the_guards_on_files_and_tools_of_0_2_hold(session):
    assert decision(session, "Write", file_path="dist/app.js", content="1") == "ask"
    assert decision(session, "Write", file_path="NOTES.md", content="1") == "deny"
    assert decision(session, "Write", file_path="CLAUDE.md", content="1") is None
    assert decision(session, "Write", file_path="a.js", content="debugger;") == "deny"
    assert decision(session, "Write", file_path="a.js", content="debuggers") is None
    assert decision(session, "mcp__playwright__click") == "deny"
    assert decision(session, "mcp__playwright__close") is None


def test_the_guards_of_0_2_that_follow_a_session_hold(session):
    assert "apologise" in json.dumps(session.fire("Stop", last_assistant_message="Sorry about that."))
    session.type("Add the flag, and push it.")
    assert decision(session, "Bash", command="git push") is None
    edit(session, "flags.go")
    edit(session, "api.proto")
    assert decision(session, "Bash", command="git commit -am Flag") == "deny"
    owed = json.dumps(session.fire("Stop", last_assistant_message="Done."))
    assert "buf generate" in owed and "Document each flag" in owed


def test_what_0_2_synced_arrives_whole_on_a_new_machine(after_0_2, cli):
    def guards(records):
        return {
            each["correction"]: sorted(map(json.dumps, each["guards"]))
            for each in records
            if not each["team"]
        }

    cli("sync", after_0_2.root / "remote.git")
    here, there = guards(cli.records()), guards(after_0_2.records())
    assert sum(map(len, here.values())) == 14
    assert here.items() <= there.items()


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


@pytest.mark.release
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


@pytest.mark.release
@pytest.mark.parametrize("running_release", list(RELEASES)[-1:], indirect=True)
def test_a_machine_that_still_runs_the_last_release_syncs_with_todays(running_release, cli):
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
    for record in there.values():  # Release 0.2 may list a guard twice, which changes nothing that it does.
        record["guards"] = list({json.dumps(guard): guard for guard in record["guards"]}.values())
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
