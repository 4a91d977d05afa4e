"""Asks a plain question through `claude -p`."""

from __future__ import annotations

import json
import os
import shutil

from ...ask import Invocation, Question, Reply
from ...context import Context

_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def find_program(context: Context) -> str | None:
    """Prefer the running host's own program, which need not be on the PATH."""
    running = [context.environ.get("CLAUDE_CODE_EXECPATH", "")]
    if pid := context.environ.get("CLAUDE_PID"):
        running.append(os.path.realpath(f"/proc/{pid}/exe"))
    for path in running:
        if "claude" in path and os.path.basename(path) != "node" and os.path.isfile(path):
            return path
    return shutil.which("claude") or shutil.which("claude", path=os.path.join(context.home, ".local", "bin"))


def invocation(context: Context, program: str, question: Question, folder: str) -> Invocation:
    arguments = [
        *(program, "-p", "--safe-mode", "--no-session-persistence"),
        # Even in safe mode, a folder's settings could send the key to another address.
        *("--setting-sources", "user"),
        *("--tools", ""),
        *("--model", question.model or "haiku"),
        *("--effort", "low"),
        *("--system-prompt", "Answer with JSON alone."),
        *("--output-format", "json"),
    ]
    variables = {
        # Otherwise an @path in the question sends that file, past all redaction.
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        # Otherwise even a refused login is retried for three minutes.
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "API_TIMEOUT_MS": str(round(question.seconds * 1000)),
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens),
        "MAX_THINKING_TOKENS": "0",
    }
    return Invocation(arguments, question.prompt, variables)


def read_reply(output: str) -> Reply:
    """A failure has the subtype "success" too, so only `is_error` tells."""
    printed = json.loads(output)
    result = printed[-1] if isinstance(printed, list) else printed  # The setting `verbose` gives a list.
    if result.get("is_error"):
        return Reply(error=str(result.get("result") or "the host reported an error"))
    tokens = result.get("usage") or {}
    sent = sum(int(tokens.get(key) or 0) for key in _INPUT_TOKENS)
    return Reply(str(result["result"]), sent, int(tokens.get("output_tokens") or 0))
