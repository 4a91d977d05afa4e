"""Looking at rules: `list`, `search`, `why` and `stats`."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from ..ask import usage
from ..deliver.preamble import entry
from ..match.similarity import described
from ..review.applying import is_missing
from ..review.conversation import Conversation
from ..review.dashboard import audience, with_facts
from ..review.grammar import Clause
from ..review.guarding import describe_guards, is_guarded, suggested_guards
from ..review.intake import this_project
from ..review.queue import count_statuses, counts_to_show, recent_repeats, select, split_by_place
from ..review.wording import how_long, reach, where, who
from ..store import lifecycle
from ..store.evidence import Evidence, Stop, read_evidence
from ..store.lifecycle import LIVE
from ..store.records import MAIN, STATUSES, Record
from ..text.display import counted, one_line, quoted
from ..text.times import DAY, to_date, to_seconds
from .common import say
from .reply import Reply

_RULES_A_PAGE = 30
_RULES_ON_A_PHONE = 10
_ORIGINS = {
    "typed": "You typed it",
    "order": "You ordered it kept",
    "rejection": "You typed it when refusing a tool call",
    "proposed": "An agent proposed it",
    "scan": "A scan found it in a transcript",
    "import": "It was imported",
    "team": "You trusted it from the team's file",
}
_HITS = {"warn": "warned", "ask": "asked you about a call by", "block": "blocked"}
_DAYS = 30
_WEEKS = 8
_BAR_WIDTH = 30
_MOST_NAMED = 5
_CHARACTERS_A_TOKEN = 4


def _selected(conversation: Conversation, clause: Clause, statuses: Sequence[str]) -> list[Record]:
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
    selected = _selected(conversation, clause, STATUSES if "all" in options else LIVE)
    found = [conversation.whole(record) for record in selected if not record["merged_into"]]
    shown = conversation.shown(found)
    shown.sort(key=lambda record: conversation.numbers.get(record["id"], math.inf))
    is_filtered = bool(clause.text or options.keys() - {"page", "all", "project"})
    heading = _rule_total(conversation)
    if is_filtered:
        elsewhere = f", and {len(found) - len(shown)} in other projects" if len(found) > len(shown) else ""
        heading = f"Found {counted(len(shown), 'correction' if 'status' in options else 'rule')}{elsewhere}."
    start = (options.get("page", 1) - 1) * _page_size(conversation)
    reply = page_of_rules(conversation, [record["id"] for record in shown], start, is_filtered)
    reply.text = f"{heading}\n{reply.text}"
    return reply


def page_of_rules(conversation: Conversation, ids: Sequence[str], start: int, is_filtered: bool) -> Reply:
    end = start + _page_size(conversation)
    conversation.note_rules(ids, end, is_filtered=is_filtered)
    stored = conversation.snapshot.records
    page = conversation.shown(conversation.whole(stored[key]) for key in ids[start:end] if key in stored)
    lines = [_rule_line(conversation, record) for record in page]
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
    return Reply("\n".join(lines), data=conversation.as_json(page), is_output=True)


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
    return with_facts(conversation.title(rule, 100), facts)


def _list_in_terminal(conversation: Conversation, clause: Clause) -> Reply:
    """A terminal lists pending corrections too, and gives each its id."""
    store = conversation.store
    options = clause.options
    found = _selected(conversation, clause, STATUSES if "all" in options else ("pending", *LIVE))
    shown = conversation.shown(found)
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
        return Reply(_rule_total(conversation))
    for record in shown:
        number = [conversation.label(record["id"])] if record["id"] in conversation.numbers else []
        scope = ", ".join([*number, who(record), where(record)])
        print(
            record["id"],
            store.status(record),
            record["ts"][:10],
            scope,
            one_line(record["correction"]),
            sep="\t",
        )
    return Reply()


def _rule_total(conversation: Conversation) -> str:
    """Every screen gives this one total."""
    rules = conversation.live_rules()
    here = conversation.here(rules)
    if len(here) == len(rules):
        return f"{counted(len(rules), 'live rule')}."
    return (
        f"{counted(len(rules), 'live rule')}: {len(here)} here, {len(rules) - len(here)} in other projects."
    )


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
    text = "\n".join(_story(conversation, record, evidence) for record in found)
    return Reply(text, data=data[0] if len(data) == 1 else data, is_output=True)


def _story(conversation: Conversation, record: Record, evidence: Evidence) -> str:
    store = conversation.store
    [record] = conversation.with_contexts([record])
    key = record["id"]
    status = store.status(record)
    number = conversation.label(key)
    channel = "" if record["session_channel"] == "unknown" else f", in {record['session_channel']}"
    last_sent = evidence.last_delivered.get(key)
    if status in LIVE or (status == "pending" and lifecycle.is_auto_stored(record, store.settings)):
        reaches = reach(record, store.settings).removeprefix("for ")
    else:
        reaches = f"nobody now (meant for {who(record)}, {where(record)})"
    path = record["applied_to"]
    hits = evidence.recent_hits.get(key, [])
    suggested = suggested_guards(record)
    stops = [stop for stop in evidence.stops() if conversation.latest_wording(stop.rule) == key]
    rows = [
        ("Rule", f"{key if number == key else f'{number}, {key}'}: {record['correction']}"),
        ("Issue", record["issue"]),
        ("Origin", f"{_ORIGINS.get(record['source'], 'It was logged')} on {record['ts'][:10]}{channel}"),
        ("Context", record["context"] and quoted(record["context"], 300)),
        ("Replaces", record["replaces"]),
        ("Status", _status(conversation, record, status)),
        ("Reaches", reaches),
        ("File", f"{path} (its line has gone)" if is_missing(record) else path),
        ("Guard", describe_guards(record["guards"]) if record["guards"] else ""),
        ("Suggested", f"{describe_guards(suggested)} It is not on." if suggested else ""),
        ("Delivered", _times(evidence.deliveries.get(key, 0), "", last_sent)),
        ("Guard hits", str(evidence.guard_hits.get(key, 0))),
        *(("", f"{ts[:10]} {ts[11:16]} UTC: {_hit(level, agent)}") for ts, level, agent in hits),
        ("Stops", _tally(stops) if stops else ""),
        ("Said again", _times(len(record["repeats"]), " while live", max(record["repeats"], default=None))),
    ]
    return "".join(f"{label and label + ':':<12}{one_line(text)}\n" for label, text in rows if text)


def _hit(level: str, agent: str) -> str:
    subject = "the main agent" if agent == MAIN else agent
    return f"{_HITS.get(level, level)} {subject}"


def _status(conversation: Conversation, record: Record, status: str) -> str:
    details = [
        record["approved_at"] and status in LIVE and f"live since {record['approved_at'][:10]}",
        record["pinned"] and "pinned",
        status in LIVE and conversation.is_shared(record) and "shared with the team",
        record["merged_into"] and f"delivered as one with {record['merged_into']}",
        record["rejection_reason"],
        record["replaced_by"] and f"replaced by {record['replaced_by']}",
    ]
    given = ", ".join(str(detail) for detail in details if detail)
    return f"{status} ({given})" if given else status


def _times(count: int, when: str, last: str | None) -> str:
    return counted(count, "time") + when + (f", last on {last[:10]}" if last else "")


def run_stats(conversation: Conversation, clause: Clause) -> Reply:
    """Other projects' rules are in every count, but are named only where no model reads the answer."""
    store = conversation.store
    evidence = read_evidence(store.layout)
    stored = list(conversation.snapshot.records.values())
    rules = conversation.live_rules()
    counts = counts_to_show(store, stored)
    others = ", ".join(f"{counts[status]} {status}" for status in ("pending", "rejected", "expired"))
    sections = [
        [f"{_rule_total(conversation)} {sum(map(is_guarded, rules))} guarded. Other corrections: {others}."],
        _stops(conversation, rules, evidence),
        _still_repeated(conversation, rules, evidence),
        _weekly_chart(stored, store.now()),
        _cost(conversation, rules, evidence),
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines)
    return Reply(text, data=count_statuses(map(store.status, stored)), is_output=True)


