"""Stores a correction, and finds whether it is new, a repeat, or at odds with a live rule."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .. import workspace
from ..context import Context
from ..errors import InvalidInputError
from ..guard.call import GuardError
from ..guard.globs import alternatives
from ..match.similarity import Texts, related_among, with_issue
from ..match.stance import SCOPE, Stance
from ..project import Project, find_repository, is_inside
from ..store import lifecycle, records
from ..store.records import TARGETS, Record, Rule, changed
from ..store.scope import can_meet, covers, holds_in, same_agent, same_audience, scope_of
from ..store.transaction import Transaction
from ..text.terms import normalise, text_key
from ..text.times import to_iso
from .wording import has_exception, named, where, who

# `known`: nothing changed. `counted`: a pending twin was said again. `renewed`: a rule was.
Kind = Literal["new", "known", "counted", "renewed"]

PROPOSAL_CONFIDENCE = 0.8

# Sources that are not the user speaking now, and so neither count as a repeat nor renew anything.
_SECOND_HAND = ("proposed", "scan", "import")
_MOST_PATHS = 20
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


class Upserted(NamedTuple):
    kind: Kind
    record: Record
    opposes: Rule | None = None


def upsert(transaction: Transaction, record: Record) -> Upserted:
    """Stores `record`, unless it repeats one that is there."""
    if twin := find_twin(transaction, record):
        return _repeat(transaction, twin, record)
    same, opposite = nearest_rules(transaction, record)
    if record["status"] == "pending":
        record = changed(
            record,
            conflicts_with=opposite["id"] if opposite else None,
            resembles=same["id"] if same else None,
            auto_stored=record["auto_stored"] and not opposite,
        )
    return Upserted("new", transaction.put(record), opposite)


def add(context: Context, record: Record, undo_label: str = "") -> Upserted:
    with context.store.transaction(undo_label) as transaction:
        return upsert(transaction, record)


def log(
    context: Context,
    agent: str,
    issue: str,
    correction: str,
    channel: str,
    scope: str | None = None,
    paths: list[str] | None = None,
) -> Upserted:
    fields = {"agent": agent, "issue": issue, "session_channel": channel, **_scope(context, paths, scope)}
    target = records.default_target(records.checked_agent(agent))
    return add(context, records.new_record(correction, context.store.now(), **fields, target=target), "log")


def propose(
    context: Context,
    correction: str,
    issue: str = "",
    agent: str | None = None,
    target: str | None = None,
    scope: str | None = None,
    paths: list[str] | None = None,
) -> Upserted:
    """Stores a pending record. Unless it is a preference, it belongs to this project."""
    target = records.checked_choice("target", target or records.default_target(agent), TARGETS)
    record = records.new_record(
        correction,
        context.store.now(),
        issue=issue,
        agent=agent,
        target=target,
        status="pending",
        source="proposed",
        pattern="proposed",
        confidence=PROPOSAL_CONFIDENCE,
        **_scope(context, paths, scope, None if target == "preference" else evident_project(context)),
    )
    return add(context, record)


def memory(context: Context, content: str, kind: str) -> Record:
    """Makes a record. A lesson belongs to this project, and a preference holds everywhere."""
    now = context.store.now()
    if records.checked_choice("type", kind, ("lesson", "memory", "preference")) == "preference":
        return records.new_record(content, now, target="preference", pattern="preference")
    return records.new_record(content, now, target="memory", **scope_of(evident_project(context)))


def this_project(context: Context) -> Project:
    if not context.project:
        raise InvalidInputError("This folder is no project; run this inside the project.")
    return context.project


def evident_project(context: Context) -> Project | None:
    """Returns the project, unless that is a folder that the user merely happens to be in."""
    cwd = context.cwd
    home = context.home
    project = context.project
    in_session = any(h.has_projects and h.shell_variable in context.environ for h in context.hosts.values())
    evident = in_session or find_repository(cwd, home) or workspace.marked_folder(cwd, home)
    is_workspace = project and project.path == os.path.realpath(context.workspace.root)
    return project if evident and not is_workspace else None


def _scope(
    context: Context, paths: list[str] | None, choice: str | None, default: Project | None = None
) -> dict[str, object]:
    project = this_project(context) if choice == "project" else None
    return {**scope_of(project if choice else default), "paths": checked_paths(paths or [], context.project)}


def describe_proposal(result: Upserted, here: Project | None) -> str:
    """A model reads this, so another project's rule is not quoted."""
    record = result.record
    rule = f"{named(record)} for {who(record)}, {where(record)}"
    if record["status"] != "pending":
        return f"Already a rule: {rule}."
    verb = "Already proposed" if result.kind == "known" else "Proposed"
    line = f"{verb} {rule}. `/keep {record['id']}` keeps it."
    if result.opposes and holds_in(result.opposes, here):
        line += f" It conflicts with the live rule {named(result.opposes)}."
    elif result.opposes:
        line += " It conflicts with a rule of another project."
    return line


