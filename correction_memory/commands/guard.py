"""`guard`: offers guards with what they would have stopped, turns them on, and changes them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..ask import can_ask
from ..errors import InvalidInputError
from ..guard.drafting import Draft
from ..guard.drafting import draft as draft_guards
from ..guard.session import caveats
from ..history.past import History
from ..history.replay import Replay, describe_replay
from ..history.trial import describe_trial
from ..review.conversation import Conversation
from ..review.decide import Action, Decision
from ..review.grammar import Clause, UnclearError
from ..review.guarding import (
    JUDGE,
    JUDGE_COST,
    Guard,
    at_level,
    checked_guards,
    describe_guards,
    given_guards,
    is_guarded,
    redrafted,
    root_of,
    seconds_to_draft,
    suggested_guards,
    with_exceptions,
    with_level,
)
from ..review.wording import where, who
from ..store.lifecycle import LIVE, as_rule
from ..store.records import Record, changed, clipped
from ..store.scope import scope_of
from ..store.sessions import Note
from ..text.display import counted, quoted
from .common import is_interactive, progress
from .reply import Offer, Reply

Proposal = tuple[Record, Draft]

_MOST_DRAFTED = 40
_REPLAY_SECONDS = 3
_OFFER_SECONDS = 20  # The news that a rule was kept waits for a draft that nobody asked for.
_FLAGS = (
    "Give the check yourself with --command, --path or --text, and narrow it with --except, --except-in, "
    "--branch or --unless-asked. `correction-memory guard spec` has every key."
)


class _Offered(NamedTuple):
    """The guards that were last shown for a rule, which a level turns on while the rule stays as it was."""

    id: str  # A purge finds the note by this.
    wording: str
    own_guards: list[Guard]
    guards: list[Guard]


_OFFERED = Note("guards-offered", _Offered)


def run_guard(conversation: Conversation, clause: Clause) -> Reply:
    options = clause.options
    if not (clause.names or clause.text or options.keys() - {"list"}):
        return _list(conversation)
    level = "off" if clause.verb == "unguard" else options.get("level")
    given: object = JUDGE if "judge" in options else None
    if clause.text:
        given = _read_json(clause.text)
    rules = conversation.find(clause.names, "guard")
    if not rules:
        raise InvalidInputError("There is no live rule here to guard. `/keep TEXT` keeps one.")
    if "remove" in options or "except" in options or level == "off":
        return _change(conversation, rules, options, level)
    if given is not None and level:
        decisions = [_addition(conversation, rule, given_guards(rule, given, level)) for rule in rules]
        return _carry_out(conversation, decisions)
    if given is not None:
        return propose_guards(conversation, rules, given)
    if level:
        return _turn_on(conversation, rules, level)
    unguarded = [rule for rule in rules if not rule["guards"] or "add" in options]
    reply = Reply("\n".join(_state(conversation, rule) for rule in rules if rule not in unguarded))
    reply.data = conversation.as_json(rules)
    return reply + offer_guards(conversation, unguarded, were_wanted=True)


def _list(conversation: Conversation) -> Reply:
    rules = [rule for rule in conversation.shown(conversation.live_rules()) if rule["guards"]]
    lines = [
        f"{conversation.title(rule, 100)} ({rule['id']}, for {who(rule)}, "
        f"{where(rule)}): {describe_guards(rule['guards'])}"
        for rule in rules
    ]
    data = [{"id": r["id"], "correction": r["correction"], "guard": g} for r in rules for g in r["guards"]]
    text = "\n".join(lines) or "No rule has a guard. `/reflect guard all` shows which could have one."
    return Reply(text, data=data, is_output=bool(rules))


def _change(
    conversation: Conversation, rules: Sequence[Record], options: dict[str, Any], level: str | None
) -> Reply:
    """Deletes the rules' guards, gives them exceptions, or turns them off."""
    action: Action = "unguard" if "remove" in options else "guard"
    guarded = [rule for rule in rules if rule["guards"]]
    if not guarded:
        label = conversation.label(rules[0]["id"])
        raise InvalidInputError(f"{label} has no guard. `/reflect guard {label}` drafts one.")
    decisions = []
    for rule in guarded:
        guards = with_exceptions(rule["guards"], options["except"]) if "except" in options else None
        decisions.append(Decision(action, [rule["id"]], guard=guards, level=level))
    return _carry_out(conversation, decisions)


