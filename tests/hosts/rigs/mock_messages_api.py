"""A scripted stand-in for the Messages API, on loopback. Prints its port.

Usage: mock_messages_api.py SCRIPT.json REQUESTS.jsonl

The script maps a trigger to the assistant turns that follow it:

    {"SPAWN": [{"tool": "Agent", "input": {...}}, {"text": "done", "delay": 1}]}

The newest user text that holds a trigger selects the list, and the number of assistant messages since then
selects the turn. So the server keeps no state, and parallel subagents work. A turn is one block or a list of
blocks. Anything unscripted is answered "ok".
"""

import json
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

UNSCRIPTED = {"text": "ok"}


def user_text(message):
    content = message["content"]
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def next_turn(script, request):
    if not request.get("tools"):  # A side call, for a title or the like.
        return UNSCRIPTED
    step = 0
    for message in reversed(request["messages"]):
        if message["role"] == "assistant":
            step += 1
        elif message["role"] == "user":
            text = user_text(message)
            if triggers := [trigger for trigger in script if trigger in text]:
                turns = script[max(triggers, key=text.rfind)]
                return turns[step] if step < len(turns) else UNSCRIPTED
    return UNSCRIPTED


def block_events(index, block):
    if "tool" in block:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": block["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        start = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": block["text"]}
    yield "content_block_start", {"index": index, "content_block": start}
    yield "content_block_delta", {"index": index, "delta": delta}
    time.sleep(block.get("delay", 0))
    yield "content_block_stop", {"index": index}


def events(model, turn):
    blocks = turn if isinstance(turn, list) else [turn]
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": None,
        "usage": {"input_tokens": 10, "output_tokens": 1},
    }
    yield "message_start", {"message": message}
    for index, block in enumerate(blocks):
        yield from block_events(index, block)
    reason = "tool_use" if any("tool" in block for block in blocks) else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": {"output_tokens": 5}}
    yield "message_stop", {}


class Handler(BaseHTTPRequestHandler):
    def begin(self, content_type):
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.end_headers()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            self.begin("application/json")
            self.wfile.write(b'{"input_tokens": 10}')
            return
        with open(sys.argv[2], "ab", buffering=0) as log:
            log.write(json.dumps(request).encode() + b"\n")
        turn = next_turn(json.loads(Path(sys.argv[1]).read_bytes()), request)
        self.begin("text/event-stream")
        try:
            for name, data in events(request.get("model"), turn):
                self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())
        except ConnectionError:
            pass  # The user pressed Esc.

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
