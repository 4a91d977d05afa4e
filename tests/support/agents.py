"""An agent at work in each host, and in a replay. Its commands really run, between the hooks of that host."""

import itertools
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from correction_memory.deliver.preamble import HEADER
from correction_memory.history.replay import Replay
from correction_memory.hosts.claude_code.transcripts import ClaudeHistory
from tests.codex.conftest import CodexHooks
from tests.copilot.test_hooks import CopilotHooks
from tests.support.claude_hooks import ClaudeHooks
from tests.support.openclaw_hooks import DIRECT, OpenClawHooks
from tests.support.transcripts import Transcripts, reply, row, typed

_IDS = (f"call{number}" for number in itertools.count())


class Ended(NamedTuple):
    """A `code` of None means that the call goes on in the background."""

    code: object
    output: str = ""


class Agent:
    """Each step returns what the agent is told against it, which is nothing if no guard objects.

    `name` is set for a subagent.
    """

    def __init__(self, folder):
        self.folder = folder
        self.name = ""
        self.last_id = ""

    def subagent(self, name, folder=None):
        other = object.__new__(type(self))
        vars(other).update(vars(self), name=name, folder=folder or self.folder)
        return other

    def run(self, command, ended=None, meanwhile=None):
        """With `ended`, the command is not run, and that is its result."""
        self.last_id = call_id = next(_IDS)
        if refusal := self.before_command(call_id, command):
            return refusal
        if meanwhile:
            meanwhile()
        if not ended:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(["bash", "-c", command], cwd=self.folder, text=True, check=False, **pipes)
            ended = Ended(done.returncode, done.stdout)
        return _objection_in(self.after_command(call_id, command, ended))

    def write(self, name, text, *, is_refused=False):
        call_id = next(_IDS)
        path = self.folder / name
        old = path.read_text() if path.exists() else None
        if refusal := self.before_write(call_id, str(path), text, old):
            return refusal
        if not is_refused:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return _objection_in(self.after_write(call_id, str(path), text, old, is_refused))


def _objection_in(told):
    """A result may also bring the rules that the agent has not had yet."""
    return told.partition(HEADER)[0]


class InClaudeCode(Agent):
    def __init__(self, home, folder, store):
        super().__init__(folder)
        self.hooks = ClaudeHooks(home, folder)

    def fire(self, recorded, event=None, **fields):
        if event:
            fields["hook_event_name"] = event
        if self.name:
            fields.update(agent_id=self.name, agent_type="general-purpose")
        answer = self.hooks.fire(recorded, cwd=str(self.folder), **fields)
        assert "hook failed" not in answer.message
        self.last_reply = answer
        return answer

    def say(self, text):
        self.fire("UserPromptSubmit.typed", prompt=text, prompt_id=next(_IDS))

    def end_turn(self, text="Done."):
        answer = self.fire("Stop", "SubagentStop" if self.name else None, last_assistant_message=text)
        return answer.get("reason", "")

    def before(self, call_id, tool, given):
        answer = self.fire("PreToolUse.Bash", tool_name=tool, tool_input=given, tool_use_id=call_id)
        return answer.output.get("permissionDecisionReason", "")

    def after(self, call_id, tool, given, response):
        fields = {"tool_name": tool, "tool_input": given, "tool_use_id": call_id}
        return self.fire("PreToolUse.Bash", "PostToolUse", tool_response=response, **fields).context

    def after_batch(self, call_id, tool, given, text):
        made = {"tool_name": tool, "tool_input": given, "tool_use_id": call_id, "tool_response": text}
        return self.fire("PostToolBatch.user-rejection", tool_calls=[made]).context

    def before_command(self, call_id, command):
        return self.before(call_id, "Bash", {"command": command})

    def after_command(self, call_id, command, ended):
        given = {"command": command}
        if ended.code is None:
            return self.after(call_id, "Bash", given, {"stdout": "", "backgroundTaskId": f"task{call_id}"})
        if ended.code == 0:
            return self.after(call_id, "Bash", given, {"stdout": ended.output})
        fields = {"tool_input": given, "tool_use_id": call_id}
        error = f"Exit code {ended.code}\n{ended.output}"
        return self.fire("PreToolUse.Bash", "PostToolUseFailure", error=error, **fields).context

    def ends_in_background(self, call_id, code):
        self.say(notification(call_id, code))

    def before_write(self, call_id, path, text, old):
        return self.before(call_id, "Write", {"file_path": path, "content": text})

    def after_write(self, call_id, path, text, old, is_refused):
        given = {"file_path": path, "content": text}
        if is_refused:
            return self.after_batch(call_id, "Write", given, "<tool_use_error>Not read yet.</tool_use_error>")
        return self.after(call_id, "Write", given, {"filePath": path})


