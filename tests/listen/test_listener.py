"""The listener, through Claude Code's hooks and a scripted `model_command`."""

import json

import pytest

from tests.support.machine import wait_until
from tests.support.seeding import everything_under, make_repository
from tests.support.transcripts import Transcripts, bash, reply, row, typed

PNPM = "no, use pnpm not npm"
WORDED = {"correction": "Install packages with pnpm, never npm", "quote": "use pnpm not npm"}


class Chat:
    def __init__(self, hooks, workspace, transcripts):
        self.hooks = hooks
        self._workspace = workspace
        self._transcripts = transcripts
        self.add()

    def add(self, *rows):
        self._transcript = str(self._transcripts.add(*rows))

    def type(self, prompt):
        """Return the prompt hook's message, less the telling of what the listener sends."""
        answer = self.hooks.fire("UserPromptSubmit.typed", prompt=prompt, transcript_path=self._transcript)
        self.add(typed(prompt, days_ago=0))
        return "\n".join(line for line in answer.message.splitlines() if "likely corrections" not in line)

    def end_turn(self):
        """A busy machine must not decide whether the listener was in time."""
        wait_until(lambda: not list(self._workspace.rglob("listening_*")), "the listener to finish")
        return self.hooks.fire("Stop").message

    def turn(self, prompt):
        return self.type(prompt) + self.end_turn()


@pytest.fixture
def chat(hooks, workspace, home, project, model):
    yield (chat := Chat(hooks, workspace, Transcripts(home, project)))
    model.release()
    chat.end_turn()


def stored(cli):
    return sorted((record["status"], record["correction"]) for record in cli.records())


def test_the_models_rule_takes_the_captures_place_with_one_notice(chat, model, cli):
    guards = [{"command": "npm ci", "level": "block"}]
    model.answer(
        "listen", {"rules": [{**WORDED, "paths": ["web/"], "guards": guards, "scope": "everywhere"}]}
    )
    model.hold()
    assert chat.type(PNPM) == ""
    model.release()
    assert chat.end_turn().count("Noted") == 1
    [record] = cli.records()
    assert (record["status"], record["correction"]) == ("pending", WORDED["correction"])
    assert (record["paths"], record["project"], record["guards"]) == (["web/**"], None, [])
    assert "listen: 1 asked, 1 answered" in cli("stats").out
    assert "Imported" not in cli("reflect").out
    chat.type("/keep guarded")
    assert cli.records()[0]["guards"] == [{"command": "npm ci", "level": "ask"}]


def test_a_secret_in_a_suggested_guard_is_not_stored(chat, model, workspace):
    secret = "ghp_" + "a1B2" * 9
    model.answer("listen", {"rules": [{**WORDED, "guards": [{"command": "npm", "text": secret}]}]})
    chat.turn(PNPM)
    assert secret.encode() not in everything_under(workspace)


def test_the_question_has_the_agents_turn_and_this_projects_rules(chat, model, cli, tmp_path, monkeypatch):
    for number in range(12):
        cli.log(f"Keep module {number} small", "global", "--project")
    monkeypatch.chdir(make_repository(tmp_path / "other"))
    cli.log("Never name the zebra merger", "global", "--project")
    result = [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "private output"}]
    chat.add(typed("go"), bash("echo BANNER"), row("user", result), reply("I printed a banner."))
    chat.turn("stop doing that")
    [question] = model.asked("listen")
    assert "Bash: echo BANNER" in question and "I printed a banner." in question
    assert question.count("Keep module") == 12
    assert "zebra" not in question and "private output" not in question


def test_subagents_get_the_users_words_until_a_review_and_a_purge_reaches_them(chat, model, cli, workspace):
    model.answer("listen", {"rules": [WORDED]})
    chat.turn(PNPM)
    task = chat.hooks.spawn().task
    assert "pnpm" in task and WORDED["correction"] not in task
    cli("forget", "--purge", cli.records()[0]["id"])
    assert b"pnpm" not in everything_under(workspace)


