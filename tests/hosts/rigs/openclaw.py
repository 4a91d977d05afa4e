"""The real OpenClaw on a scratch machine, with a scripted model and a mock Telegram."""

from __future__ import annotations

import itertools
import json
import re
import socket
import time
from pathlib import Path

from tests.hosts.rigs.model_request import ModelRequest
from tests.support.downloads import host_program, node
from tests.support.machine import read_lines, wait_until

OWNER, STRANGER, GROUP = 111, 222, -1001


def call(tool, **arguments):
    """The words that make the model call a tool. It makes each distinct call only once."""
    return f"CALL {tool} {json.dumps(arguments)}"


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _settings(mock):
    model = {"id": "m", "name": "m", "contextWindow": 200000, "maxTokens": 4096}
    provider = {"baseUrl": f"{mock}/v1", "apiKey": "mock", "api": "openai-completions", "models": [model]}
    return {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "discovery": {"mdns": {"mode": "off"}},
        "logging": {"file": "~/openclaw.log"},
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": _free_port(),
            "auth": {"mode": "token", "token": "mock-gateway-token"},
        },
        "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
        # A heartbeat's message could be taken for the reply that a test awaits.
        "agents": {"defaults": {"model": {"primary": "mock/m"}, "heartbeat": {"every": "0m"}}},
        "memory": {"search": {"provider": "none"}},
        "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
        "channels": {
            "telegram": {
                "enabled": True,
                "botToken": "999:mock",
                "apiRoot": mock,
                "dmPolicy": "allowlist",
                "allowFrom": [str(OWNER), str(STRANGER)],
                "groupPolicy": "open",
                "groups": {"*": {"requireMention": False}},
                "streaming": {"mode": "off"},
            }
        },
    }


class OpenClaw:
    def __init__(self, machine):
        self.machine = machine
        self.config = machine.home / ".openclaw" / "openclaw.json"
        self.log = machine.root / "gateway.log"
        self._updates = machine.root / "updates.jsonl"
        self._updates.touch()
        self._message_ids = itertools.count(1)
        machine.add_program("node", node())
        machine.add_program("openclaw", host_program("openclaw", "openclaw"))
        machine.env.update(
            NO_COLOR="1", DO_NOT_TRACK="1", OPENCLAW_NO_AUTO_UPDATE="1", OPENCLAW_DISABLE_BONJOUR="1"
        )
        mock = machine.start_mock(Path(__file__).with_name("mock_chat_services.py"), machine.root)
        self.config.parent.mkdir()
        self.config.write_text(json.dumps(_settings(mock)))

    def settings(self):
        return json.loads(self.config.read_text())

    def configure(self, **sections):
        """Replace whole sections of openclaw.json, which is much quicker than `openclaw config set`."""
        self.config.write_text(json.dumps({**self.settings(), **sections}))

    def run(self, *arguments, **options):
        return self.machine.run("openclaw", *arguments, **options)

    def start_gateway(self):
        with self.log.open("wb") as log:
            gateway = self.machine.start("openclaw", "gateway", "run", stdout=log, stderr=log)
        self._wait(
            lambda: gateway.poll() is not None or "[gateway] ready" in self.log.read_text(), "start-up"
        )
        assert gateway.poll() is None, self.log.read_text()

    def requests(self):
        return [ModelRequest(body) for body in read_lines(self.machine.root / "model.jsonl")]

    def replies(self, chat=None):
        """The text of every message that the bot has sent, as Telegram's HTML."""
        calls = read_lines(self.machine.root / "telegram.jsonl")
        sent = [each["body"] for each in calls if each["method"] == "sendMessage"]
        return [body["text"] for body in sent if chat in (None, int(body["chat_id"]))]

    def say(self, text, sender=OWNER, chat=None, replies=1):
        """Send a message, directly unless `chat` is GROUP, and await replies. Returns the model requests."""
        sent, asked = len(self.replies()), len(self.requests())
        message = {
            "message_id": next(self._message_ids),
            "date": int(time.time()),
            "text": text,
            "from": {"id": sender, "is_bot": False, "first_name": f"U{sender}"},
            "chat": {"id": chat or sender, "type": "supergroup" if chat == GROUP else "private"},
        }
        if text.startswith("/"):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
        with self._updates.open("ab", buffering=0) as updates:
            updates.write(json.dumps({"message": message}).encode() + b"\n")
        self.wait_for(lambda: len(self.replies()) >= sent + replies, f"a reply to {text!r}")
        return self.requests()[asked:]

    def wait_for(self, condition, what):
        self._wait(condition, what)
        time.sleep(1)  # The run ends just after its reply. A message sent before that would steer it.

    def command(self, text, **who):
        """Send a slash command and return the reply."""
        self.say(text, **who)
        return self.replies()[-1]

    def spawn(self, task, **arguments):
        """Have the main agent spawn a subagent, and return the subagent's model requests."""
        order = call("tool_call", id="sessions_spawn", args={"task": task, **arguments})
        return [request for request in self.say(order, replies=2) if "CALL tool_call" not in request.text]

    def answer(self, decision):
        """Answer the host's latest request for approval. Returns the model requests of the resumed run."""
        request = re.findall(r"/approve (\S+)", "\n".join(self.replies(OWNER)))[-1]
        return self.say(f"/approve {request} {decision}", replies=2)

    def _wait(self, condition, what):
        wait_until(condition, lambda: f"{what}. The Gateway said:\n{self.log.read_text()[-4000:]}", 300)