def _stops(conversation: Conversation, rules: Sequence[Record], evidence: Evidence) -> list[str]:
    """A rule's stops stay in the count after it is reworded, turned off or forgotten."""
    stops = evidence.stops(conversation.store.now() - _DAYS * DAY)
    if not stops:
        has_guards = any(map(is_guarded, rules))
        return [f"In the last {_DAYS} days, no guard stopped an agent."] if has_guards else []
    by_rule: dict[str, list[Stop]] = {}
    for stop in stops:
        by_rule.setdefault(conversation.latest_wording(stop.rule), []).append(stop)
    lines = [f"In the last {_DAYS} days: {_tally(stops)}."]
    stored = conversation.snapshot.records
    shown = [key for key in by_rule if key in stored and conversation.can_show(stored[key])]
    for key in sorted(shown, key=lambda key: -len(by_rule[key]))[:_MOST_NAMED]:
        lines.append(f"  {conversation.title(stored[key])}: {_tally(by_rule.pop(key))}")
    if by_rule:
        others = [stop for each in by_rule.values() for stop in each]
        lines.append(f"  {counted(len(by_rule), 'other rule')}: {_tally(others)}")
    return [*lines, "A stop stood unless you let the call through, with `/allow` or a yes when asked."]


def _tally(stops: Sequence[Stop]) -> str:
    overridden = sum(bool(stop.override) for stop in stops)
    return f"{counted(len(stops), 'stop')}, {len(stops) - overridden} stood, {overridden} overridden"


