"""`/reflect guard 2` drafts a guard and replays it; with a level after it, the guard is turned on."""

from __future__ import annotations

from ..errors import InvalidInputError
from ..history.replay import describe_replay
from ..model.lifecycle import LIVE
from ..model.record import Record
from ..review.decision import Decision
from ..review.sentence import Shown
from ..review.views.effect import guard_label
from ..review.views.notes import guard_hint
from ..review.views.report import confirmation
from ..store.snapshot import resolve
from ..text.display import inert
from .context import Context
from .reviewing import reviewer_for

_LEVELS = {"on": "ask", "warn": "warn", "ask": "ask", "block": "block"}


def is_guard_command(arguments: str) -> bool:
    return arguments.lower().split()[:1] == ["guard"]


def answer_guard(context: Context, shown: Shown, arguments: str) -> str:
    _, label, choice, *extra = [*arguments.lower().split(), "", ""]
    if not label or any(extra) or choice not in ("", "off", *_LEVELS):
        raise InvalidInputError('Try "guard 2" to see a draft, then "guard 2 ask", or warn, block or off.')
    store, reviewer = context.store, reviewer_for(context)
    record = resolve(store.read().records.values(), shown.id_of(label))
    if choice == "off":
        [outcome] = reviewer.decide([Decision(action="unguard", ids=[record["id"]])])
        return confirmation(outcome, store.settings)
    draft = _draft(record)
    if not choice:
        return _preview(context, record, draft)
    guard = {**draft, "level": _LEVELS[choice]}
    is_live = store.status(record) in LIVE
    decision = Decision(action="guard" if is_live else "approve", ids=[record["id"]], guard=guard)
    [outcome] = reviewer.decide([decision])
    return f"{confirmation(outcome, store.settings)}\nGuard: {inert(guard_label(guard))}."


def _draft(record: Record) -> dict[str, str]:
    if draft := guard_hint(record):
        return draft
    raise InvalidInputError(
        "No guard can be drafted from this rule's words. In a terminal, run "
        f"`correction-memory guard add {record['id']}` with --command, --path or --text."
    )


def _preview(context: Context, record: Record, draft: dict[str, str]) -> str:
    lines = [
        f"Guard: {guard_label(draft)}.",
        *describe_replay(context.store, context.histories(), record, draft).splitlines(),
    ]
    offer = f"It is not on. `/reflect guard {record['id']} ask` turns it on; so do `warn` and `block`."
    return "\n".join([*map(inert, lines), offer])