def _addition(conversation: Conversation, rule: Record, guards: list[Guard]) -> Decision:
    is_live = conversation.store.status(rule) in LIVE
    return Decision("guard" if is_live else "approve", [rule["id"]], guard=guards)


def _turn_on(conversation: Conversation, rules: Sequence[Record], level: str) -> Reply:
    """Sets a level. A rule with guards keeps their keys, and any other gets what was offered or drafted."""
    found = _guards_to_turn_on(conversation, rules, level)
    left = [rule for rule in rules if not found[rule["id"]] and not rule["guards"]]
    changing = (rule for rule in rules if rule not in left)
    decisions = [replace(_addition(conversation, rule, found[rule["id"]]), level=level) for rule in changing]
    reply = _carry_out(conversation, decisions)
    return reply + offer_guards(conversation, left, were_wanted=True, level=level)


def with_guards(
    conversation: Conversation, decisions: Sequence[Decision], clause: Clause, new: Record | None = None
) -> list[Decision]:
    """Adds to approvals the guards of their rules, so that one `undo` takes both back."""
    level = clause.options.get("level", "on")
    single = []
    for decision in decisions:
        single += [decision] if decision.merge else [replace(decision, ids=[key]) for key in decision.ids]
    rules = []
    for decision in single:
        rule = new or conversation.whole(conversation.snapshot.records[decision.ids[0]])
        rule = conversation.adjusted(rule, decision)
        rules.append(changed(rule, correction=decision.text, guards_off=[]) if decision.text else rule)
    found = _guards_to_turn_on(conversation, rules, level)
    return [replace(each, guard=found[rule["id"]], level=level) for each, rule in zip(single, rules)]


def _guards_to_turn_on(
    conversation: Conversation, rules: Sequence[Record], level: str
) -> dict[str, list[Guard]]:
    """Returns guards by rule id. A judge costs calls, so it is taken only by a yes to its own offer."""
    found = {}
    for rule in rules:
        note = _OFFERED.get(conversation.context.session, rule["id"])
        is_current = note and (note.wording, note.own_guards) == (rule["correction"], rule["guards"])
        offered = note.guards if note and is_current else []
        is_new_level = rule["guards"] and level != "on"
        found[rule["id"]] = [] if _has_judge(offered) and (len(rules) > 1 or is_new_level) else offered
    bare = [rule for rule in rules if not found[rule["id"]] and not rule["guards"]]
    for rule, draft in zip(bare, _drafts(conversation, bare)):
        found[rule["id"]] = [guard for guard in draft.guards if not guard.get("judge")]
    return found


def _drafts(conversation: Conversation, rules: Sequence[Record], *, were_wanted: bool = True) -> list[Draft]:
    """Asks a model one question for all the rules of a project, and never twice in one command."""
    context = conversation.context
    drafts = conversation.drafts
    seconds = seconds_to_draft(context)
    if not were_wanted:
        seconds = min(seconds, _OFFER_SECONDS)
    wordings: dict[str | None, list[str]] = {}
    for rule in rules:
        if guards := suggested_guards(rule):
            drafts[rule["correction"]] = Draft(guards)
        elif rule["correction"] not in drafts:
            wordings.setdefault(root_of(context, rule), []).append(rule["correction"])
    for root, texts in wordings.items():
        with progress(f"Drafting guards for {counted(len(texts), 'rule')}"):
            drafts.update(zip(texts, draft_guards(context, texts, root, seconds=seconds)))
    found = [drafts[rule["correction"]] for rule in rules]
    return [each._replace(guards=redrafted(rule, each.guards)) for rule, each in zip(rules, found)]


def offer_guards(
    conversation: Conversation, rules: Sequence[Record], *, were_wanted: bool, level: str = "on"
) -> Reply:
    """Drafts guards and shows them. Only a user who wanted guards is told of the rules that got none."""
    drafts = list(zip(rules, _drafts(conversation, rules[:_MOST_DRAFTED], were_wanted=were_wanted)))
    literal = [(rule, draft) for rule, draft in drafts if draft.guards and not _has_judge(draft.guards)]
    others = [proposal for proposal in drafts if proposal not in literal]
    reply = _preview(conversation, literal, is_brief=not were_wanted or len(rules) > 1)
    if others and were_wanted:
        reply += _offer_judge(conversation, others, level)
    if len(rules) > _MOST_DRAFTED:
        first = conversation.label(rules[_MOST_DRAFTED]["id"])
        last = conversation.label(rules[-1]["id"])
        reply += Reply(f"`/reflect guard {first}-{last}` drafts guards for the rest.")
    return reply