@pytest.mark.parametrize("answer", [None, "sorry", {"rules": [{}]}], ids=["failure", "prose", "malformed"])
def test_with_no_usable_answer_the_detector_stands(chat, model, cli, answer):
    if answer:
        model.answer("listen", answer)
    assert chat.turn(PNPM).count("Noted") == 1
    assert stored(cli) == [("pending", "use pnpm not npm")]


def test_a_capture_stays_if_the_entry_about_it_is_void(chat, model, cli):
    paraphrased = {"correction": "Never force a push", "quote": "pushing by force is banned"}
    model.answer("listen", {"rules": [WORDED, paraphrased]})
    chat.turn(f"{PNPM}. Never force push.")
    chat.type("/keep")
    assert stored(cli) == [("approved", WORDED["correction"]), ("approved", "Never force push")]


def test_doctor_names_the_route_and_its_last_failure(chat, cli):
    chat.turn(PNPM)
    [check] = [
        check for check in json.loads(cli("doctor", "--json").out)["checks"] if check["check"] == "Model"
    ]
    assert check["status"] == "warning"
    assert "`model_command`" in check["detail"] and "no answer is scripted" in check["detail"]


def test_what_the_model_finds_no_rule_is_set_aside_and_heads_no_task(chat, model, cli):
    model.answer("listen", {"rules": []})
    assert chat.turn("stop adding tests") == ""
    assert stored(cli) == [("rejected", "stop adding tests")]
    assert "adding tests" not in chat.hooks.spawn("Write unit tests").task


def test_what_the_users_own_pattern_found_is_not_set_aside(chat, model, cli):
    model.configure('patterns = ["walrus"]')
    model.answer("listen", {"rules": []})
    assert "Noted" in chat.turn("the walrus is in the garden")
    assert stored(cli) == [("pending", "the walrus is in the garden")]


@pytest.mark.parametrize(("rules", "told"), [([WORDED], ""), ([], "set aside")])
def test_a_late_answer_follows_the_detectors_notice(chat, model, rules, told):
    model.answer("listen", {"rules": rules})
    model.hold()
    chat.type(PNPM)
    assert "Noted" in chat.type("thanks")
    model.release()
    later = chat.end_turn()
    assert told in later and "Noted" not in later


def test_an_answer_does_not_overrule_the_user(chat, model, cli):
    model.answer("listen", {"rules": [WORDED]})
    model.hold()
    chat.type(PNPM)
    cli("approve", cli.records()[0]["id"])
    model.release()
    assert chat.end_turn() == ""
    assert stored(cli) == [("approved", "use pnpm not npm")]


def test_a_repeat_is_counted_and_a_retirement_only_offered(chat, model, cli):
    rule = cli.log("Keep pictographs out of all text")
    model.answer("listen", {"rules": [{"quote": "stop doing that", "repeats": rule}]})
    assert "repeat" in chat.turn("stop doing that")
    model.answer("listen", {"rules": [{"quote": "emojis are fine now", "retires": rule}]})
    assert f"/reflect retire {rule}" in chat.turn("emojis are fine now")
    assert [(r["status"], r["count"]) for r in cli.records()] == [("approved", 2)]


def test_feedback_on_a_refused_call_is_always_asked_about(chat, model, cli):
    model.answer("listen", {"rules": [{"quote": "nope", "correction": "Never rewrite published history"}]})
    refusal = "The user doesn't want to proceed with this tool use. The user said:\nnope"
    calls = [{"tool_name": "Bash", "tool_input": {"command": "git push -f"}, "tool_response": refusal}]
    chat.hooks.fire("PostToolBatch.user-rejection", tool_calls=calls)
    chat.end_turn()
    assert "git push -f" in model.asked("listen")[0]
    assert [(r["status"], r["source"]) for r in cli.records()] == [("pending", "rejection")]


