"""Fires the hook as the OpenClaw bridge does, with a recorded payload and what the bridge adds to it."""

import itertools
import json
import sys

from correction_memory.setup import state
from tests.support.downloads import REPOSITORY
from tests.support.hook_runner import hook_reply

PAYLOADS = REPOSITORY / "tests" / "payloads" / "openclaw"
DIRECT, GROUP = "agent:main:main", "agent:main:telegram:group:-1001"
WRAPPED_TASK = (
    "[Subagent Context] You are running as a subagent (depth 1/5). Complete the current [Subagent Task]; "
    "inherited conversation is background context, not your assignment.\n\n[Subagent Task]\n\n{}\n\n"
    "Begin. Execute the assigned task to completion."
)


def recorded(name):
    return json.loads((PAYLOADS / f"{name}.json").read_text(encoding="utf-8"))


class OpenClawHooks:
    def __init__(self, home):
        self.home = home
        self.sessions = {}  # The host's session entries, by key.
        self.agent_settings = {}
        self._numbers = itertools.count(1)
        state.record_python(str(home), str(REPOSITORY), sys.executable)

    def workspace(self, agent="main"):
        folder = self.home / ".openclaw" / ("workspace" if agent == "main" else f"workspace-{agent}")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def reset(self, session=DIRECT):
        self.sessions[session] = {"sessionId": "kept", "sessionStartedAt": next(self._numbers)}

    def payload(self, name, /, session=None, context=None, **event):
        payload = recorded(name)
        session = session or payload["ctx"]["sessionKey"]
        agent = session.split(":")[1]
        folder = str(self.workspace(agent))
        payload["ctx"].update(sessionKey=session, agentId=agent, **(context or {}))
        payload["ctx"].pop("workspaceDir", None)
        entries = [self.sessions.get(session) or payload.get("sessionEntry", {})]
        while parent := entries[-1].get("spawnedBy"):
            entries.append(self.sessions.get(parent, {}))
        return {
            **payload,
            "event": {**payload.get("event", {}), **event},
            "sessionEntry": entries[0],
            "ancestors": entries[1:],
            "agent": {"workspaceDir": folder, **self.agent_settings},
        }

    def send(self, payload):
        return hook_reply(["openclaw"], json.dumps(payload).encode())

    def fire(self, name, /, session=None, context=None, **event):
        reply = self.send(self.payload(name, session, context, **event))
        assert "systemMessage" not in reply
        return reply

    def say(self, text, sender="owner-dm", session=None, **fields):
        name = f"before_message_write.{sender}"
        fields = {"content": text, "idempotencyKey": f"message-{next(self._numbers)}", **fields}
        return self.fire(name, session, message={**recorded(name)["event"]["message"], **fields})

    def run(self, session=None, kind="owner-dm", prompt="Carry on."):
        """What is put before the prompt."""
        reply = self.fire(f"before_prompt_build.{kind}", session, prompt=prompt)
        return reply.get("result", {}).get("prependContext", "")

    def subagent(self, parent=DIRECT, agent="main", **entry):
        session = f"agent:{agent}:subagent:{next(self._numbers)}"
        self.sessions[session] = {"spawnedBy": parent, **entry}
        return session

    def spawn(self, task="List the files.", session=None, **options):
        return self.run(session or self.subagent(**options), "subagent", WRAPPED_TASK.format(task))

    def tool(self, name, session=None, **params):
        return self.fire("before_tool_call.exec", session, toolName=name, params=params)

    def footer(self, session=DIRECT, sender="111"):
        context = {"sessionKey": session, "channel": "telegram", "senderId": sender}
        entry = self.sessions.get(session, {})
        reply = self.send({"hook": "reply_payload_sending", "ctx": context, "sessionEntry": entry})
        return reply.get("footer", "")

    def command(self, line, session=None, kind="owner", **context):
        name, _, arguments = line.removeprefix("/").partition(" ")
        workspaces = {agent: str(self.workspace(agent)) for agent in ("main", "coder")}
        context = {"args": arguments, **context}
        reply = self.fire(f"command.{kind}", session, context, name=name, workspaces=workspaces)
        return reply["result"]["text"]
