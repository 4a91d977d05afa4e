"""Decisions typed as a sentence: "approve 1-3, reject the rest"."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..errors import InvalidInputError
from .decision import Decision

VERBS = {
    **{
        verb: verb
        for verb in ("approve", "reject", "skip", "apply", "renew", "pin", "unpin", "repeat", "forget")
    },
    **dict.fromkeys(("keep", "accept", "批准", "保留"), "approve"),
    **dict.fromkeys(("drop", "discard", "拒绝"), "reject"),
    **dict.fromkeys(("modify", "edit", "reword", "修改"), "modify"),
    **dict.fromkeys(("let go", "retire", "remove", "delete", "忘掉", "删除"), "forget"),
    "restore": "apply",
    "跳过": "skip",
    "应用": "apply",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "everywhere": {"scope": "everywhere"},
    "here": {"scope": "project"},
    "pinned": {"pin": True},
    "replacing": {"retire": True},
}
ID = r"[a-f][0-9a-f]{3,}"
_END = r"(?![a-z0-9])"
_VERB = "|".join(VERBS)
_REST = r"(?:all\s+)?(?:the\s+)?(?:rest|others)|everything else|all|everything|其余|其他|全部"
_TOKEN = re.compile(
    rf"[\s,;.，；。、]*(?:(?:and|then){_END}\s*)*(?:"
    rf"(?P<verb>{_VERB})(?![a-z])"
    rf"|(?:all\s+(?:of\s+|in\s+)?)?(?:group\s*|g)(?P<group>\d{{1,6}}){_END}"
    rf"|(?P<rest>{_REST}){_END}"
    rf"|#?(?P<first>\d{{1,6}})(?:\s*(?:-|–|\.\.|to)\s*#?(?P<last>\d{{1,6}}))?{_END}"
    rf"|r(?P<rule>\d{{1,6}})(?:\s*(?:-|–|\.\.|to)\s*r?(?P<last_rule>\d{{1,6}}))?{_END}"
    rf"|(?:--)?(?P<option>{'|'.join(_OPTIONS)}){_END}"
    rf"|(?:--)?(?P<setting>agent|target|to|paths|for(?=\s+\S*[/*]))[\s=]+(?P<value>[^\s,;]+)"
    rf"|(?P<id>{ID}){_END})",
    re.IGNORECASE,
)
_REASON = re.compile(r"\s*,?\s*(?:because\s|--reason\s|[:：]|因为)\s*", re.IGNORECASE)
# Rules and reasons say "keep the rest" and "drop 3.4" too, so in free text only plain decisions count.
_NUMBERED = r"\s?(?:#?\d|[gr]\d|group \d)"
_DECISION = rf"(?:approve|reject|skip|modify|批准|拒绝|跳过)(?:{_NUMBERED}|\s?(?:{_REST}){_END})"
_PAUSE = r"[,;.，；。\n]\s{0,4}(?:and )?(?:then )?"
_AFTER_WORDING = re.compile(rf"{_PAUSE}(?={_DECISION})", re.IGNORECASE)
_AFTER_REASON = re.compile(
    rf"(?:{_PAUSE}| and (?:then )?| then )(?={_DECISION})|{_PAUSE}(?=(?:apply|pin|renew){_NUMBERED})",
    re.IGNORECASE,
)
_AFTER_DESCRIPTION = re.compile(
    rf"\s*[:：]|\s+because\s|(?<=rule)\s+to\s+(?:say\s+|read\s+)?|{_PAUSE}(?=(?:{_VERB})\s)|$", re.IGNORECASE
)
# In lower case only, and not in "to deploy, run make": that is how a rule may begin.
_BEFORE_WORDING = re.compile(r'^(?:to (?:say|read)\b|to(?=:| [^,]+$)|as(?=:| ["“]))[\s:]*')
_FOR_RULES = ("forget", "pin", "unpin", "renew", "modify")
_LONGEST_SENTENCE = 4000
_MOST_GAPS_TRIED = 2
USAGE = 'Try "approve 1 3", "reject 2 because ...", "modify 2 NEW TEXT", "apply 1" or "skip the rest".'


class UnclearError(InvalidInputError):
    def __init__(self, text: str) -> None:
        super().__init__(f"Nothing was changed: I did not follow {text.strip()[:40]!r}. {USAGE}")


@dataclass
class Shown:
    """The labels that the user saw, so that `1` means the same after more captures have arrived."""

    ids: dict[str, str] = field(default_factory=dict)  # "3" or "r1" -> id
    groups: dict[str, list[str]] = field(default_factory=dict)

    def label_of(self, record_id: str) -> str | None:
        label = next((label for label, known in self.ids.items() if known == record_id), None)
        return label and (f"#{label}" if label.isdigit() else label.upper())

    def id_of(self, label: str) -> str:
        """On a list of nothing but rules, 3 is R3."""
        label = label.lower().lstrip("#")
        if label.isdigit() and f"r{label}" in self.ids and not self.groups and not self._numbers():
            label = f"r{label}"
        if label in self.ids or not re.fullmatch(r"r?\d+", label):
            return self.ids.get(label, label)
        lister = "/reflect list" if label.startswith("r") else "/reflect"
        raise InvalidInputError(
            f"Nothing was changed: the last list had no item {label.upper()}. `{lister}` makes a new one."
        )

    def ids_of(self, label: str) -> list[str]:
        in_group = self.groups.get(label[1:]) if label[:1] in "gG" else None
        return in_group or [self.id_of(label)]

    def every_id(self) -> list[str]:
        return [*self.ids.values(), *(key for group in self.groups.values() for key in group)]

    def is_rule(self, record_id: str) -> bool:
        return any(label.startswith("r") and key == record_id for label, key in self.ids.items())

    def number_for(self, record_id: str) -> int:
        """Gives a number to a record that had none."""
        numbers = self._numbers()
        on_rules = [int(label[1:]) for label, key in self.ids.items() if label[0] == "r" and key == record_id]
        if on_rules and not numbers and not self.groups:
            return on_rules[0]
        number = numbers.get(record_id) or max(numbers.values(), default=0) + 1
        self.ids[str(number)] = record_id
        return number

    def _numbers(self) -> dict[str, int]:
        return {key: int(label) for label, key in self.ids.items() if label.isdigit()}


@dataclass
class _Clause:
    action: str
    verb: str  # As it was typed.
    ids: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)
    description: str = ""
    rest: bool = False
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def has_items(self) -> bool:
        return bool(self.ids or self.groups or self.description or self.rest)


def parse_sentence(
    sentence: str, shown: Shown, all_for: Callable[[str], list[str]], described: Callable[[str], str]
) -> list[Decision]:
    """`all_for` gives the ids that "all" can mean after a verb, and `described` the id of a live rule."""
    if len(sentence) > _LONGEST_SENTENCE:
        raise InvalidInputError(f"Nothing was changed: that is over {_LONGEST_SENTENCE:,} characters.")
    clauses = _clauses(sentence.strip(), shown)
    for clause in clauses:
        clause.ids += [described(clause.description)] if clause.description else []
    named = {key for clause in clauses for ids in (clause.ids, *clause.groups) for key in ids}
    decisions = []
    for clause in clauses:
        if clause.rest:
            free = [
                k for k in all_for("restore" if clause.verb == "restore" else clause.action) if k not in named
            ]
            grouped = {key for group in shown.groups.values() for key in group}
            clause.ids += [key for key in free if key not in grouped]
            clause.groups += [[key for key in group if key in free] for group in shown.groups.values()]
            named.update(free)
        elif not clause.has_items:
            raise InvalidInputError(f"Nothing was changed: say which to {clause.action}. {USAGE}")
        for ids, merge in [(clause.ids, False), *((group, True) for group in clause.groups)]:
            if ids:
                fields = {"action": clause.action, "ids": ids, "merge": merge, **clause.options}
                decisions.append(Decision(**fields))
    return decisions


def _clauses(text: str, shown: Shown) -> list[_Clause]:
    clauses: list[_Clause] = []
    while text.strip(" .。!"):
        clause, token = clauses[-1] if clauses else None, _TOKEN.match(text)
        if clause and clause.has_items and clause.action == "modify":
            if token and not token["verb"] and not text[token.end() :].strip(" .!"):
                raise InvalidInputError(
                    f"Nothing was changed: {text.strip()[:40]!r} is an option, and no wording."
                )
            return clauses + _read_wording(clause, text.lstrip(" :：\n"), shown)
        if clause and clause.has_items and _takes_reason(clause, text, token):
            text = _read_reason(clause, text)
        elif clause and not clause.has_items and not token:
            text = _read_description(clause, text)
        elif token and token["verb"]:
            clauses.append(_Clause(VERBS[token["verb"].lower()], token["verb"].lower()))
            text = text[token.end() :]
        elif token and clause:
            _read_token(clause, token, shown)
            text = text[token.end() :]
        else:
            raise UnclearError(text)
    return clauses


def _read_description(clause: _Clause, text: str) -> str:
    """Only live rules are named in words, so that no verb for captures can reach one this way."""
    end = _AFTER_DESCRIPTION.search(text)
    words = text[: end.start()].strip() if end else ""
    if clause.verb == "drop" and re.search(r"(?i)\brule\b", words):
        clause.action = "forget"
    is_by_position = re.search(
        r"(?i)\b(?:first|second|third|last|latest|previous|other|th(?:is|at) one)\b", words
    )
    if not end or not words or clause.action not in _FOR_RULES or (is_by_position and len(words.split()) < 4):
        raise UnclearError(text)
    clause.description = re.sub(r"(?i) one$", "", words)
    return text[end.end() if clause.action == "modify" else end.start() :]


def _read_wording(clause: _Clause, text: str, shown: Shown) -> list[_Clause]:
    """A wording runs to the end, unless what follows it is wholly decisions. Returns those."""
    text = _BEFORE_WORDING.sub("", text)
    clause.options["text"] = _unquoted(text)
    for gap in islice(_AFTER_WORDING.finditer(text), _MOST_GAPS_TRIED):
        with suppress(InvalidInputError):
            later = _clauses(text[gap.end() :], shown)
            clause.options["text"] = _unquoted(text[: gap.start()])
            return later
    return []


def _unquoted(wording: str) -> str:
    return re.sub(r'^["“]([^"”]+)["”]$', r"\1", wording)


def _takes_reason(clause: _Clause, text: str, token: re.Match[str] | None) -> bool:
    has_lead_in = bool(_REASON.match(text))
    return (clause.action == "reject" and (has_lead_in or not token)) or (
        clause.action == "forget" and has_lead_in
    )


def _read_reason(clause: _Clause, text: str) -> str:
    lead_in = _REASON.match(text)
    # Without "because", "reject all except 2" or "reject 1, and make 2 shorter" is no reason.
    if not lead_in and (clause.rest or re.search(r"\d", _AFTER_REASON.split(text)[0])):
        raise UnclearError(text)
    reason, *rest = _AFTER_REASON.split(text[lead_in.end() if lead_in else 0 :], maxsplit=1)
    clause.options["reason"] = reason.strip(" ,")
    return rest[0] if rest else ""


def _read_token(clause: _Clause, token: re.Match[str], shown: Shown) -> None:
    if start := token["first"] or token["rule"]:
        first, last = sorted((int(start), int(token["last"] or token["last_rule"] or start)))
        ids = [shown.id_of(f"{'r' if token['rule'] else ''}{n}") for n in range(first, last + 1)]
        if token["first"] and clause.action in ("reject", "skip") and any(map(shown.is_rule, ids)):
            raise InvalidInputError(
                f"Nothing was changed: the last list was of live rules. `/reflect forget R{first}` "
                "drops one, and `/reflect` lists the captures again."
            )
        clause.ids += ids
    elif token["group"]:
        if token["group"] not in shown.groups:
            raise InvalidInputError(f"Nothing was changed: the last list had no group {token['group']}.")
        clause.groups.append(shown.groups[token["group"]])
    elif token["rest"]:
        clause.rest = True
    elif token["option"]:
        clause.options.update(_OPTIONS[token["option"].lower()])
    elif (token["setting"] or "").lower() in ("for", "paths"):
        clause.options.setdefault("paths", []).append(token["value"])
    elif token["setting"]:
        clause.options[token["setting"].lower()] = token["value"]
    else:
        clause.ids.append(shown.id_of(token["id"]))
