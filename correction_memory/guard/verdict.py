"""Guards in words: what one does, and what the agent and the user are told when it objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..store.records import Rule
from ..text.display import inert, quoted, shorten
from . import LEVELS, OFF
from .call import Guard, GuardError
from .check import Entry, reads_messages
from .kinds import COMMAND, FOLLOW_UP, JUDGE, KEYS, READ, REPLY, TOOL, Kind, as_list, kind_of
from .places import Match, Place
from .shell.scripts import TESTS

_OPENINGS = {
    "warn": "This call {} against a rule from the user",
    "ask": "This call needs the user's consent, since it {} against their rule",
    "block": "Refused, since this call {} against a rule from the user",
}
_NOBODY_TO_ASK = "They cannot be asked from this run, so it did not run. Follow the rule, or report why not."
_WAY_PAST = "If the user wants it anyway, they can type `/allow`."
ASKING = "Allow it this once?"  # A replay knows a guard's dialog by these words.
_OWN_RULES = "Only the user changes the rules and guards of correction-memory, and this call {}."
_MOST_QUOTED = 3
_VERBS = {"warn": "warns the agent against", "ask": "asks you before", "block": "blocks"}
_MOST_NAMED = 4


class Hit(NamedTuple):
    """One guard's objection."""

    entry: Entry
    advice: str = ""  # What is missing, where the session knows better than the guard's keys do.
    place: Place = Place("", None)
    matches: Sequence[Match] = ()
    level: str = ""  # Where it differs from the guard's own.
    is_sure: bool = True  # It is not if a run may have passed unseen, or a part of the call is unknown.
    doubt: str = ""  # Why the call could not be checked, if that is the objection.
    changed: Sequence[str] = ()  # The files for which a turn owes a run or another edit.

    @property
    def strictness(self) -> str:
        return self.level or str(self.entry.guard["level"])


class Verdict:
    """`tampering` says how the call would change our own rules, if it would. `label` numbers a rule."""

    def __init__(self, hits: Sequence[Hit], label: Callable[[str], str], tampering: str = "") -> None:
        self.tampering = tampering
        self._label = label
        self.hits = sorted(hits, key=lambda hit: LEVELS.index(hit.strictness), reverse=True)
        levels = [hit.strictness for hit in hits]
        self.level: str = max([*levels, "ask" if tampering else "warn"], key=LEVELS.index)

    def rules(self) -> list[tuple[Rule, Hit]]:
        """Returns each rule once, with its strictest hit. A rule speaks for the copies merged into it."""
        rules = {hit.entry.rule["id"]: hit.entry.rule for hit in self.hits}
        strictest: dict[str, tuple[Rule, Hit]] = {}
        for hit in self.hits:
            rule = rules.get(hit.entry.rule["merged_into"] or "", hit.entry.rule)
            strictest.setdefault(rule["id"], (rule, hit))
        return list(strictest.values())

    def refusal(self) -> str:
        """Tells the user of a refused call. A host may cut short, or hide, what the agent is told."""
        subject = f"Your rule {self._named(self.rules()[0][0], 80)}" if self.hits else "A guard"
        return f"{subject} stopped that call. If you want it to run, type /allow."

    def answer(self, *, can_ask: bool = True) -> tuple[str, str]:
        """Returns the level, and the reason for the agent. Where nobody can be asked, the call is refused."""
        if self.level == "ask" and not can_ask:
            return "block", f"{self.reason()} {_NOBODY_TO_ASK} {_WAY_PAST}"
        return self.level, self.reason()

    def reason(self, level: str | None = None) -> str:
        """Gives the rules' own words, with the way forward, so that the agent recovers by itself."""
        level = level or self.level
        sentences = []
        if self.tampering:
            sentences.append(_OWN_RULES.format(self.tampering))
        if self.hits:
            goes = "may go" if all(hit.doubt for hit in self.hits) else "goes"
            sentences.append(self._explained(_OPENINGS[level].format(goes)))
        if level == "block":
            sentences.append(_WAY_PAST)
        return " ".join(sentences)

    def question(self) -> str:
        """Gives the text of a dialog, which the user reads."""
        sentences = []
        if self.tampering:
            sentences.append(f"Only you change your rules, and this call {self.tampering}.")
        for rule, hit in self.rules()[:_MOST_QUOTED]:
            wording = self._named(rule, 200)
            if hit.doubt:
                sentences.append(f"This call could not be checked against your rule {wording}: {hit.doubt}.")
            else:
                sentences.append(f"This goes against your rule {wording}{_shortfall(hit.entry.guard)}.")
        sentences.append(ASKING)
        if self.hits:
            sentences.append("(To be asked less, type `/allow session` or `/allow always` afterwards.)")
        return " ".join(sentences)

    def sending_back(self, *, is_subagent: bool) -> str:
        text = self._explained("Not finished, by a rule from the user")
        text += " Only the user can lift it, with `/allow session`."
        if is_subagent:
            text += " Then give your whole report again: only your last message is passed on."
        return text

    def after_the_call(self) -> str:
        """Tells the agent of a forbidden change that showed only once the call had run."""
        return self._explained("That call changed files against a rule from the user")

    def afterwards(self) -> str:
        """Tells the agent in its next turn, where it could not be sent back."""
        return self._explained("Your last turn ended against a rule from the user")

    def for_user(self) -> str:
        return " ".join(
            f"The agent broke your rule {quoted(rule['correction'], 120)} ({self._label(rule['id'])}): "
            f"{shorten(hit.advice if hit.entry.kind is JUDGE else phrase(hit.entry.guard), 480).rstrip('.')}."
            for rule, hit in self.rules()[:_MOST_QUOTED]
        )

    def _named(self, rule: Rule, length: int) -> str:
        return f"{self._label(rule['merged_into'] or rule['id'])} {inert(quoted(rule['correction'], length))}"

    def _explained(self, opening: str) -> str:
        named = [rule for rule, _ in self.rules()[:_MOST_QUOTED]]
        rules = "; ".join(f'"{inert(rule["correction"])}" (rule {rule["id"]})' for rule in named)
        ways = (_advice(hit) for hit in self.hits if hit.entry.rule in named)
        return " ".join([f"{opening}: {rules}.", *map(inert, dict.fromkeys(ways))])


