"""A scripted model behind OpenAI's Responses API, on loopback: mock_responses_api.py SCRIPT REQUESTS

SCRIPT maps a trigger word to the model's steps: {"GO": [{"tool": "exec", "input": "..."}, {"text": "Done"}]}.
The newest message that holds a trigger picks the list, and the model's steps since then pick the step.
"""

import json
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def next_step(script, history):
    taken = 0
    for item in reversed(history):
        taken += item.get("role") == "assistant" or item.get("type", "").endswith("_call")
        if item.get("role") == "user" or item.get("type") == "agent_message":
            if trigger := next((word for word in script if word in json.dumps(item["content"])), None):
                return next(iter(script[trigger][taken:]), {"text": "ok"})
    return {"text": "ok"}


def as_item(step):
    key = uuid.uuid4().hex[:20]
    if "text" in step:
        content = [{"type": "output_text", "text": step["text"]}]
        return {"type": "message", "role": "assistant", "id": f"msg_{key}", "content": content}
    call = {"call_id": f"call_{key}", "name": step["tool"], "namespace": step.get("namespace")}
    if isinstance(step["input"], str):
        return {**call, "type": "custom_tool_call", "input": step["input"]}
    return {**call, "type": "function_call", "arguments": json.dumps(step["input"])}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with open(sys.argv[2], "ab", buffering=0) as log:
            log.write(json.dumps(body).encode() + b"\n")
        step = next_step(json.loads(Path(sys.argv[1]).read_bytes()), body["input"])
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.output_item.done", "item": as_item(step)},
            {"type": "response.completed", "response": {"id": f"resp_{uuid.uuid4().hex}", "usage": usage}},
        ):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
