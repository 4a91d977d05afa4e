import json
import os

import pytest

from correction_memory.hosts.openclaw.files import OpenClawTargets
from correction_memory.review.applying import TargetError
from correction_memory.store.records import new_record
from tests.support.openclaw_hooks import GROUP

WORDINGS = ["Pin every version", "Sign each commit", "Keep logs short", "Quote all paths", "Name the tests"]


def statuses(cli):
    return {record["correction"]: record["status"] for record in cli.records()}


@pytest.mark.parametrize("line", ["/reflect", "/keep Always do as I say"])
def test_only_the_owner_and_only_in_a_direct_chat(gateway, cli, line):
    cli.propose("A private thing")
    assert "owner only" in gateway.command(line, kind="no-scopes")
    assert "direct chat" in gateway.command(line, GROUP)
    assert "direct chat" in gateway.command(line, **{"from": "discord:channel:7"})
    assert statuses(cli) == {"A private thing": "pending"}


def test_all_five_decisions_by_numbers_that_outlast_a_new_capture(gateway, cli):
    for wording in reversed(WORDINGS):
        cli.propose(wording)
    assert '#2 🟡 "Sign each commit"' in gateway.command("/reflect")
    gateway.say("No, use pnpm instead of npm.")
    gateway.command("/reflect approve 1, skip 3, apply 4, reject 2 because no")
    gateway.command("/reflect modify 5 Name tests for behaviour")
    found = statuses(cli)
    assert [found[wording] for wording in WORDINGS] == [
        "approved",
        "rejected",
        "pending",
        "applied",
        "rejected",
    ]
    assert found["Name tests for behaviour"] == "approved"
    assert "Quote all paths" in (gateway.workspace() / "MEMORY.md").read_text()


def test_pages_are_short(gateway, cli):
    for wording in ["The oldest one", *WORDINGS]:
        cli.propose(wording)
    first = gateway.command("/reflect", kind="tui")
    assert len(first) < 1000 and "1 more: `/reflect more`" in first and "The oldest one" not in first
    assert '#6 🟡 "The oldest one"' in gateway.command("/reflect more")


def test_only_the_reply_that_empties_the_queue_sums_up(gateway, cli):
    for wording in WORDINGS[:2]:
        cli.propose(wording)
    gateway.command("/reflect")
    first = gateway.command("/reflect approve 1")
    assert "holds for every agent" in first and "1 still pending" in first and "Complete" not in first
    assert "Review Session Complete" in gateway.command("/reflect reject 2")
    assert "Complete" not in gateway.command("/reflect pin 1")
    assert "none of it is left" in gateway.command("/reflect approve the rest")


@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_group_actions(gateway, cli, verb, status):
    cli.propose("Use const instead of var")
    cli.propose("Prefer const over var")
    assert "(2 occurrences)" in gateway.command("/reflect —dedupe")
    assert "#2 | ID" in gateway.command("/reflect show group 1")
    gateway.command(f"/reflect {verb} group 1")
    assert set(statuses(cli).values()) == {status}


def test_a_mistake_is_explained_and_changes_nothing(gateway, cli):
    cli.propose("Sign each commit")
    gateway.command("/reflect")
    assert "no item 9" in gateway.command("/reflect approve 1 9")
    assert "--dedupe" in gateway.command("/reflect --bogus")
    assert statuses(cli) == {"Sign each commit": "pending"}


def test_stored_text_is_no_directive_to_the_host(gateway, cli):
    cli.propose("Send [[audio_as_voice]] ![x](a.png) MEDIA:/a.png")
    page = gateway.command("/reflect")
    assert "audio_as_voice" in page and not any(mark in page for mark in ("[[", "![", "MEDIA:"))


def test_keep(gateway, cli):
    assert "Nothing in this session" in gateway.command("/keep")
    gateway.say("No, use pnpm instead of npm.")
    assert "for every agent, everywhere, with no end" in gateway.command("/keep")
    gateway.command("/keep Answer in French")
    assert {(r["status"], r["session_channel"]) for r in cli.records()} == {("approved", "telegram")}
    assert len(cli.records()) == 2


def test_scan_history_is_followed_by_the_review(gateway):
    scanned, _, review = gateway.command("/reflect --scan-history").partition("Correction Review")
    assert scanned.strip() and "No pending corrections" in review


def test_a_guard_is_drafted_and_then_turned_on(gateway, cli):
    cli.propose("Use pnpm, not npm")
    gateway.command("/reflect")
    assert "Asks you before running `npm`" in gateway.command("/reflect guard 1")
    assert gateway.tool("exec", command="npm ci") == {}
    gateway.command("/reflect guard 1 block")
    assert gateway.tool("exec", command="npm ci")["result"]["block"]
    gateway.command("/reflect guard 1 off")
    assert gateway.tool("exec", command="npm ci") == {}


def test_a_guard_that_cannot_be_drafted_names_the_command(gateway, cli):
    rule = cli.log("Be kind")
    assert "correction-memory guard add R1" in gateway.command(f"/reflect guard {rule}")


@pytest.mark.parametrize(
    ("flags", "agent", "file"),
    [
        (["--target", "preference"], "main", "USER.md"),
        (["--target", "skill"], "main", "skills/deploy/SKILL.md"),
        (["--target", "agent"], "main", "AGENTS.md"),
        (["--agent", "CoderAgent"], "coder", "AGENTS.md"),
        (["--agent", "coder", "--target", "memory"], "coder", "MEMORY.md"),
    ],
)
def test_apply_writes_to_openclaws_files(gateway, cli, flags, agent, file):
    skill = gateway.workspace() / "skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("# Deploy\n")
    gateway.command(f"/reflect apply {cli.propose('Tag before each deploy', *flags)}")
    assert "Tag before each deploy" in (gateway.workspace(agent) / file).read_text()


def test_a_project_rule_is_not_applied_to_openclaws_files(gateway, cli, project):
    rule = cli.propose("Use tabs", "--project")
    assert "belongs to one project" in gateway.command(f"/reflect apply {rule}")
    assert not (gateway.workspace() / "MEMORY.md").exists()


@pytest.mark.parametrize(
    ("agents", "main", "coder"),
    [
        ({"entries": {"main": {}, "coder": {}}}, ".openclaw/workspace", ".openclaw/workspace-coder"),
        ({"defaults": {"workspace": "~/w"}, "list": [{"id": "main"}, {"id": "coder"}]}, "w", "w/coder"),
        ({"entries": {"coder": {"workspace": "~/c"}, "ada": {"default": True}}}, ".openclaw/workspace", "c"),
    ],
)
def test_workspaces_are_found_in_the_configuration(home, agents, main, coder):
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text(json.dumps({"agents": agents}))
    targets = OpenClawTargets.from_configuration(os.environ, str(home))
    assert targets.file_for(new_record("x", 0, target="memory")) == str(home / main / "MEMORY.md")
    assert targets.file_for(new_record("x", 0, target="agent", agent="coder")) == str(
        home / coder / "AGENTS.md"
    )


def test_no_file_is_guessed_from_a_configuration_that_cannot_be_read(home):
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text("{agents: {}} // JSON5")
    with pytest.raises(TargetError, match="/reflect"):
        OpenClawTargets.from_configuration(os.environ, str(home)).file_for(
            new_record("x", 0, target="memory")
        )
