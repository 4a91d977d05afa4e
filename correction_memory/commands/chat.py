"""Runs a sentence, from a chat or a terminal, and is the one way in for a host's commands."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..capture.addressee import is_agent
from ..context import Context
from ..errors import CorrectionMemoryError, InvalidInputError
from ..review.conversation import Conversation
from ..review.grammar import DECISIONS, Clause, UnclearError, Vocabulary, parse, parse_keep
from ..store.sessions import Note
from .reply import Reply

# The module and function that carry out each verb, but for the decisions, which can share a sentence.
_HANDLERS = {
    "keep": "keep.run_keep",
    "review": "reflect.run_review",
    "more": "reflect.run_more",
    "show": "reflect.run_show",
    "help": "reflect.run_help",
    "list": "rules.run_list",
    "search": "rules.run_list",
    "why": "rules.run_why",
    "stats": "rules.run_stats",
    "undo": "decide.run_undo",
    "absent": "decide.run_apply_with_flags",
    "diff": "decide.run_apply_with_flags",
    "purge": "decide.run_purge",
    "guard": "guard.run_guard",
    "unguard": "guard.run_guard",
    "share": "team.run_share",
    "unshare": "team.run_unshare",
    "trust": "team.run_trust",
    "audit": "audit.run_audit",
}
_OUTSIDE = "Nothing was changed: a batch counts only in a turn that the user began by typing /reflect."
_INTERPRET = """\
Your task: work out what the user meant by their words after /reflect. A batch takes whatever /reflect \
does, such as `list` or `why R2`; `help` shows the rest. Before you change anything, name the \
items and the change, and get a yes with your question tool."""


class _Turn(NamedTuple):
    id: str


_REVIEW_TURN = Note("review-turn", _Turn)


def run_chat(
    context: Context,
    name: str,
    words: str,
    *,
    turn: str = "",
    has_model: bool = False,
    is_private: bool = False,
) -> Reply:
    """Answers `/keep` or `/reflect`, which the user typed.

    With `has_model`, the session's model may get a task, and send batches until the host's `turn` ends.
    `is_private` says that no model will ever read the reply, so that it may speak of every project.
    """
    _REVIEW_TURN.take(context.session)
    try:
        conversation = Conversation(context, is_private=is_private)
        parser = parse_keep if name == "keep" else parse
        reply = run(conversation, parser(words, vocabulary_of(conversation)))
    except (CorrectionMemoryError, OSError) as error:
        if name == "keep":
            return Reply(f"Nothing was kept. {str(error).removeprefix('Nothing was changed: ')}")
        reply = Reply(str(error), task=_INTERPRET if isinstance(error, UnclearError) else "")
    if not has_model:
        reply.task = ""
    elif turn and reply.task:
        _REVIEW_TURN.set(context.session, _Turn(turn))
    return reply


def run_batch(context: Context, turn: str, batch: str) -> Reply:
    """Carries out what the session's model sends during a review: a sentence on each line."""
    if not turn or _REVIEW_TURN.get(context.session) != _Turn(turn):
        return Reply(_OUTSIDE, task="Tell the user what to type; do not try another way.")
    try:
        conversation = Conversation(context, is_private=False)
        lines = [line for line in batch.splitlines() if line.strip()] or [""]
        clauses = [clause for line in lines for clause in read(conversation, line)]
        if any(clause.verb == "trust" for clause in clauses):
            return Reply("Only the user can trust the team's rules, by typing `/reflect trust`.")
        reply = run(conversation, clauses)
    except (CorrectionMemoryError, OSError) as error:
        return Reply(str(error), task="Mend the batch and send it again, or tell the user why you cannot.")
    if reply.offers and not reply.task:
        reply.task = "Ask the user about what is offered above, and send its line only after a yes."
    reply.task = reply.task or "Go on with your task, if any of it is left."
    return reply


def run(conversation: Conversation, clauses: Sequence[Clause]) -> Reply:
    """Raises CorrectionMemoryError, having changed nothing, for what it cannot do."""
    for clause in clauses:
        if clause.clash:
            raise InvalidInputError(f"Nothing was changed: {clause.clash}.")
    alone = [clause for clause in clauses if clause.verb not in DECISIONS]
    if alone and len(clauses) > 1:
        raise InvalidInputError(f"Nothing was changed: send `{alone[0].typed or alone[0].verb}` on its own.")
    module, function = (_HANDLERS[alone[0].verb] if alone else "decide.run_decisions").split(".")
    handler = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    reply: Reply = handler(conversation, alone[0] if alone else clauses)
    return reply


def read(conversation: Conversation, sentence: str) -> list[Clause]:
    return parse(sentence, vocabulary_of(conversation))


def vocabulary_of(conversation: Conversation) -> Vocabulary:
    store = conversation.store
    project = conversation.context.project
    with_rules = (name.rpartition(".")[0] for name in store.layout.rule_files())
    agents = [*store.settings.agent_types, *store.settings.agent_names, *with_rules]

    def is_path(name: str) -> bool:
        return bool(
            re.search(r"[/\\*]", name) or (project and os.path.exists(os.path.join(project.checkout, name)))
        )

    return Vocabulary(conversation.is_id, lambda name: is_agent(name, agents), is_path)
