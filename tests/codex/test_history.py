import json

import pytest

from correction_memory.context import Context
from correction_memory.history.past import PastCall, Prompt
from correction_memory.hosts import HOSTS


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


def test_apply_goes_to_agents_md_where_codex_is_the_only_host(recorded_sessions, cli, project, home):
    cli("apply", cli.propose("Use uv"), "--target", "memory")
    cli("apply", cli.propose("Reply briefly", "--target", "preference"))
    assert "Use uv" in (project / "AGENTS.md").read_text()
    assert "Reply briefly" in (home / ".codex/AGENTS.md").read_text()
