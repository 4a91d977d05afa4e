"""The real Copilot CLI on a scratch machine, talking to a scripted model."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from tests.hosts.rigs.model_request import ModelRequest
from tests.hosts.rigs.terminal import terminal_with
from tests.support.downloads import cache, host_program, node
from tests.support.machine import read_lines


class Copilot:
    def __init__(self, machine):
        self.machine = machine
        self.config = machine.home / ".copilot"
        self._script = machine.root / "copilot-script.json"
        self._requests = machine.root / "copilot-requests.jsonl"
        self.script({})
        mock = Path(__file__).with_name("mock_completions_api.py")
        address = machine.start_mock(mock, self._script, self._requests)
        machine.add_program("node", node())
        # It unpacks 235 MB into its cache folder, so all machines share one.
        unpacked = cache() / "copilot" / "unpacked"
        program = host_program("copilot", "copilot")
        machine.add_script("copilot", f"XDG_CACHE_HOME='{unpacked}' exec '{program}' \"$@\"")
        machine.env.update(
            SHELL=str(machine.bin / "bash"),
            TERM="xterm-256color",
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_MODEL="mock",
            COPILOT_PROVIDER_BASE_URL=f"{address}/v1",
        )
        machine.run("git", "init", "--quiet")
        self.config.mkdir()
        (self.config / "config.json").write_text(json.dumps({"trustedFolders": [str(machine.project)]}))

    def script(self, steps_by_trigger):
        self._script.write_text(json.dumps(steps_by_trigger))

    def requests(self):
        return [ModelRequest(body) for body in read_lines(self._requests)]

    def say(self, prompt, *arguments):
        """Run one prompt with no terminal, and return its requests. What it printed is in `printed`."""
        before = len(self.requests())
        self.printed = self.machine.run("copilot", "--allow-all", "-p", prompt, *arguments).stdout
        return self.requests()[before:]

    def plugins(self):
        listed = json.loads(self.machine.run("copilot", "plugin", "list", "--json").stdout)
        return [plugin for plugin in listed if plugin["source"] != "builtin"]

    @contextlib.contextmanager
    def tui(self):
        with terminal_with(self.machine, "copilot", "--allow-all") as terminal:
            terminal.wait_for("servers connected")
            yield terminal


def shell(command, **options):
    return {"tool": "bash", "input": {"command": command, "description": "A step", **options}}


def create(path, text=""):
    return {"tool": "create", "input": {"path": str(path), "file_text": text}}


def spawn(prompt, agent_type="general-purpose"):
    given = {"name": "helper", "description": "A task", "agent_type": agent_type, "prompt": prompt}
    return {"tool": "task", "input": given}
