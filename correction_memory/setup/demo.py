"""The whole loop, played through the installed hooks as Claude Code would start them, in a throwaway home."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from .. import workspace
from ..hosts.registry import HOSTS
from ..programs import InstallError, ProgramFailed, Say, run
from ..store import evidence
from ..store.layout import Layout
from . import state

SENTENCE = "No, use uv instead of pip."
APPROVAL = "/keep"
TASK = "Find out how the dependencies are installed."


class Loop(NamedTuple):
    """What the hooks answered."""

    capture: str
    approval: str
    briefing: str


def play(bundle: Path, python: str) -> Loop:
    """Raises InstallError if the sentence does not reach the subagent."""
    with tempfile.TemporaryDirectory(prefix="correction-memory-") as folder:
        host = _StandInHost(Path(folder), bundle, python)
        capture = host.type(SENTENCE)
        approval = host.type(APPROVAL)
        return Loop(capture, approval, host.spawn(TASK))


def show(loop: Loop, say: Say) -> None:
    say("\nA trial run through the installed hooks, on a throwaway workspace:\n")
    for heading, text in [
        ("1. You type", SENTENCE),
        ("2. It is captured", loop.capture),
        (f"3. You approve it with {APPROVAL}", loop.approval),
        ("4. In a later session, a subagent is told", loop.briefing),
    ]:
        say(f"  {heading}:\n{textwrap.indent(text, ' ' * 7)}\n")


class _StandInHost:
    def __init__(self, folder: Path, bundle: Path, python: str) -> None:
        home, self._project = str(folder / "home"), folder / "my-project"
        self._project.mkdir()
        self._layout = Layout(str(folder / "workspace"))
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
        command = self._hooks[event][0]["hooks"][0]["command"]
        try:
            printed = run(
                _shell(), "-c", command, cwd=self._project, env=self._environ, stdin=json.dumps(payload)
            )
            return dict(json.loads(printed or "{}"))
        except ProgramFailed as failure:
            raise _broken(f"the {event} hook failed: {failure.reason}") from None
        except ValueError:
            raise _broken(f"the {event} hook printed something other than JSON") from None

    def _expect(self, answer: object, otherwise: str) -> str:
        if faults := evidence.faults(self._layout):
            raise _broken(faults[-1]["message"])
        if not answer:
            raise _broken(otherwise)
        return str(answer)


def _shell() -> str:
    """Claude Code on Windows runs hooks in Git Bash, whose `sh` is seldom on PATH."""
    git = shutil.which("git")
    beside_git = git and shutil.which("sh", path=str(Path(git).parent.parent / "bin"))
    return shutil.which("sh") or beside_git or "/bin/sh"


def _broken(cause: str) -> InstallError:
    return InstallError(f"the trial run through the hooks failed: {cause.rstrip('.')}.")
