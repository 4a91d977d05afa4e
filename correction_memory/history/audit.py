"""Which written rules agents really break: a model drafts, code dates and replays, and a model confirms."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import filterfalse
from typing import Any, NamedTuple

from ..ask import Budget, can_ask
from ..context import Context
from ..errors import InvalidInputError
from ..guard import is_on
from ..guard.runs import runs_tests
from ..guard.shell.commands import parse_forbidden
from ..match.similarity import cluster
from ..project import same_project
from ..store.lifecycle import LIVE
from ..store.records import Record, changed
from ..store.scope import covers, holds_in
from ..text.display import counted
from ..text.terms import text_key
from .confirming import Question, add_evidence, confirm
from .dating import Past, claude_md_removed_at, dates_of
from .instructions import MOST_CALLS, Instructions, Loaded, Watch, WrittenRule, in_parallel
from .past import History
from .replay import Hit, Mention, Replay

_HITS_A_CALL = 10
_EARLIER_HITS_A_CALL = 3
_MOST_HITS_RECHECKED = 50
_NOT_CODE = "*.{md,mdx,mdc,rst,adoc,pdf,png,jpg,jpeg,gif,svg,webp,ico,mp4,mov}"
GROUPS = (
    "broken",
    "shared",
    "unsure",
    "before",
    "cleared",
    "held",
    "untried",
    "withheld",
    "judged",
    "unchecked",
)


class Options(NamedTuple):
    loaded: Loaded
    files: Sequence[str] = ()
    since: float = 0  # Calls before this time are left out.
    use_model: bool = True


@dataclass(eq=False)
class Finding:
    """What became of one written rule."""

    rule: WrittenRule
    guards: list[dict[str, Any]]
    is_on: bool = False
    is_stored: bool = False  # The user has these guards, on or off, so no draft takes their place.
    past: Past = field(default_factory=Past)
    is_overridden: bool = False  # It holds everywhere, and a rule of this project says the opposite.
    sessions: int = 0  # How many it was replayed over.
    redraft: list[dict[str, Any]] = field(default_factory=list)  # A model's answer to a false hit.
    hits: list[Hit] = field(default_factory=list)
    verdicts: dict[str, str] = field(default_factory=dict)  # By a hit's key.
    asked: set[str] = field(default_factory=set)  # The hits that a model was to check, by key.
    number: int = 0
    broken: list[Hit] = field(default_factory=list)  # Oldest first.
    shared: int = 0  # Calls that broke it, and are counted under another rule.
    unsure: list[Hit] = field(default_factory=list)
    before: list[Hit] = field(default_factory=list)

    def is_earlier(self, hit: Hit) -> bool:
        """Tell whether the rule, as it is today, was not in force at the time."""
        return not self.past.held_at(hit.at, hit.branch) or self.verdicts.get(hit.key) == "earlier"

    def doubt(self, hits: Iterable[Hit]) -> None:
        """Take these out of the count, but for those on which a model has given a verdict."""
        for hit in hits:
            self.verdicts.setdefault(hit.key, "unsure")

    @property
    def literal_guards(self) -> list[dict[str, Any]]:
        return [guard for guard in self.guards if not guard.get("judge")]

    @property
    def false_hits(self) -> list[Hit]:
        return [hit for hit in self.hits if self.verdicts.get(hit.key) == "false"]

    @property
    def confirmed(self) -> int:
        return sum(self.verdicts.get(hit.key) == "true" for hit in self.broken)

    @property
    def is_doubted(self) -> bool:
        return any(self.verdicts.get(hit.key, "true") != "true" for hit in self.hits)

    @property
    def is_refuted(self) -> bool:
        """Its draft stopped innocent work, so nobody gets it."""
        return bool(self.false_hits) and not self.is_on

    @property
    def is_risky(self) -> bool:
        """Its guards may have stopped innocent work, so only a user who names the rule gets them."""
        is_unclear = any(self.verdicts.get(hit.key) == "unsure" for hit in self.hits if hit.key in self.asked)
        return (
            not self.is_on
            and not self.false_hits
            and (is_unclear or self.is_overridden or self.group == "unsure")
        )

    @property
    def is_offered(self) -> bool:
        return bool(self.guards) and not self.is_on and not self.false_hits and not self.is_risky

    @property
    def group(self) -> str:
        if self.broken:
            return "broken"
        if self.false_hits:
            return "withheld"
        if self.shared:
            return "shared"
        if self.unsure:
            return "unsure"
        if self.hits:
            return "before"
        if self.verdicts:
            return "cleared"
        if self.literal_guards:
            return "held" if self.sessions else "untried"
        return "judged" if self.guards else "unchecked"


@dataclass
class Audit:
    options: Options
    instructions: Instructions
    findings: list[Finding]
    budget: Budget | None  # None if no model was to be asked.
    covered: str = ""
    undated: dict[str, str] = field(default_factory=dict)  # By file, why git could not date its rules.

    @property
    def was_read_by_model(self) -> bool:
        return self.budget is not None and not self.instructions.unread

    def unloaded(self) -> Counter[tuple[str, str]]:
        """Count the breaches, by host and file, in sessions whose host was too old to load that file."""
        found: Counter[tuple[str, str]] = Counter()
        for finding in self.findings:
            origins = self.instructions.hosts_of(finding.rule.document)
            hits = [
                hit
                for hit in finding.broken
                if hit.unloaded and hit.unloaded == origins.get(hit.history.name)
            ]
            since = claude_md_removed_at(finding.rule.document) if hits else 0
            found.update((hit.history.title, hit.unloaded) for hit in hits if hit.at > since)
        return found

    @cached_property
    def contradictions(self) -> list[tuple[WrittenRule, WrittenRule]]:
        """Rules for different files may well differ, so those are left out."""
        rules = sorted(
            (each.rule for each in self.findings), key=lambda rule: (rule.document.path, rule.line)
        )
        conflicts = cluster([rule.record["correction"] for rule in rules]).conflicts
        pairs = ((rules[min(pair)], rules[max(pair)]) for pair in conflicts)
        return [(one, other) for one, other in pairs if one.record["paths"] == other.record["paths"]]


def audit_rules(context: Context, options: Options, say: Callable[[str], None], watch: Watch) -> Audit:
    """Change nothing but the cache of answers. `say` is told of each round of calls before it is made."""
    instructions = Instructions(context, options.files, options.loaded)
    documents = instructions.library.documents
    if not documents:
        nothing = "No instruction file is loaded here. Run this in a project that has one, or name a file"
        raise InvalidInputError(f"{instructions.problems[0] if instructions.problems else nothing}.")
    budget = Budget(MOST_CALLS) if options.use_model and can_ask(context, "draft") else None
    if budget and (calls := instructions.calls_needed(documents)):
        say(
            f"Reading {counted(len(documents), 'file')} takes {counted(calls, 'model call')}. "
            f"Each rule that seems broken takes about one more, up to {MOST_CALLS} in all."
        )
    rules = instructions.rules(documents, budget, watch)
    audit = Audit(options, instructions, list(_with_live_guards(context, rules)), budget)
    _date(context, audit)
    auditor = _Auditor(context, audit, say, watch)
    audit.covered = auditor.replay(audit.findings)
    if budget:
        auditor.confirm(budget)
    _doubt_overridden(audit)
    _count(audit.findings)
    audit.findings.sort(key=lambda each: (-len(each.broken), GROUPS.index(each.group)))
    for number, finding in enumerate(audit.findings, 1):
        finding.number = number
    return audit


def _with_live_guards(context: Context, rules: Sequence[WrittenRule]) -> Iterator[Finding]:
    """Tie each rule to its stored twin, which a model may have worded differently. Its guards then count."""
    store = context.store
    stored = store.read().records
    known = [record for record in stored.values() if record["status"] != "rejected"]
    by_text = {text_key(record["correction"]): record for record in known}
    by_line = {record["written_in"][-1]: record for record in known if record["written_in"]}
    rules_a_line = Counter((rule.document.path, rule.line) for rule in rules)
    for rule in rules:
        twin: Record | None = by_text.get(text_key(rule.record["correction"]))
        if not twin and rules_a_line[rule.document.path, rule.line] == 1:
            twin = by_line.get(rule.document.marks([rule.line])[-1])
        if twin and not covers(twin, rule.record):
            twin = None
        twin = stored.get(rule.document.applied_id(rule.line) or "", twin)
        rule.twin = twin["id"] if twin else None
        guards = [guard for guard in twin["guards"] if isinstance(guard, dict)] if twin else []
        on = list(filter(is_on, guards))
        if twin and on and store.status(twin) in LIVE:
            yield Finding(rule, on, is_on=True, is_stored=True)
        elif guards:
            yield Finding(rule, [{**guard, "level": "ask"} for guard in guards], is_stored=True)
        else:
            yield Finding(rule, rule.guards)


def _date(context: Context, audit: Audit) -> None:
    documents = {finding.rule.document.path: finding.rule.document for finding in audit.findings}
    dates = dates_of(list(documents.values()), audit.instructions.library.documents, context.home)
    for finding in audit.findings:
        rule = finding.rule
        finding.past = dates[rule.document.path].of(rule.line, rule.phrase, rule.verbatim)
    audit.undated = {path: each.problem for path, each in dates.items() if each.problem}


class _Auditor:
    def __init__(self, context: Context, audit: Audit, say: Callable[[str], None], watch: Watch) -> None:
        self._context = context
        self._audit = audit
        self._say = say
        self._watch = watch
        # A chat's answer goes to its host's model, which is shown no other host's words.
        self._histories = context.histories(context.host)
        self._mentions: dict[str, list[Mention]] = {}  # By host, oldest first.
        self._background = cache(audit.instructions.background)  # All the questions on a file share it.

    def replay(self, findings: Sequence[Finding]) -> str:
        """Fill in the hits, reading each history once, and return what that covered.

        A guard is replayed as it was drafted, and in an eased form. A ban then lets the user's requests
        through, and tests are not asked for after a change of documents alone. Where that spares any past
        call, the eased form takes the draft's place.
        """
        twins = {
            each: Finding(each.rule, eased)
            for each in findings
            if (eased := list(map(_eased, each.guards))) != each.guards
        }
        covered = [self._replay_history(each, [*findings, *twins.values()]) for each in self._histories]
        for finding, twin in twins.items():
            if len(twin.hits) < len(finding.hits):
                finding.hits = twin.hits
                finding.guards = finding.guards if finding.is_stored else twin.guards
        return "; ".join(filter(None, covered))

    def _replay_history(self, history: History, findings: Sequence[Finding]) -> str:
        by_id = {
            str(at): finding
            for at, finding in enumerate(findings)
            # An agent that was never given a rule did not break it.
            if history.name in (self._audit.instructions.hosts_of(finding.rule.document) or [history.name])
            and finding.literal_guards
        }
        if not by_id:
            return ""
        records = [changed(each.rule.record, id=at, guards=each.literal_guards) for at, each in by_id.items()]
        replay = Replay(self._context.store.settings, records, self._audit.options.since)
        for hit in replay.hits(history, watch=partial(self._watch, "Replaying past sessions")):
            hits = by_id[hit.rule_id].hits
            if not hits or hits[-1].key != hit.key:  # One call may break two guards of a rule.
                # A long history has many hits, and many are alike. Their advice is not shown.
                hits.append(hit._replace(advice="", summary=sys.intern(hit.summary), act=sys.intern(hit.act)))
        for finding in by_id.values():
            finding.sessions += replay.sessions
        self._mentions.setdefault(history.name, sorted(replay.mentions.values(), key=lambda each: each.at))
        if replay.elsewhere:
            return f"{replay.covered}, {replay.elsewhere} of them from outside this project"
        return replay.covered

    def confirm(self, budget: Budget) -> None:
        """Show a model a sample of each rule's hits. Unless it confirms them all, check the rest."""
        self._ask({each: self._first_sample(each) for each in self._audit.findings}, budget)
        doubted = [each for each in self._audit.findings if each.is_doubted]
        trials = {
            each: Finding(each.rule, each.redraft, verdicts=each.verdicts)
            for each in doubted
            if each.redraft and each.false_hits and not each.is_stored
        }
        self.replay(list(trials.values()))
        for finding, trial in trials.items():
            true_keys = {key for key, verdict in trial.verdicts.items() if verdict == "true"}
            if not trial.false_hits and true_keys <= {hit.key for hit in trial.hits}:
                finding.guards = trial.guards
                finding.hits = trial.hits
        self._ask({each: self._second_sample(each, doubted) for each in self._audit.findings}, budget)
        for finding in self._audit.findings:
            if finding in doubted and finding.is_doubted:  # Its sample vouches for no other hit.
                finding.doubt(finding.hits)
            # A failed attempt broke nothing, yet was no innocent work.
            finding.hits = [hit for hit in finding.hits if finding.verdicts.get(hit.key) != "failed"]

    def _unjudged(self, finding: Finding) -> list[Hit]:
        """Return the hits that a model may still be shown, newest first: this project's alone."""
        hits = [hit for hit in finding.hits if hit.key not in finding.asked]
        hits = [hit for hit in hits if same_project(self._context.project, hit.project)]
        if finding.false_hits:  # Its guard is withheld, so only the count is left to be put right.
            hits = [hit for hit in hits if not finding.is_earlier(hit)]
        return sorted(hits, key=lambda hit: (hit.at, hit.key), reverse=True)

    def _first_sample(self, finding: Finding) -> list[Hit]:
        hits = self._unjudged(finding)
        earlier = list(filter(finding.is_earlier, hits))
        later = list(filterfalse(finding.is_earlier, hits))
        later = _spread(later, _HITS_A_CALL - len(earlier[:_EARLIER_HITS_A_CALL]))
        return later + _spread(earlier, _HITS_A_CALL - len(later))

    def _second_sample(self, finding: Finding, doubted: Sequence[Finding]) -> list[Hit]:
        """A confirmed sample vouches for the other hits, but not for those that code is unsure of."""
        if not finding.verdicts:  # It has no hits, or the model failed on the first sample.
            return []
        hits = self._unjudged(finding)
        if finding not in doubted:
            hits = [hit for hit in hits if not hit.is_certain and not finding.is_earlier(hit)]
        return hits[:_MOST_HITS_RECHECKED]

    def _ask(self, wanted: Mapping[Finding, list[Hit]], budget: Budget) -> None:
        context = self._context
        owners: dict[Question, Finding] = {}
        for history in self._histories:
            for finding, hits in wanted.items() if can_ask(context, "confirm", history.name) else ():
                own = [hit for hit in hits if hit.history is history]
                for start in range(0, len(own), _HITS_A_CALL):
                    evidence = dict.fromkeys(own[start : start + _HITS_A_CALL], "")
                    question = Question(
                        finding.rule,
                        finding.past,
                        finding.literal_guards,
                        history.name,
                        evidence,
                        self._background(finding.rule.document.path),
                        self._mentions[history.name],
                    )
                    owners[question] = finding
        add_evidence(context.store.settings, list(owners))
        questions = [question for question in owners if question.evidence]
        fresh = [each for each in questions if not each.is_answered(context)]
        if calls := min(len(fresh), budget.limit - budget.calls):
            hits_shown = counted(sum(len(question.evidence) for question in fresh[:calls]), "hit")
            self._say(f"Checking {hits_shown} takes {counted(calls, 'model call')}.")
        questions = [each for each in questions if each not in fresh[calls:]]
        jobs = [partial(confirm, context, question, budget) for question in questions]
        answers = in_parallel("Checking the hits", jobs, self._watch)
        for question, (verdicts, redraft) in zip(questions, answers):
            finding = owners[question]
            finding.verdicts.update(verdicts)
            finding.asked.update(hit.key for hit in question.evidence)
            finding.redraft = redraft or finding.redraft