def _advice(hit: Hit) -> str:
    advice = hit.advice or _way_forward(hit.entry.guard)
    return f"It could not be checked against that rule: {hit.doubt}. {advice}" if hit.doubt else advice


def _shortfall(guard: Guard) -> str:
    if guard.get("first_run"):
        return f": no run of {either(guard['first_run'])} has passed since the last edit"
    return ": you did not ask for it" if guard.get("unless_asked") else ""


def _way_forward(guard: Guard) -> str:
    unwanted = guard.get("text") or guard.get("regex")
    if guard.get("unless_asked"):
        return "The user has not asked for this: leave it, or ask them first."
    if guard.get("reply"):
        return "Write your message again, " + (f"without `{unwanted}`." if unwanted else "as the rule says.")
    if guard.get("lacks"):
        return f"It must match `{guard['lacks']}`."
    if unwanted:
        return f"Leave out `{unwanted}`."
    if guard.get("except_in"):
        return f"It may name only files within {either(guard['except_in'])}."
    if guard.get("read"):
        name = guard["path"].rstrip("/*").rpartition("/")[2]
        return (
            "Do without that file, or ask the user for what you need from it. In a search or a copy, "
            f"leave out `{guard['path']}`, as with `grep --exclude='{name}' --exclude-dir='{name}'` or "
            f"`rg -g '!{name}'`, or search a folder that does not hold it."
        )
    if guard.get("new") is False:
        return "Leave the existing file as it is; you may add a new one."
    if guard.get("branch"):
        return f"Use a branch other than `{guard['branch']}`."
    return f"Find a way without {phrase(guard)}, or tell the user why there is none."


def describe(*guards: Guard) -> str:
    """Says in one plain sentence what the guards of a rule do. It never raises."""
    groups: dict[tuple[str, str], list[str]] = {}
    for guard in guards:
        try:
            kind = kind_of(guard)
        except GuardError as error:
            groups.setdefault(("does nothing, since", ""), []).append(str(error))
        else:
            groups.setdefault((_verb(kind, guard["level"]), _excuses(guard)), []).append(_subject(guard))
    sentence = "; ".join(f"{verb} {_listed(acts)}{excuses}" for (verb, excuses), acts in groups.items())
    return f"{sentence[:1].upper()}{sentence[1:]}." if sentence else ""


