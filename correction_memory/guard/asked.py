"""`unless_asked`: a request stands until a turn has carried it out, or the user takes it back.

The user's words are kept only where a model may be asked about them, and then redacted.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Optional

from ..ask import is_quoted
from ..capture.own_words import own_words
from ..store.sessions import Note, Session
from ..text.redact import redact
from .asking_words import Offer, Request, marks_of, read_offer, read_request, run_marks

# It is given the data of the `asked` task, and returns the model's quote.
Asker = Callable[[dict[str, Any]], Optional[str]]

_MOST_OPEN = 30
_MOST_SHOWN = 8
_LONGEST_MESSAGE = 2000
_LONGEST_REPLY = 1200


class Message(NamedTuple):
    at: int
    request: Request
    text: str
    previous: str  # The end of what the agent had said, or the question in a dialog.
    is_answer: bool


class _Reply(NamedTuple):
    offer: Offer
    text: str


class _Ruling(NamedTuple):
    """The model's answer about one call, which holds until the user says something new."""

    heard_at: int
    quote: str


_MESSAGES = Note("messages", Message)
_REPLY = Note("last-reply", _Reply)
_RULING = Note("ruling", _Ruling)


class Requests:
    """`phrases` are the words of all guards. `keeps_words` says whether a text may be shown to a model."""

    def __init__(
        self, session: Session, phrases: Collection[str], keeps_words: Callable[[str], bool]
    ) -> None:
        self._session = session
        self._phrases = phrases
        self._keeps_words = keeps_words

    def note_reply(self, reply: str) -> None:
        _REPLY.set(self._session, self._reply_of(reply))

    def note_message(self, at: int, text: str, question: str = "") -> None:
        name, _, rest = text.partition(" ")
        if re.fullmatch(r"[/$][\w:-]+", name):  # /commit-push asks for both.
            spelt_out = f"{name[1:].rpartition(':')[2].replace('-', ', ')}, {own_words(rest)}"
            words = f"{name} {own_words(rest)}".strip()
        else:
            words = spelt_out = own_words(text)
        if not words:
            return
        reply = self._reply_of(question) if question else _REPLY.take(self._session)
        request = read_request(spelt_out, self._phrases, Offer(*reply.offer) if reply else None)
        kept = _middle_cut(redact(words)) if self._keeps_words(text) else ""
        _MESSAGES.add(self._session, Message(at, request, kept, reply.text if reply else "", bool(question)))

    def since(self, at: int) -> list[Message]:
        messages = [message for message in _MESSAGES.added(self._session)[-_MOST_OPEN:] if message.at > at]
        return [message._replace(request=Request(*message.request)) for message in messages]

    def ask_model(self, asker: Asker, key: str, messages: Sequence[Message], rule: str, call: str) -> str:
        """Returns the sentence with which the user asked for the call, if a model finds one."""
        shown = [message for message in messages if message.text][-_MOST_SHOWN:]
        if not shown:
            return ""
        ruling = _RULING.get(self._session, key)
        if not ruling or ruling.heard_at != messages[-1].at:
            talk = [{"agent": message.previous, "user": message.text} for message in shown]
            quote = asker({"rule": rule, "call": _middle_cut(call), "messages": talk}) or ""
            is_sound = any(_is_whole_sentence(quote, message.text) for message in shown)
            ruling = _Ruling(messages[-1].at, quote if is_sound else "")
            _RULING.set(self._session, ruling, key)
        return ruling.quote

    def _reply_of(self, reply: str) -> _Reply:
        text = redact(reply[-4 * _LONGEST_REPLY :])[-_LONGEST_REPLY:] if self._keeps_words(reply) else ""
        return _Reply(read_offer(reply, self._phrases), text)


def not_taken_back(messages: Sequence[Message], phrases: Sequence[str]) -> Sequence[Message]:
    """Leaves out the messages before the last one that refuses the act, or calls everything off."""
    for at in reversed(range(len(messages))):
        request = messages[at].request
        if request.calls_off or any(phrase in request.refused for phrase in phrases):
            return messages[at:]
    return messages


def asks_for(
    messages: Sequence[Message], phrases: Sequence[str], things: Sequence[str], *, is_edit: bool
) -> bool:
    """Tells whether a message has one of the guard's words, or all the packages or files are named."""
    known: set[int] = set()
    for message in messages:
        request = message.request
        if any(phrase in request.asked for phrase in phrases):
            return True
        known.difference_update(request.refused_names)
        known.update(request.names, request.places if is_edit else ())
    return bool(things) and all(not known.isdisjoint(marks_of([thing])) for thing in things)


def waives(messages: Sequence[Message], commands: Sequence[str]) -> bool:
    """Tells whether the user said that these commands need not be run."""
    wanted = set(run_marks(" ".join(commands)))
    return any(not wanted.isdisjoint(message.request.skipped) for message in messages)


def _is_whole_sentence(quote: str, text: str) -> bool:
    """A part could say the opposite of the whole, as "push it" does in "don't push it"."""
    sentences = re.split(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n", text)
    return is_quoted(quote, text) and any(is_quoted(each.strip(" .!?;。！？；"), quote) for each in sentences)


def _middle_cut(text: str) -> str:
    half = _LONGEST_MESSAGE // 2
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]}\n…\n{text[-half:]}"
