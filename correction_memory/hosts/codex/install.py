"""Registering with Codex."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from pathlib import Path

from ...programs import Finding, ProgramFailed, failed, ok, warning
from ..marketplace import MarketplaceInstaller, Plugin
from ..payload import NAME, Json, object_at, objects_at, text_at
from . import config_folder

_SERVER_SECONDS = 60
_TRUST = 'start `codex` and choose "Trust all and continue", or review them there with /hooks'


class Installer(MarketplaceInstaller):
    name = "codex"
    title = "Codex"
    next_step = "Start Codex, and trust the hooks if it asks."
    install_verb = "add"
    uninstall_verb = "remove"

    def register(self, bundle: Path) -> list[Finding]:
        # Codex refuses a CODEX_HOME that does not exist yet.
        os.makedirs(config_folder(os.environ, self.home), exist_ok=True)
        # The install itself has worked, whatever is left for the user to trust.
        found = super().register(bundle)
        return [each._replace(status="warning") if each.cure == _TRUST else each for each in found]

    def plugins(self) -> list[Plugin]:
        installed = objects_at(self.ask("list"), "installed")
        return [Plugin(each["pluginId"], each) for each in installed if each.get("name") == NAME]

    def marketplaces(self) -> list[Json]:
        return objects_at(self.ask("marketplace", "list"), "marketplaces")

    def add_marketplace(self, bundle: Path) -> None:
        root = text_at(self.own_marketplace(), "root")
        if root and os.path.realpath(root) != os.path.realpath(bundle):
            self.run("marketplace", "remove", NAME)
        self.run("marketplace", "add", str(bundle))

    def how_to_enable(self, plugin: Plugin) -> str:
        return self.reinstall

    def check_plugin(self, plugin: Plugin) -> Finding:
        """Codex skips hooks that are not trusted, and `codex exec` says nothing about it."""
        hooks = [hook for hook in _hooks_listed(self.program, self.home) if hook.get("pluginId") == plugin.id]
        states = {text_at(hook, "trustStatus") for hook in hooks}
        if not hooks or not all(hook.get("enabled") for hook in hooks):
            cure = f"turn them on with /hooks in Codex, or {self.reinstall}"
            return failed(self.title, "the plugin's hooks are turned off or missing", cure)
        if "modified" in states:
            return failed(self.title, "the plugin has changed, so its hooks wait to be trusted again", _TRUST)
        if "untrusted" in states:
            return warning(self.title, "its hooks do not run until you trust them", _TRUST)
        return ok(self.title, f"{plugin.id} is enabled, and its hooks are trusted")


def _hooks_listed(program: str, folder: str) -> list[Json]:
    """Only the app server says which hooks would run, since trust is a hash of its own."""
    command = [program, "app-server"]
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "doctor", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as server:
            answer = _exchange(server, "".join(json.dumps(message) + "\n" for message in messages))
    except (OSError, ValueError) as error:
        raise ProgramFailed(command, str(error)) from None
    if "result" not in answer:
        raise ProgramFailed(command, "it does not list hooks; this needs a newer Codex")
    places = objects_at(object_at(answer, "result"), "data")
    return [hook for place in places for hook in objects_at(place, "hooks")]


def _exchange(server: subprocess.Popen[bytes], requests: str) -> Json:
    """The server ends when its input does, answered or not, so that stays open until the last answer."""
    assert server.stdin and server.stdout
    deadline = threading.Timer(_SERVER_SECONDS, server.terminate)
    deadline.start()
    try:
        server.stdin.write(requests.encode())
        server.stdin.flush()
        return next((answer for answer in map(json.loads, server.stdout) if answer.get("id") == 2), {})
    finally:
        deadline.cancel()
        server.terminate()
