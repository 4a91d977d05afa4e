"""A scripted stand-in for the Messages API, on loopback. Prints its port.

Usage: mock_messages_api.py SCRIPT.json REQUESTS.jsonl

The script maps a trigger to the assistant turns that follow it:

    {"SPAWN": [{"tool": "Agent", "input": {...}}, {"text": "done", "delay": 1}]}

The newest user text that holds a trigger selects the list, and the number of assistant messages since then
selects the turn. So the server keeps no state, and parallel subagents work. A turn is one block or a list of
blocks. Anything unscripted is answered "ok". A subagent that is offered SubagentHandback reports through it.

A request without tools is a side call, for a title or a plugin's question. The script's key "side"
maps a trigger anywhere in its messages to a text, or to a block. Auto mode's review flags no call.
A block such as {"status": 429} fails the request.
"""

import json
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

UNSCRIPTED = {"text": "ok"}
HANDBACK = "SubagentHandback"
# Auto mode shows a subagent what its parent was asked, which must not set off the parent's script again.
PARENTS_PROMPTS = "Background recorded in the coordinator session"


def user_text(message):
    content = message["content"]
    if isinstance(content, str):
        return content
    texts = (block["text"] for block in content if block["type"] == "text")
    return "\n".join(text for text in texts if PARENTS_PROMPTS not in text)


def scripted(script, messages):
    step = 0
    for message in reversed(messages):
        if message["role"] == "assistant":
            step += 1
        elif message["role"] == "user":
            text = user_text(message)
            if triggers := [trigger for trigger in script if trigger in text]:
                turns = script[max(triggers, key=text.rfind)]
                return turns[step] if step < len(turns) else UNSCRIPTED
    return UNSCRIPTED


def owes_a_report(request):
    """The host asks again and again until a subagent has called the tool."""
    replies = [message["content"] for message in request["messages"] if message["role"] == "assistant"]
    offered = any(tool.get("name") == HANDBACK for tool in request["tools"])
    return offered and f'"name": "{HANDBACK}"' not in json.dumps(replies[-1:])


def next_blocks(script, request):
    side = script.pop("side", {})
    if not request.get("tools"):
        asked = json.dumps(request["messages"], ensure_ascii=False)
        answer = next((answer for trigger, answer in side.items() if trigger in asked), UNSCRIPTED)
        return [{"text": answer} if isinstance(answer, str) else answer]
    turn = scripted(script, request["messages"])
    blocks = turn if isinstance(turn, list) else [turn]
    if owes_a_report(request) and not any("tool" in block for block in blocks):
        return [{**blocks[-1], "tool": HANDBACK, "input": {"message": blocks[-1]["text"]}}]
    return blocks


def block_events(index, block, call_id):
    if "tool" in block:
        start = {"type": "tool_use", "id": call_id, "name": block["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        start = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": block["text"]}
    yield "content_block_start", {"index": index, "content_block": start}
    yield "content_block_delta", {"index": index, "delta": delta}
    time.sleep(block.get("delay", 0))
    yield "content_block_stop", {"index": index}


def message(request, content=(), stop_reason=None):
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": list(content),
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 10, "output_tokens": 1},
    }


def events(request, blocks):
    calls = {index: f"toolu_{uuid.uuid4().hex}" for index, block in enumerate(blocks) if "tool" in block}
    yield "message_start", {"message": message(request)}
    for index, block in enumerate(blocks):
        yield from block_events(index, block, calls.get(index))
    end = {"stop_reason": "tool_use" if calls else "end_turn"}
    if "safeguards" in request:
        verdicts = {call: {"type": "evaluated", "outcome": "not_flagged"} for call in calls.values()}
        status = {"type": "available", "tool_uses": verdicts}
        end["safeguard_results"] = [{"type": "dangerous_tool_use", "status": status}]
    yield "message_delta", {"delta": end, "usage": {"output_tokens": 5}}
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
        blocks = next_blocks(json.loads(Path(sys.argv[1]).read_bytes()), request)
        if status := blocks[0].get("status"):
            self.send_error(status)
            return
        if not request.get("stream"):
            time.sleep(sum(block.get("delay", 0) for block in blocks))
            content = [{"type": "text", "text": block.get("text", "")} for block in blocks]
            self.begin("application/json")
            self.wfile.write(json.dumps(message(request, content, "end_turn")).encode())
            return
        self.begin("text/event-stream")
        try:
            for name, data in events(request, blocks):
                self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())
        except ConnectionError:
            pass  # The user pressed Esc.

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
