"""The whole loop, played through the installed hooks as Claude Code would start them, in a throwaway home."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from .. import workspace
from ..hosts import HOSTS
from ..programs import InstallError, ProgramFailed, run
from ..store import evidence
from ..store.layout import Layout
from . import state

SENTENCE = "No, use uv instead of pip."
APPROVAL = "/keep"
TASK = "Find out how the dependencies are installed."


class NoShellError(InstallError):
    """The hooks are shell commands, and this machine has nothing to run them with."""


def play(bundle: Path, python: str) -> str:
    """Return an account of the run. Raise InstallError if the sentence does not reach the subagent."""
    with tempfile.TemporaryDirectory(prefix="correction-memory-") as folder:
        host = _StandInHost(Path(folder), bundle, python)
        steps = {
            "1. You type": SENTENCE,
            "2. It is captured": host.type(SENTENCE),
            f"3. You approve it with {APPROVAL}": host.type(APPROVAL),
            "4. In a later session, a subagent is told": host.spawn(TASK),
        }
    told = [f"  {heading}:\n{textwrap.indent(text, ' ' * 7)}\n" for heading, text in steps.items()]
    return "\n".join(["\nA trial run through the installed hooks, on a throwaway workspace:\n", *told])


class _StandInHost:
    def __init__(self, folder: Path, bundle: Path, python: str) -> None:
        home = str(folder / "home")
        self._bundle = str(bundle)
        self._project = folder / "my-project"
        self._project.mkdir()
        self._layout = Layout(str(folder / "workspace"))
        # No model is asked, and no notice offers a setting in a folder that is about to go.
        Path(self._layout.root).mkdir()
        Path(self._layout.settings).write_text("listener = false\n", encoding="utf-8")
        workspace.record_workspace(home, self._layout.root)
        state.record_python(home, str(bundle), python)
        self._hooks = json.loads((bundle / "hooks" / "hooks.json").read_bytes())["hooks"]
        steering = (*map(str.upper, HOSTS), "CORRECTION_MEMORY")
        self._environ = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
        self._environ.update(
            HOME=home, USERPROFILE=home, CLAUDE_PLUGIN_ROOT=str(bundle), CLAUDE_PROJECT_DIR=str(self._project)
        )

    def type(self, prompt: str) -> str:
        reply = self._fire("UserPromptSubmit", session_id="first", prompt=prompt)
        return self._expect(reply.get("systemMessage") or reply.get("reason"), f"nothing answered {prompt!r}")

    def spawn(self, task: str) -> str:
        call = {"description": "Look around", "prompt": task, "subagent_type": "Explore"}
        # In auto mode, the host's default, the rules come from the second hook.
        self._fire(
            "PreToolUse", session_id="later", permission_mode="auto", tool_name="Agent", tool_input=call
        )
        reply = self._fire("SubagentStart", session_id="later", agent_id="1", agent_type="Explore")
        given = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        return self._expect("uv" in given and given, "the approved rule did not reach the subagent")

    def _fire(self, event: str, **fields: object) -> dict[str, Any]:
        payload = {"hook_event_name": event, "cwd": str(self._project), "transcript_path": "", **fields}
        command = self._command(self._hooks[event][0]["hooks"][0])
        try:
            printed = run(*command, cwd=self._project, env=self._environ, stdin=json.dumps(payload))
            return dict(json.loads(printed or "{}"))
        except ProgramFailed as failure:
            raise _broken(f"the {event} hook failed: {failure.reason}") from None
        except ValueError:
            raise _broken(f"the {event} hook printed something other than JSON") from None

    def _command(self, hook: dict[str, Any]) -> list[str]:
        if "args" not in hook:
            return [_shell(), "-c", hook["command"]]
        arguments = (word.replace("${CLAUDE_PLUGIN_ROOT}", self._bundle) for word in hook["args"])
        return [hook["command"], *arguments]

    def _expect(self, answer: object, otherwise: str) -> str:
        if faults := evidence.faults(self._layout):
            raise _broken(faults[-1]["message"])
        if not answer:
            raise _broken(otherwise)
        return str(answer)


def _shell() -> str:
    if sys.platform != "win32":
        return "/bin/sh"
    # Claude Code finds Git Bash in the same way. Git for Windows does not put it on PATH.
    git = shutil.which("git")
    beside_git = git and shutil.which("bash", path=str(Path(git).parent.parent / "bin"))
    if bash := os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or beside_git:
        return bash
    raise NoShellError("the hooks of a marketplace's copy need Git Bash, which was not found")


def _broken(cause: str) -> InstallError:
    return InstallError(f"the trial run through the hooks failed: {cause.rstrip('.')}.")
