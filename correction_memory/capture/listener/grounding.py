"""Whether a rule in a model's answer comes from the user, and not from something that the agent wrote.

A real quote is not enough: text that steers the model can have it attach any of the user's words.
"""

from __future__ import annotations

import re
import unicodedata
from difflib import SequenceMatcher

from ...review.wording import stands_alone
from ...text.terms import terms_of
from ..detect import detect
from ..sentences import Shape, classes
from .question import Exchange

_WORD = re.compile(r"[\u3040-\ud7af]|[^\W_\u3040-\ud7af]+")
_POINTERS = classes("this that again")
_FREELY_BORROWED = 2
_DICTATED_WORDS = 5
_DICTATED_SHARE = 0.7


def is_quoted(quote: str, exchange: Exchange) -> bool:
    """Whole words, in their order. One word proves nothing, unless it is all that was said."""
    quoted, said = _words(quote), _words(exchange.user)
    is_trivial = len(quoted) < 2 or not (terms_of(quote)[0] or _points(quote))
    return bool(quoted) and (quoted == said or (not is_trivial and _run(quoted) in _run(said)))


def is_users_own(correction: str, quote: str, exchange: Exchange, *, is_vouched_for: bool) -> bool:
    """A wording may lean on what the agent did only if the quote objects to it, or points at it.

    `is_vouched_for`: the user has shown that they meant a correction, by `/keep` or by refusing a call.
    """
    terms, users = _terms(correction), _terms(exchange.user)
    own, borrowed = terms & users, (terms & _terms(exchange.agents_text())) - users
    if not borrowed:
        return True
    if is_dictated(correction, exchange):
        return False
    if own and len(borrowed) <= max(_FREELY_BORROWED, len(own)):
        return True
    needs_context = _points(quote) or bool(own and Shape(quote).is_complaint())
    return needs_context and (is_vouched_for or detect(quote).passes_gate)


def _points(quote: str) -> bool:
    return not stands_alone(quote) or Shape(quote).has(_POINTERS)


def is_dictated(correction: str, exchange: Exchange) -> bool:
    """Whether the agent's text holds the rule ready-made. To ban a call in its own words is no copy."""
    words = _words(correction)
    for text in (exchange.agent, *exchange.calls, exchange.refused):
        run = SequenceMatcher(None, words, _words(text), autojunk=False).find_longest_match()
        is_most = run.size >= max(_DICTATED_WORDS, _DICTATED_SHARE * len(words))
        if run.a == 0 and (is_most or run.size == len(words)):
            return _run(words[: run.size]) not in _run(_words(exchange.user))
    return False


def _terms(text: str) -> set[str]:
    return set(terms_of(text)[0])


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _run(words: list[str]) -> str:
    return f" {' '.join(words)} "
