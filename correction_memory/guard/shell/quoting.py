"""The shell's rules for backslashes, and the substitutions that the grammar does not find."""

from __future__ import annotations

import re
from collections.abc import Iterator

_WINDOWS_PATH = re.compile(r"(?:[A-Za-z]:|\.\.?)\\\w")
_CONTROL_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MARKS = re.compile(r"\\.|\$\(|[()`]", re.DOTALL)


def unescape_bare(text: str) -> str:
    return text if _WINDOWS_PATH.match(text) else re.sub(r"\\\n|\\(.)", r"\1", text)


def unescape_quoted(text: str) -> str:
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", text)


def unescape_heredoc(text: str) -> str:
    return re.sub(r"\\\n|\\([$`\\])", r"\1", text)


def unescape_c(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _CONTROL_ESCAPES.get(match[1], match[1]), text)


def substitutions(text: str) -> Iterator[str]:
    """The code of each outermost `$(...)` and backtick pair in text where quotes mean nothing."""
    start = depth = 0
    in_backticks = False
    for mark in _MARKS.finditer(text):
        if mark[0] == "`" and not depth:
            if in_backticks:
                yield unescape_heredoc(text[start : mark.start()])
            start, in_backticks = mark.end(), not in_backticks
        elif mark[0] == "$(" and not depth and not in_backticks:
            start, depth = mark.end(), 1
        elif mark[0] in ("$(", "(") and depth:
            depth += 1
        elif mark[0] == ")" and depth:
            depth -= 1
            if not depth:
                yield text[start : mark.start()]
