"""Registering with Codex, through its own `codex plugin` commands."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from ...programs import NOT_REGISTERED, Finding, ProgramFailed, failed, ok, run_for_json, warning
from ..payload import object_at, objects_at, text_at
from . import config_folder

_NAME = "correction-memory"
_ID = f"{_NAME}@{_NAME}"
_REGISTER = "run `correction-memory install --host codex`"
_SERVER_SECONDS = 60
_TRUST = 'start `codex` and choose "Trust all and continue", or review them there with /hooks'


class Installer:
    name = "codex"
    title = "Codex"
    next_step = "Start Codex, and trust the hooks if it asks."

    def __init__(self, home: str) -> None:
        self._home = home
        self._program = shutil.which("codex") or ""

    def is_present(self) -> bool:
        return bool(self._program)

    def workspace(self) -> None:
        return None

    def register(self, bundle: Path) -> list[Finding]:
        # Codex refuses a CODEX_HOME that does not exist yet.
        os.makedirs(config_folder(os.environ, self._home), exist_ok=True)
        others = [plugin["pluginId"] for plugin in self._registrations() if plugin["pluginId"] != _ID]
        for other in others:
            self._ask("remove", other)
        if any(os.path.realpath(root) != os.path.realpath(bundle) for root in self._marketplace_roots()):
            self._ask("marketplace", "remove", _NAME)
        self._ask("marketplace", "add", str(bundle))
        self._ask("add", _ID)
        # The install itself has worked, whatever is left for the user to trust.
        found = [f._replace(status="warning") if f.cure == _TRUST else f for f in self.check()]
        return [*(ok(self.title, f"removed a second copy, {other}") for other in others), *found]

    def unregister(self) -> bool:
        registered = any(plugin["pluginId"] == _ID for plugin in self._registrations())
        if registered:
            self._ask("remove", _ID)
        if self._marketplace_roots():
            self._ask("marketplace", "remove", _NAME)
        return registered

    def check(self) -> list[Finding]:
        registrations = self._registrations()
        enabled = [plugin["pluginId"] for plugin in registrations if plugin.get("enabled")]
        if not registrations:
            return [failed(self.title, NOT_REGISTERED, _REGISTER)]
        if not enabled:
            return [failed(self.title, "the plugin is disabled", _REGISTER)]
        if len(enabled) > 1:
            detail = f"each hook runs more than once, from {' and '.join(enabled)}"
            return [failed(self.title, detail, _REGISTER)]
        return [self._check_hooks(enabled[0])]

    def _check_hooks(self, plugin: str) -> Finding:
        """Codex skips hooks that are not trusted, and `codex exec` says nothing about it."""
        hooks = [hook for hook in _hooks_listed(self._program, self._home) if hook.get("pluginId") == plugin]
        states = {text_at(hook, "trustStatus") for hook in hooks}
        if not hooks or not all(hook.get("enabled") for hook in hooks):
            cure = f"turn them on with /hooks in Codex, or {_REGISTER}"
            return failed(self.title, "the plugin's hooks are turned off or missing", cure)
        if "modified" in states:
            return failed(self.title, "the plugin has changed, so its hooks wait to be trusted again", _TRUST)
        if "untrusted" in states:
            return warning(self.title, "its hooks do not run until you trust them", _TRUST)
        return ok(self.title, f"{plugin} is enabled, and its hooks are trusted")

    def _registrations(self) -> list[dict[str, Any]]:
        return [p for p in objects_at(self._ask("list"), "installed") if p.get("name") == _NAME]

    def _marketplace_roots(self) -> list[str]:
        listed = objects_at(self._ask("marketplace", "list"), "marketplaces")
        return [text_at(marketplace, "root") for marketplace in listed if marketplace.get("name") == _NAME]

    def _ask(self, *arguments: str) -> Any:
        """From the home folder, so that no project's settings have a say."""
        return run_for_json(self._program, "plugin", *arguments, "--json", cwd=self._home)


def _hooks_listed(program: str, folder: str) -> list[dict[str, Any]]:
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


def _exchange(server: subprocess.Popen[bytes], requests: str) -> dict[str, Any]:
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
