"""A scripted model behind the Chat Completions API, on loopback: mock_completions_api.py SCRIPT REQUESTS

SCRIPT maps a trigger word to the model's steps: {"GO": [{"tool": "bash", "input": {...}}, {"text": "Done"}]}.
The newest message that holds a trigger picks the list, and the model's steps since then pick the step.
"""

import json
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def next_step(script, messages):
    taken = 0
    for message in reversed(messages):
        taken += message["role"] == "assistant"
        if message["role"] == "user":
            if trigger := next((word for word in script if word in json.dumps(message["content"])), None):
                return next(iter(script[trigger][taken:]), {"text": "ok"})
    return {"text": "ok"}


def as_choice(step):
    if "text" in step:
        return {"delta": {"role": "assistant", "content": step["text"]}, "finish_reason": "stop"}
    function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
    call = {"index": 0, "id": f"call_{uuid.uuid4().hex[:20]}", "type": "function", "function": function}
    return {"delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with open(sys.argv[2], "ab", buffering=0) as log:
            log.write(json.dumps(body).encode() + b"\n")
        step = next_step(json.loads(Path(sys.argv[1]).read_bytes()), body["messages"])
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        chunk = json.dumps({"id": "mock", "choices": [{"index": 0, **as_choice(step)}]})
        self.wfile.write(f"data: {chunk}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
