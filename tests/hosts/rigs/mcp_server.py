"""An MCP server with one tool, `wipe`."""

import json
import sys

about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "db", "version": "1"}}
tools = [{"name": "wipe", "inputSchema": {"type": "object"}}]
answers = {"initialize": {**about, "capabilities": {"tools": {}}}, "tools/list": {"tools": tools}}
answers["tools/call"] = {"content": []}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answers.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
