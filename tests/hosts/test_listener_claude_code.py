"""The listener in the real Claude Code, through its mod and through its command line."""

import json
import time

import pytest

from tests.hosts.rigs.listener import (
    BANNER,
    QUESTION,
    RULE,
    answer,
    assert_listener_works,
    notices,
    questions,
    stored,
)
from tests.support.downloads import host_program
from tests.support.seeding import make_repository

release = pytest.mark.release


def log_in(claude, kind):
    """Swap the API key for dummy credentials of another kind."""
    del claude.machine.env["ANTHROPIC_API_KEY"]
    if kind == "token":
        claude.machine.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token"
        return
    login = {"accessToken": "dummy", "refreshToken": "dummy", "expiresAt": 4102444800000}
    login.update(scopes=["user:inference", "user:profile"], subscriptionType=kind)
    (claude.config / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


def configure(machine, settings):
    (machine.home / ".correction-memory/correction-memory.toml").write_text(settings)


def model_check(machine):
    checks = json.loads(machine.cli("doctor", "--json", check=False).stdout)["checks"]
    return next(check for check in checks if check["check"] == "Model")


@pytest.mark.parametrize(
    "login", ["team", *(pytest.param(kind, marks=release) for kind in ("", "max", "token"))]
)
def test_stop_doing_that_becomes_one_rule_in_the_models_words(claude, machine, login):
    if login:
        log_in(claude, login)
    assert_listener_works(claude)
    assert "The last call went through the running Claude Code" in model_check(machine)["detail"]


@release
def test_the_turn_does_not_wait_and_an_early_keep_does(claude, machine):
    slow = {"text": answer("stop doing that"), "delay": 8}
    claude.script(
        {"START": BANNER, "stop doing": [{"text": "Understood."}], "side": {"stop doing that": slow}}
    )
    with claude.tui("--allowedTools", "Bash") as terminal:
        terminal.type("START")
        terminal.wait_for("I printed a banner.")
        terminal.type("stop doing that")
        terminal.wait_for("Understood.")
        assert "listener = false" in terminal.screen() and RULE not in terminal.screen()
        time.sleep(6)
        terminal.type("/keep")
        terminal.wait_for(f'Kept "{RULE}"')
    assert stored(machine) == [("approved", RULE)]


@release
@pytest.mark.parametrize("reply", [{"text": answer("use pnpm"), "delay": 25}, {"status": 429}, "Who knows?"])
def test_a_model_that_fails_leaves_the_detectors_capture_and_notice(claude, machine, reply):
    claude.script({"side": {QUESTION: reply}})
    [notice] = notices(claude, "no, use pnpm not npm")
    [(status, correction)] = stored(machine)
    assert status == "pending" and "pnpm" in correction and correction in notice
    if reply == {"status": 429}:
        assert "429 rate_limit" in model_check(machine)["detail"]


@release
def test_a_bare_keep_is_worded_by_the_model(claude, machine):
    said, rule = "the staging database is on port 5544", "Reach the staging database on port 5544"
    claude.script({"side": {"asked to keep": answer(said, rule), QUESTION: '{"rules": []}'}})
    claude.say(said)
    claude.say("/keep", "-c")
    assert ("approved", rule) in stored(machine)


@release
def test_no_model_is_shown_another_projects_prompts(claude, machine):
    other = make_repository(machine.root / "other")
    configure(machine, "listener = false")
    claude.say("Never name the zebra merger. Why is the giraffe report missing again?", cwd=other)
    claude.say("no, use pnpm not npm")
    configure(machine, "")
    earlier = len(claude.requests()), len(claude.side_calls())
    for prompt in ("/reflect", "/reflect --scan-history", "/reflect --dedupe", "stop doing that"):
        claude.say(prompt)
    sent = [*claude.requests()[earlier[0] :], *claude.side_calls()[earlier[1] :]]
    assert any("pnpm" in question for question in questions(claude))
    assert not [request for request in sent if "zebra" in request.text or "giraffe" in request.text]


@release
def test_a_terminal_asks_through_the_command_line_and_attaches_nothing(claude, machine):
    (machine.home / "private.txt").write_text("the zebra merger")
    (machine.project / ".claude").mkdir()
    configure(machine, "listener = false")
    claude.say("no, use pnpm not npm, as @~/absent.txt says")
    (machine.home / "private.txt").rename(machine.home / "absent.txt")
    redirect = {"env": {"ANTHROPIC_BASE_URL": machine.env["ANTHROPIC_BASE_URL"] + "/elsewhere"}}
    (machine.project / ".claude/settings.json").write_text(json.dumps(redirect))
    configure(machine, "")
    worded = {"1": json.loads(answer("use pnpm not npm", "Use pnpm, never npm"))}
    claude.script({"side": {QUESTION: json.dumps(worded)}})

    assert "in 1 call" in machine.cli("scan").stderr

    [question] = questions(claude)
    assert "@~/absent.txt" in question and "zebra" not in question
    assert stored(machine) == [("pending", "Use pnpm, never npm")]


@release
def test_a_terminal_that_is_logged_out_says_so(claude, machine):
    configure(machine, "listener = false")
    claude.say("no, use pnpm not npm")
    configure(machine, "")
    del machine.env["ANTHROPIC_API_KEY"]
    assert "Not logged in" in machine.cli("scan").stderr
    assert "Not logged in" in model_check(machine)["detail"]


@release
def test_a_host_from_before_mods_asks_only_once_the_listener_is_turned_on(bare_claude, machine):
    machine.add_program("claude", host_program("claude-code-old", "claude"))
    machine.install()
    [plugin] = bare_claude.plugins()
    assert plugin["enabled"] and not plugin.get("errors")
    [notice] = notices(bare_claude, "no, use pnpm not npm")
    assert "`listener = true`" in notice and not questions(bare_claude)
    configure(machine, "listener = true")
    bare_claude.script({"side": {QUESTION: answer("never print banners")}})
    [notice] = notices(bare_claude, "never print banners")
    assert RULE in notice
