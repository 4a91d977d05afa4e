"""Asking Codex which hooks it would run. Only its app server says, since trust is a hash of its own."""

from __future__ import annotations

import json
import subprocess
import threading
from typing import Any

from ...programs import ProgramFailed
from ..payload import object_at, objects_at

_SECONDS = 60


def hooks_listed(program: str, folder: str) -> list[dict[str, Any]]:
    command = [program, "app-server"]
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "doctor", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    try:
        with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=nowhere) as server:
            answer = _exchange(server, "".join(json.dumps(message) + "\n" for message in messages))
    except (OSError, ValueError) as error:
        raise ProgramFailed(command, str(error)) from None
    if "result" not in answer:
        raise ProgramFailed(command, "it does not list hooks; this needs a newer Codex")
    places = objects_at(object_at(answer, "result"), "data")
    return [hook for place in places for hook in objects_at(place, "hooks")]


def _exchange(server: subprocess.Popen[bytes], requests: str) -> dict[str, Any]:
    """The server ends when its input does, answered or not, so that stays open until the last answer."""
    assert server.stdin and server.stdout
    deadline = threading.Timer(_SECONDS, server.terminate)
    deadline.start()
    try:
        server.stdin.write(requests.encode())
        server.stdin.flush()
        return next((answer for answer in map(json.loads, server.stdout) if answer.get("id") == 2), {})
    finally:
        deadline.cancel()
        server.terminate()
