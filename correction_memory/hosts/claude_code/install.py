"""Registering with Claude Code, through its own `claude plugin` commands."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from ...programs import NOT_REGISTERED, Finding, failed, ok, run, run_for_json

_NAME = "correction-memory"
# Every route uses this one marketplace name. Adding a folder repoints it, so routes cannot pile up.
_ID = f"{_NAME}@{_NAME}"
_REGISTER = "run `correction-memory install --host claude`"


class Installer:
    name = "claude"
    title = "Claude Code"
    next_step = "Start a new Claude Code session to use it."

    def __init__(self, home: str) -> None:
        self._home = home
        # Its own installers use these two folders, which a shell may know only through an alias.
        own_folders = os.pathsep.join(
            os.path.join(home, *parts) for parts in [(".local", "bin"), (".claude", "local")]
        )
        self._program = shutil.which("claude") or shutil.which("claude", path=own_folders) or ""

    def is_present(self) -> bool:
        return bool(self._program)

    def workspace(self) -> None:
        return None

    def register(self, bundle: Path) -> list[Finding]:
        self._run("marketplace", "add", str(bundle))
        self._run("install", _ID)
        others = [plugin["id"] for plugin in self._registrations() if _is_second_copy(plugin)]
        for other in others:
            self._run("uninstall", other)
        return [*(ok(self.title, f"removed a second copy, {other}") for other in others), *self.check()]

    def unregister(self) -> bool:
        registered = any(p["id"] == _ID and p.get("scope") == "user" for p in self._registrations())
        if registered:
            self._run("uninstall", _ID)
        if any(marketplace.get("name") == _NAME for marketplace in self._ask("marketplace", "list")):
            self._run("marketplace", "remove", _NAME)
        return registered

    def check(self) -> list[Finding]:
        registrations = self._registrations()
        enabled = {plugin["id"]: plugin for plugin in registrations if plugin.get("enabled")}
        if not registrations:
            return [failed(self.title, NOT_REGISTERED, _REGISTER)]
        if not enabled:
            cure = f"run `claude plugin enable {registrations[0]['id']}`"
            return [failed(self.title, "the plugin is disabled", cure)]
        if len(enabled) > 1:
            detail = f"each hook runs more than once, from {' and '.join(enabled)}"
            return [failed(self.title, detail, "remove all but one with `claude plugin uninstall`")]
        return [self._check_files(*enabled.values())]

    def _check_files(self, plugin: dict[str, Any]) -> Finding:
        folder = plugin.get("readFromFolder") or plugin.get("installPath", "")
        if errors := plugin.get("errors"):
            return failed(self.title, f"the plugin does not load: {'; '.join(map(str, errors))}", _REGISTER)
        if not Path(folder, "hooks", "hooks.json").exists():
            return failed(self.title, f"the plugin's files are missing from {folder}", _REGISTER)
        return ok(self.title, f"{plugin['id']} is enabled, from {folder}")

    def _registrations(self) -> list[dict[str, Any]]:
        return [plugin for plugin in self._ask("list") if plugin.get("id", "").startswith(f"{_NAME}@")]

    # From the home folder, so that no project's settings have a say.
    def _run(self, *arguments: str) -> None:
        run(self._program, "plugin", *arguments, cwd=self._home)

    def _ask(self, *arguments: str) -> Any:
        return run_for_json(self._program, "plugin", *arguments, "--json", cwd=self._home)


def _is_second_copy(plugin: dict[str, Any]) -> bool:
    """From another marketplace. A copy in the skills folder is the user's own file: `check` names it."""
    return plugin["id"] not in (_ID, f"{_NAME}@skills-dir") and plugin.get("scope") == "user"