def _still_repeated(conversation: Conversation, rules: Sequence[Record], evidence: Evidence) -> list[str]:
    now = conversation.store.now()
    repeated = [rule for rule in rules if recent_repeats(rule, now)]
    repeated.sort(key=lambda rule: -recent_repeats(rule, now))
    if not repeated:
        return []
    lines = [f"{counted(len(repeated), 'rule')} still being repeated (reword or guard them):"]
    for rule in conversation.shown(repeated)[:_MOST_NAMED]:
        said = counted(recent_repeats(rule, now), "time")
        sent = counted(evidence.deliveries.get(rule["id"], 0), "time")
        lines.append(f"  {conversation.title(rule)}: said again {said}, delivered {sent}")
    return lines


def _weekly_chart(stored: Sequence[Record], now: float) -> list[str]:
    weeks = [0] * _WEEKS
    for record in stored:
        for moment in record["repeats"]:
            ago = max(0, int((now - to_seconds(moment)) // (7 * DAY)))
            if ago < _WEEKS:
                weeks[ago] += 1
    if not any(weeks):
        return ["You have not had to repeat a live rule."]
    scale = min(1.0, _BAR_WIDTH / max(weeks))
    bars = (
        f"  {to_date(now - ago * 7 * DAY)}  {count:>3} {'█' * math.ceil(count * scale)}".rstrip()
        for ago, count in reversed(list(enumerate(weeks)))
    )
    return ["Repeats per week (times you said a live rule again), by the week's last day:", *bars]


def _cost(conversation: Conversation, rules: Sequence[Record], evidence: Evidence) -> list[str]:
    size = sum(len(entry(1, lifecycle.as_rule(rule))) for rule in rules)
    store = conversation.store
    times, characters = evidence.delivered(store.now() - _DAYS * DAY)
    model = usage.describe(store) or ["none was asked."]
    tokens = characters // _CHARACTERS_A_TOKEN
    return [
        f"Cost in the last {_DAYS} days:",
        f"  Context: rules were sent {counted(times, 'time')}, roughly {tokens:,} tokens in all.",
        f"  All live rules are {size:,} characters, and an agent gets at most {store.settings.budget:,}.",
        f"  Model: {model[0]}",
        *(f"    {line}" for line in model[1:]),
    ]
