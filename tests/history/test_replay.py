import pytest

from correction_memory.context import Context
from correction_memory.history import replay as replaying
from correction_memory.hosts import HOSTS
from correction_memory.store.records import new_record
from tests.support.seeding import make_repository
from tests.support.transcripts import bash, chat_call, row, tool_use

NO_PIP = {"level": "ask", "command": "pip"}


@pytest.fixture
def replay(store):
    return lambda guard=NO_PIP, **rule: replaying.describe_replay(
        store, Context(HOSTS).histories(), new_record("A rule.", 0, **rule), guard
    )


def test_it_counts_and_shows_the_newest_first(past, replay):
    copied = bash("pip install old", days_ago=9)
    past.add(copied, bash("grep pip README.md"), bash("cd api && pip install new"), b"{oops\n")
    past.add(copied, session="forked")

    summary, first, second, covered = replay().splitlines()

    assert summary == "It would have stopped 2 of 3 past shell commands (by every agent, everywhere)."
    assert (first[14:], second[14:]) == ("cd api && pip install new", "pip install old")
    assert covered == "Covered: 2 Claude Code transcripts."


@pytest.mark.parametrize(("agent", "share"), [(None, "3 of 3"), ("main", "1 of 1"), ("Explore", "2 of 2")])
def test_it_follows_the_rules_agent(agent, share, past, replay):
    past.add(bash("pip list"))
    past.add_subagent("Explore", "List the files.", bash("pip list"), bash("pip show x"))
    assert share in replay(agent=agent)


def test_a_subagent_is_also_known_by_its_task(past, replay):
    past.add_subagent("general-purpose", "Write code for the parser.", bash("pip list"))
    assert "1 of 1" in replay(agent="CoderAgent")


def test_it_follows_the_rules_project(past, replay, project, tmp_path):
    web = make_repository(tmp_path / "web")
    past.add(bash("pip list", cwd=str(project / "src")), bash("pip list", cwd=str(web)))
    assert "1 of 1" in replay(project=str(project))


def test_a_past_write_is_not_compared_with_todays_file(past, replay, project):
    (project / "app.js").write_text("console.log(1)")
    created = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "File created successfully"}
    write = tool_use("Write", {"file_path": str(project / "app.js"), "content": "console.log(1)"})
    past.add(write, row("user", [created]))
    assert "1 of 1 past edit" in replay({"level": "ask", "text": "console.log"})


def test_examples_are_few_short_and_redacted(past, replay):
    past.add(*(bash(f"pip install {n} --token ghp_{'a1B2' * 9} {'x' * 500}") for n in range(20)))
    text = replay()
    assert len(text) < 800
    assert "a1B2" not in text


def test_it_says_when_time_ran_out(past, replay, monkeypatch):
    monkeypatch.setattr(replaying, "_SECONDS", -1)
    past.add(bash("pip list"), bash("pip list"))
    assert "0 of 1 Claude Code transcript (the newest first)" in replay()


def test_no_history(replay):
    assert replay().startswith("No past shell commands")


def test_openclaw_is_replayed_for_a_rule_that_came_from_it(past, replay, openclaw):
    past.add(bash("ls"))
    wrapped = {"id": "exec", "args": {"command": "pip install x"}}
    openclaw.add(chat_call("exec", {"command": "pip list"}), chat_call("tool_call", wrapped))

    assert "not OpenClaw" in replay(session_channel="claude-code")
    assert "2 of 3" in replay(session_channel="telegram")
    (openclaw.folder / "down").touch()
    assert "Gateway does not answer" in replay(session_channel="telegram")


def answered(command, output="ok", **fields):
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": output, **fields}
    return bash(command), row("user", [result])


def test_many_guards_of_every_kind_follow_a_session_in_one_pass(past, store, project):
    written = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "File created successfully"}
    past.add(
        row("user", "add the cart and commit it"),
        *(tool_use("Write", {"file_path": str(project / "a.go"), "content": "x"}), row("user", [written])),
        *answered("make check", "Exit code 2", is_error=True),
        *answered("git commit -m first"),
        row("assistant", [{"type": "text", "text": "Done — all good."}]),
        row("user", "look again"),
        *answered("make check"),
        *answered("git commit -m second"),
        tool_use("mcp__db__run", {}),
    )
    expected = [
        ({"command": "git commit", "first_run": ["make check"]}, "git commit -m first"),
        ({"command": "git commit", "unless_asked": ["commit"]}, "git commit -m second"),
        ({"path": "*.go", "then_run": ["make check"]}, "Done — all good."),
        ({"reply": True, "text": "—"}, "Done — all good."),
        ({"path": "*.go", "new": True}, "edit of /"),
        ({"tool": "mcp__db__*"}, "mcp__db__run"),
    ]
    record = new_record("A rule.", 0, guards=[guard for guard, _ in expected])
    replay = replaying.Replay(store.settings, [record])
    hits = sorted(
        replay.hits(Context(HOSTS).histories("claude")[0], sure_only=False), key=lambda hit: hit.guard
    )

    assert [hit.guard for hit in hits] == list(range(len(expected)))
    assert all(hit.summary.startswith(example) for hit, (_, example) in zip(hits, expected))
