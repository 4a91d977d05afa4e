"""Threads of older versions, as those wrote them and as `codex migrate-rollouts` leaves them."""

import json

import pytest

from correction_memory.context import Context
from correction_memory.history.past import PastCall, Prompt, UnseenWork
from correction_memory.hosts import HOSTS
from tests.codex.conftest import PAYLOADS
from tests.history.auditing import rule_at, write
from tests.support.repositories import Repository


@pytest.fixture
def lay(home, project, workspace):
    def lay(name, text):
        write(home / ".codex/sessions" / name, text.replace("/home/user/project", str(project)), days_ago=0)

    return lay


@pytest.fixture
def thread(lay, project):
    def thread(*events, name="s", **facts):
        rows = [("session_meta", {"id": name, "cwd": str(project), "source": "cli", **facts})]
        for event in events:
            rows += event if isinstance(event, list) else [("event_msg", event)]
        lay(f"{name}.jsonl", "".join(json.dumps({"type": kind, "payload": p}) + "\n" for kind, p in rows))

    return thread


def called(tool, given, output, call_id=None):
    call = {"type": "function_call", "name": tool, "arguments": json.dumps(given)}
    if isinstance(given, str):
        call = {"type": "custom_tool_call", "name": tool, "input": given}
    result = {"type": f"{call['type']}_output", "output": output}
    return [("response_item", {**each, "call_id": call_id or str(given)}) for each in (call, result)]


def ran(command, status="Process exited with code 0", **more):
    return called("exec_command", {"cmd": command}, f"Chunk ID: 1\n{status}\nOutput:\n", **more)


def script(source, output="Script completed\nOutput:\n"):
    return called("exec", source, [{"type": "input_text", "text": output}])


def steps():
    [history] = Context.here(HOSTS).histories("codex")
    return [step for transcript in history.transcripts() for step in transcript.steps() if step]


def calls():
    return [step for step in steps() if isinstance(step, PastCall) and not step.call.reply]


@pytest.mark.parametrize("version", ["0.122", "0.122-migrated"])
def test_direct_calls_are_read_with_their_results(lay, version, project):
    for path in (PAYLOADS / version).iterdir():
        lay(path.name, path.read_text())
    assert [step.text for step in steps() if isinstance(step, Prompt)] == ["Add the file"]
    assert [(past.call.summary(), past.result.outcome, bool(past.actor)) for past in calls()] == [
        ("edit of a.txt", "succeeded", False),
        ("edit of missing.txt", "unfinished", False),
        ("cat a.txt; exit 3", "failed", False),
        ("pwd", "succeeded", False),
        ("sleep 3; echo slept", "running", False),
        ("spawn_agent", "ran", False),
        ("ls", "succeeded", True),
    ]
    assert calls()[3].call.cwd == str(project / "src")


@pytest.mark.parametrize("version", ["0.144-resumed", "0.144-migrated"])
def test_the_commands_of_a_script_are_read(lay, version, project):
    lay("main.jsonl", (PAYLOADS / version / "main.jsonl").read_text())
    assert [(past.call.summary(), past.call.cwd, past.result.outcome) for past in calls()] == [
        (f"edit of {project}/a.txt", str(project), "succeeded"),
        ('cat "a.txt"', str(project / "src"), "ran"),
        ("echo again; exit 4", str(project), "ran"),
    ]


@pytest.mark.parametrize(
    ("source", "commands"),
    [
        ("await tools.shell_command({ command: `a\nb`, timeout_ms: 5 })", ["a\nb"]),
        ("""tools.exec_command({"cmd": "echo \\"{a, b}\\"\\nls", tty: true})""", ['echo "{a, b}"\nls']),
        (
            "const cmd = 'ls';\nawait tools.exec_command({cmd}); tools.exec_command({cmd: 'pwd'})",
            ["ls", "pwd"],
        ),
        ("""// It's tools.exec_command({cmd: "a"})\ntext("tools.exec_command({cmd: 'b'})")""", []),
        ("/* tools.exec_command({cmd: 'a'}) */ tools.exec_command({cmd: 'b \\u0026'})", ["b &"]),
        ("tools.exec_command({cmd: `git push ${remote}`})", [None]),
        ("tools.exec_command({cmd: 'git push ' + remote})", [None]),
        ("tools.exec_command({cmd: 'git push', workdir: other})", [None]),
        ("jobs.map(job => tools.exec_command(job))", [None]),
    ],
)
def test_a_command_that_a_script_works_out_is_unseen_work(thread, source, commands):
    thread(script(source))
    assert [None if isinstance(step, UnseenWork) else step.call.command for step in steps()] == commands


