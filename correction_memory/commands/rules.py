"""Looking at rules: `list`, `search`, `why`, `stats` and `preamble`."""

import sys
from collections.abc import Sequence
from typing import Annotated, Optional

import typer

from ..deliver.session import preview
from ..errors import InvalidInputError
from ..match.similarity import described
from ..review import report
from ..review.conversation import Conversation
from ..review.dashboard import audience, with_facts
from ..review.grammar import Clause
from ..review.guarding import is_guarded
from ..review.queue import count_statuses, select, split_by_place
from ..review.wording import how_long, where, who
from ..store.evidence import read_evidence
from ..store.lifecycle import LIVE
from ..store.records import STATUSES, Record
from ..text.display import counted, one_line, quoted
from .common import (
    Agent,
    AsJson,
    Names,
    OnlyHere,
    Target,
    finish,
    open_context,
    open_conversation,
    print_json,
    read_clause,
    run_clause,
    say,
    this_project,
    warn_unreadable,
    with_flags,
)
from .reply import Reply

_RULES_A_PAGE = 30
_RULES_ON_A_PHONE = 10


def find_records(conversation: Conversation, clause: Clause, statuses: Sequence[str]) -> list[Record]:
    """Returns what the clause's filters and words select in any project, newest first."""
    options = clause.options
    stored = conversation.snapshot.newest_first()
    if "project" in options:
        stored = split_by_place(stored, this_project(conversation.context))[0]
    statuses = [options["status"]] if "status" in options else statuses
    found = select(conversation.store, stored, statuses, options.get("agent"), options.get("target"))
    if "pinned" in options:
        found = [record for record in found if record["pinned"]]
    if "guarded" in options:
        found = [record for record in found if is_guarded(conversation.whole(record))]
    if "shared" in options:
        found = list(filter(conversation.is_shared, found))
    return described(found, clause.text) if clause.text else found


def run_list(conversation: Conversation, clause: Clause) -> Reply:
    options = clause.options
    found = [conversation.whole(r) for r in find_records(conversation, clause, LIVE) if not r["merged_into"]]
    shown = list(filter(conversation.reviewer.can_show, found))
    shown.sort(key=lambda record: conversation.numbers.get(record["id"], 0))
    is_filtered = bool(clause.text or options.keys() - {"page", "all", "project"})
    heading = report.rule_total(conversation)
    if is_filtered:
        elsewhere = f", and {len(found) - len(shown)} in other projects" if len(found) > len(shown) else ""
        heading = f"Found {counted(len(shown), 'correction' if 'status' in options else 'rule')}{elsewhere}."
    start = (options.get("page", 1) - 1) * _page_size(conversation)
    page = page_of_rules(conversation, [record["id"] for record in shown], start, is_filtered)
    return Reply(f"{heading}\n{page}", data=conversation.as_json(shown), is_output=True)


def page_of_rules(conversation: Conversation, ids: list[str], start: int, is_filtered: bool) -> str:
    end = start + _page_size(conversation)
    conversation.note_rules(ids, end, is_filtered=is_filtered)
    stored = conversation.snapshot.records
    page = [conversation.whole(stored[key]) for key in ids[start:end] if key in stored]
    lines = [_rule_line(conversation, record) for record in page if conversation.reviewer.can_show(record)]
    if ids[end:]:
        lines.append(f"{len(ids[end:])} more: `/reflect more`.")
    elif start and not page:
        lines.append("There are no more.")
    if page and not conversation.in_terminal:
        name = conversation.label(page[0]["id"])
        others = f"`guard {name}`, `forget {name}` or `reword {name} NEW TEXT`"
        if conversation.store.status(page[0]) not in LIVE:
            others = f"`approve {name}`"
        lines.append(f"Reply `/reflect why {name}`, or with {others}.")
    return "\n".join(lines)


def _page_size(conversation: Conversation) -> int:
    if conversation.in_terminal:
        return len(conversation.snapshot.records)
    return _RULES_ON_A_PHONE if conversation.is_on_phone else _RULES_A_PAGE


def _rule_line(conversation: Conversation, rule: Record) -> str:
    status = conversation.store.status(rule)
    lasts = how_long(rule, conversation.store.settings)
    facts = [
        *audience(rule),
        status not in LIVE and status,
        rule["pinned"] and "pinned",
        rule["guards"] and ("guarded" if is_guarded(rule) else "guard off"),
        conversation.is_shared(rule) and "shared",
        status == "applied" and "in a file",
        status in LIVE and lasts.startswith("until") and lasts,
    ]
    return with_facts(f"{conversation.label(rule['id'])} {quoted(rule['correction'])}", facts)