def _spread(hits: list[Hit], most: int) -> list[Hit]:
    return hits if len(hits) <= most else [hits[at * len(hits) // most] for at in range(most)]


def _eased(guard: dict[str, Any]) -> dict[str, Any]:
    runs = guard.get("first_run") or ()
    needs_tests = runs and all(runs_tests(parse_forbidden(command)) for command in runs)
    if needs_tests and guard.get("command") and guard.keys().isdisjoint(("path", "except_in")):
        return {**guard, "except_in": [_NOT_CODE]}
    return _unless_asked(guard)


def _unless_asked(guard: dict[str, Any]) -> dict[str, Any]:
    """Return an outright ban with the words in which a user would ask for that very act."""
    if not guard.keys() <= {"level", "command", "path", "branch", "except", "except_via", "except_in", "new"}:
        return guard
    if "command" not in guard:  # The user asks for an edit by naming its file.
        return {**guard, "unless_asked": [guard["path"]]} if "path" in guard else guard
    program, *rest = guard["command"].split()
    act = " ".join(word for word in rest if word[0] != "-") or program
    flags = [word for word in rest if word[0] == "-"]
    if "branch" in guard:
        phrases = [f"{act} {link} {guard['branch']}" for link in ("to", "it to", "straight to", "on")]
        return {**guard, "unless_asked": phrases}
    phrases = []
    if flags:
        phrases = [f"{flags[0].lstrip('-')}{gap}{act}" for gap in " -"] + [f"{act} {flags[0]}"]
    elif guard["command"] in ("git commit", "git push"):  # "Install zod" does not ask for `npm install`.
        phrases = [act]
    return {**guard, "unless_asked": list(dict.fromkeys([guard["command"], *phrases]))}


def _doubt_overridden(audit: Audit) -> None:
    """To follow a project's rule is no clear breach of the user's opposite one."""
    for pair in audit.contradictions:
        general, special = sorted(pair, key=lambda rule: bool(rule.record["project"]))
        if general.record["project"] or not special.record["project"]:
            continue
        finding = next(each for each in audit.findings if each.rule is general)
        finding.is_overridden = True
        finding.verdicts.update(
            {hit.key: "unsure" for hit in finding.hits if holds_in(special.record, hit.project)}
        )


def _count(findings: Sequence[Finding]) -> None:
    """Count each call once: under the rule that its guards cover most fully, and then under the oldest."""
    ordered = sorted(findings, key=lambda each: (bool(each.rule.uncovered), each.past.since))
    counted_keys: set[str] = set()
    standing = [[hit for hit in each.hits if each.verdicts.get(hit.key) != "false"] for each in ordered]
    for finding, hits in zip(ordered, standing):
        later = sorted(filterfalse(finding.is_earlier, hits), key=lambda hit: hit.at)
        finding.doubt(hit for hit in later if not hit.is_certain)
        sure = [hit for hit in later if finding.verdicts.get(hit.key) != "unsure"]
        finding.broken = [hit for hit in sure if hit.key not in counted_keys]
        finding.shared = len(sure) - len(finding.broken)
        finding.unsure = [hit for hit in later if finding.verdicts.get(hit.key) == "unsure"]
        counted_keys.update(hit.key for hit in sure)
    for finding, hits in zip(ordered, standing):
        finding.before = [hit for hit in hits if finding.is_earlier(hit) and hit.key not in counted_keys]
        counted_keys.update(hit.key for hit in finding.before)
