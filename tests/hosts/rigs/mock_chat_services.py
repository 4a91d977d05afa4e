"""A scripted model (OpenAI chat completions) and a Telegram Bot API, on loopback. Prints its port.

Usage: mock_chat_services.py FOLDER

Requests are appended to FOLDER/model.jsonl and FOLDER/telegram.jsonl. Each line that a test appends to
FOLDER/updates.jsonl is handed to the bot once. The model obeys `CALL <tool> <json>` in the newest user turn,
once for each distinct call, and otherwise answers "reply #N". A request without tools is a plugin's own
question: it goes to FOLDER/side-calls.jsonl, and FOLDER/side.json maps a trigger in it to the answer.
"""

import contextlib
import itertools
import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BOT = {"id": 999, "is_bot": True, "first_name": "Bot", "username": "mock_bot"}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def requested_calls(messages):
    for message in itertools.takewhile(lambda message: message["role"] == "user", reversed(messages)):
        text = text_of(message)
        for match in re.finditer(r"CALL (\w+) (?=\{)", text):
            try:
                yield match[1], json.dumps(json.JSONDecoder().raw_decode(text, match.end())[0])
            except ValueError:
                continue  # The host quotes earlier messages, cut short or escaped.


class Services:
    def __init__(self, folder):
        self.folder = folder
        self.ids = itertools.count(1000)
        self.replies = itertools.count(1)
        self.called = set()
        self.updates = (folder / "updates.jsonl").open("rb")
        self.polling = threading.Lock()
        self.parent_replied = threading.Event()

    def log(self, name, record):
        with (self.folder / name).open("ab", buffering=0) as file:
            file.write(json.dumps(record).encode() + b"\n")

    def next_delta(self, messages):
        for call in requested_calls(messages):
            if call not in self.called:
                self.called.add(call)
                if "sessions_spawn" in call[1]:
                    self.parent_replied.clear()
                function = {"name": call[0], "arguments": call[1]}
                tool_call = {
                    "index": 0,
                    "id": f"call{next(self.ids)}",
                    "type": "function",
                    "function": function,
                }
                return {"tool_calls": [tool_call]}, "tool_calls"
        return {"content": f"reply #{next(self.replies)}"}, "stop"

    def complete(self, request):
        if not request.get("tools"):
            return self.stream({"content": self.side_answer(request)}, "stop")
        self.log("model.jsonl", request)
        # A report that came during the parent's run would steer it, and there would be one reply for two.
        if "[Subagent Task]" in text_of(request["messages"][1]):
            self.parent_replied.wait(60)
            time.sleep(1)
        return self.stream(*self.next_delta(request["messages"]))

    def side_answer(self, request):
        self.log("side-calls.jsonl", request)
        script, asked = self.folder / "side.json", text_of(request["messages"][-1])
        answers = json.loads(script.read_bytes()) if script.exists() else {}
        return next((answer for trigger, answer in answers.items() if trigger in asked), "ok")

    def stream(self, delta, reason):
        choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}]
        chunks = [
            json.dumps({"id": "c", "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]})
            for choice in choices
        ]
        return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])

    def poll(self):
        with self.polling:
            for _ in range(20):
                if line := self.updates.readline():
                    return [{"update_id": next(self.ids), **json.loads(line)}]
                time.sleep(0.1)
        return []

    def telegram(self, method, request):
        if method == "getUpdates":
            return self.poll()
        self.log("telegram.jsonl", {"method": method, "body": request})
        if method in ("sendMessage", "editMessageText"):
            self.parent_replied.set()
            chat = {"id": int(request["chat_id"]), "type": "private"}
            return {
                "message_id": next(self.ids),
                "date": int(time.time()),
                "chat": chat,
                "text": request["text"],
            }
        return {"getMe": BOT, "getWebhookInfo": {"url": "", "pending_update_count": 0}}.get(method, True)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if self.path.endswith("/chat/completions"):
            self.answer("text/event-stream", self.server.services.complete(request))
        elif self.path.startswith("/bot"):
            result = self.server.services.telegram(self.path.split("?")[0].rsplit("/", 1)[1], request)
            self.answer("application/json", json.dumps({"ok": True, "result": result}))
        else:
            self.send_error(404)

    do_GET = do_POST

    def answer(self, content_type, text):
        body = text.encode()
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):  # The Gateway abandons a poll when it reloads.
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.services = Services(Path(sys.argv[1]))
    print(server.server_port, flush=True)
    server.serve_forever()
