"""What may follow `/keep`: who gets the rule and where, a wording, or both."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ..capture.extract import is_agent
from ..errors import InvalidInputError
from ..history.written.directives import is_directive
from ..project import Project
from ..store.records import GLOBAL

_OPTIONS: dict[str, dict[str, Any]] = {
    "everywhere": {"scope": "everywhere"},
    "here": {"scope": "project"},
    "pinned": {"pin": True},
    "guarded": {"guarded": True},
    "replacing": {"retire": True},
}
_SPELLINGS = {
    "everywhere": r"everywhere|global(?:ly)?|全局"
    r"|(?:(?:for|in|across) )?(?:all|every) (?:my )?(?:project|repo)s?",
    "here": r"here|local(?:ly)?|(?:(?:for|in) )?(?:this )?(?:project|repo)",
    "pinned": r"pin(?:ned)?",
    "guarded": r"guard(?:ed)?|with (?:a |the |its )?guard",
    "replacing": r"replacing",
    # What is kept stays for good anyway.
    "": r"it|th(?:is|at|ese|ose)(?: one| rule)?|the rule|them|both|all|forever|permanently|for good|always"
    r"|please|yes|only|and|too|just|ok(?:ay)?|thanks|as (?:it )?is|the last one",
}
_END = r"(?=[\s,:]|[.!]?$)[\s,.!]*"
_WORD = re.compile(
    "(?:--|—|–)?(?:"
    + "|".join(f"(?P<{name or 'filler'}>{form})" for name, form in _SPELLINGS.items())
    + f"){_END}",
    re.IGNORECASE,
)
_EVERY_AGENT = re.compile(
    rf"for (?:all|every|any|both)(?: (?:the|my))? (?:sub-?)?agents?{_END}", re.IGNORECASE
)
# A few words that open like this say something about the rule, and are not one.
_MODIFIER = re.compile(r"(?i)(?:for|in|on|with|without|across|as|except|but|not|until|unless|the)\b")
_FEW_WORDS = 5
_NAME = r"""(?P<name>"[^"]+"|'[^']+'|[^\s]*[^\s,:])"""
_SETTING = re.compile(rf"(?:--|—|–)?(?P<key>agent|paths?)[\s=]+{_NAME}{_END}", re.IGNORECASE)
_AUDIENCE = re.compile(
    rf"(?P<for>(?:--)?(?:for|in) (?:the )?)?{_NAME}(?P<agent> (?:sub)?agents?)?{_END}", re.IGNORECASE
)
_ID = re.compile(rf"(?P<id>[a-f](?=[a-f]*\d)[0-9a-f]{{5,11}}|[a-f]{{10}}){_END}")
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_USAGE = (
    "`/keep` takes everywhere, here, pinned, guarded, an agent, or `for src/api`. "
    "A rule in your own words goes after a colon: `/keep everywhere: Use uv`."
)


@dataclass
class KeepRequest:
    wording: str = ""
    id: str = ""
    guarded: bool = False
    changes: dict[str, Any] = field(default_factory=dict)  # Fields of a `Decision`.
    is_doubtful: bool = False  # The wording is a few bare words that tell nobody to do anything.


