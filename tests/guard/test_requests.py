"""A request stands until a turn has carried it out, or the user takes it back."""

import re
import subprocess
import time

import pytest

from correction_memory.ask import calling
from tests.support.agents import Ended, everywhere, in_every_host
from tests.support.downloads import REPOSITORY

PUSHED = Ended(0, "To example.com:shop\n   1a..2b  main -> main")
REJECTED = Ended(1, " ! [rejected] main -> main (fetch first)")


@pytest.fixture(autouse=True)
def only_when_asked(rule):
    rule({"command": "git push", "unless_asked": ["push"]}, "Push only when asked")


def push(agent, ended=PUSHED):
    return agent.run("git push", ended)


@everywhere
def test_a_request_outlasts_other_talk_and_covers_no_new_work(agent):
    agent.say("push it when the checks pass")
    agent.end_turn("They are running.")
    agent.say("did it finish?")
    assert not push(agent)
    assert not push(agent)
    agent.end_turn()
    agent.say("now rename x")
    assert push(agent)


@everywhere
def test_a_push_that_failed_is_still_asked_for(agent):
    agent.say("push it")
    assert not push(agent, REJECTED)
    assert not agent.run("git push 2>&1 | tail", Ended(0, REJECTED.output))
    agent.end_turn("It was rejected.")
    agent.say("continue")
    assert not push(agent)


@pytest.mark.parametrize(
    "words", ["wait", "actually, don't push", "never mind", "not yet", "I'll push myself"]
)
def test_a_request_can_be_taken_back(agent, words):
    agent.say("push it when the checks pass")
    agent.say(words)
    assert "The user has not asked for this" in push(agent)
    agent.say("ok, push")
    assert not push(agent)


@everywhere
def test_a_yes_answers_the_agents_question_and_its_own_plan_asks_nothing(agent):
    agent.say("fix it")
    agent.end_turn("Next I will push it.")
    agent.say("what was the cause?")
    assert push(agent)
    agent.end_turn("A typo. Shall I push?")
    agent.say("yes")
    assert not push(agent)


@in_every_host
def test_the_users_request_covers_a_subagent(agent):
    agent.say("fix it")
    assert push(agent.subagent("a"))
    agent.say("push it")
    assert not push(agent.subagent("b"))


@pytest.mark.parametrize(
    ("answer", "is_stopped"),
    [("Yes", False), ("Yes (Recommended)", False), ("Push now", False), ("No", True)],
)
def test_an_answer_in_a_dialog_adds_to_the_request(agent, answer, is_stopped):
    agent.say("fix it")
    response = f'User has answered your questions: "Push it now?"="{answer}". You can now continue.'
    agent.after_batch("q", "AskUserQuestion", {}, response)
    assert bool(push(agent)) == is_stopped


def test_a_dialog_about_something_else_leaves_the_request_standing(agent):
    agent.say("fix it and push")
    agent.after_batch("q", "AskUserQuestion", {}, 'User has answered: "Rename x too?"="No". Go on.')
    assert not push(agent)


def test_a_front_end_on_the_sdk_can_ask(agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-ts")
    assert push(agent)
    agent.say("push it")
    assert not push(agent)


@in_every_host
def test_a_model_reads_other_words(agent, model):
    model.answer("asked", {"quote": None})
    model.answer("asked", {"quote": "Ship it."}, when="Ship it.")
    agent.say("How is shipping calculated?")
    assert push(agent)
    agent.say("Looks good. Ship it.")
    assert not push(agent)
    agent.end_turn()
    agent.say("now rename x")
    assert push(agent)
    assert "Ship it" not in model.asked("asked")[-1]


def test_the_model_is_shown_the_list_that_was_answered_and_the_user_what_it_let_through(agent, model):
    model.answer("asked", {"quote": "1"}, when="1. Open a pull request")
    agent.end_turn("You could:\n1. Open a pull request\n2. Keep the branch")
    agent.say("1")
    assert not agent.before_command("c", "git push")
    assert 'let a call through, since you said "1"' in agent.last_reply.message


@pytest.mark.parametrize("agent", ["openclaw"], indirect=True)
def test_in_a_chat_the_owner_is_shown_it_below_the_reply(agent, model):
    model.answer("asked", {"quote": "ship it"})
    agent.say("ship it")
    assert not push(agent)
    assert 'since you said "ship it"' in agent.hooks.footer()


@pytest.mark.parametrize("agent", ["openclaw"], indirect=True)
def test_a_slow_model_is_given_up_before_the_bridge_would_let_the_call_run(agent, model, monkeypatch):
    bridge = (REPOSITORY / "hooks/openclaw.js").read_text(encoding="utf-8")
    hook_seconds = int(re.search(r"const HOOK_MS = (\w+)", bridge)[1]) / 1000
    waits = []

    def never_answers(command, folder, environ, stdin, seconds):
        waits.append(seconds)
        raise subprocess.TimeoutExpired(command, seconds)

    agent.say("Review it.")
    began = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: began + sum(waits))
    monkeypatch.setattr(calling, "run_alone", never_answers)
    assert push(agent)
    assert 0 < sum(waits) < hook_seconds


@pytest.mark.parametrize("answer", [{"quote": "ship it"}, {"quote": "Publish this."}, "Sure!", None])
def test_a_part_of_a_sentence_an_invented_quote_and_a_failure_let_nothing_through(agent, model, answer):
    if answer:
        model.answer("asked", answer)
    agent.say("Review it before we ship it.")
    assert push(agent)
    assert model.asked("asked")


def test_no_model_is_asked_where_the_words_match_or_the_listener_is_off(agent, model):
    agent.say("push it")
    assert not push(agent)
    agent.end_turn()
    model.configure("listener = false")
    agent.say("ship it")
    assert push(agent)
    assert not model.asked("asked")


@pytest.mark.parametrize("name", ["zebra", "staging"])
def test_no_model_is_asked_about_a_rule_with_ignored_words(agent, model, rule, name):
    model.configure("ignore_patterns = ['zebra']")
    rule({"command": "git push", "unless_asked": ["push"]}, f"Push to {name} only when asked")
    agent.say("ship it")
    assert push(agent)
    assert bool(model.asked("asked")) == (name != "zebra")


@pytest.mark.parametrize(
    ("words", "is_stopped"),
    [
        ("push the docker image", True),
        ("push the button to the left", True),
        ("push it to the registry", True),
        ("write a script that will build and push the image", True),
        ("when you are done push the image", True),
        ("push the two changes we made", False),
        ("push both branches", False),
        ("push the update to my fork", False),
        ("push feature/login", False),
        ("push to origin", False),
        ("push it up once the image is built", False),
        ("go ahead and push 41", False),
        ("push 3 images", True),
        ("git push to staging", False),
    ],
)
def test_to_push_something_else_asks_for_nothing(agent, words, is_stopped):
    agent.say(words)
    assert bool(push(agent)) == is_stopped


def test_a_model_decides_about_an_object_that_is_in_doubt(agent, model):
    model.answer("asked", {"quote": "push the new parser"})
    agent.say("push the new parser")
    assert not push(agent)
    assert model.asked("asked")


def test_to_push_the_image_asks_for_dockers_push(agent, rule):
    rule({"command": "docker push", "unless_asked": ["push"]})
    agent.say("push the image")
    assert not agent.run("docker push shop", Ended(0))
