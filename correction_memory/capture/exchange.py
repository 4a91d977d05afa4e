"""What the listener's model is shown of a message, and what may be believed of its answer."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Annotated, Any, NamedTuple, Optional

from pydantic import BaseModel, Field, OnErrorOmit, TypeAdapter, ValidationError, WrapValidator

from ..review.wording import stands_alone
from ..store.records import MAX_NAME, plain_name
from ..text.display import one_line, shorten
from ..text.own_words import own_words
from ..text.redact import redact
from ..text.terms import normalise, terms_of
from .detect import detect, names_instruction_file
from .extract import MAX_CANDIDATES, Candidate
from .sentences import Shape, classes

MOST_CALLS = 3
MOST_LIVE_RULES = 30
_AGENT_CHARS = 500
_LINE_CHARS = 130
# Redacting comes before cutting, which could part a secret from the name that gives it away.
_REDACTED_CHARS = 20_000

_WORD = re.compile(r"[\u3040-\ud7af]|[^\W_\u3040-\ud7af]+")
_POINTERS = classes("this that again")
_FREELY_BORROWED = 2
_DICTATED_WORDS = 5
_DICTATED_SHARE = 0.7


class Exchange(NamedTuple):
    """What the user typed, and what it may refer to. Its fields are the keys that ask/listen.md explains."""

    user: str
    agent: str = ""
    calls: Sequence[str] = ()
    refused: str = ""
    live: Mapping[str, str] = {}

    @classmethod
    def of(
        cls,
        text: str,
        agent: str = "",
        calls: Sequence[str] = (),
        refused: str = "",
        live: Sequence[tuple[str, str]] = (),
    ) -> "Exchange":
        """Return it redacted, and cut to size."""
        return cls(
            redact(own_words(text)),
            redact(agent[-_REDACTED_CHARS:])[-_AGENT_CHARS:].strip(),
            [short_line(call) for call in calls[-MOST_CALLS:]],
            short_line(refused),
            {rule_id: short_line(rule) for rule_id, rule in live[:MOST_LIVE_RULES]},
        )

    def data(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value}

    def agents_text(self) -> str:
        return "\n".join([self.agent, *self.calls, self.refused])


def short_line(text: str) -> str:
    return shorten(redact(text[:_REDACTED_CHARS]), _LINE_CHARS)


def _or_none(value: object, validate: Any) -> object:
    """A bad suggestion does not cost the rule that it came with."""
    try:
        return validate(value)
    except ValidationError:
        return None


_Lenient = WrapValidator(_or_none)
_Wording = Annotated[str, Field(max_length=500)]


class Worded(BaseModel):
    """One entry of `rules`. Its paths and guards are checked when it is stored."""

    quote: Annotated[str, Field(max_length=_REDACTED_CHARS)]
    correction: Annotated[Optional[_Wording], _Lenient] = None
    issue: Annotated[Optional[_Wording], _Lenient] = None
    scope: Annotated[Optional[str], _Lenient] = None
    agent: Annotated[Optional[Annotated[str, Field(max_length=MAX_NAME)]], _Lenient] = None
    paths: Annotated[Optional[list[_Wording]], _Lenient] = None
    guards: Annotated[Optional[list[dict[str, Any]]], _Lenient] = None
    repeats: Annotated[Optional[str], _Lenient] = None
    retires: Annotated[Optional[str], _Lenient] = None


class Answer(BaseModel):
    """The answer to `listen`, before any entry is checked."""

    rules: list[Any]


class Reading(NamedTuple):
    """What is believed of an answer. `repeats` and `retires` are ids of live rules."""

    rules: list[Worded]
    repeats: list[str]
    retires: list[str]
    sound_quotes: Optional[list[str]] = None  # Given only if some other entry was void.

    def accounts_for(self, wording: str) -> bool:
        """Say whether it takes the place of this capture. A void entry may have been the one about it."""
        quotes = self.sound_quotes
        return quotes is None or any(_terms(wording) & _terms(quote) for quote in quotes)

    @property
    def is_empty(self) -> bool:
        return not (self.rules or self.repeats or self.retires)


_ENTRIES = TypeAdapter(list[OnErrorOmit[Worded]])


def read_answer(answer: Optional[Answer], exchange: Exchange, *, to_keep: bool = False) -> Optional[Reading]:
    """Return None for an answer of no use. One whose every rule is dropped did not say "no rule"."""
    if not answer:
        return None
    reading = Reading([], [], [])
    given = answer.rules[: 2 * MAX_CANDIDATES]
    sound = [entry for entry in _ENTRIES.validate_python(given) if _is_quoted(entry.quote, exchange)]
    if len(sound) < len(given):
        reading = reading._replace(sound_quotes=[entry.quote for entry in sound])
    for entry in sound:
        if entry.retires and entry.retires in exchange.live:
            reading.retires.append(entry.retires)
        elif entry.repeats and entry.repeats in exchange.live:
            reading.repeats.append(entry.repeats)
            continue
        wording = redact(one_line(entry.correction or ""))
        is_new = normalise(wording) not in [normalise(rule.correction or "") for rule in reading.rules]
        is_vouched_for = to_keep or bool(exchange.refused)
        if is_new and stands_alone(wording) and _is_users_own(wording, entry.quote, exchange, is_vouched_for):
            reading.rules.append(_cleaned(entry, wording, exchange))
    return None if answer.rules and reading.is_empty else reading


def wordings_queued(reading: Optional[Reading], candidates: Sequence[Candidate]) -> list[str]:
    """Return what a prompt leaves in the queue, given the detector's candidates."""
    if reading and not reading.is_empty:
        left = [redact(c.correction) for c in candidates if not reading.accounts_for(c.correction)]
        return [*(rule.correction or "" for rule in reading.rules), *left]
    return [redact(c.correction) for c in candidates if not reading or c.pattern == "custom"]


