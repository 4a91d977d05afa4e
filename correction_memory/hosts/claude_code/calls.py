"""Claude Code's results of calls, as guards see them. Hooks and transcripts are read alike."""

from __future__ import annotations

import re

from ...guard.call import CallResult, Outcome
from ...store.records import clipped
from ...text.display import shorten
from ..payload import Json, object_at, objects_at, stretch_of, text_at
from ..tools import SHELLS

_POLLING = ("TaskOutput", "BashOutput")
_USERS_REFUSALS = (
    "The user doesn't want to proceed with this tool use",
    "Permission for this tool use was denied",
)
_REFUSALS = (*_USERS_REFUSALS, "<tool_use_error>", "PreToolUse:", "Hook PreToolUse:")
_NOTIFICATION = "<task-notification>"
_OUTPUT_BYTES = 20_000


def results_in(payload: Json) -> list[tuple[str, CallResult]]:
    """Finds the results in any hook's payload, each with the id of its call or of its background task.

    Only PostToolUse shows that a call succeeded. PostToolBatch has the same text for that as for a refusal.
    """
    event = payload.get("hook_event_name")
    call_id = text_at(payload, "tool_use_id")
    if event == "PostToolUse":
        tool = text_at(payload, "tool_name")
        response = payload.get("tool_response")
        result = result_of(tool, object_at(payload, "tool_input"), _text_of(response), response, False)
        return [(call_id, result), *polled(tool, result.output, response)]
    if event == "PostToolUseFailure":
        return [(call_id, result_of("", {}, text_at(payload, "error"), None, True))]
    if event == "UserPromptSubmit":
        return notified(text_at(payload, "prompt"), is_live=True)
    results = []
    for made in objects_at(payload, "tool_calls"):
        text = _text_of(made.get("tool_response"))
        result = result_of(text_at(made, "tool_name"), object_at(made, "tool_input"), text, None, None)
        results.append((text_at(made, "tool_use_id"), result))
    return results


def result_of(tool: str, given: Json, text: str, details: object, is_error: bool | None) -> CallResult:
    """`details` is the host's own record of the result. `is_error` is None where the host does not say."""
    fields = details if isinstance(details, dict) else {}
    if is_error is not False and text.startswith(_REFUSALS):
        return CallResult("refused", text)
    if is_error is not False and re.match(r"(Error: )?Exit code \d", text):
        return CallResult("failed", text)
    if is_error or fields.get("interrupted"):
        return CallResult("unfinished", text)
    if tool in SHELLS:
        moved = re.search(r"\nCommand .*background.* \(?ID: (\w+)", f"\n{text}")
        handle = text_at(fields, "backgroundTaskId", "taskId") or (moved[1] if moved else "")
        if handle or given.get("run_in_background") or tool == "Monitor":
            return CallResult("running", text, handle)
    # A shell behind MCP reports a command that failed as a call that worked.
    return CallResult("ran" if is_error is None or tool.startswith("mcp__") else "succeeded", text)


def notified(prompt: str, *, is_live: bool = False) -> list[tuple[str, CallResult]]:
    """Finds the background commands whose end this prompt reports."""
    results = []
    for notice in prompt.split(_NOTIFICATION)[1:] if prompt.lstrip().startswith(_NOTIFICATION) else ():
        if _tag("status", notice) not in ("", "running"):
            code = re.search(r"exit code (\d+)\)?$", _tag("summary", notice))
            output = _end_of(_tag("output-file", notice)) if code and is_live else ""
            result = CallResult(_outcome(code[1] if code else ""), output)
            results += [(_tag(name, notice), result) for name in ("tool-use-id", "task-id")]
    return results


def polled(tool: str, text: str, details: object) -> list[tuple[str, CallResult]]:
    """Finds the background command whose end this call has fetched. Older versions have such tools."""
    if tool not in _POLLING:
        return []
    task = object_at(details, "task") or (details if isinstance(details, dict) else {})
    code = task.get("exitCode")
    if not isinstance(code, int):
        return []
    output = text_at(task, "output", "stdout") or text
    return [(text_at(task, "task_id", "shellId"), CallResult(_outcome(str(code)), output))]


def feedback_in(response: object) -> str:
    """Returns what the user typed in refusing a call, if the whole result is the host's notice of that."""
    text = _text_of(response)
    if not text.startswith(_USERS_REFUSALS):
        return ""
    # The host may add advice of its own to the model.
    return text.partition("user said:\n")[2].partition("\n\nNote: The user's next message")[0].strip()


def answers_in(tool: str, response: object) -> list[tuple[str, str]]:
    """Returns each question of a dialog with the user's answer."""
    if tool != "AskUserQuestion":
        return []
    return re.findall(r'(?s)"(.*?)"="(.*?)"(?=[,.]? |\.?$)', _text_of(response)[:10_000])


def describe_refused(tool: object, given: object) -> str:
    detail = text_at(given, "command", "file_path")
    return f"Tried {tool}: {shorten(clipped(detail), 120)}" if detail else f"Tried {tool}"


def _outcome(exit_code: str) -> Outcome:
    if not exit_code:
        return "unfinished"
    return "succeeded" if exit_code == "0" else "failed"


def _text_of(response: object) -> str:
    if isinstance(response, list):
        return "\n".join(map(_text_of, response))
    if isinstance(response, str):
        return response
    return "\n".join(filter(None, (text_at(response, key) for key in ("text", "stdout", "stderr"))))


def _tag(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0]


def _end_of(path: str) -> str:
    is_output = path.endswith(".output")
    return stretch_of(path, -_OUTPUT_BYTES, _OUTPUT_BYTES).decode(errors="replace") if is_output else ""
