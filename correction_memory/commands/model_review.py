"""A review with the session's model, which sends batches. A hook hands them in, from outside any sandbox.

They count only in the turn that the user began by typing `/reflect`, and only if that left the model a task.
"""

from __future__ import annotations

from collections.abc import Callable

from ..context import Context
from ..errors import CorrectionMemoryError, InvalidInputError
from ..history import sweep_proposals
from ..review.batch import read_batch
from ..review.conversation import Conversation
from ..review.decision import Decision
from ..review.reviewing import reviewer_for
from ..review.views import compact
from ..text.display import inert
from . import model_tasks
from .chat_audit import take_drafts
from .chat_reply import Reply
from .guard_command import preview
from .reflecting import answer, reflect

_TURN = "review-turn"
_OUTSIDE = "Nothing was changed: a batch counts only in a turn that the user began by typing /reflect."


def begin(context: Context, turn: str, arguments: str) -> Reply:
    """For a `/reflect` that the user typed. `turn` is the host's id of the turn."""
    context.session.take(_TURN)
    reply = reflect(context, arguments, has_model=True)
    if turn and reply.task:
        context.session.set(_TURN, {"turn": turn})
    return reply


def carry_out(context: Context, turn: str, verb: str, batch: str) -> Reply:
    """`verb` is one of `BATCHES`."""
    if context.session.get(_TURN) != {"turn": turn}:
        return Reply(_OUTSIDE, "Tell the user what to type; do not try another way.")
    try:
        reply = BATCHES[verb](context, Conversation(reviewer_for(context), context.session), batch)
    except (CorrectionMemoryError, OSError) as error:
        problem = "\n".join(map(inert, str(error).splitlines()))
        return Reply(problem, "Mend the batch and send it again, or tell the user why you cannot.")
    context.note_write()
    return reply


def _decide(context: Context, conversation: Conversation, batch: str) -> Reply:
    return Reply(conversation.decide(read_batch(batch, Decision)))


def _say(context: Context, conversation: Conversation, words: str) -> Reply:
    if words.lower().split()[:1] == ["trust"]:
        return Reply("Only the user can trust the team's rules, by typing `/reflect trust`.")
    reply = answer(context, conversation, words.strip())
    return Reply(reply.text, reply.task or "Go on with your task, if any of it is left.")


def _propose(context: Context, conversation: Conversation, batch: str) -> Reply:
    """They join the list, whose numbers stay as the user saw them."""
    had_list = bool(conversation.shown.every_id())
    taken = sweep_proposals.propose(context.store, context.histories(context.host)[0], context.session, batch)
    pending = [result.record for result in taken if result.record["status"] == "pending"]
    if not pending:
        return Reply("", "Go on with the review." if had_list else "")
    lines = ["Found in your earlier prompts:", *map(compact.item_line, conversation.numbered(pending))]
    return Reply("\n".join(lines), model_tasks.review_proposals(has_instructions=had_list))


def _replay(context: Context, conversation: Conversation, batch: str) -> Reply:
    decisions = read_batch(batch, Decision)
    if len(decisions) != 1 or len(decisions[0].ids) != 1 or not decisions[0].guard:
        raise InvalidInputError("A replay takes one item, with one id and its guards.")
    text = preview(context, conversation.find(decisions[0].ids[0]), decisions[0].guard)
    return Reply(text, "Now ask the user, unless this shows that the draft needs mending.")


BATCHES: dict[str, Callable[[Context, Conversation, str], Reply]] = {
    "decide": _decide,
    "say": _say,
    "propose": _propose,
    "replay": _replay,
    "audit": take_drafts,
}