def run_why(conversation: Conversation, clause: Clause) -> Reply:
    found = conversation.find(clause.names, "why")
    evidence = read_evidence(conversation.store.layout)
    data = [
        {
            **record,
            "deliveries": evidence.deliveries.get(record["id"], 0),
            "guard_hits": evidence.guard_hits.get(record["id"], 0),
        }
        for record in conversation.as_json(found)
    ]
    text = "\n".join(report.story(conversation, record, evidence) for record in found)
    return Reply(text, data=data[0] if len(data) == 1 else data, is_output=True)


def run_stats(conversation: Conversation, clause: Clause) -> Reply:
    store = conversation.store
    counts = count_statuses(map(store.status, conversation.snapshot.records.values()))
    return Reply(report.receipt(conversation, read_evidence(store.layout)), data=counts, is_output=True)


def list_(
    call: typer.Context,
    words: Annotated[
        Optional[list[str]],
        typer.Argument(metavar="[FILTER]...", help="pinned, guarded, shared, or a status."),
    ] = None,
    status: Annotated[
        Optional[str], typer.Option(help=f"One of: {', '.join(STATUSES)}.", autocompletion=lambda: STATUSES)
    ] = None,
    agent: Agent = None,
    target: Target = None,
    everything: Annotated[bool, typer.Option("--all", help="Rejected and expired ones too.")] = False,
    limit: Annotated[Optional[int], typer.Option(metavar="N", help="Only the newest N.")] = None,
    project: OnlyHere = False,
    as_json: AsJson = False,
) -> None:
    """List your rules and pending corrections, newest first."""
    conversation = open_conversation(call)
    store = conversation.store
    clause = read_clause(
        conversation, "list", words or [], status=status, agent=agent, target=target, project=project
    )
    found = find_records(conversation, clause, STATUSES if everything else ("pending", *LIVE))
    if hidden := [record for record in found if not conversation.reviewer.can_show(record)]:
        say(f"{len(hidden)} more in other projects, which an agent's shell is not shown.")
        found = list(filter(conversation.reviewer.can_show, found))
    if as_json:
        print_json(conversation.as_json(select(store, found, STATUSES, limit=limit)))
        return
    once = (conversation.whole(record) for record in found if everything or not record["merged_into"])
    found = select(store, once, STATUSES, limit=limit)
    is_filtered = bool(clause.text or clause.options.keys() - {"project"} or limit)
    conversation.note_rules([record["id"] for record in found], len(found), is_filtered=is_filtered)
    if not found:
        say("No corrections.")
    elif sys.stdout.isatty():
        from .screen import print_records  # rich is slow to import, and a pipe needs none of it.

        print_records(conversation, found)
    else:
        for record in found:
            number = [conversation.label(record["id"])] if record["id"] in conversation.numbers else []
            reach = ", ".join([*number, who(record), where(record)])
            print(
                record["id"],
                store.status(record),
                record["ts"][:10],
                reach,
                one_line(record["correction"]),
                sep="\t",
            )


def search(
    call: typer.Context,
    words: Annotated[
        list[str], typer.Argument(metavar="WORDS...", help="Words that a rule holds, in any form.")
    ],
    agent: Agent = None,
    project: OnlyHere = False,
    as_json: AsJson = False,
) -> None:
    """Find rules by their words."""
    clause = with_flags(Clause("search", text=" ".join(words)), agent=agent, project=project)
    run_clause(open_conversation(call), clause, as_json)


def why(call: typer.Context, names: Names, as_json: AsJson = False) -> None:
    """Tell a rule's story: where it came from, who gets it, and what has happened since."""
    conversation = open_conversation(call)
    run_clause(conversation, read_clause(conversation, "why", names), as_json)


def stats(call: typer.Context, as_json: AsJson = False) -> None:
    """Show the last 30 days: what guards stopped, what you still repeat, and what it all cost."""
    conversation = open_conversation(call)
    finish(conversation, run_stats(conversation, Clause("stats")), as_json)


def preamble(
    call: typer.Context,
    agent: Annotated[Optional[str], typer.Argument(help="An agent's name or type, or `main`.")] = None,
    task: Annotated[Optional[str], typer.Option(metavar="TEXT", help="Detect the type from a task.")] = None,
) -> None:
    """Print what a subagent would get, in this folder."""
    if agent is None and task is None:
        raise InvalidInputError("Name an agent, or give --task TEXT.")
    context = open_context(call)
    warn_unreadable(context.store.index().problems)
    sys.stdout.write(preview(context, agent, task))