def phrase(guard: Guard) -> str:
    """Says what a sound guard stops, as in "running `npm`"."""
    return _subject(guard) + _excuses(guard)


def either(items: Sequence[str]) -> str:
    return _one_of([item if item == TESTS else f"`{item}`" for item in items])


def _one_of(phrases: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _verb(kind: Kind, level: str) -> str:
    if level == OFF:
        return "is off, and would stop"
    if kind.noun == "turn":
        return "tells you of" if level == "warn" else "sends the agent back for"
    return _VERBS[level]


def _listed(subjects: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(subjects))
    named = distinct if len(distinct) <= _MOST_NAMED + 1 else distinct[:_MOST_NAMED]
    phrases = named[:1]
    for before, subject in zip(named, named[1:]):
        verb, _, rest = subject.partition(" `")
        # "running `a` or `b`", unless an exception stands between them.
        is_same_verb = rest and before.startswith(f"{verb} `") and "," not in before
        phrases.append(f"`{rest}" if is_same_verb else subject)
    if len(named) < len(distinct):
        phrases.append(f"{len(distinct) - len(named)} more of the kind")
    return _one_of(phrases)


def _excuses(guard: Guard) -> str:
    excuses = []
    if commands := guard.get("first_run"):
        verb = "have passed" if commands[-1] == TESTS else "has succeeded"
        files = f" of `{guard['path']}`" if guard.get("path") else ""
        excuses.append(f"{either(commands)} {verb} since the last edit{files}")
    if guard.get("unless_asked"):
        excuses.append("you ask for it")
    return f", unless {' or '.join(excuses)}" if excuses else ""


def _subject(guard: Guard) -> str:
    subject = _act(kind_of(guard), guard)
    if guard.get("branch"):
        is_push = "push" in (guard.get("command") or "")
        subject += f" {'to' if is_push else 'on'} the branch `{guard['branch']}`"
    for name, key in KEYS.items():
        if key.words and guard.get(name):
            subject += f", {key.words} {either(as_list(guard[name]))}"
    return subject


def _act(kind: Kind, guard: Guard) -> str:
    banned = f"`{guard['text']}`" if guard.get("text") else _pattern_in_words(guard.get("regex"))
    wanted = _pattern_in_words(guard.get("lacks"))
    content = " and".join(filter(None, [banned and f" with {banned}", wanted and f" without {wanted}"]))
    files = f"`{guard['path']}`" if guard.get("path") else "a file"
    if guard.get("new") is False:
        files = f"an existing file of {files}" if guard.get("path") else "an existing file"
    if kind is JUDGE:
        scope = f" within {files}" if guard.get("path") else ""
        return f"a turn that a model finds to break the rule{scope}"
    if kind is COMMAND:
        return f"running `{guard['command']}`{content}"
    if kind is TOOL:
        return f"calling the tool `{guard['tool']}`{content}"
    if kind is REPLY:
        return f"a reply{content}"
    if kind is READ:
        return f"reading {files}"
    if kind is FOLLOW_UP:
        edit = f"changing lines{content} in {files}" if content else f"changing {files}"
        if guard.get("new"):
            edit = f"creating {files}{content}"
        if guard.get("then_run"):
            return f"ending a turn after {edit} without running {either(guard['then_run'])}"
        return f"ending a turn after {edit} without editing {either(guard['then_edit'])}"
    if guard.get("new"):
        return f"creating {files}{content}"
    if not content:
        return f"writing to {files}"
    if reads_messages(guard):
        return f"adding {banned} to a file, a commit message or a pull request"
    return f"adding {banned} in {files}"


def _pattern_in_words(pattern: str | None) -> str:
    """Gives the words that a plain regex finds. Any other is shown as it is."""
    if not pattern:
        return ""
    plain = re.sub(r"\(\?i\)|\(\?<?[!=][^()]*\)|\\b|\\s\*|^\^|\$$", "", pattern)
    plain = re.sub(r"\\s\+?", " ", plain)
    plain = re.sub(r"^\((?:\?:)?([^()]*)\)$", r"\1", plain)
    if not re.fullmatch(r"(?:[^\\.*+?()\[\]{}^$]|\\[^\w|])+", plain) or plain.count("|") > 3:
        return f"text that matches `{pattern}`"
    return either([re.sub(r"\\(.)", r"\1", choice) for choice in plain.split("|")])
