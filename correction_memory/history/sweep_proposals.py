"""The rules that the model finds in a sweep's digest. They are pending, whatever it says."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Optional, Union

from pydantic import BaseModel, ConfigDict

from ..capture.own_words import own_words
from ..errors import InvalidInputError
from ..review.batch import read_batch
from ..review.intake import PROPOSAL_CONFIDENCE, Taken, take_in
from ..store import records
from ..store.records import TARGETS, Record, default_target
from ..store.scope import scope_of
from ..store.sessions import Session
from ..store.store import Store
from .past import Cursor, History, HistoryError, Prompt, Tally
from .sweep import OFFERED_NOTE, settle


class Proposal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    prompt: Union[int, str]
    correction: str
    issue: str = ""
    agent: Optional[str] = None
    target: Optional[str] = None


def propose(store: Store, history: History, session: Session, batch: str) -> list[Taken]:
    """Stores all of a batch of proposals, or raises and stores none."""
    proposals, offered = read_batch(batch, Proposal), session.get(OFFERED_NOTE)
    if not offered and not proposals:
        return []
    if not offered:
        raise InvalidInputError("Nothing was proposed: this session has had no sweep.")
    places = [_place_of(proposal, offered["prompts"]) for proposal in proposals]
    prompts = read_again(history, places)
    fresh = [_to_record(store, p, prompts.get(place["key"])) for p, place in zip(proposals, places)]
    with store.transaction() as transaction:
        taken = [take_in(transaction, record) for record in fresh]
    settle(store, history, offered.get("marks", []))
    return taken


def _place_of(proposal: Proposal, places: Sequence[dict[str, Any]]) -> dict[str, Any]:
    by_number = {str(number): place for number, place in enumerate(places, 1)}
    label = str(proposal.prompt).strip().upper()
    if place := by_number.get(label.removeprefix("S")):
        return place
    raise InvalidInputError(
        f"Nothing was proposed: the sweep has S1 to S{len(places)}, and no {label[:20]!r}."
    )


def read_again(history: History, places: Sequence[dict[str, Any]]) -> dict[str, Prompt]:
    """The sweep kept no words, so they come from the host once more."""
    found: dict[str, Prompt] = {}
    for name in {place["transcript"] for place in places}:
        wanted = {place["key"]: place["position"] for place in places if place["transcript"] == name}
        with suppress(HistoryError):
            for prompt in history.transcript(name).prompts(Cursor(min(wanted.values())), Tally()):
                if prompt and prompt.key in wanted:
                    found[prompt.key] = prompt
                    if wanted.keys() <= found.keys():
                        break
    return found


def _to_record(store: Store, proposal: Proposal, prompt: Optional[Prompt]) -> Record:
    if not prompt:
        raise InvalidInputError(
            f"Nothing was proposed: the session of {proposal.prompt} cannot be read now; leave it out."
        )
    target = records.checked_choice("target", proposal.target or default_target(proposal.agent), TARGETS)
    return records.new_record(
        proposal.correction,
        store.now(),
        issue=proposal.issue,
        context=own_words(prompt.text),
        agent=proposal.agent,
        target=target,
        session_channel=prompt.channel[:64],
        status="pending",
        source="proposed",
        pattern="proposed",
        confidence=PROPOSAL_CONFIDENCE,
        **scope_of(None if target == "preference" else prompt.project),
    )
