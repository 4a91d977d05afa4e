"""The listener's steps, driven as Claude Code's mod drives them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from correction_memory import hook
from tests.support.claude_hooks import REPOSITORY, Reply

PNPM = "no, use pnpm not npm"
WORDED = {"correction": "Install packages with pnpm, never npm", "quote": "use pnpm not npm"}


class Mod:
    def __init__(self, hooks):
        self.hooks = hooks
        self.messages = [{"role": "assistant", "text": "I added emojis.", "calls": []}]

    def send(self, event, recorded="UserPromptSubmit.typed", **fields):
        payload = self.hooks.payload(recorded, correction_memory_bridge=True, **fields)
        return Reply(hook._answer(event, json.dumps(payload).encode(), str(REPOSITORY)))

    def ask(self, prompt, **fields):
        reply = self.send("listen", step="ask", prompt=prompt, messages=self.messages, **fields)
        self.messages.append({"role": "user", "text": prompt})
        self.questions = reply.get("questions", [])
        return reply.message

    def type(self, prompt, **fields):
        return self.send("prompt", prompt=prompt, **fields).message + self.ask(prompt)

    def answer(self, *rules, **reply):
        reply.setdefault("text", json.dumps({"rules": rules}))
        usage = {"input_tokens": 700, "output_tokens": 30}
        replies = [{"ticket": question["ticket"], "usage": usage, **reply} for question in self.questions]
        assert replies
        return self.send("listen", step="answer", replies=replies).message


@pytest.fixture
def mod(hooks):
    return Mod(hooks)


@pytest.fixture
def configure(workspace):
    workspace.mkdir(parents=True, exist_ok=True)
    return (workspace / "correction-memory.toml").write_text


def stored(cli):
    return sorted((record["status"], record["correction"]) for record in cli.records())


def on_disk(workspace):
    return b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())


def test_the_models_rule_takes_the_captures_place_with_one_notice(mod, cli):
    assert mod.type(PNPM) == ""
    suggested = {
        "paths": ["web/"],
        "guards": [{"command": "npm ci", "level": "block"}],
        "scope": "everywhere",
    }
    assert mod.answer({**WORDED, **suggested}).count("Noted") == 1
    [record] = cli.records()
    assert (record["status"], record["correction"]) == ("pending", WORDED["correction"])
    assert (record["paths"], record["project"], record["guards"]) == (["web/**"], None, [])
    assert "1 answered, 700 tokens in and 30 out" in cli("stats").out
    mod.hooks.type("/keep guarded")
    assert cli.records()[0]["guards"] == [{"command": "npm ci", "level": "ask"}]


def test_subagents_get_the_users_words_until_a_review_and_a_purge_reaches_them(mod, cli, workspace):
    mod.type(PNPM)
    mod.answer(WORDED)
    task = mod.hooks.spawn().task
    assert "pnpm" in task and WORDED["correction"] not in task
    cli("forget", "--purge", cli.records()[0]["id"])
    assert b"pnpm" not in on_disk(workspace)


@pytest.mark.parametrize(
    "reply",
    [
        {"text": "sorry"},
        {"text": "x" * 10**6},
        {"text": "", "error": "rate_limit"},
        {"text": '{"rules": [{}]}'},
    ],
    ids=["prose", "huge", "refused", "malformed"],
)
def test_with_no_usable_answer_the_detector_stands(mod, cli, reply):
    mod.type(PNPM)
    before = stored(cli)
    assert mod.answer(**reply).count("Noted") == 1
    assert stored(cli) == before != []
    mod.ask(PNPM)
    assert mod.questions == []


def test_an_empty_answer_sets_aside_only_a_quiet_capture(mod, cli, configure):
    mod.type(PNPM)
    assert "Noted" in mod.answer()
    configure("threshold = 0.01")
    mod.type("that looks wrong, the header should be blue")
    assert mod.answer() == ""
    assert [status for status, _ in stored(cli)] == ["pending", "rejected"]


def test_a_late_answer_is_not_announced_again(mod, cli):
    mod.type(PNPM)
    assert "Noted" in mod.send("listen", step="overdue").message
    assert mod.answer(WORDED) == ""
    assert stored(cli) == [("pending", WORDED["correction"])]


@pytest.mark.parametrize("decision", [("approve",), ("reject",), ("forget", "--purge")])
def test_an_answer_does_not_overrule_the_user(mod, cli, decision):
    mod.type(PNPM)
    cli(*decision, cli.records()[0]["id"])
    before = stored(cli)
    assert mod.answer(WORDED) == ""
    assert stored(cli) == before


def test_a_notice_outlives_a_bridge_that_died(mod):
    assert mod.send("prompt", prompt=PNPM).message == ""
    assert "Noted" in mod.send("prompt", prompt="thanks").message


def test_a_repeat_is_counted_and_a_retirement_only_offered(mod, cli):
    rule = cli.log("Keep pictographs out of all text")
    mod.type("stop doing that")
    assert "repeat" in mod.answer({"quote": "stop doing that", "repeats": rule})
    mod.type("never mind about emojis from now on")
    assert f"/reflect retire {rule}" in mod.answer({"quote": "never mind about emojis", "retires": rule})
    assert [(r["status"], r["count"]) for r in cli.records()] == [("approved", 2)]


def test_feedback_on_a_refused_call_is_always_asked_about(mod, cli):
    refusal = "The user doesn't want to proceed with this tool use. The user said:\nnope"
    calls = [{"tool_name": "Bash", "tool_input": {"command": "git push -f"}, "tool_response": refusal}]
    mod.send("tool-batch", tool_calls=calls)
    mod.ask("", tool_calls=calls)
    assert "git push -f" in mod.questions[0]["prompt"]
    mod.answer({"quote": "nope", "correction": "Never rewrite published history"})
    assert [(r["status"], r["source"]) for r in cli.records()] == [("pending", "rejection")]


@pytest.mark.parametrize(
    ("settings", "prompt"),
    [
        ("listener = false", PNPM),
        ("capture = false", PNPM),
        ('ignore_patterns = ["pnpm"]', PNPM),
        ("", f'<agent-message from="helper">{PNPM}</agent-message>'),
    ],
)
def test_what_is_never_sent(mod, configure, settings, prompt):
    configure(settings)
    mod.type(prompt)
    assert mod.questions == []
    mod.ask("/keep")
    assert mod.questions == []


def test_a_scheduled_prompt_is_never_sent(mod):
    mod.send("stop", session_crons=[{"prompt": PNPM}])
    mod.type(PNPM)
    assert mod.questions == []


def test_no_question_waits_on_disk(mod, workspace):
    mod.type("why did you wrap the zebra again?")
    assert mod.questions and b"zebra" not in on_disk(workspace)


def test_a_host_without_a_bridge_stores_nothing_for_the_listener(hooks, workspace):
    assert "listener" not in hooks.start().message and "Noted" in hooks.type(PNPM).message
    assert not [path for pattern in ("listen*", "held-*", "last-typed*") for path in workspace.rglob(pattern)]


def test_the_daily_cap_holds_across_sessions(hooks, cli, configure):
    configure("listener_daily_calls = 2")
    mods = [Mod(hooks.other(f"s{number}")) for number in range(6)]
    for mod in mods:
        mod.send("prompt", prompt=PNPM)
    with ThreadPoolExecutor(6) as pool:
        told = list(pool.map(lambda mod: mod.ask(PNPM), mods))
    assert sum(len(mod.questions) for mod in mods) == 2 and sum("Noted" in line for line in told) == 4
    assert "2 of 2 calls today" in cli("stats").out


def test_what_is_sent_is_told_once(mod):
    first, second = (mod.send("session-start", "SessionStart.startup").message for _ in range(2))
    assert "listener = false" in first and "listener" not in second


def test_dedupe_shows_the_models_paraphrases(mod, cli):
    for text in ("Be brief", "回答要简短"):
        cli.propose(text)
    assert "group 1" not in mod.hooks.type("/reflect --dedupe").message.lower()
    mod.ask("/reflect --dedupe")
    mod.answer(text='{"same": [[1, 2]]}')
    assert "group 1" in mod.hooks.type("/reflect --dedupe").message.lower()


def test_a_review_has_what_was_scanned_and_swept_read_in_batches(mod, cli, home, project):
    def write(name, text):
        row = {
            "type": "user",
            "uuid": name,
            "cwd": str(project),
            "message": {"role": "user", "content": text},
        }
        (home / ".claude/projects/p").mkdir(parents=True, exist_ok=True)
        (home / f".claude/projects/p/{name}.jsonl").write_text(json.dumps(row) + "\n")

    write("a", PNPM)
    cli("scan")
    write("b", "why is the changelog missing again?")
    mod.ask("/reflect")
    scanned, swept = mod.questions
    changelog = {"quote": "the changelog missing", "correction": "Update the changelog"}
    for question, rule in ((scanned, WORDED), (swept, changelog)):
        mod.questions = [question]
        mod.answer(text=json.dumps({"1": {"rules": [rule]}}))
    cli("scan")
    assert stored(cli) == [("pending", WORDED["correction"]), ("pending", "Update the changelog")]
    mod.ask("/reflect")
    assert mod.questions == []
