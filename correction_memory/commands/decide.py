"""The verbs that decide on corrections and rules, such as `approve`, `reword` and `forget`; and `undo`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import InvalidInputError, NotFoundError
from ..history.written import read_documents
from ..review import dashboard
from ..review.applying import diff, targets_for
from ..review.conversation import Conversation
from ..review.decide import Decision, Outcome
from ..review.grammar import Clause, Name
from ..review.guarding import describe_guards
from ..review.intake import amended_wording, rule_amended_by
from ..review.queue import find_duplicates, select
from ..review.undo import undo_last
from ..review.wording import named, reach, where, who
from ..share.importing import awaiting_review
from ..share.purge import purge, remaining_copies
from ..share.sharing import restore_file
from ..store.layout import TEAM_FILE
from ..store.lifecycle import LIVE
from ..store.records import Record, changed
from ..store.scope import holds_in
from ..text.display import counted, one_line, quoted
from ..text.terms import normalise
from .common import scope_choice
from .guard import offer_guards, with_guards
from .reply import Offer, Reply

_DONE = {
    "renew": "renewed",
    "pin": "pinned",
    "unpin": "unpinned",
    "repeat": "counted",
    "dismiss": "stays as it is",
}
_AGAIN = {
    "pending": "waiting for review again",
    "approved": "live again",
    "applied": "live again",
    "rejected": "rejected again",
    "expired": "expired again",
}
_HANDFUL = 5
_MOST_UNDONE = 20
_LARGEST_GROUP = 500


def run_decisions(conversation: Conversation, clauses: Sequence[Clause]) -> Reply:
    if conversation.in_terminal and clauses[0].verb in ("approve", "reject"):
        _name_imports_or_group(conversation, clauses[0])
    decisions = decisions_of(conversation, clauses)
    if not decisions:
        raise NotFoundError(
            "Nothing was changed: that means what was last listed, and none of it is left. "
            "`/reflect` lists the corrections, and `/reflect list` the rules."
        )
    before = conversation.snapshot.records
    names = {key: conversation.last_seen_as(key) for decision in decisions for key in decision.ids}
    outcomes = conversation.decide(decisions)
    is_brief = len(outcomes) > _HANDFUL and not conversation.in_terminal
    if is_brief:
        parts = _in_brief(conversation, outcomes, names)
    else:
        parts = [confirmation(conversation, outcome, names[outcome.asked_id]) for outcome in outcomes]
    reviewed = [outcome for outcome in outcomes if before[outcome.asked_id]["status"] == "pending"]
    if reviewed and not conversation.in_terminal:
        parts.append(_closing(conversation, reviewed, is_brief))
    text = ("\n" if is_brief or conversation.in_terminal else "\n\n").join(parts)
    shown = conversation.as_json([outcome.record for outcome in outcomes])
    reply = Reply(text, data=shown[0] if clauses[0].verb == "modify" else shown)
    wants_guards = any(clause.options.get("guarded") for clause in clauses)
    reply += follow_ups(conversation, outcomes, before)
    return reply + new_guards(conversation, outcomes, before, wants_guards)


def _name_imports_or_group(conversation: Conversation, clause: Clause) -> None:
    """Reads `--imported`, and sees whether the ids to approve are those of one `--dedupe` group."""
    if bool(clause.names) == ("imported" in clause.options):
        raise InvalidInputError("Give either ids or --imported; `correction-memory list` shows the ids.")
    if not clause.names:
        clause.names = [Name("id", record["id"]) for record in awaiting_review(conversation.store)]
        if not clause.names:
            raise NotFoundError("No import is pending; `correction-memory import FILE` brings one in.")
    elif clause.verb == "approve" and 1 < len(clause.names) <= _LARGEST_GROUP:
        found = conversation.find(clause.names, "approve")
        groups, _ = find_duplicates([record for record in found if record["status"] == "pending"], [])
        if groups and len(groups[0]) == len(found):
            clause.names = [Name("id", record["id"]) for record in groups[0]]
            clause.options["merged"] = True


def decisions_of(conversation: Conversation, clauses: Sequence[Clause]) -> list[Decision]:
    """Resolves every name before anything is changed. "The rest" is what no other clause names."""
    explicit = [(clause, name) for clause in clauses for name in clause.names if name.kind != "all"]
    named = {key for clause, name in explicit for key in conversation.ids_of(name, clause.verb)}
    for_rules_only = ["renew", "dismiss"]
    if not conversation.in_terminal:
        for_rules_only += ["forget", "unpin"]
    decisions = []
    for clause in clauses:
        single, groups = _ids_in(conversation, clause, named)
        if clause.verb in for_rules_only:
            _check_are_rules(conversation, single, clause.verb)
        decision = decision_of(clause, single)
        found = _with_amendments(conversation, decision) if single else []
        found += [replace(decision, ids=group, merge=True) for group in groups]
        decisions += with_guards(conversation, found, clause) if clause.options.get("guarded") else found
    return decisions


def _ids_in(conversation: Conversation, clause: Clause, named: set[str]) -> tuple[list[str], list[list[str]]]:
    """Returns the ids to decide singly, and the groups to merge. "The rest" adds its ids to `named`."""
    single: list[str] = []
    groups: list[list[str]] = []
    for name in clause.names:
        ids = conversation.ids_of(name, "restore" if clause.typed == "restore" else clause.verb)
        if name.kind == "all":
            ids = [key for key in ids if key not in named]
            named.update(ids)
        if name.kind in ("all", "group"):
            for group in conversation.last_list.groups.values():
                if members := [key for key in group if key in ids]:
                    groups.append(members)
                    ids = [key for key in ids if key not in members]
        single += ids
    return single, groups


def decision_of(clause: Clause, ids: list[str]) -> Decision:
    options = clause.options
    action: Any = "approve" if clause.verb == "keep" else clause.verb
    is_reason = action in ("reject", "forget")
    return Decision(
        action,
        ids,
        text=options.get("text", None if is_reason else clause.text or None),
        reason=options.get("reason", clause.text) if is_reason else None,
        agent=options.get("agent"),
        target=options.get("target"),
        scope=scope_choice("here" in options, "everywhere" in options),
        paths=options.get("paths"),
        to=options.get("to"),
        pin="pinned" in options,
        merge="merged" in options,
        retire="replacing" in options,
    )


def _with_amendments(conversation: Conversation, decision: Decision) -> list[Decision]:
    """A capture that makes an exception to a live rule changes that rule, and adds no second one."""
    if decision.action != "approve" or decision.merge or decision.retire or decision.paths or decision.agent:
        return [decision]
    rules = conversation.shown(conversation.live_rules())
    plain = []
    amending = []
    for key in decision.ids:
        record = conversation.snapshot.records[key]
        said = changed(record, correction=decision.text or record["correction"])
        if record["status"] == "pending" and (rule := rule_amended_by(rules, said)):
            rules.remove(rule)
            wording = amended_wording(rule, said["correction"])
            amending.append(replace(decision, action="modify", ids=[rule["id"]], text=wording, amendment=key))
        else:
            plain.append(key)
    return [replace(decision, ids=plain), *amending] if plain else amending


def _check_are_rules(conversation: Conversation, ids: Sequence[str], verb: str) -> None:
    for key in ids:
        record = conversation.snapshot.records[key]
        if record["status"] == "pending" and not record["approved_at"] and not record["auto_stored"]:
            name = conversation.last_seen_as(key).lstrip("#")
            instead = "reject" if verb in ("forget", "dismiss") else "approve"
            raise InvalidInputError(
                f"Nothing was changed: {name} is not a rule yet. Did you mean `/reflect {instead} {name}`?"
            )


def confirmation(conversation: Conversation, outcome: Outcome, name: str) -> str:
    """`name` is what the user knew the record as: `#1`, `R3` or an id."""
    record = outcome.record
    action = outcome.action
    subject = f"Rule {name}" if name.startswith("R") else f"Correction {name}"
    rule = conversation.title(record, 100)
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


def _in_brief(conversation: Conversation, outcomes: Sequence[Outcome], names: dict[str, str]) -> list[str]:
    """Returns a line for each kind of outcome. One that has more to tell gets its whole confirmation."""
    plain = {**_DONE, "approve": "approved", "merge": "approved", "reject": "rejected", "skip": "skipped"}
    kinds: dict[str, list[str]] = {}
    details = []
    for outcome in outcomes:
        name = names[outcome.asked_id]
        number = conversation.label(outcome.record["id"])
        if outcome.action not in plain or _is_reworded(outcome) or consequences(outcome):
            details.append(confirmation(conversation, outcome, name))
            continue
        kind = plain[outcome.action].capitalize()
        if outcome.record["status"] in LIVE:
            kind += f", live {reach(outcome.record, conversation.store.settings)}"
        kinds.setdefault(kind, []).append(
            name if number in (name, outcome.asked_id) else f"{name} as {number}"
        )
    return [*(f"{kind}: {', '.join(listed)}." for kind, listed in kinds.items()), *details]


def consequences(outcome: Outcome) -> list[str]:
    lines = list(map(one_line, outcome.remarks))
    if outcome.retired:
        lines.append(f"Retired {named(outcome.retired)}.")
    if outcome.record["guards"] and outcome.action in ("approve", "modify", "apply"):
        lines.append(f"Guard: {describe_guards(outcome.record['guards'])}")
    return lines


def _is_reworded(outcome: Outcome) -> bool:
    return outcome.record["id"] != outcome.asked_id and outcome.action != "repeat"


def _closing(conversation: Conversation, reviewed: Sequence[Outcome], is_brief: bool) -> str:
    """On a phone a review is many short replies, so only the one that empties the queue is summed up."""
    shown = conversation.shown(conversation.snapshot.records.values())
    pending = len(select(conversation.store, shown, ["pending"]))
    if pending and (is_brief or conversation.is_on_phone):
        return f"{pending} still pending. The numbers hold until you send `/reflect` again."
    if is_brief:
        return "Nothing is left to review. `/reflect undo` takes this back."
    return dashboard.summary(reviewed)


def follow_ups(conversation: Conversation, outcomes: Sequence[Outcome], before: dict[str, Record]) -> Reply:
    """Offers to retire a rule that a new one contradicts, and to bring the team's file up to date."""
    reply = Reply()
    opposed = {outcome.opposes["id"]: outcome for outcome in outcomes if outcome.opposes}
    for key, outcome in opposed.items():
        older = conversation.snapshot.records[key]
        newer = conversation.label(outcome.record["id"])
        if conversation.can_show(older):
            rule = conversation.label(key)
            text = f"{newer} conflicts with the live rule {rule}, {named(older)}."
            reply += Reply(text, [Offer(f"retire {rule}", f"/reflect forget {rule} because superseded")])
        else:
            reply += Reply(f"{newer} conflicts with a rule of another project.")
    shared = {
        record["merged_into"] or key
        for key, record in before.items()
        if record["team"] and record["status"] in LIVE and holds_in(record, conversation.context.project)
    }
    for outcome in outcomes:
        if outcome.asked_id not in shared:
            continue
        rule = conversation.label(outcome.record["id"])
        if outcome.action in ("forget", "reject"):
            text = f"{rule} is still in the team's file, where it holds for your colleagues."
            reply += Reply(text, [Offer("take it out of that file", f"/reflect unshare {rule}")])
        elif outcome.record["id"] != outcome.asked_id:
            text = "The team's file still has the old wording."
            reply += Reply(text, [Offer("update that file", f"/reflect share {rule}")])
    return reply


