"""A guard's `text`, `regex` and `lacks`, and the texts that they are held against."""

from __future__ import annotations

from ..store import jsonl
from .call import Guard, ToolCall, remembered
from .timed_regex import count_matches


def fits(guard: Guard, text: str) -> bool:
    if (guard.get("text") or guard.get("regex")) and not occurrences(guard, text):
        return False
    return not guard.get("lacks") or not _count(guard["lacks"], text)


def occurrences(guard: Guard, text: str) -> int:
    return text.count(guard["text"]) if guard.get("text") else _count(guard["regex"], text)


def input_of(call: ToolCall) -> str:
    """As JSON; then again with real line breaks, or no word would seem to begin at the start of a line."""
    text = jsonl.dumps(call.given or {}).decode()
    broken = text.replace("\\\\", "\0").replace("\\n", "\n").replace("\\t", "\t").replace("\0", "\\\\")
    return text if broken == text else f"{text}\n{broken}"


def prose_of(call: ToolCall) -> str:
    return without_code(call.reply, spans=True)


def without_code(text: str, *, spans: bool) -> str:
    lines, fence = [], ""
    for line in text.split("\n"):
        start = line.strip()
        if fence:
            fence = "" if start.startswith(fence) and not start.strip(fence[0]) else fence
        elif start.startswith(("```", "~~~")) and "`" not in start.lstrip("`"):
            fence = start[: len(start) - len(start.lstrip(start[0]))]
        elif spans:
            pieces = line.replace("```", "`").replace("``", "`").split("`")
            lines.append(" ".join(pieces[::2] + pieces[-1:] * (len(pieces) % 2 == 0)))
        else:
            lines.append(line)
    return "\n".join(lines)


def _count(pattern: str, text: str) -> int:
    """Running a regex starts a process, so a text that lacks what every match holds is dismissed first."""
    if not might_match(pattern, text):
        return 0

    return count_matches(pattern, text)


def might_match(pattern: str, text: str) -> bool:
    seen = text.lower() if pattern.startswith("(?i)") else text
    return bool(text) and any(map(seen.__contains__, _sure_pieces(pattern)))


@remembered
def _sure_pieces(pattern: str) -> list[str]:
    """For each alternative of a regex, its longest stretch of plain ASCII outside any group."""
    folds, body = pattern.startswith("(?i)"), pattern.removeprefix("(?i)")
    has_flags = body[:2] == "(?" and body[2:3].isalpha()
    has_codes = any(f"\\{mark}" in body for mark in "xuUN0123456789")
    if has_flags or has_codes or any(odd in body for odd in ("[]", "[^]", "(?#")) or _is_lopsided(body):
        return [""]
    branches, depth, closer, characters = [[""]], 0, "", iter(body)
    for character in characters:
        is_plain = character not in "()[]{}|?*+.^$\\"
        if character == "\\":
            character = next(characters, "")
            is_plain = not character.isalnum()
        elif closer:
            closer = "" if character == closer else closer
        elif character == "|" and not depth:
            branches.append([""])
        else:
            depth += (character == "(") - (character == ")")
            closer = "]" if character == "[" else ""
            if character in "?*{":  # What came before may be absent.
                branches[-1][-1] = branches[-1][-1][:-1]
        if is_plain and character.isascii() and not depth and not closer and not _is_count(character):
            branches[-1][-1] += character.lower() if folds else character
        else:
            branches[-1].append("")
    return [max(pieces, key=len) for pieces in branches]


def _is_count(character: str) -> bool:
    return character in "0123456789,"  # It may stand in `{2,3}`.


def _is_lopsided(pattern: str) -> bool:
    """Such a regex may be invalid, which the user should hear of."""
    return pattern.count("(") - pattern.count("\\(") != pattern.count(")") - pattern.count("\\)")
