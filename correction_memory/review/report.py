"""Tells the user what their decisions did, what has become of one rule, and whether the rules pay."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from ..ask import usage
from ..deliver.preamble import entry
from ..store import lifecycle
from ..store.evidence import Evidence, Stop
from ..store.records import Record
from ..text.display import counted, one_line, quoted
from ..text.times import DAY, to_date, to_seconds
from .applying import is_missing
from .conversation import Conversation
from .decide import Outcome
from .guarding import describe_guards, is_guarded, suggested_guards
from .queue import counts_to_show, recent_repeats
from .undo import Undone
from .wording import named, reach, where, who

_DONE = {
    "renew": "renewed",
    "pin": "pinned",
    "unpin": "unpinned",
    "repeat": "counted",
    "dismiss": "stays as it is",
}
_ENDED = {"skip": "Skipped", "reject": "Rejected", "forget": "Forgotten", "dismiss": "Left as they are"}
_ORIGINS = {
    "typed": "You typed it",
    "order": "You ordered it kept",
    "rejection": "You typed it when refusing a tool call",
    "proposed": "An agent proposed it",
    "scan": "A scan found it in a transcript",
    "import": "It was imported",
    "team": "You trusted it from the team's file",
}
_DAYS = 30
_WEEKS = 8
_BAR_WIDTH = 30
_MOST_NAMED = 5
_MOST_UNDONE = 20
_CHARACTERS_A_TOKEN = 4


def confirmation(conversation: Conversation, outcome: Outcome, name: str) -> str:
    """`name` is what the user knew the record as: `#1`, `R3` or an id."""
    record = outcome.record
    action = outcome.action
    subject = f"Rule {name}" if name.startswith("R") else f"Correction {name}"
    rule = f"{conversation.label(record['id'])} {quoted(record['correction'])}"
    lasts = reach(record, conversation.store.settings)
    if action == "skip":
        return f"{subject} skipped."
    if action == "reject":
        return f"{subject} rejected: {one_line(record['rejection_reason'] or '(no reason given)')}"
    if action == "merge":
        lead = conversation.label(record["merged_into"] or record["id"])
        return f"{subject} approved, and delivered as one with {lead}."
    if action == "forget":
        lines = [f"{subject} forgotten: {quoted(record['correction'])} is no longer delivered."]
    elif action == "apply":
        lines = [f"{subject} applied to {one_line(record['applied_to'] or '')}.", f"{rule} is live {lasts}."]
    elif _is_reworded(outcome) and name.startswith("R"):
        lines = [f"{subject} now reads {quoted(record['correction'])}, and holds {lasts}."]
    elif _is_reworded(outcome):
        lines = [f"{subject} modified and approved as {record['id']}.", f"{rule} is live {lasts}."]
    elif action in _DONE:
        lines = [f"{subject} {_DONE[action]}.", f"{rule} is live {lasts}."]
    else:
        lines = [
            f"{subject} approved. Will be applied during next skill/agent update.",
            f"Agents are updated at your next prompt: {rule} holds {lasts}.",
        ]
    return "\n".join([*lines, *consequences(outcome)])


def in_brief(conversation: Conversation, outcomes: Sequence[tuple[str, Outcome]]) -> list[str]:
    """Returns a line for each kind of outcome, and one more for each item that has something new to tell."""
    kinds: dict[str, list[str]] = {}
    details = []
    for name, outcome in outcomes:
        record = outcome.record
        number = conversation.label(record["id"])
        verb = {**_DONE, "apply": "applied"}.get(outcome.action, "approved")
        holds = reach(record, conversation.store.settings)
        kind = _ENDED.get(outcome.action) or f"{verb.capitalize()}, live {holds}"
        kinds.setdefault(kind, []).append(name if number in (name, record["id"]) else f"{name} as {number}")
        news = consequences(outcome)
        if outcome.action == "forget":
            news.insert(0, f"was {quoted(record['correction'], 60)}.")
        if outcome.action == "apply":
            news.insert(0, f"is in {one_line(record['applied_to'] or '')}.")
        if _is_reworded(outcome):
            news.insert(0, f"is now {quoted(record['correction'], 200)}")
        if news:
            details.append(" ".join([name, *news]))
    return [*(f"{kind}: {', '.join(names)}." for kind, names in kinds.items()), *details]


def consequences(outcome: Outcome) -> list[str]:
    lines = list(map(one_line, outcome.remarks))
    if outcome.retired:
        lines.append(f"Retired {named(outcome.retired)}.")
    if outcome.record["guards"] and outcome.action in ("approve", "modify", "apply"):
        lines.append(f"Guard: {describe_guards(outcome.record['guards'])}")
    return lines


def _is_reworded(outcome: Outcome) -> bool:
    return outcome.record["id"] != outcome.asked_id and outcome.action != "repeat"


def summary(outcomes: Sequence[Outcome]) -> str:
    kinds = {"reject": "Rejected", "forget": "Rejected", "apply": "Applied", "skip": "Skipped"}
    latest = {outcome.asked_id: kinds.get(outcome.action, "Approved") for outcome in outcomes}
    counts = Counter(latest.values())
    tallies = "".join(
        f"- {kind}: {counts[kind]}\n" for kind in ("Approved", "Rejected", "Applied", "Skipped")
    )
    return (
        f"## Review Session Complete\n\n**Processed:** {counted(len(latest), 'correction')}\n{tallies}\n"
        "**Next Steps:**\n"
        "- Run `/reflect --all` to see full correction history\n"
        "- Approved corrections will be applied during next agent invocation\n"
        "- Use `correction_stats()` to track correction patterns over time"
        " (in a terminal: `correction-memory stats`)\n"
    )


def undoing(conversation: Conversation, undone: Undone) -> str:
    """Says what `undo` put back. A rule's copies go with it, and are not named."""
    lines = [f"Undid the last {undone.label}."]
    restored = [record for record in undone.restored if not record["merged_into"]] or undone.restored
    states = [(record, f"{record['status']} again") for record in restored[:_MOST_UNDONE]]
    states += [(record, "gone") for record in undone.removed[:_MOST_UNDONE]]
    for record, state in states:
        state = "as it was" if record["id"] in undone.kept_status else state
        is_shown = conversation.reviewer.can_show(record)
        wording = quoted(record["correction"]) if is_shown else "a rule of another project"
        name = conversation.label(record["id"]) if record["status"] in lifecycle.LIVE else record["id"]
        lines.append(f"- {name} is {state}: {wording}")
    if unnamed := len(restored) + len(undone.removed) - len(states):
        lines.append(f"- And {unnamed} more.")
    lines += [f"- Put {path} back." for path in undone.edited_files]
    lines += [f"- Left our line in {path} alone, since it was edited." for path in undone.lines_left]
    return "\n".join(lines)


