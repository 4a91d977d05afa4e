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
    from .loaded_lines import LoadedLines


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
        self._loaded: dict[object, LoadedLines] = {}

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

    def has_from_file(self, rule: Rule, loaded_at: float | None = None) -> bool:
        if not self._loads or not self.finds_in_file(rule, self._loads):
            return False
        loaded_at = loaded_at or self._loaded_at
        return not loaded_at or self._lines(self._loads).changed_at(rule) <= loaded_at

    def finds_in_file(self, rule: Rule, loads: Callable[[str], bool]) -> bool:
        """Whether the file that holds the rule is among those loaded, and still says it."""
        return bool(rule["applied_to"] or rule["written_in"]) and self._lines(loads).say(rule)

    def _lines(self, loads: Callable[[str], bool]) -> LoadedLines:
        from .loaded_lines import LoadedLines

        if loads not in self._loaded:
            checkout = self.project.checkout if self.project else None
            self._loaded[loads] = LoadedLines(loads, checkout, follows_imports=self._follows_imports)
        return self._loaded[loads]

    def heading(self, rules: Iterable[Rule]) -> str:
        """The first of its names that has rules, spelt as those rules spell it. `general` comes last."""
        spellings = {rule["agent_key"]: rule["agent"] for rule in rules}
        named = (spellings.get(agent_key(name)) for name in sorted(self.names, key=GENERAL.__eq__))
        return next(filter(None, named), plain_name(self.names[-1]) or GLOBAL)


def _for_its_type(rule: Rule) -> Rule:
    return {**rule, "correction": f"{rule['correction']} (only if yours is a {rule['agent']} task)"}


def subagent_names(settings: Settings, host_names: Iterable[str | None], detected: str | None) -> list[str]:
    """The detected type, the types that the settings map the host's names to, then those names."""
    given = [name for name in host_names if name]
    mapping = {agent_key(name): kind for name, kind in settings.agent_names.items()}
    names = [detected, *(mapping.get(agent_key(name)) for name in given), *given]
    return [name for name in names if name and agent_key(name) != MAIN] or [GENERAL]