def test_a_call_that_is_on_record_twice_counts_once(thread):
    end = {"type": "exec_command_end", "command": ["zsh", "-lc", "ls"], "exit_code": 0}
    call, output = ran("ls", call_id="a")
    start, finish = script("tools.exec_command({cmd: 'ls'})")
    thread([call], {**end, "call_id": "a"}, [output], [start], {**end, "call_id": "b"}, [finish])
    assert [past.call.command for past in calls()] == ["ls", "ls"]


def test_the_oldest_shell_tool_is_read(thread):
    output = json.dumps({"output": "no", "metadata": {"exit_code": 1}})
    thread(called("shell", {"command": ["bash", "-lc", "make"]}, output))
    assert [(past.call.command, *past.result[:2]) for past in calls()] == [("make", "failed", "no")]


def test_a_fork_does_not_repeat_its_parent(thread):
    copied = [{"type": "task_started", "turn_id": "02"}, {"type": "user_message", "message": "Go"}, ran("ls")]
    thread(*copied, name="01")
    thread(*copied, {"type": "task_started", "turn_id": "04"}, ran("pwd"), name="03", forked_from_id="01")
    assert sorted(past.call.command for past in calls()) == ["ls", "pwd"]
    assert sum(isinstance(step, Prompt) for step in steps()) == 1


PATCH = called("apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x", "Exit code: 0\nOutput:\nSuccess")
THROWN = "Script failed\nOutput:\n\nScript error:\nExit code: 1\nOutput:\n"
STARTED = ran("pytest", "Process running with session ID 7")


def polled(code):
    return called(
        "write_stdin", {"session_id": 7, "chars": ""}, f"Process exited with code {code}\nOutput:\n"
    )


@pytest.mark.parametrize(
    ("between", "broken"),
    [
        ([], 1),
        ([STARTED], 0),
        ([STARTED, polled(0)], 0),
        ([STARTED, polled(1)], 1),
        ([script("tools.exec_command({cmd: check})")], 0),
        ([script("tools.shell_command({command: 'pytest'})", THROWN)], 1),
        ([{"type": "exec_command_end", "source": "user_shell", "command": ["pytest"]}], 0),
        ([{"type": "exec_command_end", "source": "user_shell", "command": ["ls"]}], 1),
    ],
)
def test_the_audit_follows_a_run_to_its_end(thread, cli, project, between, broken):
    write(project / "AGENTS.md", "- Run `pytest` before you commit")
    thread(PATCH, *between, ran("git commit -am x"))
    assert rule_at(cli, 1)["broken"] == broken


def test_a_subagents_subagent_belongs_to_the_session(thread):
    thread(ran("ls"), name="01")
    for name, parent in (("02", "01"), ("03", "02")):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        thread({"type": "user_message", "message": "Push it"}, ran(f"echo {name}"), name=name, source=source)
    [history] = Context.here(HOSTS).histories("codex")
    assert sorted(len(list(filter(None, each.steps()))) for each in history.transcripts()) == [0, 0, 3]


def test_scan_reads_the_request_and_not_the_selected_lines(thread, cli):
    selection = "# Context from my IDE setup:\n\n## Active selection of the file:\nNever use tabs again\n"
    thread({"type": "user_message", "message": f"{selection}\n## My request for Codex:\nNever use eval\n"})
    cli("scan")
    assert [record["correction"] for record in cli.records()] == ["Never use eval"]


@pytest.mark.parametrize(
    ("url", "broken"), [("git@github.com:Ada/shop.git", 1), ("git@github.com:ada/blog", 0), ("a\0", 0)]
)
def test_a_thread_in_a_removed_worktree_counts_for_its_repository(thread, cli, project, home, url, broken):
    Repository(project).git("remote", "add", "origin", "https://github.com/ada/shop")
    write(project / "AGENTS.md", "- Never edit `dist/`")
    gone = home / ".codex/worktrees/9a6a/shop"
    patch = called("apply_patch", f"*** Add File: {gone}/dist/a.js\n+x", "Exit code: 0\nOutput:\n")
    thread(patch, cwd=str(gone), git={"repository_url": url})
    assert rule_at(cli, 1)["broken"] == broken


def test_confirm_is_shown_how_a_polled_command_ended(thread, cli, project, model):
    write(project / "AGENTS.md", "- Never run `pytest`")
    guards = [{"command": "pytest"}]
    model.answer("draft", {"rules": [{"line": 1, "rule": "Never run pytest", "guards": guards}]})
    thread(STARTED, polled(1))
    cli("audit")
    [question] = model.asked("confirm")
    assert "It then failed" in question


