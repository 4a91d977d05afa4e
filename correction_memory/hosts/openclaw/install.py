"""Registering with OpenClaw, through its own commands. Each takes seconds, so there are as few as can be."""

from __future__ import annotations

import contextlib
import shutil
from pathlib import Path
from typing import Any

from ...programs import NOT_REGISTERED, Finding, ProgramFailed, failed, ok, run, run_for_json, warning

_ID = "correction-memory"
_ENTRY = f"plugins.entries.{_ID}"
_OPT_IN = f"{_ENTRY}.hooks.allowConversationAccess"
_NEEDED_HOOKS = {"before_message_write", "before_prompt_build", "before_tool_call"}
_NEEDED_COMMANDS = {"reflect", "keep", "allow"}
_REGISTER = "run `correction-memory install --host openclaw`"


class Installer:
    name = "openclaw"
    title = "OpenClaw"
    next_step = "If a running Gateway does not answer /reflect, run `openclaw gateway restart`."

    def __init__(self, home: str) -> None:
        self._home = home
        self._program = shutil.which("openclaw") or ""

    def is_present(self) -> bool:
        return bool(self._program)

    def workspace(self) -> str | None:
        """The default agent's. Profiles, settings and variables all move it, so only the host knows."""
        try:
            agents = self._ask("agents", "list")
        except ProgramFailed:
            return None
        return next((agent.get("workspace") for agent in agents if agent.get("isDefault")), None)

    def register(self, bundle: Path) -> list[Finding]:
        # In this order: settings for a plugin that is not there yet count as an unfinished migration.
        self._run("plugins", "install", str(bundle), "--force", "--accept-capabilities")
        self._run("config", "set", _OPT_IN, "true")
        granted = f"set {_OPT_IN} to true, which lets the plugin read prompts and add your rules to them"
        return [ok(self.title, granted), *self.check()]

    def unregister(self) -> bool:
        if self._inspect() is None:
            return False
        self._run("plugins", "uninstall", _ID, "--force")
        # Uninstalling leaves `enabled: false`, which would keep a later install switched off.
        with contextlib.suppress(ProgramFailed):
            self._run("config", "unset", _ENTRY)
        return True

    def check(self) -> list[Finding]:
        report = self._inspect("--runtime")
        if report is None:
            return [failed(self.title, NOT_REGISTERED, _REGISTER)]
        return [self._check_hooks(report), self._check_owner()]

    def _check_hooks(self, report: dict[str, Any]) -> Finding:
        """The status "loaded" proves nothing: OpenClaw says that of a plugin whose hooks it has dropped."""
        policy = report.get("policy", {})
        if not report.get("plugin", {}).get("enabled"):
            return failed(self.title, "the plugin is disabled", f"run `openclaw plugins enable {_ID}`")
        if not policy.get("allowConversationAccess"):
            cure = f"run `openclaw config set {_OPT_IN} true`"
            return failed(self.title, "without the opt-in, no agent gets your rules", cure)
        if policy.get("allowPromptInjection") is False:
            cure = f"run `openclaw config unset {_ENTRY}.hooks.allowPromptInjection`"
            return failed(self.title, "prompt injection is off, so no agent gets your rules", cure)
        hooks = {hook["name"] for hook in report.get("typedHooks", [])}
        if missing := (_NEEDED_HOOKS - hooks) | (_NEEDED_COMMANDS - set(report.get("commands", []))):
            reasons = "".join(f"; {note.get('message')}" for note in report.get("diagnostics", []))
            return failed(self.title, f"not registered: {', '.join(sorted(missing))}{reasons}", _REGISTER)
        return ok(self.title, "the opt-in is set, and the hooks and commands are registered")

    def _check_owner(self) -> Finding:
        with contextlib.suppress(ProgramFailed):  # `config get` fails for a setting that is unset.
            if owners := self._ask("config", "get", "commands.ownerAllowFrom"):
                return ok(self.title, f"corrections are taken from {', '.join(map(str, owners))}")
        return warning(
            self.title,
            "no owner is configured, so on chat channels nothing is captured, /reflect is refused "
            "and no `memory` rule is delivered",
            """run `openclaw config set commands.ownerAllowFrom '["telegram:YOUR_ID"]'` with your id""",
        )

    def _inspect(self, *flags: str) -> dict[str, Any] | None:
        try:
            return dict(self._ask("plugins", "inspect", _ID, *flags))
        except ProgramFailed as failure:
            if "Plugin not found" in failure.output:
                return None
            raise

    def _run(self, *arguments: str) -> None:
        run(self._program, *arguments, cwd=self._home)

    def _ask(self, *arguments: str) -> Any:
        return run_for_json(self._program, *arguments, "--json", cwd=self._home)
