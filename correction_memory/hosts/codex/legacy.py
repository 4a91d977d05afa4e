"""Finds the calls in a turn that has no finished items for them, as Codex wrote it until about 0.149.

Such a turn has only what the model asked for and what it was told. A thread keeps that form when it is
resumed, and `codex migrate-rollouts` adds no items for its calls.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..payload import Json, object_at, object_in, text_at
from .thread import text_in

SHELLS = ("exec_command", "shell_command", "shell")

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)

_STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`)"""
# Strings and comments match too, so that a call which they only quote is passed over.
_SHELL_CALL = re.compile(
    rf"""{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)|\\.|(?P<branch>\b(?:if|catch)\b)"""
    rf"""|(?P<call>tools\.(?:{"|".join(SHELLS)})\b)"""
    rf"""(?:\(\s*\{{(?P<fields>(?:{_STRING}|[^{{}}"'`])*)\}})?""",
    re.DOTALL,
)
_FIELD = re.compile(rf"""["']?(\w+)["']?\s*(?::((?:{_STRING}|[^,"'`])*))?""", re.DOTALL)
_CONSTANT = re.compile(rf"\bconst (\w+)\s*=\s*({_STRING})\s*[;\n]", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class ModelCalls:
    """Pairs each call of the model with its output, and gives it in the form of a finished item."""

    def __init__(self) -> None:
        self._waiting: dict[str, Json] = {}
        self._running: dict[str, Json] = {}  # By the id under which the model polls a command.

    def items(self, event: Json, *, reads_scripts: bool) -> Iterator[Json]:
        call_id = text_at(event, "call_id")
        if text_at(event, "type").endswith("_call"):
            self._waiting[call_id] = event
        elif call := self._waiting.pop(call_id, None):
            output = text_at(event, "output") or text_in(event, "output")
            if call.get("name") != "exec":
                yield from self._direct(call, output)
            elif reads_scripts:
                yield from _in_script(call_id, text_at(call, "input"), output)

    def _direct(self, call: Json, output: str) -> Iterator[Json]:
        name = text_at(call, "name")
        given = object_in(text_at(call, "arguments"))
        item = {"type": "ModelCall", "id": call.get("call_id"), "tool": name}
        item["arguments"] = given or call.get("input")
        if name == "write_stdin":
            item = self._running.pop(str(given.get("session_id")), {})
        if name in (*SHELLS, "write_stdin", "apply_patch"):
            ending = _ending(output)
        else:
            ending = {"aggregated_output": output}
        if item and "session" in ending:
            self._running[ending["session"]] = item
        if item:
            yield {**item, **ending}


def _ending(output: str) -> Json:
    """Reads the status that Codex put before a tool's output. With none, the call did not get that far."""
    if output.startswith('{"output":') and (fields := object_in(output)):
        code = object_at(fields, "metadata").get("exit_code")
        return {"exit_code": code, "aggregated_output": fields["output"]}
    header, _, text = output.partition("\nOutput:\n")
    if code := _EXIT_CODE.search(header):
        return {"exit_code": int(code[1]), "aggregated_output": text}
    if session := _RUNNING.search(header):
        return {"status": "running", "session": session[1], "aggregated_output": text}
    return {"status": "interrupted", "aggregated_output": output}


def _in_script(call_id: str, script: str, output: str) -> Iterator[Json]:
    """Gives the commands that a piece of JavaScript spells out. Its output seldom shows how they ended."""
    tokens = [token for token in _SHELL_CALL.finditer(script) if token["call"] or token["branch"]]
    calls = [token for token in tokens if token["call"]]
    first_branch = next((token.start() for token in tokens if token["branch"]), len(script))
    constants = dict(_CONSTANT.findall(script)) if calls else {}
    text = output.partition("\nOutput:\n")[2] if len(calls) == 1 else ""
    for number, call in enumerate(calls):
        ending = {"status": "interrupted"}
        if output.startswith("Script failed"):  # A shell tool throws its output when its command fails.
            ending = _ending(text)
        elif output.startswith(("Script completed", "Script running")) and call.start() < first_branch:
            ending = {"aggregated_output": text}
        written = {key: value.strip() or key for key, value in _FIELD.findall(call["fields"] or "")}
        given = {key: _text_of_literal(constants.get(value, value)) for key, value in written.items()}
        if not text_at(given, "cmd", "command") or given.get("workdir", "") is None:
            yield {"type": "UnknownCommand"}
            continue
        item = {"type": "ModelCall", "id": f"{call_id}-{number}", "tool": SHELLS[0], "arguments": given}
        yield {**item, **ending}


def _text_of_literal(source: str) -> str | None:
    """Returns None for any other expression, and for a template that holds one."""
    if not re.fullmatch(_STRING, source, re.DOTALL) or re.match(r"(?s)`.*(?<!\\)\$\{", source):
        return None
    return re.sub(r"(?s)\\(?:u([0-9a-fA-F]{4})|(.))", _unescaped, source[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])
