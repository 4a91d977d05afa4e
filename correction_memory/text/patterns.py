"""Runs the user's own regular expressions under a time limit."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .time_limit import cpu_limit

_MAX_SECONDS = 0.2
# A scan would otherwise wait for the same pattern on every prompt.
_too_slow: set[str] = set()


def search(setting: str, patterns: Collection[str], texts: Sequence[str]) -> tuple[set[str], str]:
    """Return the texts that a pattern finds, and a line for the user if one had to be left out."""
    found, problem = set(), ""
    for pattern in patterns:
        if pattern not in _too_slow:
            try:
                with cpu_limit(_MAX_SECONDS):
                    found.update([text for text in texts if re.search(pattern, text, re.IGNORECASE)])
            except TimeoutError:
                _too_slow.add(pattern)
        if pattern in _too_slow:
            problem = (
                f"`{pattern}` in the setting {setting} ran for more than {_MAX_SECONDS:g} s,"
                " and was skipped. Simplify it."
            )
    return found, problem