def _offer_judge(conversation: Conversation, declined: Sequence[Proposal], level: str) -> Reply:
    rule, draft = declined[0]
    labels = [conversation.label(each["id"]) for each, _ in declined]
    subject = ", ".join(labels) if len(declined) > 1 else conversation.title(rule, 200)
    text = f"No literal guard follows from {subject}. {draft.reason}".strip()
    if not can_ask(conversation.context, "judge"):
        return Reply(f"{text}\nTo write one yourself, see `correction-memory guard add {labels[0]} --help`.")
    if len(declined) == 1:
        _remember(conversation, rule, [JUDGE])
    text += (
        f"\nA model can judge each turn instead. {JUDGE_COST} "
        f"`/reflect guard {labels[0]} judge` tries it on a few past turns first."
    )
    return Reply(text, [Offer("turn the judge on", f"/reflect guard {' '.join(labels)} judge {level}")])


def _preview(
    conversation: Conversation,
    proposals: Sequence[Proposal],
    *,
    is_brief: bool = False,
    is_decided: bool = False,
) -> Reply:
    """Shows guards and offers them. A judge's trial costs calls, so it is left out once `is_decided`."""
    if not proposals:
        return Reply()
    rules = [changed(rule, guards=checked_guards(rule, draft.guards)) for rule, draft in proposals]
    labels = [conversation.label(rule["id"]) for rule in rules]
    is_brief = is_brief or len(rules) > 1
    stopped = _stopped_in_brief(conversation, rules) if is_brief else {}
    lines = []
    for rule, (original, draft) in zip(rules, proposals):
        _remember(conversation, original, rule["guards"])
        sentences = [describe_guards(rule["guards"])]
        sentences += [f"Not covered: {quoted(part, 200)}." for part in draft.uncovered]
        if _has_judge(rule["guards"]):
            sentences += _judge_notes(conversation)
        if is_brief:
            opening = f"{conversation.title(rule)} can be guarded."
            lines.append(" ".join([opening, *sentences, stopped.get(rule["id"], "")]).strip())
            continue
        lines += [conversation.title(rule, 500), f"Guard: {' '.join(sentences)}"]
        lines += caveats(conversation.context, rule["guards"])
        if not (is_decided and _has_judge(rule["guards"])):
            lines.append(_stopped(conversation, rule))
        if not is_decided:
            lines.append("It is not on.")
    decisions = [_addition(conversation, rule, rule["guards"]) for rule in rules]
    is_plain_judge = rules[0]["guards"] == at_level([JUDGE], "ask")
    judge = " judge" if is_plain_judge or (len(rules) > 1 and _has_judge(rules[0]["guards"])) else ""
    action = "turn these guards on" if len(rules) > 1 else "turn the guard on"
    command = f"/reflect guard {' '.join(labels)}{judge} on"
    offer = Offer(action, command, lambda: _carry_out(conversation, decisions))
    return Reply("\n".join(filter(None, lines)), [offer])


def _remember(conversation: Conversation, rule: Record, guards: list[Guard]) -> None:
    if conversation.in_terminal and is_interactive():
        return  # The user is asked at once, and a no is final.
    note = _Offered(rule["id"], rule["correction"], rule["guards"], guards)
    _OFFERED.set(conversation.context.session, note, rule["id"])


def _histories(conversation: Conversation) -> list[History]:
    """A session's model may read the examples, so a chat replays only its own host's past."""
    context = conversation.context
    if not conversation.is_private and not context.project:
        return []
    return context.histories(None if conversation.in_terminal else context.host)


def _for_replay(conversation: Conversation, rule: Record) -> Record:
    """For the same reason, a rule that holds everywhere is replayed only over this project."""
    if conversation.is_private:
        return rule
    return changed(rule, **scope_of(conversation.context.project))


