"""What guards know of a session's conversation: where its turns begin, and what the user has asked for.

A prompt's hook needs no more of the guards than this. A message's text is kept, redacted, only where a model
may be asked about it.
"""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from typing import NamedTuple, Optional

from ..ask import ask, can_ask, is_ignored, is_quoted
from ..context import Context, Said
from ..store.sessions import Note, Session
from ..text.own_words import COMMAND_NAME, request_words
from ..text.redact import redact
from . import is_on
from .asked import Message, Offer, offer_in, read_message
from .call import Guard, checksum, cut_middle

_KEYS_THAT_LISTEN = ("unless_asked", "then_run", "then_edit", "reply", "judge")
_SECONDS = 10
_MOST_OPEN = 30
_MOST_SHOWN = 8
_LONGEST_MESSAGE = 2000
_LONGEST_REPLY = 1200


class _Turn(NamedTuple):
    at: int = 0
    id: str = ""  # The host's, while the turn is running.


class _Quote(NamedTuple):
    quote: Optional[str]  # noqa: UP045


class _Ruling(NamedTuple):
    """The model's answer about one call, which holds until the user says something new."""

    heard_at: int
    quote: str


_TURN = Note("turn", _Turn)  # It begins with a prompt, or as the one before it ends.
_PROMPTED = Note("prompted", _Turn)
_MESSAGES = Note("messages", Message)
_OFFER = Note("offer", Offer)
_RULING = Note("ruling", _Ruling)


def note_message(context: Context, said: Said, *, may_begin_turn: bool = True) -> None:
    """Takes a message from whoever drives a live session. One typed in mid-turn has the running turn's id."""
    if said.text.startswith("<") and not said.words:  # It reports on a task in the background.
        return
    conversation = _of_session(context)
    now = time.time_ns()
    is_mid_turn = bool(said.turn) and conversation.turn.id == said.turn
    if may_begin_turn and not (said.question or said.refused or is_mid_turn):
        conversation.begin_turn(now, said.turn)
        conversation.note_prompt(now)
    conversation.note_message(now + 1, said.text, said.question)


def note_run(context: Context, run_id: str, *, is_prompted: bool) -> None:
    """Begins a turn in a host where only the start of a run tells a prompt from a message in mid-turn.

    The prompt may be noted before this or after it, and the host may make several attempts at one run.
    """
    conversation = _of_session(context)
    turn = conversation.turn
    if run_id and run_id == turn.id:
        return
    now = time.time_ns()
    said_at = max((message.at for message in conversation.messages()), default=0)
    conversation.begin_turn(said_at - 1 if said_at > turn.at + 1 else now, run_id)
    if is_prompted:
        conversation.note_prompt(now)


def _of_session(context: Context) -> Conversation:
    guards = [guard for rule in context.store.index().guarded() for guard in rule["guards"] if is_on(guard)]
    return Conversation(context.session, guards, context)


class Conversation:
    """A live one has a `context`: it may ask a model, and notes nothing unless a guard needs it."""

    def __init__(self, session: Session, guards: Sequence[Guard], context: Context | None) -> None:
        self._session = session
        self._context = context
        self._messages: list[Message] = []  # Read once for all guards.
        self._is_needed = not context or any(guard.get(key) for guard in guards for key in _KEYS_THAT_LISTEN)
        lists = (guard.get("unless_asked") for guard in guards)
        self.phrases = {str(phrase) for each in lists if isinstance(each, list) for phrase in each}
        self._tasks = ["asked"] if self.phrases else []
        if any(guard.get("judge") for guard in guards):
            self._tasks.append("judge")

    @property
    def turn(self) -> _Turn:
        return _TURN.get(self._session) or _Turn()

    @property
    def prompted_at(self) -> int:
        """A prompt also ends a turn that the user interrupted, and all that it left undone."""
        return (_PROMPTED.get(self._session) or _Turn()).at

    def begin_turn(self, at: int, turn_id: str = "") -> None:
        if self._is_needed:
            _TURN.set(self._session, _Turn(at, turn_id))

    def note_prompt(self, at: int) -> None:
        if self._is_needed:
            _PROMPTED.set(self._session, _Turn(at))

    def note_reply(self, reply: str) -> None:
        if self._is_needed:
            _OFFER.set(self._session, self._offer_in(reply))

    def note_message(self, at: int, text: str, question: str = "") -> None:
        if not self._is_needed:
            return
        words = spelt_out = request_words(text)
        command = COMMAND_NAME.match(words)
        if command and "." not in command[0]:  # /commit-push asks for both, but /push-token.js is a file.
            name = command[0][1:].rpartition(":")[2]
            spelt_out = f"{name.replace('-', ', ')},{words[command.end() :]}"
        if words:
            offer = self._offer_in(question) if question else _OFFER.take(self._session) or Offer()
            kept = cut_middle(redact(words), _LONGEST_MESSAGE) if self._may_keep(text) else ""
            message = read_message(at, spelt_out, self.phrases, offer)
            _MESSAGES.add(self._session, message._replace(text=kept, is_answer=bool(question)))
            self._messages = []

    def messages(self) -> list[Message]:
        self._messages = self._messages or _MESSAGES.added(self._session, most=_MOST_OPEN)
        return self._messages

    def messages_of_turn(self) -> list[Message]:
        began = self.turn.at
        return [message for message in self.messages() if message.at > began]

    def ask_model(self, messages: Sequence[Message], rule: str, call: str) -> str:
        """Returns the sentence with which the user asked for the call, if a model finds one."""
        shown = [message for message in messages if message.text][-_MOST_SHOWN:]
        if not shown or not self._context or is_ignored(self._context.store.settings, rule):
            return ""
        key = checksum(rule, call)
        ruling = _RULING.get(self._session, key)
        if not ruling or ruling.heard_at != messages[-1].at:
            talk = [{"agent": message.previous, "user": message.text} for message in shown]
            data = {"rule": rule, "call": cut_middle(call, _LONGEST_MESSAGE), "messages": talk}
            answer = ask(self._context, "asked", data, _Quote, seconds=_SECONDS)
            quote = answer.quote if answer and answer.quote else ""
            is_sound = any(_is_whole_sentence(quote, message.text) for message in shown)
            ruling = _Ruling(messages[-1].at, quote if is_sound else "")
            _RULING.set(self._session, ruling, key)
        return ruling.quote

    def _may_keep(self, text: str) -> bool:
        if not self._context or not any(can_ask(self._context, task) for task in self._tasks):
            return False
        return not is_ignored(self._context.store.settings, text)

    def _offer_in(self, reply: str) -> Offer:
        text = redact(reply[-4 * _LONGEST_REPLY :])[-_LONGEST_REPLY:] if self._may_keep(reply) else ""
        return offer_in(reply, self.phrases)._replace(text=text)


def _is_whole_sentence(quote: str, text: str) -> bool:
    """A part could say the opposite of the whole, as "push it" does in "don't push it"."""
    sentences = re.split(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n", text)
    return is_quoted(quote, text) and any(is_quoted(each.strip(" .!?;。！？；"), quote) for each in sentences)
