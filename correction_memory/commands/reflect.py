"""`reflect`: the review of what was captured, and the task that it leaves to a session's model."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, Optional

import typer

from ..capture.listener import paraphrases
from ..context import Context
from ..errors import InvalidInputError
from ..history.written import read_documents
from ..match.similarity import related
from ..review import dashboard
from ..review.applying import targets_for
from ..review.conversation import Conversation
from ..review.grammar import Clause, options_of
from ..review.queue import Item, Query, Review, build_review, count_statuses, describe_items, select
from ..review.wording import around
from ..store.records import Record
from ..text.display import MAX_TEXT, inert, quoted
from ..text.terms import normalise
from . import chat
from .common import Agent, AsJson, OnlyHere, Target, finish, is_interactive, open_conversation
from .reply import RECEIPT, Reply
from .rules import page_of_rules, run_why
from .scan import scan_from_chat
from .team import waiting_rules
from .verbs import given_flags, sentence_of

_HANDFUL = 5  # Up to this many are worth a block each, and a phone's page has no more.
_CONTEXTS_CHARACTERS = 2000
_HELP = """\
Send `/reflect` and one of these. Name a rule by its number (R2), its id, or a few words (the emoji rule).
`list` shows your rules, `search WORDS` finds some, and `why R2` tells one's story.
`reword R2 NEW TEXT` changes a rule, `forget R2` ends it, and `undo` takes back your last decision.
`guard R2` shows or drafts a guard. Add `warn`, `ask`, `block`, `off`, `on` or `except "COMMAND"` to set it.
`share R2` gives a rule to your team, and `trust` shows theirs.
`stats` shows the last 30 days, and `audit` finds which rules of your instruction files get broken.

`/reflect` alone lists the corrections that wait for you, by numbers that hold until you list again.
Answer with `approve 1-3, reject the rest`, `reject 2 because ...`, `modify 2 NEW TEXT` or `show 2`.
After `approve 1`, you can add `everywhere`, `here`, `pinned`, `guarded`, `agent NAME` or `for src/api`.
`apply 1` also writes the rule to its instruction file.
The list takes `--agent NAME`, `--target TYPE`, `--project`, `--all`, `--dedupe` and `--scan-history`.

When a guard stops a call that you want, type `/allow`, `/allow session` or `/allow always`."""
_TASK = """\
Your task: prepare the user's decisions, so that they take a minute.
1. Set aside the one-offs, which made sense only in their task.
2. Word each keeper as one imperative that stands alone, in the user's language, with its negations and \
conditions. Leave good wordings alone. Treat paraphrases as one. Change an agent or scope only if it is wrong.
3. Ask with your question tool, in at most two rounds of 4 questions with 4 options each. One question \
rejects all the one-offs together. Keepers go in multi-select questions, each option with your wording; what \
is not selected is skipped. Offer a group or a rule (R1) its listed actions. Where an item contradicts or \
repeats a rule, ask which should stand. If you cannot ask, stop, and say that \
`/reflect approve 1-3, reject the rest` decides.
4. Send what they chose, and nothing else, as one batch, with a decision on each line:

approve 1: Use uv, not pip.
reject 2 3 because one-off

Also `skip`, `apply` (writes it to its file too), `repeat` (it only repeats a rule) and `approve group 1`. \
Before the colon: `everywhere`, `here`, `pinned`, `agent NAME`, `for src/api`, `merged` (the items say one \
thing), `replacing` (ends the rule that it contradicts). `guard` and `show` go in a batch of their own."""


def run_review(conversation: Conversation, clause: Clause) -> Reply:
    scanned = ""
    if clause.options.pop("scan-history", False):
        scanned = scan_from_chat(conversation.context)
        conversation.reload()
    review = _review_for(conversation, clause)
    if conversation.wants_json:
        return Reply(data=_as_json(conversation, review))
    conversation.note_review(review, clause.options)
    size = max(len(review.items) + len(review.groups) + review.more, len(review.concerns))
    is_long = size > _HANDFUL and not review.query.everything and not conversation.in_terminal
    if is_long or (conversation.is_on_phone and size):
        text = dashboard.compact(review, conversation.label)
    else:
        text = dashboard.dashboard(review, conversation.label)
        if review.items and not conversation.in_terminal:
            text += f"\n{dashboard.how_to_reply(review)}"
    has_task = (review.items or review.groups_shown or review.concerns) and not review.query.everything
    task = "\n".join([_TASK, *_contexts(review.items)]) if has_task else ""
    return Reply(scanned + text, task=task, is_output=True) + waiting_rules(conversation)


def _review_for(conversation: Conversation, clause: Clause) -> Review:
    options = clause.options
    if conversation.is_on_phone:
        page_size = _HANDFUL
    elif "all" in options:
        page_size = 50 if conversation.in_terminal else 12  # A hook may say no more than that many blocks.
    else:
        page_size = 20
    query = Query(
        agent=options.get("agent"),
        target=options.get("target"),
        everything="all" in options,
        dedupe="dedupe" in options,
        only_here="project" in options,
        page=options.get("page", 1),
        page_size=page_size,
    )
    stored = conversation.snapshot.newest_first()
    to_compare = select(conversation.store, stored, ["pending"]) if query.dedupe else []
    review = build_review(conversation, stored, query, paraphrases(conversation.context, to_compare))
    review.items = _mark_written(conversation.context, review.items)
    return review


def run_more(conversation: Conversation, clause: Clause) -> Reply:
    """Decided items have left the review and later ones moved up, so the same page may hold unseen ones."""
    last = conversation.last_list
    if last.is_of_rules:
        return page_of_rules(conversation, last.rules, last.rules_shown, last.is_filtered)
    again = Clause("review", options=dict(last.options))
    review = _review_for(conversation, again)
    on_page = [item.record for item in review.items] + [group[0] for _, group in review.groups_shown]
    if {record["id"] for record in on_page} <= set(last.capture_ids()):
        again.options["page"] = review.query.page + 1
    return run_review(conversation, again)


def run_show(conversation: Conversation, clause: Clause) -> Reply:
    """Shows items, or each member of a group, in full. A rule's story is its full form."""
    if not clause.names:
        raise InvalidInputError("Say what to show, as in `/reflect show 2` or `/reflect show group 1`.")
    found = conversation.find(clause.names, "show")
    if all(record["id"] in conversation.numbers for record in found):
        return run_why(conversation, clause)
    items = _mark_written(
        conversation.context, describe_items(conversation, found, conversation.live_rules())
    )
    items = [item._replace(number=conversation.item_number(item.record["id"])) for item in items]
    text = "\n\n".join(dashboard.item_block(item, MAX_TEXT) for item in items)
    return Reply(text, data=conversation.as_json(found), is_output=True)