def _stopped(conversation: Conversation, rule: Record) -> str:
    literal = [guard for guard in rule["guards"] if not guard.get("judge")]
    if not (histories := _histories(conversation)):
        return ""
    if not literal:
        with progress("Trying the judge on past turns"):
            return describe_trial(conversation.context, histories, as_rule(rule), rule["guards"][0])
    with progress("Replaying past sessions"):
        return describe_replay(conversation.store, histories, _for_replay(conversation, rule), literal)


def _stopped_in_brief(conversation: Conversation, rules: Sequence[Record]) -> dict[str, str]:
    histories = [history for history in _histories(conversation) if not history.is_slow]
    literal = [_for_replay(conversation, rule) for rule in rules if not _has_judge(rule["guards"])]
    if not histories or not literal:
        return {}
    replay = Replay(conversation.store.settings, literal)
    found = [hit for history in histories for hit in replay.hits(history, _REPLAY_SECONDS, sure_only=False)]
    if not any(map(replay.checked, replay.entries)) and not found:
        return {}
    sentences = {}
    for rule in literal:
        hits = {hit.key: hit for hit in found if hit.rule_id == rule["id"]}.values()
        last = quoted(clipped(max(hits, key=lambda hit: hit.at).summary), 60) if hits else ""
        what = (
            f"an agent {counted(len(hits), 'time')}, last at {last}"
            if hits
            else "nothing in your recent sessions"
        )
        sentences[rule["id"]] = f"It would have stopped {what}."
    return sentences


def _carry_out(conversation: Conversation, decisions: Sequence[Decision]) -> Reply:
    if not decisions:
        return Reply(data=[])
    outcomes = conversation.decide(decisions)
    rules = [outcome.record for outcome in outcomes]
    lines = [_state(conversation, rule) for rule in rules]
    if any(_has_judge(rule["guards"]) and is_guarded(rule) for rule in rules):
        lines += _judge_notes(conversation)
    if shared := [conversation.label(rule["id"]) for rule in rules if conversation.is_shared(rule)]:
        lines.append(
            f"This changes nothing for your team, unless you send `/reflect share {' '.join(shared)}`."
        )
    return Reply("\n".join(lines), data=conversation.as_json(rules))


def _judge_notes(conversation: Conversation) -> list[str]:
    if can_ask(conversation.context, "judge"):
        return [JUDGE_COST]
    return [JUDGE_COST, "No model can be asked from here just now; `correction-memory doctor` says why."]


def _state(conversation: Conversation, rule: Record) -> str:
    label = conversation.label(rule["id"])
    name = conversation.title(rule)
    if is_guarded(rule):
        return f"{name} is guarded. {describe_guards(rule['guards'])}"
    if rule["guards"]:
        guard = describe_guards(with_level(rule, "on")["guards"])
        return f"{name} is no longer guarded. `/reflect guard {label} on` brings its guard back: {guard}"
    return f"{name} is no longer guarded, and its guard is deleted."


def _has_judge(guards: Sequence[Any]) -> bool:
    return any(isinstance(guard, dict) and guard.get("judge") for guard in guards)


def _read_json(text: str) -> object:
    if not text.startswith(("[", "{")):
        raise UnclearError(
            text, 'Give on, warn, ask, block, off, or an exception in quotes: `except "npm ci"`.'
        )
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"Nothing was changed: the guard is not valid JSON: {error}.") from None


def propose_guards(
    conversation: Conversation,
    rules: Sequence[Record],
    given: object,
    level: str | None = None,
    *,
    is_decided: bool = False,
) -> Reply:
    """Shows the guards that were given, or else drafts. Where a model drafted none, the judge is offered."""
    drafts = (
        _drafts(conversation, rules)
        if given is None
        else [Draft(given_guards(rule, given, level)) for rule in rules]
    )
    proposals = []
    for rule, draft in zip(rules, drafts):
        if not draft.guards and not draft.by_model:
            raise InvalidInputError(f"No guard can be drafted from this rule. {draft.reason} {_FLAGS}")
        guards = given_guards(rule, draft.guards or redrafted(rule, [JUDGE]), level)
        proposals.append((rule, draft._replace(guards=guards)))
    return _preview(conversation, proposals, is_decided=is_decided)