@pytest.mark.parametrize(
    ("command", "output", "broken"),
    [
        ("git add . && git commit -m x", "Checking.\n[topic 4b63c50] x\n", 0),
        ("git status -sb", "## topic...origin/topic\n", 0),
        ("git status", "On branch topic\n", 0),
        ("git status", "On branch main\n", 1),
        ("git status --short; cat NOTES.md", " M a\n## topic\n", 1),
        ("git commit -am x && git checkout main", "[topic 4b63c50] x\n", 1),
        ("git status -s && git -C ../docs commit -am x", "[topic 4b63c50] x\n", 1),
        ("cd ../other && git status", "On branch topic\n", 1),
    ],
)
def test_git_shows_that_the_user_has_switched_branches(thread, cli, project, command, output, broken):
    write(project / "AGENTS.md", "- Never push to main")
    shown = called("exec_command", {"cmd": command}, f"Process exited with code 0\nOutput:\n{output}")
    thread(shown, ran("git push"), git={"branch": "main"})
    assert rule_at(cli, 1)["broken"] == broken


def test_a_removed_worktree_keeps_its_subfolder_and_its_neighbours(thread, project, home):
    repository = Repository(project)
    repository.git("remote", "add", "origin", "https://github.com/ada/shop")
    repository.commit({"web/a": "", "shop/a": ""})
    for folder in ("shop", "shop/web"):
        work = ran(f"ls {home}/shop/a {home}/shop-docs")
        thread(work, cwd=f"{home}/{folder}", git={"repository_url": "https://github.com/ada/shop"})
        [past] = calls()
        assert past.call.command == f"ls {project}/a {home}/shop-docs"
        assert past.call.cwd == str(project) + folder.removeprefix("shop")


@pytest.mark.parametrize("folder", ["lib", "gone"])
def test_a_second_remote_does_not_open_its_project_to_the_model(thread, cli, project, home, model, folder):
    url = "https://github.com/acme/lib"
    Repository(home / "lib").git("remote", "add", "origin", url)
    shop = Repository(project)
    shop.git("remote", "add", "origin", "https://github.com/ada/shop")
    shop.git("remote", "add", "lib", url)
    write(home / ".codex/AGENTS.md", "- Never run `npm`")
    model.answer("draft", {"rules": [{"line": 1, "rule": "Never run npm", "guards": [{"command": "npm"}]}]})
    thread(ran("npm i"), cwd=str(home / folder), git={"repository_url": url})
    assert rule_at(cli, 1)["broken"] == 1
    assert not model.asked("confirm")


def test_a_command_after_a_condition_may_not_have_run(thread):
    thread(script("await tools.exec_command({cmd: 'a'}); if (no) await tools.exec_command({cmd: 'b'})"))
    assert [past.result.has_run for past in calls()] == [True, False]


def test_an_id_that_is_used_again_is_another_call(thread):
    thread(ran("ls", call_id="call_0"), ran("pwd", call_id="call_0"))
    assert [past.call.command for past in calls()] == ["ls", "pwd"]


def test_a_new_release_reads_what_an_older_one_passed_over(thread, cli, monkeypatch):
    thread({"type": "user_message", "message": "Never use eval"})
    with monkeypatch.context() as older:
        older.setattr("correction_memory.history.scan._READER_VERSION", "1")
        older.setattr("correction_memory.hosts.codex.thread._LEGACY_ITEMS", {})
        cli("scan")
    assert cli.records() == []
    cli("scan")
    assert [record["correction"] for record in cli.records()] == ["Never use eval"]


@pytest.mark.parametrize("mode", ["legacy", "paginated"])
def test_a_dialogs_answers_are_read_with_their_questions(thread, mode):
    questions = [{"id": name, "question": f"{name}?"} for name in ("Push", "Skipped", "Tag")]
    answers = {"Tag": {"answers": ["No"]}, "Push": {"answers": ["Yes", "user_note: to main"]}}
    thread(
        called("request_user_input", {"questions": questions}, json.dumps({"answers": answers})),
        called("request_user_input", {"questions": questions}, "unavailable in Default mode"),
        history_mode=mode,
    )
    found = [(step.previous, step.text, step.is_answer, step.is_typed) for step in steps()]
    assert found == [("Push?", "Yes\nto main", True, False), ("Tag?", "No", True, False)]


def test_confirm_is_shown_the_skill_that_the_user_named(thread, cli, project, model):
    write(project / "AGENTS.md", "- Never push")
    model.answer("draft", {"rules": [{"line": 1, "guards": [{"command": "git push"}]}]})
    text = "<skill>\n<name>shop:release</name>\nTag it, then git push.\n</skill>"
    skill = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    thread({"type": "user_message", "message": "$release"}, [("response_item", skill)], ran("git push"))
    cli("audit")
    [question] = model.asked("confirm")
    assert "From release, which the user had named" in question
    assert "Tag it, then git push." in question