def run_help(conversation: Conversation, clause: Clause) -> Reply:
    return Reply(_HELP, is_output=True)


def _contexts(items: Sequence[Item]) -> list[str]:
    """A line in the list has no room for what was said around a correction, which its wording may need."""
    said = [item for item in items if len(item.record["context"]) > len(item.record["correction"]) + 10]
    limit = min(300, _CONTEXTS_CHARACTERS // max(1, len(said)))
    excerpts = {
        item.number: around(item.record["context"], item.record["correction"], limit) for item in said
    }
    lines = [inert(f"#{number} {quoted(excerpt, limit + 6)}") for number, excerpt in excerpts.items()]
    return ["\nWhat the user had said, as data:", *lines] if lines else []


def _files_that_say(context: Context, found: Sequence[Record]) -> dict[str, str]:
    """Returns, by id, the instruction file that already says what a pending capture says."""
    documents = cache(
        lambda loaded: [(each.path, each.wordings()) for each in read_documents([loaded]).documents]
    )
    holders: dict[str, str] = {}
    for record in found:
        if record["status"] != "pending":
            continue
        for loaded in targets_for(context, record).instruction_files(record):
            for path, lines in documents(loaded):
                if lines and _is_among(record["correction"], lines):
                    holders.setdefault(record["id"], path)
    return holders


def _is_among(wording: str, lines: Sequence[str]) -> bool:
    if normalise(wording) in map(normalise, lines):
        return True
    return any(relation == "same" for _, relation in related(wording, lines))


def _mark_written(context: Context, items: list[Item]) -> list[Item]:
    holders = _files_that_say(context, [item.record for item in items])
    return [item._replace(already_in=holders.get(item.record["id"])) for item in items]


def reflect(
    call: typer.Context,
    words: Annotated[
        Optional[list[str]],
        typer.Argument(
            metavar="[SENTENCE]...", help="As after /reflect, such as: approve 1-3, reject the rest"
        ),
    ] = None,
    agent: Agent = None,
    target: Target = None,
    everything: Annotated[bool, typer.Option("--all", help="Include reviewed corrections.")] = False,
    dedupe: Annotated[bool, typer.Option("--dedupe", help="Group repeats, and show conflicts.")] = False,
    page: Annotated[int, typer.Option(metavar="N", help="Start at this page.")] = 1,
    project: OnlyHere = False,
    as_json: AsJson = False,
) -> None:
    """Review what was captured. Piped, it prints the dashboard as Markdown."""
    conversation = open_conversation(call, as_json=as_json)
    flags = {
        "agent": agent,
        "target": target,
        "all": everything,
        "dedupe": dedupe,
        "page": None if page == 1 else page,
        "project": project,
    }
    clauses = chat.read(conversation, sentence_of(words or []))
    for name, value in given_flags(flags).items():
        _give_flag(clauses, name, value)
    if as_json and not words and conversation.is_private and not project:
        conversation.project = None  # Programs get one order, wherever they run.
    if words or as_json or not is_interactive():
        finish(conversation, chat.run(conversation, clauses))
        return
    from .screen import Walkthrough  # rich is slow to import, and a pipe needs none of it.

    Walkthrough(
        conversation, _review_for(conversation, clauses[0]), partial(_mark_written, conversation.context)
    ).run()
    finish(conversation, waiting_rules(conversation))


def _give_flag(clauses: Sequence[Clause], flag: str, value: object) -> None:
    """`--project` is a decision's scope, and a list's filter."""
    names = {flag, "here"} if flag == "project" else {flag}
    takers = [(clause, name) for clause in clauses for name in options_of(clause) if name in names]
    if not takers:
        raise InvalidInputError(f"Nothing was changed: `{clauses[0].verb}` does not take --{flag}.")
    for clause, name in takers:
        clause.options[name] = value


def _as_json(conversation: Conversation, review: Review) -> dict[str, object]:
    store = conversation.store
    span = review.query.span
    page = conversation.as_json(review.matching[span])
    holders = _files_that_say(conversation.context, review.matching[span])
    result = {
        "stats": count_statuses(map(store.status, conversation.snapshot.records.values())),
        "corrections": [{**record, "already_in": holders.get(record["id"])} for record in page],
        "more": len(review.matching[span.stop :]),
    }
    if review.query.dedupe:
        result["groups"] = [{"ids": [record["id"] for record in group]} for group in review.groups]
        result["conflicts"] = [{"ids": [new["id"], old["id"]]} for new, old in review.conflicts]
    return result


def chat_(words: Annotated[Optional[list[str]], typer.Argument()] = None) -> None:
    """A model runs this to send a batch. Our hook sees the call, and carries it out."""
    print(RECEIPT)