def test_a_bare_keep_has_the_last_message_worded_even_with_capture_off(chat, model, cli):
    said, rule = "the staging database is on port 5544", "Reach the staging database on port 5544"
    model.configure("capture = false")
    model.answer("listen", {"rules": [{"quote": said, "correction": rule}]}, when="asked to keep")
    chat.turn(said)
    assert model.questions == []
    assert rule in chat.type("/keep")
    assert stored(cli) == [("approved", rule)]


@pytest.mark.parametrize(
    ("settings", "prompt"),
    [
        ("listener = false", PNPM),
        ('listener = false\nignore_patterns = ["client\\d+"]', PNPM),
        ("lisener = false", PNPM),
        ("listener = off", PNPM),
        ('ignore_patterns = ["pnpm"]', PNPM),
        ('ignore_patterns = ["client42"]', f"{PNPM}\n```\ncd client42\n```"),
        ("", f'<agent-message from="helper">{PNPM}</agent-message>'),
    ],
)
def test_what_is_never_sent(chat, model, settings, prompt):
    model.configure(settings)
    chat.turn(prompt)
    chat.type("/keep")
    assert model.asked("listen") == []


def test_what_the_agent_said_and_did_is_kept_back_where_it_matches(chat, model):
    model.configure('ignore_patterns = ["client42"]')
    model.answer("listen", {"rules": []})
    chat.add(bash("npm i"), bash("cat client42/plan.md"), reply("The plan for client42 is ready."))
    chat.turn(PNPM)
    [question] = model.asked("listen")
    assert "npm i" in question and "client42" not in question


def test_no_question_waits_on_disk(chat, model, workspace):
    model.answer("listen", {"rules": []})
    model.hold()
    chat.type("why did you wrap the zebra again?")
    wait_until(lambda: model.questions, "the question")
    assert b"zebra" not in everything_under(workspace)


def test_what_is_sent_is_told_once(chat):
    first, second = (chat.hooks.type(PNPM).message for _ in range(2))
    assert "listener = false" in first and "listener" not in second


def test_with_no_route_nothing_is_stored_for_the_listener(hooks, workspace):
    assert "listener" not in hooks.start().message and "Noted" in hooks.type(PNPM).message
    assert not list(workspace.rglob("listen*"))


def test_dedupe_shows_the_models_paraphrases_of_this_project(chat, model, cli, tmp_path, monkeypatch):
    for text in ("Be brief", "回答要简短"):
        cli.propose(text)
    monkeypatch.chdir(make_repository(tmp_path / "other"))
    cli.propose("Never name the zebra merger")
    model.answer("same", {"same": [[1, 2, 9], [2], "x"]})
    assert "group 1" in chat.type("/reflect --dedupe").lower()
    assert "zebra" not in model.asked("same")[0]


@pytest.mark.parametrize(("groups", "calls"), [([[1, 9]], 2), ([[1, 2]], 1), ([], 1)])
def test_groups_of_no_use_are_asked_for_again(chat, model, cli, groups, calls):
    for text in ("Be brief", "回答要简短"):
        cli.propose(text)
    model.answer("same", {"same": groups})
    for _ in range(2):
        chat.type("/reflect --dedupe")
    assert len(model.asked("same")) == calls


def test_a_rule_with_ignored_words_goes_in_no_question(chat, model, cli):
    model.configure(r"ignore_patterns = ['client\d+']")
    model.answer("draft", {"rules": []})
    model.answer("listen", {"rules": []})
    for text in ("Never deploy to client42 with kubectl", "Never deploy to staging with helm"):
        cli("keep", text)
    for text in ("Name client7 in full", "Be brief", "回答要简短"):
        cli.propose(text)
    chat.turn(PNPM)
    chat.type("/reflect --dedupe")
    assert not [each.task for each in model.questions if "client42" in each.text or "client7" in each.text]
    assert "staging" in model.asked("draft")[0] and "staging" in model.asked("listen")[0]
    assert "Be brief" in model.asked("same")[0]
