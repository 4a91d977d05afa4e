"""The real Claude Code CLI on a scratch machine, talking to a scripted model."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from tests.hosts.rigs.model_request import ModelRequest
from tests.hosts.rigs.terminal import terminal_with
from tests.support.downloads import host_program
from tests.support.machine import read_lines

API_KEY = "dummy-key-for-the-mock-model"


class ClaudeCode:
    def __init__(self, machine):
        self.machine = machine
        self.config = Path(machine.env["CLAUDE_CONFIG_DIR"])
        self._script = machine.root / "script.json"
        self._requests = machine.root / "claude-requests.jsonl"
        self.script({})
        mock = Path(__file__).with_name("mock_messages_api.py")
        machine.add_program("claude", host_program("claude-code", "claude"))
        machine.env.update(
            ANTHROPIC_API_KEY=API_KEY,
            ANTHROPIC_BASE_URL=machine.start_mock(mock, self._script, self._requests),
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_TMPDIR=machine.env["TMPDIR"],
            DISABLE_AUTOUPDATER="1",
            SHELL=str(machine.bin / "bash"),
            TERM="xterm-256color",
        )
        self._skip_first_run_dialogs()

    def _skip_first_run_dialogs(self):
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
            "projects": {str(self.machine.project): {"hasTrustDialogAccepted": True}},
        }
        self.config.mkdir(exist_ok=True)
        (self.config / ".claude.json").write_text(json.dumps(answers))

    def script(self, turns_by_trigger):
        """Set what the model says. mock_messages_api.py describes the format."""
        self._script.write_text(json.dumps(turns_by_trigger))

    def requests(self):
        """Every agent's model requests so far, less the side calls, which offer no tools."""
        return [ModelRequest(body) for body in read_lines(self._requests) if body.get("tools")]

    def side_calls(self):
        return [ModelRequest(body) for body in read_lines(self._requests) if not body.get("tools")]

    def run(self, *arguments, **options):
        return self.machine.run("claude", *arguments, **options)

    def say(self, prompt, *arguments, **options):
        """Run one prompt in print mode, in a new session unless given `-c`. Returns its requests."""
        before = len(self.requests())
        self.run("-p", prompt, *arguments, **options)
        return self.requests()[before:]

    def plugins(self):
        listed = json.loads(self.run("plugin", "list", "--json").stdout)
        return [plugin for plugin in listed if not plugin["id"].endswith("@builtin")]

    @contextlib.contextmanager
    def tui(self, *arguments):
        with terminal_with(self.machine, "claude", *arguments) as terminal:
            terminal.wait_for("❯")
            yield terminal