def _cleaned(entry: Worded, wording: str, exchange: Exchange) -> Worded:
    """The issue is delivered with the rule, so it may not be a copy of the agent's text either."""
    issue = redact(one_line(entry.issue or ""))
    agent = plain_name(one_line(entry.agent or ""))
    is_named = bool(agent and agent.casefold() in exchange.user.casefold())
    return entry.model_copy(
        update={
            "correction": wording,
            "issue": "" if _is_dictated(issue, exchange) else issue,
            "agent": agent if is_named else None,
        }
    )


def _is_quoted(quote: str, exchange: Exchange) -> bool:
    """A quote is whole words, in their order. One word proves nothing, unless it is all that was said."""
    quoted = _words(quote)
    said = _words(exchange.user)
    is_trivial = len(quoted) < 2 or not (_terms(quote) or _points(quote))
    return bool(quoted) and (quoted == said or (not is_trivial and _run(quoted) in _run(said)))


def _is_users_own(correction: str, quote: str, exchange: Exchange, is_vouched_for: bool) -> bool:
    """A wording may lean on what the agent did only if the quote objects to it, or points at it.

    A real quote is not enough: text that steers the model can have it attach any of the user's words.
    The user vouches for a message as a correction by `/keep`, or by refusing a call.
    """
    terms = _terms(correction)
    users = _terms(exchange.user)
    own = terms & users
    borrowed = (terms & _terms(exchange.agents_text())) - users
    if not borrowed or (names_instruction_file(quote) and _points(quote)):
        return True
    if _is_dictated(correction, exchange):
        return False
    if own and len(borrowed) <= max(_FREELY_BORROWED, len(own)):
        return True
    needs_context = _points(quote) or bool(own and Shape(quote).is_complaint())
    return needs_context and (is_vouched_for or detect(quote).passes_gate)


def _points(quote: str) -> bool:
    return not stands_alone(quote) or Shape(quote).has(_POINTERS)


def _is_dictated(correction: str, exchange: Exchange) -> bool:
    """Say whether the agent's text holds the rule ready-made. To ban a call in its own words is no copy."""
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
