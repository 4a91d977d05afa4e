"""The one way to a model, through `model_command`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from correction_memory.ask import Budget, ask, can_ask, is_ignored, is_quoted, usage
from correction_memory.context import Context
from correction_memory.hosts import HOSTS
from correction_memory.store.settings import Settings
from tests.support.seeding import write_settings

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


class Groups(BaseModel):
    same: list[list[int]]


def ask_same(data="1. Be brief", **options):
    return ask(Context(HOSTS), "same", data, Groups, **options)


@pytest.mark.parametrize(
    "text",
    [
        '{"same": [[1, 2]]}',
        'Here it is:\n```json\n{"same": [[1, 2]]}\n```',
        'I thought of {x}, and of {"other": 1}. So: {"same": [[1, 2]]} Done.',
        '<think>With none it is {"same": []}. ' + "if (a) {b()} " * 600 + '</think>\n{"same": [[1, 2]]}',
        '{"same": [[1, 2]]}\nIn that, {"1": "Be brief"} leads.',
    ],
    ids=len,
)
def test_an_answer_is_found_and_validated(model, text):
    model.answer("same", text)
    assert ask_same() == Groups(same=[[1, 2]])


@pytest.mark.parametrize(
    "text", ["", "sorry", "[]", '{"same": 1}', '{"same": [', '{"a":' * 3000, "{" * 10**6], ids=len
)
def test_nonsense_is_no_answer_and_is_recorded(model, store, text):
    model.answer("same", text)
    assert ask_same() is None
    assert "not the JSON" in usage.last_failure(Context(HOSTS).store).problem


def test_every_string_is_redacted_before_it_is_escaped(model):
    ask_same({"1": [f"first line\n{TOKEN}", 'password: "hunter2hunter9X"']})
    [question] = model.asked("same")
    assert "first line" in question and TOKEN not in question and "hunter2" not in question


@pytest.mark.parametrize(
    "settings",
    [
        "listener = false",
        'listener = false\nignore_patterns = ["client\\d+"]',
        "listener = False",
        "listener = off",
        "lisener = false",
        "budget = 1",
    ],
)
def test_the_switch_and_any_error_in_the_settings_stop_the_call(model, settings):
    model.configure(settings)
    assert ask_same() is None and model.questions == []


def test_the_listeners_switch_leaves_other_tasks_on(model):
    model.configure("listener = false")
    allowed = [task for task in ("listen", "asked", "draft", "judge") if can_ask(Context(HOSTS), task)]
    assert allowed == ["draft", "judge"]


def test_an_empty_command_means_no_model(workspace, monkeypatch):
    monkeypatch.setenv("CORRECTION_MEMORY_BRIDGE_CLAUDE", "session-")
    assert can_ask(Context(HOSTS), "judge")
    write_settings(workspace, "model_command = []")
    assert not can_ask(Context(HOSTS), "judge")


def test_the_bridges_variable_cannot_lead_to_another_folder(workspace, project, monkeypatch):
    (project / "old.txt").touch()
    os.utime(project / "old.txt", (0, 0))
    monkeypatch.setenv("CORRECTION_MEMORY_BRIDGE_CLAUDE", str(project / "question-"))
    assert ask_same(seconds=0.1) is None
    assert (project / "old.txt").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program"], "no-such-program"),
        ([sys.executable, "-c", "raise SystemExit('not logged in')"], "not logged in"),
        ([sys.executable, "-c", "print('Not logged in'); raise SystemExit(1)"], "Not logged in"),
        ([sys.executable, "-c", "raise SystemExit('Error: rate limit\\nSee the docs')"], "rate limit"),
    ],
)
def test_a_failure_names_its_cause(workspace, command, cause):
    write_settings(workspace, f"model_command = {json.dumps(command)}")
    budget = Budget(1)
    assert ask_same(budget=budget) is None
    assert budget.failures == 1 and cause in budget.problem


def test_a_slow_model_is_given_up_on(model):
    model.answer("same", {"same": []})
    model.hold()
    assert ask_same(seconds=0.3) is None
    assert "no answer" in usage.last_failure(Context(HOSTS).store).problem


def test_the_daily_cap_holds_among_threads_and_spares_a_budget(model, monkeypatch):
    monkeypatch.setenv("CORRECTION_MEMORY_STARTED_BY", "claude")
    model.configure("listener_daily_calls = 2")
    model.answer("same", {"same": []})
    budget = Budget(1)
    assert [bool(ask_same(data, budget=budget)) for data in "xy"] == [True, False]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask_same, "abcd"))
    assert sum(map(bool, answers)) == 2
    assert usage.by_task(Context(HOSTS).store)["same"][:2] == (3, 3)


def test_ignore_patterns_are_tried_on_each_sentence():
    settings = Settings({"ignore_patterns": ["^draft:"]})
    assert is_ignored(settings, "Hello. Draft: never use tabs")
    assert not is_ignored(settings, "This is no draft: never use tabs")


def test_a_quote_may_differ_in_case_and_spacing_only():
    assert is_quoted("Don't  push", "please don’t\npush it")
    assert not is_quoted("do push", "please don't push it") and not is_quoted(" ", "any text")


def test_the_questions_of_one_hook_share_its_time(model, hooks, cli, monkeypatch):
    for program in ("npm", "pip"):
        cli("keep", f"Never use {program}", "--guarded")
    model.answer("draft", {"rules": []})
    model.hold()
    asked_before = len(model.questions)
    monkeypatch.setattr("correction_memory.hosts.flow._SECONDS_FOR_MODELS", 3)
    hooks.type("/reflect modify R1 Never use yarn; modify R2 Never use conda")
    assert len(model.questions) <= asked_before + 1
    assert sorted(rule["guards"][0]["command"] for rule in cli.json("list")) == ["conda", "yarn"]


def test_the_daily_cap_leaves_a_terminal_its_model(model, cli, project):
    model.configure("listener_daily_calls = 0")
    guard = {"command": "deploy", "branch": "main"}
    model.answer(
        "draft", {"rules": [{"line": 1, "rule": "No deploys", "phrase": "deploy", "guards": [guard]}]}
    )
    cli("guard", "add", cli.log("Never deploy when on main"), "--yes")
    assert cli.records()[0]["guards"] == [{**guard, "level": "ask"}]


def test_doctor_warns_of_a_listener_that_was_never_answered(model, cli):
    assert ask(Context(HOSTS), "listen", "Be brief", Groups) is None
    model.answer("same", {"same": []})
    assert ask_same()
    checks = json.loads(cli("doctor", "--json", fails=True).out)["checks"]  # No hook has run.
    statuses = {check["check"]: check["status"] for check in checks}
    assert (statuses["Model"], statuses["Listener"]) == ("ok", "warning")


def test_keeping_a_rule_waits_only_briefly_for_an_offer(model, cli, project, monkeypatch):
    model.answer("draft", {"rules": []})
    model.hold()
    monkeypatch.setattr("correction_memory.commands.guard._OFFER_SECONDS", 1)
    assert "can be guarded" in cli("keep", "Never use pip").err
    assert usage.last_failure(Context(HOSTS).store).problem == "no answer in 1 seconds"