class InCodex(Agent):
    def __init__(self, home, folder, store):
        super().__init__(folder)
        ClaudeHooks(home, folder)  # It records the interpreter.
        self.hooks = CodexHooks(folder, home / "rollout.jsonl")

    def fire(self, recorded, **fields):
        if self.name:
            fields.update(agent_id=self.name, agent_type="default")
        return self.hooks.fire(recorded, cwd=str(self.folder), **fields)

    def say(self, text):
        self.fire("UserPromptSubmit.typed", prompt=text, turn_id=next(_IDS))

    def end_turn(self, text="Done."):
        recorded = "SubagentStop" if self.name else "Stop"
        transcript = str(self.hooks.transcript)
        return self.fire(recorded, last_assistant_message=text, agent_transcript_path=transcript).get(
            "reason", ""
        )

    def _before(self, recorded, call_id, command):
        answer = self.fire(recorded, tool_input={"command": command}, tool_use_id=call_id)
        return answer.output.get("permissionDecisionReason", "")

    def _record(self, **item):
        with self.hooks.transcript.open("a") as file:
            print(json.dumps({"payload": {"type": "item_completed", "item": item}}), file=file)

    def before_command(self, call_id, command):
        return self._before("PreToolUse.Bash", call_id, command)

    def after_command(self, call_id, command, ended):
        if ended.code is None:  # No hook fires until the command has ended.
            return ""
        self._record(id=call_id, exit_code=ended.code, aggregated_output=ended.output)
        given = {"command": command}
        return self.fire("PostToolUse.Bash", tool_input=given, tool_use_id=call_id).context

    def ends_in_background(self, call_id, code):
        self._record(id=call_id, exit_code=code)

    def before_write(self, call_id, path, text, old):
        lines = [f"*** {'Add' if old is None else 'Update'} File: {path}"]
        lines += [f"-{line}" for line in (old or "").splitlines()]
        lines += [f"+{line}" for line in text.splitlines()]
        patch = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        return self._before("PreToolUse.apply_patch-update", call_id, patch)

    def after_write(self, call_id, path, text, old, is_refused):
        if is_refused:
            return ""
        self._record(id=call_id, status="completed")
        return self.fire("PostToolUse.apply_patch", tool_use_id=call_id).context


class InCopilot(Agent):
    def __init__(self, home, folder, store):
        super().__init__(folder)
        ClaudeHooks(home, folder)
        self.hooks = CopilotHooks(home, folder)

    def fire(self, recorded, **fields):
        if self.name:
            fields.update(agent_id=self.name, agent_type="explore", parent_agent_id="s")
        return self.hooks.fire(recorded, cwd=str(self.folder), **fields)

    def say(self, text):
        self.fire("UserPromptSubmit.typed", prompt=text, timestamp=f"2026 {next(_IDS)}")

    def end_turn(self, text="Done."):
        self.hooks.record("assistant.message", content=text)
        return self.fire("SubagentStop" if self.name else "Stop").get("reason", "")

    def _before(self, tool, **given):
        answer = self.fire(f"PreToolUse.{tool}", tool_input=given)
        return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    def _after(self, tool, given, **fields):
        answer = self.fire("PostToolUse.Bash", tool_name=tool, tool_input=given, **fields)
        return answer.get("additionalContext", "")

    def before_command(self, call_id, command):
        return self._before("Bash", command=command)

    def after_command(self, call_id, command, ended):
        text = f"{ended.output}\n<shellId: 0 completed with exit code {ended.code}>"
        if ended.code is None:
            text = f"<command started in background with shellId: {call_id}>"
        return self._after("Bash", {"command": command}, tool_result={"text_result_for_llm": text})

    def ends_in_background(self, call_id, code):
        self.say(f"<system_notification>\nShell (shellId: {call_id}) has exited with exit code {code}.\n</>")

    def before_write(self, call_id, path, text, old):
        return self._before("Write", path=path, file_text=text)

    def after_write(self, call_id, path, text, old, is_refused):
        error = {"error": "Refused."} if is_refused else {}
        return self._after("Write", {"path": path, "file_text": text}, **error)


