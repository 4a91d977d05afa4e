"""Fires the hooks as Claude Code does: those of hooks.json, with a recorded payload on stdin."""

import json
import re
import sys
from pathlib import Path

from correction_memory.setup import state
from tests.support.hook_runner import hook_reply, hook_words, start_hook

REPOSITORY = Path(__file__).resolve().parents[2]
PAYLOADS = REPOSITORY / "tests" / "payloads" / "claude_code"
HOOKS = json.loads((REPOSITORY / "hooks" / "hooks.json").read_text())["hooks"]


class Reply(dict):
    @property
    def output(self):
        return self.get("hookSpecificOutput", {})

    @property
    def context(self):
        return self.output.get("additionalContext", "")

    @property
    def message(self):
        return self.get("systemMessage", "")

    @property
    def task(self):
        return self.output.get("updatedInput", {}).get("prompt", "")


class ClaudeHooks:
    real_process = False  # Set this where the process is the point: its start, its locale, its death.

    def __init__(self, home, project, session="first"):
        self.home, self.project, self.session = home, project, session
        state.record_python(str(home), str(REPOSITORY), sys.executable)

    def other(self, session, project=None):
        return ClaudeHooks(self.home, project or self.project, session)

    def payload(self, name, **fields):
        recorded = json.loads((PAYLOADS / f"{name}.json").read_text(encoding="utf-8"))
        return {**recorded, "cwd": str(self.project), "session_id": self.session, **fields}

    def _launch(self, event, environment):
        words = hook_words(HOOKS[event][0]["hooks"][0]["command"])
        given = {"CLAUDE_PLUGIN_ROOT": str(REPOSITORY), "CLAUDE_PROJECT_DIR": str(self.project)}
        return {"words": words, "cwd": self.project, "environment": {**given, **environment}}

    def start_process(self, event, **environment):
        return start_hook(**self._launch(event, environment))

    def raw(self, event, data, **environment):
        launch = self._launch(event, environment)
        return Reply(hook_reply(data=data, real_process=self.real_process, **launch))

    def fire(self, name, **fields):
        payload = self.payload(name, **fields)
        event = payload["hook_event_name"]
        if matcher := HOOKS[event][0].get("matcher"):
            if not re.fullmatch(matcher, payload["tool_name"]):
                return Reply()
        return self.raw(event, json.dumps(payload).encode())

    def start(self, source="startup"):
        return self.fire(f"SessionStart.{source}")

    def type(self, prompt):
        return self.fire("UserPromptSubmit.typed", prompt=prompt)

    def spawn(self, task="List the files.", agent="Explore", **fields):
        given = {"description": "A task", "prompt": task, "subagent_type": agent}
        return self.fire("PreToolUse.Agent", tool_input=given, **fields)

    def bash(self, command, recorded="PreToolUse.Bash", **fields):
        return self.fire(recorded, tool_input={"command": command}, **fields)