def new_guards(
    conversation: Conversation, outcomes: Sequence[Outcome], before: dict[str, Record], were_wanted: bool
) -> Reply:
    """Offers guards for the rules that have just been made. Where guards were asked for, the judge too."""
    rules = []
    for outcome in outcomes:
        rule = conversation.whole(outcome.record)
        was_live = before.get(outcome.asked_id, rule)["status"] in LIVE and rule["id"] in before
        is_rule = rule["status"] in LIVE and not rule["merged_into"]
        if is_rule and not rule["guards"] and (were_wanted or not was_live):
            rules.append(rule)
    if not rules or conversation.wants_json:  # A program would only wait for the drafts.
        return Reply()
    return offer_guards(conversation, rules, were_wanted=were_wanted)


def run_undo(conversation: Conversation, clause: Clause) -> Reply:
    undone = undo_last(conversation, any_session=conversation.in_terminal)
    is_overtaken = undone.remarks and not (undone.restored or undone.removed)
    lines = ["No rule was changed back." if is_overtaken else "Undid your last change."]
    if undone.changes_team_file:
        if restore_file(conversation.context, undone.restored, undone.removed):
            return Reply(f"{lines[0]}\n- Put {TEAM_FILE} back.")
        return Reply(f"{TEAM_FILE} keeps your version, since the earlier one is not known. Edit it by hand.")
    numbers = conversation.numbers
    conversation.reload()
    numbers = numbers | conversation.numbers
    # A rule's copies go with it, and are not named.
    restored = [record for record in undone.restored if not record["merged_into"]] or undone.restored
    reworded = {record["replaces"] for record in undone.removed} & {record["id"] for record in restored}
    states = []
    for record in restored:
        state = "as it was" if record["id"] in undone.kept_status else _AGAIN[record["status"]]
        is_reworded = record["id"] in reworded and record["status"] in LIVE
        states.append((record, "back to its earlier words" if is_reworded else state))
    states += [(record, "no longer kept") for record in undone.removed if record["replaces"] not in reworded]
    for record, state in states[:_MOST_UNDONE]:
        wording = (
            quoted(record["correction"]) if conversation.can_show(record) else "a rule of another project"
        )
        name = f"R{numbers[record['id']]}" if record["id"] in numbers else "A correction"
        lines.append(f"- {name} is {state}: {wording}")
    if len(states) > _MOST_UNDONE:
        lines.append(f"- And {len(states) - _MOST_UNDONE} more.")
    return Reply("\n".join([*lines, *dict.fromkeys(undone.remarks)]))


