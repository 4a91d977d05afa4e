"""Which rows of a transcript are the user's words."""

import io
import json
import tracemalloc

import pytest

from correction_memory.history.past import Cursor, Tally
from correction_memory.history.session_files import parse_object, read_lines
from correction_memory.hosts.claude_code.transcripts import ClaudeTranscript
from tests.support.claude_hooks import PAYLOADS
from tests.support.transcripts import bash, row, typed

RULE = "No, use uv instead of pip."
REFUSAL = f"The user doesn't want to proceed with this tool use. To proceed, the user said:\n{RULE}"


def read(path, home, cursor=None):
    tally = Tally()
    return list(
        filter(None, ClaudeTranscript(str(path), str(home)).prompts(cursor or Cursor(), tally))
    ), tally


def result(content, **fields):
    return row("user", [{"type": "tool_result", "tool_use_id": "toolu_1", "content": content, **fields}])


def queued(**fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": RULE, **fields}}


def test_a_recorded_session(home):
    prompts, tally = read(PAYLOADS / "transcript.main.jsonl", home)

    by_text = {prompt.text: prompt for prompt in prompts}
    assert by_text["no, use uv instead of pip"].refused == "Tried Bash: pip install requests"
    assert by_text["no, use uv instead of pip"].previous == "I will install it with pip."
    assert {"no, don't sleep, poll instead", "actually, use uv for everything in this repo"} <= set(by_text)
    assert not any(text.startswith(("<task-", "<bash-", "<local-", "This session")) for text in by_text)
    assert (tally.damaged, tally.unknown) == (0, 0)


@pytest.mark.parametrize("name", ["transcript.subagent.jsonl", "transcript.scheduled-rows.jsonl"])
def test_recorded_rows_that_nobody_typed(name, home):
    assert read(PAYLOADS / name, home)[0] == []


@pytest.mark.parametrize(
    "given",
    [
        row("user", RULE),
        row("user", [{"type": "image", "source": {}}, {"type": "text", "text": RULE}]),
        row("user", RULE, promptSource="sdk", rowSource="local"),
        queued(),
        queued(prompt=[{"type": "text", "text": RULE}], origin={"kind": "human"}),
        result(REFUSAL, is_error=True),
    ],
)
def test_the_users_words_in_every_form(given, past, cli):
    past.add(given)
    assert [record["correction"] for record in cli.json("scan")] == [cli.json("detect", RULE)["correction"]]


@pytest.mark.parametrize(
    "given",
    [
        typed(RULE, isSidechain=True),
        typed(RULE, isMeta=True),
        typed(RULE, isCompactSummary=True),
        typed(RULE, origin={"kind": "task-notification"}),
        row("user", RULE, turnOrigin="scheduled"),
        row("user", f"<task-notification><result>{RULE}</result></task-notification>"),
        row("user", f"<local-command-stdout>{RULE}</local-command-stdout>"),
        row("user", f"<command-message>x</command-message>\n<command-args>{RULE}</command-args>"),
        row("user", f"This session is being continued from a previous conversation.\n{RULE}"),
        row("assistant", RULE),
        queued(commandMode="task-notification"),
        result(RULE, is_error=True),
        result(REFUSAL),
        {"type": "queue-operation", "content": RULE},
    ],
)
def test_words_that_are_not_the_users(given, past, cli):
    past.add(given)
    assert cli.json("scan") == []


def test_one_refusal_of_parallel_calls_is_said_once(past, home):
    refusals = [result(REFUSAL, is_error=True) for _ in range(3)]
    path = past.add(bash("pip install a"), *refusals[:2], bash("pip install b"), refusals[2])
    assert len(read(path, home)[0]) == 2


def test_damaged_and_unknown_lines_are_counted(past, home):
    damaged = [b'{"type": "user", "mess\n', b"[1]\n", b"\xff\0\n", b"[" * 9999 + b"\n", {"type": "user"}]
    odd = typed("half an emoji \ud83d", cwd=7, timestamp=[], uuid={})
    path = past.add(*damaged, b"\n", row("hologram", "hi"), {"type": "new-latch"}, odd, typed(RULE))

    prompts, tally = read(path, home)

    assert (len(prompts), tally.damaged, tally.unknown) == (2, 5, 1)


def test_a_line_that_is_still_being_written_is_read_next_time(past, home):
    line, cursor = past.line(typed(RULE)), Cursor()
    assert read(past.add(line[:50]), home, cursor)[0] == []
    assert [prompt.text for prompt in read(past.add(line[50:]), home, cursor)[0]] == [RULE]


def test_a_rewritten_transcript_is_read_from_its_start(past, home):
    path, cursor = past.add(typed("one")), Cursor()
    read(path, home, cursor)
    path.unlink()
    assert len(read(past.add(typed("two"), typed("three")), home, cursor)[0]) == 2


def test_a_prompt_beside_a_huge_image_is_read_in_little_memory(past, home):
    image = {"type": "image", "source": {"data": "A" * 60_000_000}}
    path = past.add(row("user", [image, {"type": "text", "text": RULE}]), typed("next"))

    tracemalloc.start()
    prompts, tally = read(path, home)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert ([prompt.text for prompt in prompts], tally.bytes) == ([RULE, "next"], path.stat().st_size)
    assert peak < 15_000_000


@pytest.mark.parametrize("padding", range(7))
def test_abridging_never_breaks_an_escape(padding):
    text = "x" * padding + '\\"\n写\\\\' * 250_000 + "end"
    [(line, _)] = read_lines(io.BytesIO(json.dumps({"text": text, "after": 1}).encode() + b"\n"))

    value = parse_object(line)

    assert value["after"] == 1
    assert (value["text"][:500], value["text"][-500:]) == (text[:500], text[-500:])
