"""Decisions typed as a sentence: "approve 1-3, reject the rest"."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..errors import InvalidInputError
from .decision import Decision

_VERBS = {
    **{
        verb: verb
        for verb in ("approve", "reject", "skip", "apply", "renew", "pin", "unpin", "repeat", "forget")
    },
    **dict.fromkeys(("keep", "accept", "批准", "保留"), "approve"),
    **dict.fromkeys(("drop", "discard", "拒绝"), "reject"),
    **dict.fromkeys(("modify", "edit", "reword", "修改"), "modify"),
    **dict.fromkeys(("let go", "retire"), "forget"),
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
_END = r"(?![a-z0-9])"
_VERB = "|".join(_VERBS)
_REST = r"(?:all\s+)?(?:the\s+)?(?:rest|others)|everything else|all|everything|其余|其他|全部"
_TOKEN = re.compile(
    rf"[\s,;.，；。、]*(?:(?:and|then){_END}\s*)*(?:"
    rf"(?P<verb>{_VERB})(?![a-z])"
    rf"|(?:all\s+(?:of\s+|in\s+)?)?(?:group\s*|g)(?P<group>\d{{1,6}}){_END}"
    rf"|(?P<rest>{_REST}){_END}"
    rf"|#?(?P<first>\d{{1,6}})(?:\s*(?:-|–|\.\.|to)\s*#?(?P<last>\d{{1,6}}))?{_END}"
    rf"|(?P<rule>r\d{{1,3}}){_END}"
    rf"|(?:--)?(?P<option>{'|'.join(_OPTIONS)}){_END}"
    rf"|(?:--)?(?P<setting>agent|target|to)[\s=]+(?P<value>[^\s,;]+)"
    rf"|(?P<id>[a-f][0-9a-f]{{3,}}){_END})",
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
_LONGEST_SENTENCE = 4000
_MOST_GAPS_TRIED = 2
USAGE = 'Try "approve 1 3", "reject 2 because ...", "modify 2 NEW TEXT", "apply 1" or "skip the rest".'


@dataclass
class Shown:
    """The labels that the user saw, so that `1` means the same after more captures have arrived."""

    ids: dict[str, str] = field(default_factory=dict)  # "3" or "r1" -> id
    groups: dict[str, list[str]] = field(default_factory=dict)

    def label_of(self, record_id: str) -> str | None:
        label = next((label for label, known in self.ids.items() if known == record_id), None)
        return label and (f"#{label}" if label.isdigit() else label.upper())

    def id_of(self, label: str) -> str:
        label = label.lower().lstrip("#")
        if label in self.ids or not re.fullmatch(r"r?\d+", label):
            return self.ids.get(label, label)
        raise InvalidInputError(f"Nothing was changed: the last list had no item {label}.")


@dataclass
class _Clause:
    action: str
    ids: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)
    rest: bool = False
    options: dict[str, Any] = field(default_factory=dict)


def parse_sentence(sentence: str, shown: Shown, undecided: set[str]) -> list[Decision]:
    """ "The rest" is what was shown, is still in `undecided`, and is not named in the sentence."""
    if len(sentence) > _LONGEST_SENTENCE:
        raise InvalidInputError(f"Nothing was changed: that is over {_LONGEST_SENTENCE:,} characters.")
    clauses = _clauses(sentence.strip(), shown)
    named = {key for clause in clauses for ids in (clause.ids, *clause.groups) for key in ids}
    decisions = []
    for clause in clauses:
        if clause.rest:
            free = undecided - named
            clause.ids += [key for label, key in shown.ids.items() if label.isdigit() and key in free]
            clause.groups += [[key for key in group if key in free] for group in shown.groups.values()]
            named |= free
        elif not clause.ids and not clause.groups:
            raise InvalidInputError(f"Nothing was changed: say which to {clause.action}. {USAGE}")
        for ids, merge in [(clause.ids, False), *((group, True) for group in clause.groups)]:
            if ids:
                fields = {"action": clause.action, "ids": ids, "merge": merge, **clause.options}
                decisions.append(Decision(**fields))
    return decisions


def _clauses(text: str, shown: Shown) -> list[_Clause]:
    clauses: list[_Clause] = []
    while text.strip(" .。!"):
        clause = clauses[-1] if clauses else None
        has_items = clause and (clause.ids or clause.groups or clause.rest)
        if clause and has_items and clause.action == "modify":
            return clauses + _read_wording(clause, text.lstrip(" :：\n"), shown)
        token = _TOKEN.match(text)
        if clause and has_items and clause.action == "reject" and (_REASON.match(text) or not token):
            text = _read_reason(clause, text)
            continue
        if not token or not (clause or token["verb"]):
            raise InvalidInputError(f"Nothing was changed: I did not follow {text.strip()[:40]!r}. {USAGE}")
        if token["verb"]:
            clauses.append(_Clause(_VERBS[token["verb"].lower()]))
        else:
            _read_token(clauses[-1], token, shown)
        text = text[token.end() :]
    return clauses


def _read_wording(clause: _Clause, text: str, shown: Shown) -> list[_Clause]:
    """A wording runs to the end, unless what follows it is wholly decisions. Returns those."""
    clause.options["text"] = text
    for gap in islice(_AFTER_WORDING.finditer(text), _MOST_GAPS_TRIED):
        with suppress(InvalidInputError):
            later = _clauses(text[gap.end() :], shown)
            clause.options["text"] = text[: gap.start()]
            return later
    return []


def _read_reason(clause: _Clause, text: str) -> str:
    lead_in = _REASON.match(text)
    # Without "because", "reject all except 2" or "reject 1, and make 2 shorter" is no reason.
    if not lead_in and (clause.rest or re.search(r"\d", _AFTER_REASON.split(text)[0])):
        raise InvalidInputError(f"Nothing was changed: I did not follow {text.strip()[:40]!r}. {USAGE}")
    reason, *rest = _AFTER_REASON.split(text[lead_in.end() if lead_in else 0 :], maxsplit=1)
    clause.options["reason"] = reason.strip(" ,")
    return rest[0] if rest else ""


def _read_token(clause: _Clause, token: re.Match[str], shown: Shown) -> None:
    if token["first"]:
        first, last = sorted((int(token["first"]), int(token["last"] or token["first"])))
        clause.ids += (shown.id_of(str(number)) for number in range(first, last + 1))
    elif token["group"]:
        if token["group"] not in shown.groups:
            raise InvalidInputError(f"Nothing was changed: the last list had no group {token['group']}.")
        clause.groups.append(shown.groups[token["group"]])
    elif token["rest"]:
        clause.rest = True
    elif token["option"]:
        clause.options.update(_OPTIONS[token["option"].lower()])
    elif token["setting"]:
        clause.options[token["setting"].lower()] = token["value"]
    else:
        clause.ids.append(shown.id_of(token["rule"] or token["id"]))