def run_apply_with_flags(conversation: Conversation, clause: Clause) -> Reply:
    """Runs a terminal's `apply --dry-run`, `apply --if-absent`, or both."""
    found = conversation.find(clause.names, "apply")
    if "absent" in clause.options:
        found = [record for record in found if not _is_written(conversation, record)]
    if "diff" in clause.options:
        return _show_diff(conversation, found, decision_of(clause, []))
    if not found:
        return Reply("An instruction file already holds that, so nothing was written.", data=[])
    names = [Name("id", record["id"]) for record in found]
    return run_decisions(conversation, [replace(clause, verb="apply", names=names)])


def _is_written(conversation: Conversation, record: Record) -> bool:
    """Only the same words count, since a line that resembles a rule may leave out a part of it."""
    loaded = targets_for(conversation.context, record).instruction_files(record)
    written = (line for document in read_documents(loaded).documents for line in document.wordings())
    return normalise(record["correction"]) in map(normalise, written)


def _show_diff(conversation: Conversation, found: Sequence[Record], decision: Decision) -> Reply:
    changes = diff([conversation.plan_apply(record, decision) for record in found])
    if not changes:
        return Reply("That is already written, so nothing would change.", data={"diff": ""})
    if not conversation.wants_json:
        print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", changes))
    return Reply(data={"diff": changes})


def run_purge(conversation: Conversation, clause: Clause) -> Reply:
    ids = [record["id"] for record in conversation.find(clause.names, "forget")]
    project = conversation.project
    erased = purge(conversation.store, ids, project.checkout if project else None)
    gone = {record["id"] for record in erased}
    others = (record for record in conversation.snapshot.records.values() if record["id"] not in gone)
    alike = [record["id"] for record in others if record["resembles"] in gone]
    lines = [
        f"Erased {counted(len(erased), 'record')} with those words. The hosts' transcripts are untouched.",
        *(f"- {record['id']}: {record['status']}, for {who(record)}, {where(record)}" for record in erased),
        *remaining_copies(erased),
        *(f"{key} says much the same. `/reflect forget {key} --purge` erases it too." for key in alike),
    ]
    return Reply("\n".join(lines), data=[{"id": record["id"]} for record in erased])
