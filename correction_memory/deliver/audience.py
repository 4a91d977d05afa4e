"""Who is about to receive rules, and which ones are theirs."""

from __future__ import annotations

import os

from ..model.agents import GENERAL, GLOBAL, MAIN, agent_key, plain_name
from ..model.scope import holds_in
from ..system import files
from ..system.project import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from ..model.record import Rule
    from ..model.settings import Settings
    from ..store.written_lines import LineCheck
    from ..system.project import Project


class Audience:
    """One agent in one place.

    `names` are what it goes by, the one to head its preamble first. `loads` says whether it reads an
    instruction file at start, and `loaded_at` when it did, if that was some time ago. `perhaps` are types
    of which it is one, when the host does not tell which. `has` are the ids of rules that it was given.
    """

    def __init__(
        self,
        names: Sequence[str],
        project: Project | None,
        *,
        loads: Callable[[str], bool] | None = None,
        loaded_at: float | None = None,
        follows_imports: bool = False,
        in_group: bool = False,
        perhaps: Sequence[str] = (),
    ) -> None:
        self.names = names
        self.project = project
        self.has: set[str] = set()
        self._uncertain = set(map(agent_key, perhaps)).difference(map(agent_key, names))
        self._keys = {GLOBAL, *map(agent_key, names), *self._uncertain}
        self._loads = loads
        self._loaded_at = loaded_at
        self._follows_imports = follows_imports
        self._in_group = in_group
        self._is_loaded: dict[tuple[str, object], bool] = {}
        self._lines: LineCheck | None = None
        self._file_texts: dict[tuple[str, object], str] = {}

    def select(self, rules: Iterable[Rule], now: float) -> list[Rule]:
        """The live rules that are meant for this agent, here; of a merged group, only its lead."""
        keys = self._keys
        meant = [r for r in rules if r["agent_key"] in keys and r["until"] > now and self._holds_here(r)]
        leads = {rule["id"] for rule in meant if not rule["merged_into"]}
        return [rule for rule in meant if rule["merged_into"] not in leads]

    def is_meant(self, rule: Rule) -> bool:
        return self.is_addressed(rule) and self._holds_here(rule)

    def _holds_here(self, rule: Rule) -> bool:
        return not (self._in_group and rule["target"] == "memory") and holds_in(rule, self.project)

    def qualified(self, rules: list[Rule]) -> list[Rule]:
        """The rules, each saying whom it is for if that may not be this agent."""
        if not self._uncertain:
            return rules
        return [_for_its_type(rule) if rule["agent_key"] in self._uncertain else rule for rule in rules]

    def is_addressed(self, rule: Rule) -> bool:
        return rule["agent_key"] in self._keys

    def has_already(self, rule: Rule) -> bool:
        is_filed = rule["applied_to"] or rule["written_in"]
        return rule["id"] in self.has or bool(is_filed and self.has_from_file(rule))

    def has_from_file(self, rule: Rule) -> bool:
        if not rule["applied_to"]:
            return self.has_as_written(rule, self._loaded_at)
        if not self._loads or (self._loaded_at and rule["said"] > self._loaded_at):
            return False
        return self.finds_in_file(rule, self._loads)

    def has_as_written(self, rule: Rule, loaded_at: float | None) -> bool:
        """Whether it has read the line in which the user wrote the rule."""
        if not rule["written_in"] or not self._loads or not self._reads_as_written(rule, self._loads):
            return False
        stamps = map(files.stamp, self._written_files(rule))
        return not loaded_at or all(stamp and stamp[1] / 1e9 <= loaded_at for stamp in stamps)

    def _reads_as_written(self, rule: Rule, loads: Callable[[str], bool]) -> bool:
        from ..store.written_lines import LineCheck

        first, *imported = self._written_files(rule) or [""]
        # A host asks before it follows an import out of the project.
        homes = [os.path.dirname(first), *([self.project.checkout] if self.project else [])]
        if not all(self._follows_imports and any(is_inside(p, home) for home in homes) for p in imported):
            return False
        if (first, loads) not in self._is_loaded:
            self._is_loaded[first, loads] = bool(first) and loads(first)
        self._lines = self._lines or LineCheck(
            _as_hosts_read, self.project.checkout if self.project else None
        )
        return self._is_loaded[first, loads] and self._lines.is_intact(rule)

    def _written_files(self, rule: Rule) -> list[str]:
        from ..store.written_lines import files_of

        return files_of(rule, self.project.checkout if self.project else None)

    def finds_in_file(self, rule: Rule, loads: Callable[[str], bool]) -> bool:
        """Whether the file that holds the rule is among those loaded, and still says it."""
        from ..store import blocks
        from ..text.display import inert

        if not (path := rule["applied_to"]):
            return bool(rule["written_in"]) and self._reads_as_written(rule, loads)
        if (path, loads) not in self._file_texts:
            copies = blocks.copies(path, [self.project.checkout] if self.project else [])
            self._file_texts[path, loads] = "\n".join(map(_as_hosts_read, filter(loads, copies)))
        line = blocks.line_of(self._file_texts[path, loads], rule["id"]) or ""
        # If the line or the rule was reworded by hand, the file no longer says what the rule does.
        return inert(rule["correction"]).replace("\\", "") in line.replace("\\", "")

    def heading(self, rules: Iterable[Rule]) -> str:
        """The first of its names that has rules, spelt as those rules spell it. `general` comes last."""
        spellings = {rule["agent_key"]: rule["agent"] for rule in rules}
        named = (spellings.get(agent_key(name)) for name in sorted(self.names, key=GENERAL.__eq__))
        return next(filter(None, named), plain_name(self.names[-1]) or GLOBAL)


def _for_its_type(rule: Rule) -> Rule:
    return {**rule, "correction": f"{rule['correction']} (only if yours is a {rule['agent']} task)"}


def _as_hosts_read(path: str) -> str:
    """As UTF-8, whatever it was saved as: in any other encoding, its lines reach no model."""
    try:
        return files.read(path).decode("utf-8", "replace")
    except (OSError, ValueError):
        return ""


def subagent_names(settings: Settings, host_names: Iterable[str | None], detected: str | None) -> list[str]:
    """The detected type, the types that the settings map the host's names to, then those names."""
    given = [name for name in host_names if name]
    mapping = {agent_key(name): kind for name, kind in settings.agent_names.items()}
    names = [detected, *(mapping.get(agent_key(name)) for name in given), *given]
    return [name for name in names if name and agent_key(name) != MAIN] or [GENERAL]