def find_twin(transaction: Transaction, record: Record) -> Record | None:
    """Returns the record that this one repeats: equal normalised text for the same agent and scope.

    The user may say a rule word for word, while the detector extracts a shorter form, so the whole message
    is compared too.
    """
    store = transaction.store
    twins = []
    for text in dict.fromkeys(filter(None, (record["correction"], record["context"]))):
        for other in transaction.same_text(text_key(text)):
            if stands_for(other, record) and other["status"] != "rejected":
                twins.append(_lead_of(transaction, other))
    return max(
        twins, key=lambda r: (store.status(r) in lifecycle.LIVE, r["status"] != "pending"), default=None
    )


def stands_for(known: Record, new: Record) -> bool:
    """Tells whether two records with one text are one rule. Only `log` can narrow a rule by repeating it."""
    if known["status"] in lifecycle.LIVE and new["source"] != "log":
        return same_agent(known, new) and covers(known, new)
    return same_audience(known, new)


def nearest_rules(transaction: Transaction, record: Record) -> tuple[Rule | None, Rule | None]:
    """Returns the closest live rule that says the same, and the closest that says the opposite."""
    if not (search := transaction.once(_live_rules)):
        return None, None
    rules, texts = search

    def is_wanted(at: int) -> bool:
        return rules[at]["id"] != record["id"] and can_meet(record, rules[at])

    nearest: dict[str, Rule] = {}
    for at, relation in related_among(with_issue(record["correction"], record["issue"]), texts, is_wanted):
        nearest.setdefault(relation, rules[at])
    return nearest.get("same"), nearest.get("opposite")


def _live_rules(transaction: Transaction) -> tuple[list[Rule], Texts] | None:
    if not (rules := [rule for rule in transaction.index().rules() if rule["until"] > transaction.now]):
        return None
    return rules, Texts([with_issue(rule["correction"], rule["issue"]) for rule in rules])


def _lead_of(transaction: Transaction, record: Record) -> Record:
    lead = transaction.get(record["merged_into"]) if record["merged_into"] else None
    stands_in = lead and lead["status"] in lifecycle.LIVE and same_audience(lead, record)
    return lead if lead and stands_in else record


def _requeued(record: Record) -> Record:
    """Makes it pending. `approved_at` stays set, so that sync does not take this for the rule's end."""
    once_approved = record["approved_at"] or (record["ts"] if record["status"] == "approved" else None)
    return changed(record, status="pending", approved_at=once_approved)