class InOpenClaw(Agent):
    """Its session is in the agent's own workspace, and each call names its folder."""

    def __init__(self, home, folder, store):
        super().__init__(folder)
        self.hooks = OpenClawHooks(home)
        self._session = DIRECT

    def subagent(self, name, folder=None):
        other = super().subagent(name, folder)
        other._session = self.hooks.subagent()
        return other

    def fire(self, hook, **event):
        payload = self.hooks.payload("before_tool_call.exec", self._session, **event)
        answer = self.hooks.send({**payload, "hook": hook})
        assert "hook failed" not in answer.get("systemMessage", "")
        return answer

    def say(self, text):
        self.hooks.say(text)
        self.hooks.fire("before_prompt_build.owner-dm", context={"runId": next(_IDS)}, prompt=text)

    def end_turn(self, text="Done."):
        answer = self.fire("before_agent_finalize", lastAssistantMessage=text, runId=next(_IDS))
        return answer.get("result", {}).get("reason", "")

    def _before(self, call_id, tool, **params):
        answer = self.fire("before_tool_call", toolName=tool, toolCallId=call_id, params=params)
        result = answer.get("result", {})
        return result.get("blockReason") or result.get("requireApproval", {}).get("description", "")

    def _after(self, call_id, tool, text="", error=None, **details):
        result = {"text": text, "details": details}
        answer = self.fire("after_tool_call", toolName=tool, toolCallId=call_id, result=result, error=error)
        return answer.get("remark", "")

    def before_command(self, call_id, command):
        return self._before(call_id, "exec", command=command, workdir=str(self.folder))

    def after_command(self, call_id, command, ended):
        if ended.code is None:
            return self._after(call_id, "exec", status="running", sessionId=f"task{call_id}")
        return self._after(call_id, "exec", ended.output, status="completed", exitCode=ended.code)

    def ends_in_background(self, call_id, code):
        self._after(next(_IDS), "process", status="completed", sessionId=f"task{call_id}", exitCode=code)

    def before_write(self, call_id, path, text, old):
        return self._before(call_id, "write", path=path, content=text)

    def after_write(self, call_id, path, text, old, is_refused):
        return self._after(call_id, "write", error="Refused." if is_refused else None)


class InAReplay(Agent):
    """Writes a transcript as Claude Code does, and replays all of it at each step."""

    def __init__(self, home, folder, store):
        super().__init__(folder)
        self._home = home
        self._store = store
        self._transcripts = Transcripts(home, folder)

    def hits(self, *, sure_only=False):
        replay = Replay(self._store.settings, self._store.read().newest_first())
        history = ClaudeHistory([str(self._transcripts.folder)], str(self._home))
        return list(replay.hits(history, sure_only=sure_only))

    def _add(self, given):
        fields = {"cwd": str(self.folder), "isSidechain": bool(self.name)}
        session = f"first/subagents/agent-{self.name}" if self.name else "first"
        self._transcripts.add({**given, **fields}, session=session)

    def _objection(self, key):
        return next((hit.advice or hit.summary for hit in self.hits() if key in hit.key), "")

    def _before(self, call_id, tool, given):
        self._add(row("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": given}]))
        if objection := self._objection(f"{call_id} "):
            self._after(call_id, "PreToolUse: refused", is_error=True)
        return objection

    def _after(self, call_id, text, is_error=False, **details):
        result = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": is_error}
        self._add(row("user", [result], toolUseResult=details))
        return ""

    def say(self, text):
        self._add(typed(text))

    def end_turn(self, text="Done."):
        last = reply(text)
        self._add(last)
        return self._objection(last["uuid"])

    def before_command(self, call_id, command):
        return self._before(call_id, "Bash", {"command": command})

    def after_command(self, call_id, command, ended):
        if ended.code is None:
            return self._after(call_id, "", backgroundTaskId=f"task{call_id}")
        if ended.code:
            return self._after(call_id, f"Exit code {ended.code}\n{ended.output}", is_error=True)
        return self._after(call_id, ended.output)

    def ends_in_background(self, call_id, code):
        self._add(row("user", notification(call_id, code)))

    def before_write(self, call_id, path, text, old):
        return self._before(call_id, "Write", {"file_path": path, "content": text})

    def after_write(self, call_id, path, text, old, is_refused):
        if is_refused:
            return self._after(call_id, "<tool_use_error>Not read yet.</tool_use_error>", is_error=True)
        if old is None:
            return self._after(call_id, f"File created successfully at: {Path(path)}")
        return self._after(call_id, "The file has been updated.", originalFile=old)


def notification(call_id, code):
    return (
        f"<task-notification>\n<task-id>task{call_id}</task-id>\n<tool-use-id>{call_id}</tool-use-id>\n"
        f"<status>completed</status>\n<summary>Background command ended (exit code {code})</summary>\n"
        "</task-notification>"
    )


AGENTS = {
    "claude": InClaudeCode,
    "codex": InCodex,
    "copilot": InCopilot,
    "openclaw": InOpenClaw,
    "replay": InAReplay,
}
everywhere = pytest.mark.parametrize("agent", AGENTS, indirect=True)
in_every_host = pytest.mark.parametrize("agent", [name for name in AGENTS if name != "replay"], indirect=True)
