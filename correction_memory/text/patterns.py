"""Runs the user's own regular expressions under a time limit. `re` has none, so these use `regex`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

_MAX_SECONDS = 0.2
# A scan would otherwise wait for the same pattern on every prompt.
_too_slow: set[str] = set()


def search(setting: str, patterns: Collection[str], texts: Sequence[str]) -> tuple[set[str], str]:
    """Returns the texts that a setting's patterns find, and a line for the user if one was left out."""
    found: set[str] = set()
    problem = ""
    for pattern in patterns:
        if pattern not in _too_slow:
            compiled = _compiled(pattern, ignores_case=True)
            try:
                found.update(text for text in texts if compiled.search(text, timeout=_MAX_SECONDS))
            except TimeoutError:
                _too_slow.add(pattern)
        if pattern in _too_slow:
            problem = (
                f"`{pattern}` in the setting {setting} ran for more than {_MAX_SECONDS:g} s,"
                " and was skipped. Simplify it."
            )
    return found, problem


def find_all(pattern: str, text: str, seconds: float) -> list[tuple[int, int]]:
    """Returns where each match starts and ends. `^` and `$` match at every line.

    Raises ValueError for a pattern that is not valid, and TimeoutError for one that runs away.
    """
    return [match.span() for match in _compiled(pattern, ignores_case=False).finditer(text, timeout=seconds)]


@cache
def _compiled(pattern: str, *, ignores_case: bool) -> Any:
    import regex

    try:
        return regex.compile(pattern, regex.IGNORECASE if ignores_case else regex.MULTILINE)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from None
