"""Past sessions for tests: Claude Code transcripts, and a stand-in for the `openclaw` program."""

import json
import os
import sys
import time
import uuid

from correction_memory.text.times import DAY, to_iso


def row(kind, content, days_ago=1, **fields):
    message = {"role": kind, "content": content}
    at = to_iso(time.time() - days_ago * DAY)
    return {"type": kind, "message": message, "uuid": str(uuid.uuid4()), "timestamp": at, **fields}


def typed(text, **fields):
    return row("user", text, **{"origin": {"kind": "human"}, "promptSource": "typed", **fields})


def reply(text):
    return row("assistant", [{"type": "text", "text": text}])


def tool_use(name, given, **fields):
    return row("assistant", [{"type": "tool_use", "id": "toolu_1", "name": name, "input": given}], **fields)


def bash(command, **fields):
    return tool_use("Bash", {"command": command}, **fields)


class Transcripts:
    def __init__(self, home, project):
        self.folder = home / ".claude" / "projects" / "api"
        self._project = project

    def add(self, *rows, session="first"):
        """Appends rows, and bytes as they are."""
        path = self.folder / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            for given in rows:
                file.write(given if isinstance(given, bytes) else self.line(given))
        return path

    def line(self, given):
        return json.dumps({"cwd": str(self._project), **given}).encode() + b"\n"

    def add_subagent(self, agent, task, *rows):
        rows = [{**given, "isSidechain": True} for given in (row("user", task), *rows)]
        path = self.add(*rows, session=f"first/subagents/agent-{agent}")
        path.with_suffix(".meta.json").write_text(json.dumps({"agentType": agent}))


_OPENCLAW = """
import json, pathlib, sys, time
folder, arguments = pathlib.Path(__file__).parent, sys.argv[1:]
state = json.loads((folder / "state.json").read_text())
with (folder / "calls").open("a") as calls:
    print(arguments[0], file=calls)
while (folder / "busy").exists():
    time.sleep(0.05)
print("[plugins] a notice before the answer")
if arguments[0] == "sessions":
    rows = [{"key": key, "updatedAt": max(m["timestamp"] for m in said)} for key, said in state.items()]
    print(json.dumps({"sessions": rows}))
elif (folder / "down").exists():
    sys.exit("Error: gateway closed (1006 abnormal closure)")
else:
    params = json.loads(arguments[arguments.index("--params") + 1])
    said, offset = state[params["sessionKey"]], params.get("offset", 0)
    end = len(said) - offset
    print(json.dumps({"messages": said[max(0, end - 4) : end], "hasMore": end > 4, "nextOffset": offset + 4}))
"""


def chat_message(text, owner=True, **fields):
    sender = {"senderIsOwner": owner, "transport": {"channel": "telegram"}}
    return {
        "role": "user",
        "content": text,
        "idempotencyKey": uuid.uuid4().hex,
        "__openclaw": sender,
        **fields,
    }


def chat_call(name, arguments):
    part = {"type": "toolCall", "id": uuid.uuid4().hex, "name": name, "arguments": arguments}
    return {"role": "assistant", "content": [part]}


class FakeOpenClaw:
    """Gives four messages a page. It waits while a file `busy` exists, and has no Gateway if `down` does."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self._sessions = {}
        self._clock = round((time.time() - DAY) * 1000)
        folder.mkdir()
        (folder / "main.py").write_text(_OPENCLAW)
        (folder / "openclaw").write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -I -S "{folder}/main.py" "$@"\n'
        )
        (folder / "openclaw").chmod(0o755)
        (folder / "state.json").write_text("{}")
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def add(self, *messages, session="agent:main:main"):
        for message in messages:
            self._clock += 1000
            self._sessions.setdefault(session, []).append({**message, "timestamp": self._clock})
        (self.folder / "state.json").write_text(json.dumps(self._sessions))

    def take_calls(self):
        calls = (self.folder / "calls").read_text().split()
        (self.folder / "calls").unlink()
        return calls