def rule_total(conversation: Conversation) -> str:
    """Every screen gives this one total."""
    rules = conversation.live_rules()
    here = conversation.here(rules)
    if len(here) == len(rules):
        return f"{counted(len(rules), 'live rule')}."
    return (
        f"{counted(len(rules), 'live rule')}: {len(here)} here, {len(rules) - len(here)} in other projects."
    )


def story(conversation: Conversation, record: Record, evidence: Evidence) -> str:
    store = conversation.store
    [record] = conversation.reviewer.with_contexts([record])
    key = record["id"]
    status = store.status(record)
    number = conversation.label(key)
    channel = "" if record["session_channel"] == "unknown" else f", in {record['session_channel']}"
    last_sent = evidence.last_delivered.get(key)
    if status in lifecycle.LIVE or (status == "pending" and lifecycle.is_auto_stored(record, store.settings)):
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
        *(("", f"{ts[:10]} {ts[11:16]} UTC: {level}, {agent}") for ts, level, agent in hits),
        ("Stops", _tally(stops) if stops else ""),
        ("Said again", _times(len(record["repeats"]), " while live", max(record["repeats"], default=None))),
    ]
    return "".join(f"{label and label + ':':<12}{one_line(text)}\n" for label, text in rows if text)


def _status(conversation: Conversation, record: Record, status: str) -> str:
    details = [
        record["approved_at"] and status in lifecycle.LIVE and f"live since {record['approved_at'][:10]}",
        record["pinned"] and "pinned",
        status in lifecycle.LIVE and conversation.is_shared(record) and "shared with the team",
        record["merged_into"] and f"delivered as one with {record['merged_into']}",
        record["rejection_reason"],
        record["replaced_by"] and f"replaced by {record['replaced_by']}",
    ]
    given = ", ".join(str(detail) for detail in details if detail)
    return f"{status} ({given})" if given else status


def _times(count: int, when: str, last: str | None) -> str:
    return counted(count, "time") + when + (f", last on {last[:10]}" if last else "")


def receipt(conversation: Conversation, evidence: Evidence) -> str:
    """Other projects' rules are in every count, but are named only where no model reads the answer."""
    store = conversation.store
    stored = list(conversation.snapshot.records.values())
    rules = conversation.live_rules()
    counts = counts_to_show(store, stored)
    others = ", ".join(f"{counts[status]} {status}" for status in ("pending", "rejected", "expired"))
    sections = [
        [f"{rule_total(conversation)} {sum(map(is_guarded, rules))} guarded. Other corrections: {others}."],
        _stops(conversation, rules, evidence),
        _still_repeated(conversation, rules, evidence),
        _weekly_chart(stored, store.now()),
        _cost(conversation, rules, evidence),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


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
    shown = [key for key in by_rule if key in stored and conversation.reviewer.can_show(stored[key])]
    for key in sorted(shown, key=lambda key: -len(by_rule[key]))[:_MOST_NAMED]:
        lines.append(f"  {_named(conversation, stored[key])}: {_tally(by_rule.pop(key))}")
    if by_rule:
        others = [stop for each in by_rule.values() for stop in each]
        lines.append(f"  {counted(len(by_rule), 'other rule')}: {_tally(others)}")
    return lines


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
    for rule in list(filter(conversation.reviewer.can_show, repeated))[:_MOST_NAMED]:
        said = counted(recent_repeats(rule, now), "time")
        sent = counted(evidence.deliveries.get(rule["id"], 0), "time")
        lines.append(f"  {_named(conversation, rule)}: said again {said}, delivered {sent}")
    return lines


def _weekly_chart(stored: Sequence[Record], now: float) -> list[str]:
    weeks = [0] * _WEEKS
    for moment in (moment for record in stored for moment in record["repeats"]):
        if (ago := max(0, int((now - to_seconds(moment)) // (7 * DAY)))) < _WEEKS:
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


def _named(conversation: Conversation, rule: Record) -> str:
    return f"{conversation.label(rule['id'])} {quoted(rule['correction'], 60)}"
