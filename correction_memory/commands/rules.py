"""Looking at rules: `list`, `search`, `why` and `stats`."""

import sys
from collections.abc import Sequence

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
    say,
    this_project,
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
    if conversation.in_terminal and clause.verb == "list":
        return _list_in_terminal(conversation, clause)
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


def _list_in_terminal(conversation: Conversation, clause: Clause) -> Reply:
    """A terminal lists pending corrections too, and gives each its id."""
    store = conversation.store
    options = clause.options
    found = find_records(conversation, clause, STATUSES if "all" in options else ("pending", *LIVE))
    shown = list(filter(conversation.reviewer.can_show, found))
    if len(shown) < len(found):
        say(f"{len(found) - len(shown)} more are in other projects, which an agent's shell is not shown.")
    if conversation.wants_json:
        return Reply(data=conversation.as_json(select(store, shown, STATUSES, limit=options.get("limit"))))
    once = (conversation.whole(record) for record in shown if "all" in options or not record["merged_into"])
    shown = select(store, once, STATUSES, limit=options.get("limit"))
    is_filtered = bool(clause.text or options.keys() - {"project", "all"})
    conversation.note_rules([record["id"] for record in shown], len(shown), is_filtered=is_filtered)
    if not shown:
        return Reply("No corrections match." if is_filtered else "No corrections. `/keep TEXT` keeps a rule.")
    if sys.stdout.isatty():
        from .screen import print_records  # rich is slow to import, and a pipe needs none of it.

        print_records(conversation, shown)
        return Reply()
    for record in shown:
        number = [conversation.label(record["id"])] if record["id"] in conversation.numbers else []
        reach = ", ".join([*number, who(record), where(record)])
        columns = [record["id"], store.status(record), record["ts"][:10], reach]
        print(*columns, one_line(record["correction"]), sep="\t")
    return Reply()
