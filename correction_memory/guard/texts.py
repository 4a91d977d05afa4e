"""A guard's `text`, `regex` and `lacks`, and the texts that they are held against."""

from __future__ import annotations

import json
import re

from ..text.patterns import find_all
from .call import BrokenGuard, Guard, GuardError, ToolCall

MAX_SECONDS = 0.5


def bans_text(guard: Guard) -> bool:
    return bool(guard.get("text") or guard.get("regex"))


def fits(guard: Guard, text: str) -> bool:
    if bans_text(guard) and not occurrences(guard, text):
        return False
    return not guard.get("lacks") or not search(guard["lacks"], text)


def occurrences(guard: Guard, text: str) -> list[tuple[int, int]]:
    """Returns where each piece of the guard's `text` or `regex` starts and ends."""
    if not guard.get("text"):
        return search(guard["regex"], text) if text else []
    if guard["text"] not in text:
        return []
    return [match.span() for match in re.finditer(re.escape(guard["text"]), text)]


def search(pattern: str, text: str) -> list[tuple[int, int]]:
    try:
        return find_all(pattern, text, MAX_SECONDS)
    except ValueError as error:
        raise BrokenGuard(f"the regex {pattern!r} is not valid: {error}") from None
    except TimeoutError:
        raise GuardError(f"the regex {pattern!r} ran for more than {MAX_SECONDS:g} s; simplify it") from None
    except ImportError as error:
        raise GuardError(f"the package {error.name} did not load; install the plugin again") from None


def input_of(call: ToolCall) -> str:
    """Returns a tool's input as JSON; then again with real line breaks, so that words can begin a line."""
    given = call.given or {}
    if call.command and isinstance(given, dict):
        # What the agent says about its command is no part of it.
        given = {key: value for key, value in given.items() if key != "description"}
    text = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
    broken = text.replace("\\\\", "\0").replace("\\n", "\n").replace("\\t", "\t").replace("\0", "\\\\")
    return text if broken == text else f"{text}\n{broken}"


def prose_of(call: ToolCall) -> str:
    return without_code(call.reply, spans=True)


def without_code(text: str, *, spans: bool) -> str:
    """Leaves out fenced blocks and, with `spans`, what stands between backticks."""
    lines = []
    fence = ""
    for line in text.split("\n"):
        start = line.strip()
        if fence:
            if start.startswith(fence) and not start.strip(fence[0]):
                fence = ""
        elif start.startswith(("```", "~~~")) and "`" not in start.lstrip("`"):
            fence = start[: len(start) - len(start.lstrip(start[0]))]
        else:
            lines.append(re.sub(r"`{1,3}[^`]+`{1,3}", " ", line) if spans else line)
    return "\n".join(lines)
