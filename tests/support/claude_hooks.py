"""Runs the hooks as Claude Code does: the command in hooks.json, with a recorded payload on stdin."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from correction_memory.setup import state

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
    def __init__(self, home, project, session="first"):
        self.home, self.project, self.session = home, project, session
        state.record_python(str(home), str(REPOSITORY), sys.executable)

    def other(self, session, project=None):
        return ClaudeHooks(self.home, project or self.project, session)

    def payload(self, name, **fields):
        recorded = json.loads((PAYLOADS / f"{name}.json").read_text(encoding="utf-8"))
        return {**recorded, "cwd": str(self.project), "session_id": self.session, **fields}

    def start_process(self, event, **environment):
        [entry] = HOOKS[event]
        given = {
            "CLAUDE_PLUGIN_ROOT": str(REPOSITORY),
            "CLAUDE_PROJECT_DIR": str(self.project),
            **environment,
        }
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["sh", "-c", entry["hooks"][0]["command"]]
        return subprocess.Popen(command, env={**os.environ, **given}, cwd=self.project, **pipes)

    def raw(self, event, data, **environment):
        """Whatever it is given, a hook exits 0 and prints one JSON object or nothing."""
        process = self.start_process(event, **environment)
        stdout, stderr = process.communicate(data, timeout=120)
        assert (process.returncode, stderr) == (0, b"")
        return Reply(json.loads(stdout) if stdout else {})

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
