"""Finds which of the live rules some words speak of. Where several fit equally, none is picked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

from ..store.records import Record
from ..text.terms import normalise, terms_of
from .similarity import Texts
from .stance import SCOPE, Stance

_OMITTED = r"(?i)\b(?:forg[eo]t\w*|skipp?\w*|didn['’]?t|did not|not|never)\b|忘了|忘记|没有?"
_BLAME = r"\b(?:why|again|still|just|ugh|once)\b|[你又还]|怎么|为什么"
_FRAME = r"(?i)\b(?:actually|rules?|about|regarding)\b|关于|的?规则|那条"


def broken_by(rules: Sequence[Record], complaint: str) -> Record | None:
    """Return the rule that "you used npm again" or "you forgot the tests" says was broken."""
    words = Stance(re.sub(f"{_OMITTED}|{_BLAME}", " ", complaint))
    return _best(rules, words, _is_wanted if re.search(_OMITTED, complaint) else _is_banned)


def described(records: Iterable[Record], description: str) -> list[Record]:
    """Return those that have every word of a description such as "the emoji rule", in any of its forms."""
    words = re.sub(_FRAME, " ", description).strip(" \"'“”`.")
    terms = set(terms_of(words)[0])
    phrase = normalise(words).removeprefix("the ")
    records = list(records)
    if exact := [record for record in records if normalise(record["correction"]) == normalise(description)]:
        return exact

    def fits(text: str) -> bool:
        # Words such as "any" have no term, and one Chinese character has no pair.
        if terms:
            return terms <= set(terms_of(text)[0])
        return (
            phrase not in ("", "it", "that", "this", "them", "the")
            and re.search(rf"(?a)(?<!\w){re.escape(phrase)}(?!\w)", normalise(text)) is not None
        )

    return [record for record in records if fits(f"{record['correction']}\n{record['issue']}")]


def _is_wanted(subject: frozenset[str], rule: Stance) -> bool:
    return subject <= rule.wanted


def _is_banned(subject: frozenset[str], rule: Stance) -> bool:
    banned = rule.forbidden & rule.strong
    if banned and banned <= subject:
        return True
    return subject <= banned and bool(subject - rule.under(*SCOPE))


def _best(
    rules: Sequence[Record], words: Stance, fits: Callable[[frozenset[str], Stance], bool]
) -> Record | None:
    subject = words.strong
    texts = [rule["correction"] for rule in rules]
    ranked = []
    for at in Texts(texts).like(words) if subject else ():
        stance = Stance(texts[at])
        if fits(subject, stance):
            ranked.append((len(stance.strong ^ subject), at))
    ranked.sort()
    is_clear = len(ranked) == 1 or (len(ranked) > 1 and ranked[0][0] < ranked[1][0])
    return rules[ranked[0][1]] if is_clear else None
