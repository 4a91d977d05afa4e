"""Separate what the user typed from what was pasted, quoted or added by a program."""

from __future__ import annotations

from .elements import Tag

# Nobody types more than this. Of a longer stretch only the first and last lines are read.
MAX_TYPED_CHARS = 8_000
_MAX_EDGE_CHARS = 500
# Bounds the work on text that is all angle brackets or fences; what lies beyond is passed over.
_MAX_MARKERS = 1_000
_MAX_OPENING_CHARS = 200
_MAX_QUOTED_FENCES = 20

_PREAMBLE = "## Corrections from Previous Sessions"
_PREAMBLE_END = "\n---"
_MARKERS = ("<", "```", "~~~", _PREAMBLE)
_GENERATED_OPENINGS = (
    "Use the following explicitly referenced skills",
    "Base directory for this skill:",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
)
_FOREIGN_LINES = (">", "＞", "[Request interrupted", "⎿", "⏺")
_ROOT_FOLDERS = frozenset("bin dev etc home lib mnt opt proc root sbin srv tmp usr Users var".split())


def own_words(text: str) -> str:
    """Return the text less pastes, block quotes, code blocks, host notices and our own preamble.

    A slash command or a message that a program wrote gives the empty string.
    """
    opening = text[:_MAX_OPENING_CHARS].lstrip()
    if _is_generated(opening) or _is_slash_command(opening):
        return ""
    typed = "\n".join([_clip(text, start, end) for start, end in _outside_blocks(text)])
    lines = _clip(typed, 0, len(typed)).splitlines()
    words = "\n".join([line for line in lines if not line.lstrip().startswith(_FOREIGN_LINES)]).strip()
    return "" if _is_slash_command(words) else words


def _is_generated(opening: str) -> bool:
    """Know a program's message by its first line: "[NOT USER INPUT]", "[Note from X]" or "X sent…"."""
    line = opening.partition("\n")[0].rstrip()
    is_banner = line.startswith("[") and line.endswith("]") and line.isupper() and " " in line
    label, closed, rest = line.lower().partition("]")
    is_label = bool(closed) and label.startswith("[") and not rest.startswith("(")
    names_a_sender = is_label and " from " in f" {label[1:]}".replace(" from now", "")
    relays = names_a_sender or (line.endswith(":") and " sent a message" in line)
    return is_banner or relays or opening.startswith(_GENERATED_OPENINGS)


def _is_slash_command(text: str) -> bool:
    if not text.startswith("/"):
        return False
    name = text.split(maxsplit=1)[0][1:]
    return "/" not in name and "." not in name and name not in _ROOT_FOLDERS


def _outside_blocks(text: str) -> list[tuple[int, int]]:
    """Find the stretches between blocks, reading each character at most once for each marker.

    A message in an envelope has none.
    """
    upcoming = {marker: at for marker in _MARKERS if (at := _find(text, marker, 0)) < len(text)}
    stretches: list[tuple[int, int]] = []
    start = 0
    for _ in range(_MAX_MARKERS):
        if not upcoming:
            return [*stretches, (start, len(text))]
        marker = min(upcoming, key=upcoming.__getitem__)
        at = upcoming[marker]
        if marker != "<":
            end = _block_end(text, marker, at)
        elif not (tag := Tag(text, at)).opens_a_block():
            end = at
        elif tag.is_envelope():
            return []
        else:
            end = tag.block_end()
        if end > at:
            stretches.append((start, at))
            start = end
        resume = max(end, at + 1)
        upcoming = {
            marker: found
            for marker, known in upcoming.items()
            if (found := known if known >= resume else _find(text, marker, resume)) < len(text)
        }
    return [*stretches, (start, max(start, text.rfind("\n", start, resume)))]


def _find(text: str, needle: str, start: int) -> int:
    # A search for one character runs at memory speed, and mostly saves the slower one.
    first = text.find(needle[0], start)
    found = text.find(needle, first) if first >= 0 else -1
    return found if found >= 0 else len(text)


def _block_end(text: str, marker: str, at: int) -> int:
    """Say where the block that opens at `at` ends: `at` if none opens, the text's end if it never closes."""
    if marker == _PREAMBLE:
        return _past(text, _PREAMBLE_END, at)
    return at if marker == "~~~" and at and text[at - 1] != "\n" else _fence_end(text, at)


def _fence_end(text: str, at: int) -> int:
    opening = text[at : at + _MAX_OPENING_CHARS]
    fence = opening[: len(opening) - len(opening.lstrip(opening[0]))]
    end = at + len(fence)
    for _ in range(_MAX_QUOTED_FENCES):
        end = _past(text, fence, end)
        if not text.startswith(('"', "'"), end):  # Otherwise it is a string in the code.
            break
    return end


def _past(text: str, needle: str, start: int) -> int:
    return min(_find(text, needle, start) + len(needle), len(text))


def _clip(text: str, start: int, end: int) -> str:
    """Return a stretch whole, or if it is too long to be typed, the short lines that open and close it."""
    if end - start <= MAX_TYPED_CHARS:
        return text[start:end]
    first, first_is_short, _ = text[start : start + _MAX_EDGE_CHARS].lstrip().partition("\n")
    _, last_is_short, last = text[end - _MAX_EDGE_CHARS : end].rstrip().rpartition("\n")
    return f"{first if first_is_short else ''}\n{last if last_is_short else ''}"
