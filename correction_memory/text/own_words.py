"""Separates what the user typed from what was pasted, quoted or added by a program."""

from __future__ import annotations

import re

COMMAND_NAME = re.compile(r"[/$][\w:.-]+(?!\S)")

_MAX_NAME_CHARS = 80
_MAX_TAG_CHARS = 1_000
# How far a closing tag is looked for when nothing else says that there is one.
_REACH = 32_000
# What a host attaches to a message that the user did type.
_ATTACHMENTS = ("pasted", "attachment", "system-reminder", "ide_", "bash-", "local-command-")
_HTML_NAMES = """a b body br button code dialog div em form h1 h2 h3 head hr html i iframe img input label li
    link main meta nav ol p pre script section select span strong style svg table td textarea tr u ul"""
_HTML = frozenset(_HTML_NAMES.split())
_JOINERS = "-_:"

# Nobody types more than this. Of a longer stretch only the first and last lines are read.
MAX_TYPED_CHARS = 8_000
_MAX_EDGE_CHARS = 500
# Bounds the work on text that is all angle brackets or fences; what lies beyond is passed over.
_MAX_MARKERS = 1_000
_MAX_OPENING_CHARS = 200
_MAX_QUOTED_FENCES = 20

_PREAMBLE = "## Corrections from Previous Sessions"
_PREAMBLE_END = "\n---"
_MARKER = re.compile(f"<|```|~~~|{_PREAMBLE}")
_GENERATED_OPENINGS = (
    "Use the following explicitly referenced skills",
    "Base directory for this skill:",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "Generate a file named AGENTS.md that serves as a contributor guide",  # Codex's /init.
)
_FOREIGN_LINES = (">", "＞", "[Request interrupted", "⎿", "⏺")
_ROOT_FOLDERS = frozenset("bin dev etc home lib mnt opt proc root sbin srv tmp usr Users var".split())


class Tag:
    """What follows the `<` at `at`. `name` is empty unless it is spelt as a tag is.

    Its form and place tell a tag that wraps other text from one that the user only mentions. Hosts keep
    inventing wrappers, so the lists here name what is harmless, and an unknown tag is distrusted.
    """

    def __init__(self, text: str, at: int) -> None:
        self._text = text
        self._at = at
        self._inside, bracket, _ = text[at + 1 : at + _MAX_TAG_CHARS].partition(">")
        name = self._inside[:_MAX_NAME_CHARS].split(maxsplit=1)[0] if self._inside[:1].isalpha() else ""
        bare = name.replace("-", "").replace("_", "").replace(":", "").replace(".", "")
        self.name = name if bare.isascii() and bare.isalnum() else ""
        self._end = at + 1 + len(self._inside) + len(bracket)
        self._has_attributes = '="' in self._inside or "='" in self._inside
        self._is_compound = any(joiner in name for joiner in _JOINERS)
        self._is_markup = name in _HTML or (name[:1].isupper() and not self._is_compound)

    def opens_a_block(self) -> bool:
        """False for "use <Link>, not <a>", `List<String>` and "name it <ticket>-<topic>"."""
        text = self._text
        at = self._at
        before = text[max(0, at - _MAX_NAME_CHARS) : at]
        if not self.name or self._inside.endswith("/") or before.endswith(" `"):
            return False
        after = text[self._end : self._end + _MAX_NAME_CHARS].partition("\n")[0].rstrip()
        is_closed = text.find(f"</{self.name}", at, at + _REACH) >= 0
        starts_a_line = not before.rpartition("\n")[2].strip()
        if starts_a_line and (is_closed or not after):
            return True
        if self._is_markup:
            return False
        if is_closed or self._has_attributes:
            return True
        runs_on = after[:1].isalnum() or after[:1] == "<"
        if starts_a_line:
            return runs_on or after[0] == " "
        is_introduced = not after and before.rstrip().endswith(":") and "<" not in before
        return before[-1].isspace() and (runs_on or is_introduced)

    def is_envelope(self) -> bool:
        """Say whether this block makes the message a program's, with the banner above it and the note below.

        A person who marks off part of a prompt writes a plain word, such as `<log>`.
        """
        is_machine_made = self._is_compound or self._has_attributes
        return is_machine_made and not self._is_markup and not self.name.startswith(_ATTACHMENTS)

    def block_end(self) -> int:
        """Say where the block ends: the text's end if it never closes."""
        text = self._text
        # A paste's closing tag repeats its id, so that pasted text cannot close it.
        closing = f"</{self._inside if self.name == 'pasted_content' else self.name}>"
        at = text.find(closing, self._at)
        if at >= 0 and not self.name.startswith(_ATTACHMENTS):  # What it holds may hold the closing tag.
            at = text.rfind(closing, at, at + _REACH)
        return at + len(closing) if at >= 0 else len(text)


def own_words(text: str) -> str:
    """Return the text less pastes, block quotes, code blocks, host notices and our own preamble.

    A slash command or a message that a program wrote gives the empty string.
    """
    typed = "\n".join([_clip(text, start, end) for start, end in _outside_blocks(text)])
    lines = _clip(typed, 0, len(typed)).splitlines()
    words = "\n".join([line for line in lines if not line.lstrip().startswith(_FOREIGN_LINES)]).strip()
    return "" if _is_slash_command(words) else words


def request_words(text: str) -> str:
    """Return what a message asks for. Unlike `own_words`, this keeps a slash command and its arguments."""
    if command := COMMAND_NAME.match(text):
        return f"{command[0]} {own_words(text[command.end() :])}".strip()
    return own_words(text)


def is_clipped(text: str) -> bool:
    """Say whether `own_words` leaves out a stretch only because it is too long to have been typed."""
    return sum(end - start for start, end in _outside_blocks(text)) > MAX_TYPED_CHARS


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
    """Find the stretches between blocks. A program's message, or a slash command, has none."""
    opening = text[:_MAX_OPENING_CHARS].lstrip()
    if _is_generated(opening) or _is_slash_command(opening):
        return []
    stretches: list[tuple[int, int]] = []
    start = 0
    resume = 0
    for _ in range(_MAX_MARKERS):
        if not (marker := _MARKER.search(text, resume)):
            return [*stretches, (start, len(text))]
        at = marker.start()
        if marker[0] != "<":
            end = _block_end(text, marker[0], at)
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
    return [*stretches, (start, max(start, text.rfind("\n", start, resume)))]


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
    found = text.find(needle, start)
    return found + len(needle) if found >= 0 else len(text)


def _clip(text: str, start: int, end: int) -> str:
    """Return a stretch whole, or if it is too long to be typed, the short lines that open and close it."""
    if end - start <= MAX_TYPED_CHARS:
        return text[start:end]
    first, first_is_short, _ = text[start : start + _MAX_EDGE_CHARS].lstrip().partition("\n")
    _, last_is_short, last = text[end - _MAX_EDGE_CHARS : end].rstrip().rpartition("\n")
    return f"{first if first_is_short else ''}\n{last if last_is_short else ''}"
