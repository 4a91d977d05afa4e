"""Who is about to receive rules, and which ones are theirs."""

from __future__ import annotations

from ..model.agents import GENERAL, GLOBAL, MAIN, agent_key, plain_name
from ..model.scope import holds_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from ..model.record import Rule
    from ..model.settings import Settings
    from ..system.project import Project


class Audience:
    """One agent in one place.

    `names` are what it goes by, the one to head its preamble first. `loads` says whether it reads an
    instruction file at start, and `loaded_at` when it did, if that was some time ago.
    """

    def __init__(
        self,
        names: Sequence[str],
        project: Project | None,
        *,
        loads: Callable[[str], bool] | None = None,
        loaded_at: float | None = None,
        in_group: bool = False,
    ) -> None:
        self.names = names
        self.project = project
        self._keys = {GLOBAL, *map(agent_key, names)}
        self._loads = loads
        self._loaded_at = loaded_at
        self._in_group = in_group
        self._file_texts: dict[str, str] = {}

    def select(self, rules: Iterable[Rule], now: float) -> list[Rule]:
        """The live rules that are meant for this agent, here; of a merged group, only its lead."""
        meant = [rule for rule in rules if rule["until"] > now and self.is_meant(rule)]
        leads = {rule["id"] for rule in meant if not rule["merged_into"]}
        return [rule for rule in meant if rule["merged_into"] not in leads]

    def is_meant(self, rule: Rule) -> bool:
        if not self.is_addressed(rule) or (self._in_group and rule["target"] == "memory"):
            return False
        return holds_in(rule, self.project)

    def is_addressed(self, rule: Rule) -> bool:
        return rule["agent_key"] in self._keys

    def has_from_file(self, rule: Rule) -> bool:
        path = rule["applied_to"]
        if not path or not self._loads or (self._loaded_at and rule["said"] > self._loaded_at):
            return False
        from ..store import blocks
        from ..text.display import inert

        if path not in self._file_texts:
            copies = blocks.copies(path, [self.project.checkout] if self.project else [])
            self._file_texts[path] = "\n".join(map(blocks.read_text, filter(self._loads, copies)))
        line = blocks.line_of(self._file_texts[path], rule["id"]) or ""
        # If the line or the rule was reworded by hand, the file no longer says what the rule does.
        return inert(rule["correction"]).replace("\\", "") in line.replace("\\", "")

    def heading(self, rules: Iterable[Rule]) -> str:
        """The first of its names that has rules, spelt as those rules spell it."""
        spellings = {rule["agent_key"]: rule["agent"] for rule in rules}
        named = (spellings.get(agent_key(name)) for name in self.names)
        return next(filter(None, named), plain_name(self.names[-1]) or GLOBAL)


def subagent_names(settings: Settings, host_names: Iterable[str | None], detected: str | None) -> list[str]:
    """The detected type, the types that the settings map the host's names to, then those names."""
    given = [name for name in host_names if name]
    mapping = {agent_key(name): kind for name, kind in settings.agent_names.items()}
    names = [detected, *(mapping.get(agent_key(name)) for name in given), *given]
    return [name for name in names if name and agent_key(name) != MAIN] or [GENERAL]
