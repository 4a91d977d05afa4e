import json

import pytest

from correction_memory.context import Context
from correction_memory.history.past import PastCall, Prompt
from correction_memory.hosts import HOSTS
from tests.history.auditing import rule_at, write
from tests.support.seeding import make_repository


@pytest.fixture
def steps(recorded_sessions, workspace):
    [history] = Context.here(HOSTS).histories("codex")
    return [step for transcript in history.transcripts() for step in transcript.steps() if step]


def test_only_typed_messages_are_prompts(steps):
    assert sorted(step.text for step in steps if isinstance(step, Prompt)) == [
        "$probe:review my words/keep now",
        "No, use uv instead of pip.",
        "SHELL go",
        "SLOW one",
        "SPAWN please",
    ]


def test_calls_have_their_folder_outcome_and_edits(steps, project):
    calls = [step for step in steps if isinstance(step, PastCall)]
    [failed] = [past for past in calls if past.result.outcome == "failed"]
    assert (failed.call.command, failed.call.cwd) == ("pwd; exit 3", str(project / "src"))
    edits = [(e.path.rpartition("/")[2], e.new, e.removes) for past in calls for e in past.call.edits]
    assert edits[2:5] == [("a.txt", "", True), ("c.txt", "uno", False), ("b.txt", "", True)]
    [moved] = [edit for past in calls for edit in past.call.edits if edit.moved_from]
    assert (moved.path[-5:], moved.moved_from[-5:]) == ("c.txt", "a.txt")
    assert [past.call.reply for past in calls if past.actor] == ["child done"]


@pytest.mark.parametrize("is_named", [False, True])
def test_scan_reads_them_once(recorded_sessions, cli, project, is_named):
    for _ in range(2):
        assert "unknown" not in str(cli("scan", *[recorded_sessions] * is_named))
    [record] = cli.records()
    assert (record["session_channel"], record["project"], record["count"]) == ("codex", str(project), 1)


def test_audit_reads_the_files_that_codex_loads(recorded_sessions, cli, project):
    (project / "CLAUDE.md").write_text("Notes.\n")
    (project / "AGENTS.md").write_text("- Never run `ls`.\n")
    (project / "AGENTS.override.md").write_text("- Never run `sleep`.\n")
    [rule] = json.loads(cli("audit", "--json").out)["rules"]
    assert rule["file"].endswith("AGENTS.override.md") and rule["broken"] + rule["before"] == 1


@pytest.mark.parametrize(
    ("commands", "broken"),
    [
        (["git status"], 1),
        (["git checkout -b topic"], 0),
        (["gh pr checkout 12"], 0),
        (["git switch topic", "git switch main"], 1),
        (["git checkout -- app.py"], 1),
        (["git switch topic", "git switch main # elsewhere"], 0),
    ],
)
def test_the_audit_follows_the_branch_that_codex_records_once(cli, home, project, commands, broken):
    write(project / "AGENTS.md", "- Never push to main")
    facts = {"id": "s", "cwd": str(project), "source": "cli", "git": {"branch": "main"}}
    rows = [{"type": "session_meta", "payload": facts}]
    for command in [*commands, "git push"]:
        item = {"type": "CommandExecution", "id": command, "command": ["bash", "-lc", command]}
        item.update(status="completed", exit_code=0)
        if "elsewhere" in command:
            item["cwd"] = make_repository(project.with_name("notes")).as_uri()
        rows.append({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
    write(
        home / ".codex/sessions/rollout-s.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows), days_ago=0
    )
    assert rule_at(cli, 1)["broken"] == broken


def test_apply_goes_to_agents_md_where_codex_is_the_only_host(recorded_sessions, cli, project, home):
    cli("apply", cli.propose("Use uv"), "--target", "memory")
    cli("apply", cli.propose("Reply briefly", "--target", "preference"))
    assert "Use uv" in (project / "AGENTS.md").read_text()
    assert "Reply briefly" in (home / ".codex/AGENTS.md").read_text()
