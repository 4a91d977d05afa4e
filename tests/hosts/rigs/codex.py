"""The real Codex CLI on a scratch machine, talking to a scripted model."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from tests.hosts.rigs.model_request import ModelRequest
from tests.hosts.rigs.terminal import terminal_with
from tests.support.downloads import host_program, node
from tests.support.machine import read_lines

CONFIGURATION = """\
model_provider = "mock"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
model_providers.mock = {{ name = "mock", base_url = "{address}/v1", wire_api = "responses" }}
features = {{ daemon_auto_start = false, daemon_updates = false }}
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
# This keeps a home under /tmp read-only, as a real one is.
sandbox_workspace_write.exclude_slash_tmp = true

[projects."{project}"]
trust_level = "trusted"
"""


class Codex:
    def __init__(self, machine):
        self.machine = machine
        self.config = machine.home / ".codex"
        self._script = machine.root / "codex-script.json"
        self._requests = machine.root / "codex-requests.jsonl"
        self.script({})
        mock = Path(__file__).with_name("mock_responses_api.py")
        address = machine.start_mock(mock, self._script, self._requests)
        machine.add_program("node", node())
        machine.add_program("codex", host_program("codex", "codex"))
        machine.env.update(SHELL=str(machine.bin / "bash"), TERM="xterm-256color")
        machine.run("git", "init", "--quiet")
        self.config.mkdir()
        (self.config / "config.toml").write_text(
            CONFIGURATION.format(address=address, project=machine.project)
        )

    def script(self, steps_by_trigger):
        self._script.write_text(json.dumps(steps_by_trigger))

    def requests(self):
        return [ModelRequest(messages=body["input"]) for body in read_lines(self._requests)]

    def say(self, *arguments, is_trusted=True, **options):
        """Run `codex exec`, and return its requests."""
        before = len(self.requests())
        trust = ["--dangerously-bypass-hook-trust"] * is_trusted
        self.machine.run("codex", "exec", *trust, *arguments, **options)
        return self.requests()[before:]

    def plugins(self):
        return json.loads(self.machine.run("codex", "plugin", "list", "--json").stdout)["installed"]

    @contextlib.contextmanager
    def tui(self):
        """It trusts the hooks as a user would."""
        with terminal_with(self.machine, "codex") as terminal:
            terminal.answer("Trust all and continue", "2", "Enter", until_gone="Hooks need review")
            terminal.wait_for("Ask Codex")
            yield terminal


def shell(command, **options):
    return {
        "tool": "exec",
        "input": f"text(await tools.exec_command({json.dumps({'cmd': command, **options})}))",
    }


def patch(*lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return {"tool": "exec", "input": f"text(await tools.apply_patch({json.dumps(text)}))"}


def spawn(name, message, **options):
    """The steps that start a subagent and wait for it."""
    calls = {
        "spawn_agent": {"task_name": name, "message": message, **options},
        "wait_agent": {"timeout_ms": 10_000},
    }
    return [{"tool": tool, "namespace": "collaboration", "input": given} for tool, given in calls.items()]
