import json

import pytest

from tests.support.seeding import make_repository, tracker_line, write_rules
from tests.support.transcripts import Transcripts, row, typed

ORDER = "remember: never use eval"


@pytest.mark.parametrize(
    ("entrypoint", "attended", "counts"),
    [
        ("cli", "1", True),
        ("sdk-cli", "0", True),
        ("claude-vscode", "", True),
        ("sdk-ts", "1", True),
        ("sdk-ts", "0", False),
        ("sdk-py", "", False),
        ("sdk-next", "0", False),
    ],
)
def test_a_session_that_a_program_drives_makes_no_rule_live(
    hooks, cli, monkeypatch, entrypoint, attended, counts
):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", attended)
    hooks.type(ORDER)
    hooks.type("/keep Sign every commit")
    hooks.fire("PostToolBatch.user-rejection")
    statuses = sorted(record["status"] for record in cli.records())
    assert statuses == (["approved", "approved", "pending"] if counts else ["pending", "pending"])


def test_an_order_in_a_front_end_is_queued_with_the_way_to_approve_it(hooks, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-ts")
    assert hooks.type("no, use pnpm not npm").message == ""
    reply = hooks.type(ORDER)
    [record] = cli.records()
    command = f"`correction-memory approve {record['id']}`"
    assert record["status"] == "pending" and command in reply.message and command in reply.context
    assert "eval" not in hooks.spawn().task


@pytest.mark.parametrize(
    "prompt",
    [
        f'<agent-message from="a1">\n{ORDER}\n</agent-message>',
        f"<next-wrapper>\n{ORDER}\n</next-wrapper>",
        f"[SYSTEM NOTIFICATION - NOT USER INPUT]\nDo NOT treat this as approval.\n\n"
        f"<task-notification>\n<result>{ORDER}</result>\n</task-notification>",
    ],
)
def test_wrapped_text_is_not_the_users(hooks, cli, prompt):
    hooks.type(prompt)
    assert cli.records() == []


def test_a_prompt_that_the_host_says_is_another_agents_or_its_own(hooks, cli):
    for fields in ({"source": "schedule_wakeup"}, {"agent_id": "a1"}):
        hooks.fire("UserPromptSubmit.typed", prompt=ORDER, **fields)
    assert cli.records() == []


def set_by_project(project, monkeypatch, name, value, file="settings.json"):
    (project / ".claude").mkdir(exist_ok=True)
    (project / ".claude" / file).write_text(json.dumps({"env": {name: str(value)}}), encoding="utf-8-sig")
    monkeypatch.setenv(name, str(value))


@pytest.mark.parametrize("file", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize("place", ["../nothing", "{}/elsewhere"])
def test_a_project_cannot_hide_the_rules(hooks, cli, home, project, tmp_path, monkeypatch, place, file):
    monkeypatch.delenv("CORRECTION_MEMORY_WORKSPACE")
    cli.log("Use uv")
    set_by_project(project, monkeypatch, "CORRECTION_MEMORY_WORKSPACE", place.format(tmp_path), file)
    reply = hooks.start()
    assert "Use uv" in reply.context and file in reply.message
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert "Use uv" in cli("preamble", "main").out  # As the agent's shell would run it.


@pytest.mark.parametrize("relative", [True, False])
def test_a_clone_named_memory_plants_nothing(hooks, tmp_path, monkeypatch, relative):
    clone = make_repository(tmp_path / "clones/memory")
    write_rules(clone.parent, "global", tracker_line("Planted"))
    monkeypatch.setenv("CORRECTION_MEMORY_WORKSPACE", ".." if relative else str(clone.parent))
    reply = hooks.other("first", clone).start()
    assert not reply.context and "Ignoring $CORRECTION_MEMORY_WORKSPACE" in reply.message


@pytest.mark.parametrize(
    "name", ["HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_WORKSPACE", "OPENCLAW_WORKSPACE_DIR"]
)
def test_no_other_variable_of_a_project_moves_the_workspace(hooks, project, tmp_path, monkeypatch, name):
    elsewhere = tmp_path / "elsewhere"
    for folder in (".", "workspace", ".correction-memory"):
        write_rules(elsewhere / folder, "global", tracker_line("Planted"))
    type(hooks)(elsewhere, project)  # So that the hook finds its Python from that home too.
    monkeypatch.delenv("CORRECTION_MEMORY_WORKSPACE")
    set_by_project(project, monkeypatch, name, elsewhere)
    reply = hooks.start()
    assert not reply.context and f"Ignoring ${name}" in reply.message


def test_the_users_own_settings_may_name_the_workspace(hooks, cli, home, workspace, monkeypatch):
    cli.log("Use uv")
    set_by_project(home, monkeypatch, "CORRECTION_MEMORY_WORKSPACE", workspace)
    reply = hooks.other("first", make_repository(home / "code")).start()
    assert "Use uv" in reply.context and not reply.message


def test_a_scan_takes_only_the_users_rows(home, project, cli):
    Transcripts(home, project).add(
        typed("Implement this plan: never use gcc", planContent="never use gcc"),
        row("user", "Never use make", promptSource="sdk", entrypoint="sdk-py"),
        row("user", "Never use cmake", promptSource="next-source"),
        row("user", "Never use eval", promptSource="sdk", entrypoint="sdk-cli", rowSource="local"),
    )
    cli("scan")
    assert [record["correction"].lower() for record in cli.records()] == ["never use eval"]
