"""`/keep`: approves what was just noted, in its own words or in the user's."""

from __future__ import annotations

from typing import Any

from ..errors import InvalidInputError
from ..match.stance import Stance
from ..project import Project
from ..store import records
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.scope import holds_in, scope_of
from ..store.sessions import HEARD_BEFORE, JUST_HEARD, NOTED, Session
from ..store.transaction import Transaction
from ..text.display import one_line, quoted
from ..text.terms import terms_of
from ..text.times import to_seconds
from .decide import Batch, Outcome, Reviewer
from .decision import Decision
from .intake import take_in
from .keep_request import KeepRequest
from .views import notes
from .views.effect import guard_label
from .views.report import conflict_offer
from .wording import reach, stands_alone

_PROPOSAL_SECONDS = 900
_MOST_OFFERED = 3


def keep(reviewer: Reviewer, session: Session, request: KeepRequest, channel: str) -> str:
    """Returns the lines for the user. Raises InvalidInputError, having changed nothing."""
    with reviewer.store.transaction("keep") as transaction:
        said, batch = _Said(reviewer, transaction, session), Batch(reviewer, transaction)
        meant = [transaction.resolve(request.id)] if request.id else said.meant()
        pending = [record for record in meant if record["status"] == "pending"]
        if request.wording:
            if not stands_alone(request.wording):
                raise _needs_words(request.wording)
            if old := meant[0] if request.id else said.reworded_by(request.wording):
                if request.is_doubtful and not _shares_a_term(request.wording, old):
                    hint = "If that is the rule's new wording, put it in quotes."
                    raise InvalidInputError(f"I did not follow {quoted(request.wording, 60)}. {hint}")
                outcomes = batch.run([_decision(request, old, text=request.wording)])
                outcomes[0].side_effects.append(f"It replaces {quoted(old['correction'], 60)}.")
            else:
                outcomes = [_order(reviewer, transaction, request, channel)]
        elif not meant:
            return said.question()
        elif pending or request.id or request.changes or request.guarded:
            if not (clear := [record for record in pending or meant if stands_alone(record["correction"])]):
                raise _needs_words(meant[0]["correction"])
            outcomes = batch.run([_decision(request, record) for record in clear])
        else:
            return (
                f"Already kept: {quoted(meant[0]['correction'])} {reach(meant[0], reviewer.store.settings)}."
            )
        for outcome in outcomes if request.guarded else ():
            _guard(batch, outcome, reviewer.project)
    said.note_kept([outcome.record["id"] for outcome in outcomes])
    lines = [line for outcome in outcomes for line in _confirm(reviewer, outcome, request)]
    return "\n".join(filter(None, lines))


def unworded(reviewer: Reviewer, session: Session) -> list[str] | None:
    """The captures, if any, for which a bare `/keep` would need words. None if it has something to keep."""
    with reviewer.store.transaction() as transaction:
        meant = _Said(reviewer, transaction, session).meant()
    is_clear = any(record["status"] != "pending" or stands_alone(record["correction"]) for record in meant)
    return None if is_clear else [record["id"] for record in meant]


def _needs_words(wording: str) -> InvalidInputError:
    return InvalidInputError(
        f"{quoted(wording, 60)} would mean nothing to an agent that was not there. "
        "Say what it refers to: `/keep TEXT`."
    )


def _shares_a_term(wording: str, record: Record) -> bool:
    return not set(terms_of(wording)[0]).isdisjoint(terms_of(f"{record['correction']} {record['issue']}")[0])


def _decision(request: KeepRequest, record: Record, text: str | None = None) -> Decision:
    return Decision(action="approve", ids=[record["id"]], text=text, **request.changes)


def _order(reviewer: Reviewer, transaction: Transaction, request: KeepRequest, channel: str) -> Outcome:
    fields = {"source": "order", "session_channel": channel, "target": "memory", "kept": True}
    order = records.new_record(request.wording, transaction.now, **fields, **scope_of(reviewer.project))
    taken = take_in(transaction, reviewer.adjusted(order, _decision(request, order)))
    if not request.changes:
        return Outcome("approve", taken.record["id"], taken.record, taken.opposes)
    [outcome] = Batch(reviewer, transaction).run([_decision(request, taken.record)])
    outcome.opposes = None if outcome.retired else taken.opposes
    return outcome


def _guard(batch: Batch, outcome: Outcome, project: Project | None) -> None:
    record = outcome.record
    draft = notes.guard_draft(record, project.checkout if project else None)
    if draft.guards:
        [guarded] = batch.run([Decision(action="guard", ids=[record["id"]], guard=draft.guards)])
        outcome.record = guarded.record
    if guards := outcome.record["guards"]:
        outcome.side_effects.append(f"Guard: {'; '.join(map(guard_label, guards))}.")
        outcome.side_effects.append(notes.not_covered(draft.uncovered if draft.guards else ()))
    else:
        outcome.side_effects.append(
            f"It has no guard, as none follows plainly from its words: try `/reflect guard {record['id']}`."
        )


