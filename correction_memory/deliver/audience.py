"""Who is about to receive rules, and which ones are theirs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..project import Project, is_inside
from ..store import blocks
from ..store.blocks import LineCheck, files_of
from ..store.records import GENERAL, GLOBAL, MAIN, Rule, agent_key, plain_name
from ..store.scope import holds_in
from ..store.settings import Settings
from ..text import files
from ..text.display import inert

# The first type with a keyword in the task wins.
_KEYWORDS = {
    "CoderAgent": "code,impl,debug,refactor,unit test,代码,代碼,程式碼,编程,实现,實現,实作,實作,调试,調試,"
    "除錯,重构,重構,单元测试,單元測試",
    "AuthorAgent": "writ,author,novel,chapter,写作,寫作,撰写,撰寫,作者,小说,小說,章节,章節",
    "WorldbuilderAgent": "world,build,世界,构建,構建",
}
_READ_AT_MOST = 100_000


class Agent(NamedTuple):
    """What a host knows of one agent of a session."""

    key: str = ""  # It tells the agent from the others, and is empty for the main one.
    names: Sequence[str] = ()
    types: Sequence[str] = ()  # What its names imply.
    call_id: str = ""  # That of the call that spawned it.
    loads: Callable[[str], bool] | None = None  # Tells whether it surely reads an instruction file at start.
    follows_imports: bool = False
    is_public: bool = False  # People other than the user read what it writes.
    compactions: str = ""
    label: str = ""  # What the user is to see, where its first name will not do.

    @property
    def title(self) -> str:
        return self.label or next(filter(None, self.names), "subagent" if self.key else MAIN)

    @property
    def reader(self) -> str:
        """Names the agent's context, which is a new one after a compaction."""
        return f"{self.key or MAIN}{self.compactions}"


def detect_agent_type(task: str, own_types: Mapping[str, Sequence[str]] | None = None) -> str:
    """The user's own types are tried before ours."""
    text = task[:_READ_AT_MOST].lower()
    built_in = ((name, keywords.split(",")) for name, keywords in _KEYWORDS.items())
    for name, keywords in (*(own_types or {}).items(), *built_in):
        if any(_starts_a_word(keyword.lower(), text) for keyword in keywords):
            return name
    return GENERAL


def is_agent_type(name: str, own_types: Mapping[str, Sequence[str]]) -> bool:
    return agent_key(name) in map(agent_key, (*own_types, *_KEYWORDS))


def _starts_a_word(keyword: str, text: str) -> bool:
    at = text.find(keyword)
    while at > 0 and _is_spaced_letter(keyword[0]) and _is_spaced_letter(text[at - 1]):
        at = text.find(keyword, at + 1)
    return at >= 0


def _is_spaced_letter(character: str) -> bool:
    """Chinese and Japanese put no spaces between words, so a word can start anywhere among them."""
    return character.isalnum() and character < "\u2e80"


class LoadedLines:
    """Tells whether the instruction files that an agent loads still say a rule."""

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
        """Returns the time at which its line may have come into the file."""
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
    """Reads UTF-8, whatever the file was saved as: in any other encoding, its lines reach no model."""
    try:
        return files.read(path).decode("utf-8", "replace")
    except (OSError, ValueError):
        return ""


class Audience:
    """One agent in one place.

    `names` are what it goes by, the one to head its preamble first. `loaded_at` is when it read its
    instruction files, if that was some time ago. `perhaps` are types of which it is one, when the host does
    not tell which. `has` are the ids of rules that it was given.
    """

    def __init__(
        self,
        names: Sequence[str],
        project: Project | None,
        agent: Agent | None = None,
        *,
        loaded_at: float | None = None,
        perhaps: Sequence[str] = (),
    ) -> None:
        self.names = names
        self.project = project
        self.has: set[str] = set()
        self._uncertain = set(map(agent_key, perhaps)).difference(map(agent_key, names))
        self._keys = {GLOBAL, *map(agent_key, names), *self._uncertain}
        self._agent = agent or Agent()
        self._loaded_at = loaded_at
        self._loaded: dict[object, LoadedLines] = {}

    def select(self, rules: Iterable[Rule], now: float) -> list[Rule]:
        """Returns the live rules that are meant for this agent, here. A merged group gives only its lead."""
        keys = self._keys
        meant = [r for r in rules if r["agent_key"] in keys and r["until"] > now and self._holds_here(r)]
        leads = {rule["id"] for rule in meant if not rule["merged_into"]}
        return [rule for rule in meant if rule["merged_into"] not in leads]

    def is_meant(self, rule: Rule) -> bool:
        return self.is_addressed(rule) and self._holds_here(rule)

    def _holds_here(self, rule: Rule) -> bool:
        return not (self._agent.is_public and rule["target"] == "memory") and holds_in(rule, self.project)

    def qualified(self, rules: list[Rule]) -> list[Rule]:
        """Makes each rule say whom it is for, if that may not be this agent."""
        if not self._uncertain:
            return rules
        return [_for_its_type(rule) if rule["agent_key"] in self._uncertain else rule for rule in rules]

    def is_addressed(self, rule: Rule) -> bool:
        return rule["agent_key"] in self._keys

    def has_already(self, rule: Rule) -> bool:
        is_filed = rule["applied_to"] or rule["written_in"]
        return rule["id"] in self.has or bool(is_filed and self.has_from_file(rule))

    def has_from_file(self, rule: Rule, loaded_at: float | None = None) -> bool:
        loads = self._agent.loads
        if not loads or not self.finds_in_file(rule, loads):
            return False
        loaded_at = loaded_at or self._loaded_at
        return not loaded_at or self._lines(loads).changed_at(rule) <= loaded_at

    def finds_in_file(self, rule: Rule, loads: Callable[[str], bool]) -> bool:
        """Tells whether the file that holds the rule is among those loaded, and still says it."""
        return bool(rule["applied_to"] or rule["written_in"]) and self._lines(loads).say(rule)

    def _lines(self, loads: Callable[[str], bool]) -> LoadedLines:
        if loads not in self._loaded:
            checkout = self.project.checkout if self.project else None
            self._loaded[loads] = LoadedLines(loads, checkout, follows_imports=self._agent.follows_imports)
        return self._loaded[loads]

    def heading(self, rules: Iterable[Rule]) -> str:
        """Returns the first of its names that has rules, as they spell it. `general` comes last."""
        spellings = {rule["agent_key"]: rule["agent"] for rule in rules}
        named = (spellings.get(agent_key(name)) for name in sorted(self.names, key=GENERAL.__eq__))
        return next(filter(None, named), plain_name(self.names[-1]) or GLOBAL)


def _for_its_type(rule: Rule) -> Rule:
    return {**rule, "correction": f"{rule['correction']} (only if yours is a {rule['agent']} task)"}


def subagent_names(settings: Settings, host_names: Iterable[str | None], detected: str | None) -> list[str]:
    """Lists the detected type, the types that the settings map the host's names to, then those names."""
    given = [name for name in host_names if name]
    mapping = {agent_key(name): kind for name, kind in settings.agent_names.items()}
    names = [detected, *(mapping.get(agent_key(name)) for name in given), *given]
    return [name for name in names if name and agent_key(name) != MAIN] or [GENERAL]
