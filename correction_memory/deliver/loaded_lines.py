"""Whether the instruction files that an agent loads still say a rule, in our line or in the user's."""

from __future__ import annotations

import os

from ..store import blocks
from ..store.written_lines import LineCheck, files_of
from ..system import files
from ..system.project import is_inside
from ..text.display import inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..model.record import Rule


class LoadedLines:
    """`loads` is asked once a file."""

    def __init__(self, loads: Callable[[str], bool], checkout: str | None, *, follows_imports: bool) -> None:
        self._loads = loads
        self._checkout = checkout
        self._follows_imports = follows_imports
        self._texts: dict[str, str] = {}
        self._is_loaded: dict[str, bool] = {}
        self._written = LineCheck(_as_hosts_read, checkout)

    def say(self, rule: Rule) -> bool:
        return self._say_applied(rule, path) if (path := rule["applied_to"]) else self._say_written(rule)

    def changed_at(self, rule: Rule) -> float:
        """When its line may have come into the file."""
        if rule["applied_to"]:
            return rule["said"]
        stamps = filter(None, map(files.stamp, files_of(rule, self._checkout)))
        return max((stamp[1] / 1e9 for stamp in stamps), default=0)

    def _say_applied(self, rule: Rule, path: str) -> bool:
        if path not in self._texts:
            copies = blocks.copies(path, [self._checkout])
            self._texts[path] = "\n".join(map(_as_hosts_read, filter(self._loads, copies)))
        line = blocks.line_of(self._texts[path], rule["id"]) or ""
        # If the line or the rule was reworded by hand, the file no longer says what the rule does.
        return inert(rule["correction"]).replace("\\", "") in line.replace("\\", "")

    def _say_written(self, rule: Rule) -> bool:
        if not (paths := files_of(rule, self._checkout)):
            return False
        first, *imported = paths
        # A host asks before it follows an import out of the project.
        homes = [os.path.dirname(first), *filter(None, [self._checkout])] if self._follows_imports else []
        if not all(any(is_inside(path, home) for home in homes) for path in imported):
            return False
        if first not in self._is_loaded:
            self._is_loaded[first] = self._loads(first)
        return self._is_loaded[first] and self._written.is_intact(rule)


def _as_hosts_read(path: str) -> str:
    """As UTF-8, whatever it was saved as: in any other encoding, its lines reach no model."""
    try:
        return files.read(path).decode("utf-8", "replace")
    except (OSError, ValueError):
        return ""