def _confirm(reviewer: Reviewer, outcome: Outcome, request: KeepRequest) -> list[str]:
    record = outcome.record
    sentences = [
        f"Kept {quoted(record['correction'])} {reach(record, reviewer.store.settings)}.",
        "It is pinned." if request.changes.get("pin") else "",
        *map(one_line, outcome.side_effects),
        outcome.retired and f"Retired {notes.named(outcome.retired)}.",
        notes.guard_offer(record, "/keep guarded"),
    ]
    return [" ".join(filter(None, sentences)), conflict_offer(outcome, "/reflect retire")]


class _Said:
    """What this session has put before the user, which is all that `/keep` may take unasked."""

    def __init__(self, reviewer: Reviewer, transaction: Transaction, session: Session) -> None:
        self._reviewer = reviewer
        self._transaction = transaction
        self._session = session
        self._notes = session.added(NOTED)
        self._just_heard: list[str] = session.get(JUST_HEARD) or []

    def meant(self) -> list[Record]:
        """What the last prompt announced; else an agent's one proposal; else whatever is still in view."""
        shown = self._announced(self._just_heard)
        if announced := self._found(shown):
            return announced if _pending(announced) else self._proposal(after=shown[-1]["at"]) or announced
        quiet = self._found([note for note in self._notes if note["id"] in self._just_heard])
        before = self._found(self._announced(self._session.get(HEARD_BEFORE) or []))
        return self._proposal() or quiet or _pending(before)

    def reworded_by(self, wording: str) -> Record | None:
        """The capture that a wording stands for. Once the talk has moved on, most words must be shared."""

        terms, pending = Stance(wording).strong, _pending(self.meant())
        announced = {note["id"] for note in self._announced(self._just_heard)}
        if len(pending) == 1 and announced == {pending[0]["id"]}:
            return pending[0]

        def share(record: Record) -> float:
            theirs = Stance(record["correction"]).strong
            return len(terms & theirs) / max(1, len(theirs))

        best = max(pending or self._earlier(), key=share, default=None)
        return best if best and share(best) > (0 if best["id"] in announced else 0.5) else None

    def question(self) -> str:
        if not (earlier := [*self._proposals(), *self._earlier()][:_MOST_OFFERED]):
            return "Nothing in this session is waiting to be kept. `/keep TEXT` keeps a rule in your words."
        offers = [f"`/keep {record['id']}` keeps {quoted(record['correction'], 60)}" for record in earlier]
        question = (
            "Nothing was kept, since your last message gave no rule. `/keep TEXT` keeps it in your words."
        )
        return "\n".join([question, *offers])

    def note_kept(self, ids: list[str]) -> None:
        """So that `/keep guarded` or `/keep everywhere` can follow."""
        self._session.set(JUST_HEARD, ids)
        for record_id in ids:
            self._session.add(NOTED, {"id": record_id, "at": self._transaction.now, "announced": True})

    def _announced(self, ids: list[str]) -> list[dict[str, Any]]:
        return [note for note in self._notes if note["announced"] and note["id"] in ids]

    def _earlier(self) -> list[Record]:
        return _pending(self._found(self._notes[:-20:-1]))

    def _proposal(self, after: float = 0) -> list[Record]:
        proposals = [record for record in self._proposals() if to_seconds(record["ts"]) >= int(after)]
        return proposals if len(proposals) == 1 else []

    def _proposals(self) -> list[Record]:
        """A command does not know its session, so these are told by their time and place."""
        since = self._transaction.now - _PROPOSAL_SECONDS
        proposed = (record for record in _pending(self._transaction.all()) if record["source"] == "proposed")
        return [r for r in proposed if to_seconds(r["ts"]) > since and holds_in(r, self._reviewer.project)]

    def _found(self, notes: list[dict[str, Any]]) -> list[Record]:
        found = filter(None, map(self._find, notes))
        return list({r["id"]: r for r in found if r["status"] in ("pending", *LIVE)}.values())

    def _find(self, note: dict[str, Any]) -> Record | None:
        """A capture that was parked may since have been folded into the one that it repeats."""
        if record := self._transaction.get(note["id"]):
            return record
        return next(iter(_pending(self._transaction.same_text(note.get("key", "-")))), None)


def _pending(found: list[Record]) -> list[Record]:
    return [record for record in found if record["status"] == "pending"]