def _repeat(transaction: Transaction, twin: Record, record: Record) -> Upserted:
    store = transaction.store
    now = transaction.now
    expired = store.status(twin) == "expired"
    if record["source"] in _SECOND_HAND:
        if not expired:
            return Upserted("known", twin)
        revived = changed(_requeued(twin), renewed_at=to_iso(now), auto_stored=False)
        return Upserted("counted", transaction.put(revived))
    again = changed(lifecycle.said_again(twin, store.settings, now), kept=twin["kept"] or record["kept"])
    if record["status"] == "approved" and twin["status"] not in lifecycle.LIVE:
        again = changed(
            again, status="approved", approved_at=to_iso(now), conflicts_with=None, resembles=None
        )
        return Upserted("new", transaction.put(again), nearest_rules(transaction, again)[1])
    if twin["status"] == "expired" or (expired and record["source"] == "rejection"):
        again = _requeued(again)
    if again["status"] != "pending":
        return Upserted("renewed", transaction.put(again))
    if record["source"] == "typed" and record["confidence"] > twin["confidence"]:
        again = changed(again, confidence=record["confidence"])
    opposes = transaction.index().rule(twin["conflicts_with"]) if twin["conflicts_with"] else None
    if record["auto_stored"] and not (opposes or nearest_rules(transaction, record)[1]):
        again = changed(again, auto_stored=True)
    return Upserted("counted", transaction.put(again), opposes)


def rule_amended_by(rules: Iterable[Record], said: Record) -> Record | None:
    """Finds the one ban that words such as "any is fine in test files" lift for some cases only."""
    wording = said["correction"]
    if not has_exception(wording):
        return None
    stance = Stance(wording)
    subject = re.split(r"(?i) (?:is|are) (?=fine|ok|allowed|acceptable)", wording)[0]
    words = Stance(subject).terms | set(re.findall(r"[\w.]*\w", subject.lower()))
    found = []
    for rule in rules:
        known = Stance(rule["correction"])
        banned = known.forbidden & known.strong
        is_linked = rule["id"] in (said["conflicts_with"], said["resembles"])
        is_about = is_linked or (banned and banned <= words)
        is_narrower = is_about and stance.under(*SCOPE) - known.terms
        if (is_narrower or _names_part_of(rule["correction"], wording)) and can_meet(rule, said):
            found.append(rule)
    return found[0] if len(found) == 1 else None


def _names_part_of(rule: str, wording: str) -> bool:
    """Tells whether the wording names a path such as `vendor/patches`, where the rule names `vendor/`."""
    folders = re.findall(r"([\w./-]+/)(?![\w.-])", rule)
    return any(re.search(rf"(?<![\w./-]){re.escape(folder)}\w", wording) for folder in folders)


def amended_wording(rule: Record, exception: str) -> str:
    """Words that say the ban again, as "never use any, except in tests" does, are the whole new rule."""
    if Stance(exception).forbidden or normalise(rule["correction"]) in normalise(exception):
        return exception
    return f"{rule['correction'].rstrip('.!。 ')}. Exception: {exception}"


def checked_paths(given: Iterable[str], project: Project | None) -> list[str]:
    """Returns globs from the project's root, from what people type: folders, lists, whole paths."""
    parts = (part.strip(" \t\"'`") for text in given for part in _COMMA_OUTSIDE_BRACES.split(text[:2000]))
    globs = list(dict.fromkeys(_as_glob(part, project) for part in parts if part))
    if len(globs) > _MOST_PATHS:
        raise InvalidInputError(f"A rule takes at most {_MOST_PATHS} paths; use a wider glob.")
    return [] if "**" in globs else globs


def _as_glob(path: str, project: Project | None) -> str:
    root = project.checkout if project else ""
    if root and os.path.isabs(path) and is_inside(path, root):
        path = os.path.relpath(path, root)
    glob = path.replace("\\", "/").removeprefix("./")
    if ".." in glob.split("/"):
        raise InvalidInputError(f"The path {path!r} leaves the project; give it from the project's root.")
    if glob in ("", "."):
        return "**"
    if glob.endswith("/") or (root and os.path.isdir(os.path.join(root, glob.lstrip("/")))):
        glob = glob.rstrip("/") + "/**"
    try:
        alternatives(glob)
    except GuardError as error:
        raise InvalidInputError(f"Cannot use the path {path!r}: {error}.") from None
    return glob