def parse_keep(text: str, project: Project | None, agents: Collection[str]) -> KeepRequest:
    """Raises InvalidInputError where an option might be taken for the rule's words, or the reverse."""
    text = text.strip()
    reader = _Reader(project, agents)
    rest = reader.read(text)
    options = text[: len(text) - len(rest)]
    if not rest or (options and (rest.startswith(":") or _QUOTED.fullmatch(rest))):
        return reader.request(rest.lstrip(": "))
    if _QUOTED.fullmatch(text):
        return reader.request(text)
    if rest.startswith(("-", "—", "–")) and not rest[1:2].isspace():
        raise _not_understood(options, rest)
    if len(re.findall(r"[\u3040-\ud7af]|\S+", re.sub(r"(?i)^(?:for|in) (?:the )?", "", rest))) < 2:
        raise _not_understood(options, rest)
    is_few = rest.isascii() and len(rest.split()) <= _FEW_WORDS
    is_doubtful = is_few and not any(map(is_directive, (text, *rest.split(", "))))
    if is_doubtful and (_MODIFIER.match(rest) or not _Reader(project, agents).read(rest.split()[-1])):
        raise _not_understood(options, rest)
    # "Here we use tabs" and "pin every version" are rules. No rule opens with a flag or "guarded".
    if not re.match(r"(?i)[-—–]|(?:everywhere|globally|guarded)\b|for \S*[/*]", options):
        reader, rest = _Reader(project, agents), text
    for flag in re.finditer(r"\s(?=--(?:everywhere|here|pinned|guarded|agent|paths?)\b)", rest):
        if not _Reader(project, agents).read(rest[flag.end() :]):
            reader.read(rest[flag.end() :])
            return reader.request(rest[: flag.start()])
    return replace(reader.request(rest), is_doubtful=is_doubtful)


class _Reader:
    def __init__(self, project: Project | None, agents: Collection[str]) -> None:
        self._project = project
        self._agents = agents
        self._found: dict[str, Any] = {}

    def read(self, text: str) -> str:
        """Takes options from the front, and returns what follows them."""
        while text and (length := self._read_one(text)):
            text = text[length:]
        return text

    def request(self, wording: str) -> KeepRequest:
        quoted, changes = _QUOTED.fullmatch(wording), dict(self._found)
        wording = (quoted[1] or quoted[2]) if quoted else wording
        return KeepRequest(wording.strip(), changes.pop("id", ""), changes.pop("guarded", False), changes)

    def _read_one(self, text: str) -> int:
        if everyone := _EVERY_AGENT.match(text):
            self._found["agent"] = GLOBAL
            return everyone.end()
        if word := _WORD.match(text):
            self._found.update(_OPTIONS.get(word.lastgroup or "", {}))
            return word.end()
        if given := _ID.match(text):
            self._found["id"] = given["id"]
            return given.end()
        if setting := _SETTING.match(text):
            self._set(setting["name"], is_path=setting["key"].lower() != "agent")
            return setting.end()
        if not (audience := _AUDIENCE.match(text)):
            return 0
        name = audience["name"]
        may_be_path = (audience["for"] or "paths" in self._found) and not audience["agent"]
        is_path = bool(may_be_path) and self._is_path(name.strip("\"'`"))
        # "For the ada agent" names one, and "for other agents" does not.
        names_one = audience["for"] and (audience["agent"] or "").lower().endswith("agent")
        if not (is_path or names_one or is_agent(name, self._agents)):
            return 0
        self._set(name, is_path=is_path)
        return audience.end()

    def _set(self, name: str, *, is_path: bool) -> None:
        name = name.strip("\"'`")
        if is_path:
            self._found.setdefault("paths", []).append(name)
        else:
            self._found["agent"] = name.removeprefix("@agent-").lstrip("@")

    def _is_path(self, name: str) -> bool:
        exists = self._project and os.path.exists(os.path.join(self._project.checkout, name))
        return bool(exists or re.search(r"[/\\*]", name))


def _not_understood(options: str, rest: str) -> InvalidInputError:
    words = [word.strip("-—–.!").lower() for word in rest.split()]
    word = words[-1] if rest[0].isalpha() and words[-1] not in _OPTIONS else words[0]
    if re.fullmatch(r"#?r?\d+(?:-\d+)?", word):
        hint = f"To approve an item of the last review: `/reflect approve {word}`."
    elif nearest := difflib.get_close_matches(word, _OPTIONS, n=1, cutoff=0.7):
        hint = f"Did you mean `/keep {options}{nearest[0]}`?"
    else:
        hint = _USAGE
    return InvalidInputError(f"I did not follow {rest[:40]!r}. {hint}")
