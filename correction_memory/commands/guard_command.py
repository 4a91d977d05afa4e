"""`/reflect guard 2` drafts guards and replays them; with a level after it, they are turned on."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from ..context import Context
from ..errors import InvalidInputError
from ..guard.drafting import spec_page
from ..history.replay import describe_replay
from ..review.conversation import Conversation
from ..review.decision import Decision
from ..review.guarding import checked_guards
from ..review.views import notes
from ..review.views.effect import guard_label
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..text.display import inert, quoted
from . import model_tasks
from .chat_reply import Reply

_LEVELS = {"on": "ask", "warn": "warn", "ask": "ask", "block": "block"}
_REQUEST = re.compile(
    rf"(?is)(?P<name>[^\[{{]+?)(?:\s+(?P<choice>off|{'|'.join(_LEVELS)}))?\s*(?P<spec>[\[{{].*)?"
)
_PREVIEWED = "guards-previewed-"  # What was last shown for a rule is what a level turns on.


def answer_guard(context: Context, conversation: Conversation, words: str) -> Reply:
    request = _REQUEST.fullmatch(" ".join(words.split(maxsplit=1)))
    if not request or re.fullmatch(r"(?i)#?r?\d+\W.*", request["name"]):
        raise InvalidInputError('Try "guard 2" to see a draft, then "guard 2 ask", or warn, block or off.')
    record, choice = conversation.find(request["name"]), (request["choice"] or "").lower()
    if choice == "off":
        return Reply(conversation.decide([Decision(action="unguard", ids=[record["id"]])]))
    given = _parsed(request["spec"]) if request["spec"] else None
    if given and not choice:
        return Reply(preview(context, record, given))
    root = context.project.checkout if context.project else None
    draft = notes.guard_draft(record, root)
    if choice and (guards := given or context.session.get(_PREVIEWED + record["id"]) or draft.guards):
        return Reply(_turn_on(context, conversation, record, guards, _LEVELS[choice]))
    text = preview(context, record, draft.guards, draft.uncovered) if draft.guards else _no_draft(record)
    return Reply(text, model_tasks.draft_guards(record["id"], spec_page(root)))


def preview(context: Context, record: Record, spec: object, uncovered: Sequence[str] = ()) -> str:
    guards = checked_guards(record, spec)
    context.session.set(_PREVIEWED + record["id"], guards)
    # Another host's history may take longer to read than this one waits for us.
    histories = [h for h in context.histories() if not h.is_slow or h.name == context.host]
    lines = [
        f"Rule: {quoted(record['correction'], 500)}",
        *(f"Guard: {guard_label(guard)}." for guard in guards),
        notes.not_covered(uncovered),
        *describe_replay(context.store, histories, record, guards).splitlines(),
        f"It is not on. `/reflect guard {record['id']} ask` turns it on; so do `warn` and `block`.",
    ]
    return "\n".join(map(inert, filter(None, lines)))


def _turn_on(context: Context, conversation: Conversation, record: Record, spec: object, level: str) -> str:
    guards = [{**guard, "level": level} for guard in checked_guards(record, spec)]
    is_live = context.store.status(record) in LIVE
    return conversation.decide(
        [Decision(action="guard" if is_live else "approve", ids=[record["id"]], guard=guards)]
    )


def _parsed(spec: str) -> object:
    try:
        return json.loads(spec)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"Nothing was changed: the guard is not JSON: {error}.") from None


def _no_draft(record: Record) -> str:
    return inert(
        f"No guard follows plainly from {quoted(record['correction'], 500)}. Your agent can draft one for "
        f"{record['id']}; or in a terminal, see `correction-memory guard add {record['id']} --help`."
    )
