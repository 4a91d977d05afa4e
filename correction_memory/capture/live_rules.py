"""When the user speaks of a rule that they already have: it was broken again, or no longer holds."""

from __future__ import annotations

from collections.abc import Sequence

from ..context import Context
from ..errors import StoreError
from ..match.mentions import broken_by, withdrawn_by
from ..match.stance import Stance
from ..store.lifecycle import LIVE, said_again
from ..store.records import Record, Rule
from ..store.scope import holds_in
from ..text.display import quoted
from .capturing import note_heard
from .extract import Candidate
from .own_words import own_words
from .sentences import Shape

_LOCK_WAIT_SECONDS = 1


def repeat_rule(context: Context, rule_id: str) -> str:
    """Counts one repeat. The line for the user, or "" if the rule is not live or cannot be written."""
    from ..review.guarding import guard_offer, judge_offer

    store = context.store
    try:
        with store.transaction(wait=_LOCK_WAIT_SECONDS) as transaction:
            rule = transaction.get(rule_id)
            if not rule or store.status(rule) not in LIVE:
                return ""
            rule = transaction.put(said_again(rule, store.settings, transaction.now))
    except (StoreError, ImportError):
        return ""
    note_heard(context, [(rule_id, rule, True)])
    line = (
        f"Counted as a repeat of your rule {quoted(rule['correction'], 80)}, now said {rule['count']} times."
    )
    return f"{line} {guard_offer(rule) or judge_offer(context, rule)}".rstrip()


def offer_to_retire(context: Context, rule_id: str) -> str:
    """The line for the user, or "" if there is no such rule. Nothing changes until they say so."""
    if not (rule := context.store.index().rule(rule_id)):
        return ""
    return f"Your rule {quoted(rule['correction'], 80)} still holds. To retire it: /reflect retire {rule_id}"


def hear_about_rules(
    context: Context, retraction: str, candidates: Sequence[Candidate]
) -> tuple[str, list[Candidate]]:
    """Does both without a model, by similarity. Returns the notice, and the candidates that are news."""
    complaints = [candidate for candidate in candidates if _is_complaint(candidate)]
    rules = rules_here(context) if retraction or complaints else []
    if not rules:
        return "", list(candidates)

    notices, news = [], list(candidates)
    if not any(candidate.ordered for candidate in candidates):
        if withdrawn := withdrawn_by(rules, own_words(retraction)):
            notices.append(offer_to_retire(context, withdrawn["id"]))
            news = [candidate for candidate in news if not _only_withdraws(candidate, withdrawn)]
    for complaint in complaints[:1]:
        if (broken := broken_by(rules, complaint.issue)) and (line := repeat_rule(context, broken["id"])):
            notices.append(line)
            news = [other for other in news if other is not complaint or _adds_to(other, broken)]
    return " ".join(notices), news


def rules_here(context: Context) -> list[Rule]:
    now, rules = context.store.now(), context.store.index().rules()
    return [rule for rule in rules if rule["until"] > now and holds_in(rule, context.project)]


def _is_complaint(candidate: Candidate) -> bool:

    return bool(candidate.issue) and not candidate.ordered and Shape(candidate.issue).is_complaint()


def _adds_to(complaint: Candidate, rule: Record) -> bool:
    """With ", use pnpm" a complaint only repeats the rule, while with ", use bun" it makes a new one."""

    if complaint.correction.endswith(complaint.issue):
        return False
    said, known = Stance(complaint.correction), Stance(rule["correction"])
    return not said.strong <= known.terms or bool(said.wanted & known.forbidden)


def _only_withdraws(candidate: Candidate, rule: Record) -> bool:

    is_one_clause = not any(mark in candidate.correction for mark in (",", ";", "，", " but ", " and "))
    return is_one_clause and withdrawn_by([rule], candidate.correction) is not None
