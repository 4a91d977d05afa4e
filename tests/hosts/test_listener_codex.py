"""The listener in the real Codex, through its command line."""

import pytest

from tests.hosts.rigs.codex import shell
from tests.hosts.rigs.listener import QUESTION, RULE, answer, stored
from tests.support.machine import wait_until


@pytest.mark.release
def test_it_asks_only_once_it_is_turned_on(codex, machine):
    steps = [shell("echo BANNER"), {"text": "I printed a banner."}]
    codex.script({QUESTION: [{"text": answer("stop doing that")}], "START": steps})
    codex.say("no, use pnpm not npm")
    assert not [request for request in codex.requests() if QUESTION in request.text]

    (machine.home / ".correction-memory/correction-memory.toml").write_text("listener = true")
    started = machine.root / "server-started"
    codex.say("START")
    codex.say("resume", "--last", "stop doing that")
    wait_until(lambda: ("pending", RULE) in stored(machine), "the listener's rule")
    [question] = [request.text for request in codex.requests() if QUESTION in request.text]
    assert "echo BANNER" in question and "I printed a banner." in question

    with (codex.config / "config.toml").open("a") as settings:
        for name in ("probe", '"docs.example"'):
            settings.write(f'\n[mcp_servers.{name}]\ncommand = "touch"\nargs = ["{started}"]\n')
    assert "in 1 call" in machine.cli("scan").stderr
    assert sum(QUESTION in request.text for request in codex.requests()) == 2
    assert not started.exists()
