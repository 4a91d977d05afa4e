"""The judge: a model reads an agent's work against the rules that no literal guard can express."""

from __future__ import annotations

import difflib
import math
import re
import time
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ..ask import Budget, ask, can_ask, is_quoted, usage
from ..context import Context
from ..store.records import Rule
from ..store.sessions import Session
from ..text.display import one_line, quoted, shorten
from ..text.redact import redact
from . import diff, worktree
from .call import Guard, cut_middle
from .reach import in_scope
from .turn import TurnCall, calls_of, snapshots_of

MAX_EVIDENCE = 12_000
SECONDS_FOR_A_TURN = 12  # With the start of the hook, a turn is held for less than 15.
MESSAGES_SHOWN = 3

_LONGEST_QUESTION = 400
_SHORT_MESSAGE = 200  # One such as "yes, the second" means nothing without what it answers.
_LINES_AROUND = 2
_MOST_LINES_ALIGNED = 6000
_SECONDS_FOR_DIFFS = 4
_ROOM_FOR_MESSAGES = 2000
_ROOM_FOR_THE_REPLY = 1500
_ROOM_FOR_CALLS = 3500  # They also get what the diff leaves.
_ROOM_FOR_NAMES = 600
_ROOM_FOR_HEADINGS = 150
_BLOCK_CHARACTERS = 700
_COMMANDS_IN_FULL = 4
_BRIEF_CALL = 140
_BRIEF_OUTPUT = 70
_SHORT_BLOCK = 300
_MOST_LINES = 10_000
_NEW_HUNK = "@@"
_GAP = "…"


class FileDiff(NamedTuple):
    root: str
    file: diff.File  # Its path starts at the root.


class Turn(NamedTuple):
    """`messages` are the last prompts and dialog answers. The diffs and the reply are not yet redacted."""

    messages: Sequence[str]
    calls: Sequence[TurnCall]
    diffs: Sequence[FileDiff]
    reply: str


class Breach(NamedTuple):
    rule: Rule
    quote: str
    why: str
    is_repairable: bool

    def describe(self) -> str:
        return f"{shorten(redact(self.why), 300).rstrip('.')}: {quoted(self.quote, 160)}."


class Evidence(NamedTuple):
    """A breach must be quoted from `work`, which is the agent's own part."""

    talk: str
    work: str


class _Broken(NamedTuple):
    """The defaults keep an entry that lacks a part from voiding the others."""

    rule: int = 0
    quote: str = ""
    why: str = ""
    repairable: bool = False


class _Answer(NamedTuple):
    broken: list[_Broken]


class _Block(NamedTuple):
    """Lines that are shown or left out together. Where room is short, those of a low `rank` stay."""

    heading: str
    text: str
    rank: float


def current_turn(session: Session, turn: int, messages: Sequence[str], reply: str) -> Turn:
    """Of a vast change, the files that there is no time to compare are left out."""
    deadline = time.monotonic() + _SECONDS_FOR_DIFFS
    diffs = []
    for snapshot in snapshots_of(session, turn):
        for change in worktree.changes_since(snapshot):
            # In a file that was already changed, the lines around may be the user's own unfinished work.
            around = 0 if change.path in snapshot.files else _LINES_AROUND
            diffs.append(file_diff(snapshot.root, change.path, change.old, change.new, around))
            if time.monotonic() > deadline:
                break
    return Turn(messages[-MESSAGES_SHOWN:], calls_of(session, turn), diffs, reply)


def turn_message(text: str, previous: str) -> str:
    if previous and len(text) < _SHORT_MESSAGE:
        return f"Agent: …{redact(previous)[-_LONGEST_QUESTION:]}\nUser: {text}"
    return f"User: {text}"


def file_diff(
    root: str, path: str, old: str | None, new: str | None, around: int = _LINES_AROUND
) -> FileDiff:
    """`old` or `new` is None where the file does not exist."""
    old_lines = (old or "").splitlines()
    new_lines = (new or "").splitlines()
    if len(old_lines) + len(new_lines) > _MOST_LINES_ALIGNED:  # Aligning them can take quadratic time.
        shared = Counter(old_lines) & Counter(new_lines)
        old_lines = list((Counter(old_lines) - shared).elements())
        new_lines = list((Counter(new_lines) - shared).elements())
    patch = difflib.unified_diff(old_lines, new_lines, n=around, lineterm="")
    hunks = diff.hunks_of("\n".join(list(patch)[2:]))
    path = path.removeprefix(f"{root}/")
    status = "A" if old is None else "D" if new is None else "M"
    return FileDiff(root, diff.File(path, path, status, hunks))


def judge(
    context: Context,
    rules: Sequence[Rule],
    evidence: Evidence,
    seconds: float,
    budget: Budget | None = None,
    host: str | None = None,
) -> list[Breach] | None:
    """Returns None if no usable answer came."""
    listed = "\n".join(f"{number}. {_wording(rule)}" for number, rule in enumerate(rules, 1))
    question = "\n\n".join(filter(None, [f"# Rules\n{listed}", *evidence]))
    answer = ask(context, "judge", question, _Answer, seconds=seconds, budget=budget, host=host)
    if answer is None or (answer.broken and not any(each.rule and each.quote for each in answer.broken)):
        return None
    texts = (evidence.work, re.sub(r"(?m)^[-+>]", "", evidence.work))
    breaches = [
        Breach(rules[each.rule - 1], each.quote, each.why, each.repairable)
        for each in answer.broken
        if 1 <= each.rule <= len(rules) and any(is_quoted(each.quote, text) for text in texts)
    ]
    usage.record_findings(context.store, "judge", len(breaches))
    return breaches


def why_unanswered(context: Context) -> str:
    return usage.why_unanswered(context.store) if can_ask(context, "judge") else "no model can be asked"


def concerns(turn: Turn, rule: Rule, guard: Guard, *, has_visited: bool = False) -> bool:
    """Tells whether the turn changed a file, or ran a command, within the guard's scope.

    For a rule with paths, commands count only if the turn `has_visited` those.
    """
    calls = [call for call in turn.calls if rule["id"] in call.rule_ids and call.outcome != "refused"]
    if (
        not guard.get("path")
        and (has_visited or not rule["paths"])
        and any(call.is_command for call in calls)
    ):
        return True
    return bool(calls) and any(in_scope(rule, guard, root, file.path) for root, file in turn.diffs)


def is_outside_its_rule(breach: Breach, turn: Turn) -> bool:
    """Tells whether the breach quotes only calls or files that were shown for the sake of another rule."""
    diffs = turn.diffs if breach.rule["paths"] else ()
    if files := [each for each in diffs if is_quoted(breach.quote, diff.as_text([each.file]))]:
        return not any(in_scope(breach.rule, {}, root, file.path) for root, file in files)
    quote = breach.quote.removeprefix("$ ").partition(" => ")[0]
    calls = [call for call in turn.calls if is_quoted(quote, f"{call.text} {call.last_lines}")]
    return bool(calls) and not any(breach.rule["id"] in call.rule_ids for call in calls)


def evidence_of(turn: Turn, judged: Sequence[tuple[Rule, Guard]]) -> Evidence:
    """Fits a turn into `MAX_EVIDENCE` characters, and keeps what is nearest to the rules."""
    words = _words(" ".join(rule["correction"] for rule, _ in judged))
    messages = _newest_messages(turn.messages)
    reply = cut_middle(redact(turn.reply), _ROOM_FOR_THE_REPLY)
    files = [each.file for each in turn.diffs]
    names = cut_middle(redact(", ".join(file.path for file in files)), _ROOM_FOR_NAMES)
    room = MAX_EVIDENCE - _ROOM_FOR_HEADINGS - len(messages) - len(reply) - len(names)

    diff.mark_moves(files)
    watched = [file for root, file in turn.diffs if any(in_scope(*pair, root, file.path) for pair in judged)]
    rule_ids = {rule["id"] for rule, _ in judged}
    calls = _call_blocks([call for call in turn.calls if rule_ids.intersection(call.rule_ids)])
    changes = _fit(_diff_blocks(watched), words, room - len(_fit(calls, words, _ROOM_FOR_CALLS)))
    sections = {
        "Calls, in order": _fit(calls, words, room - len(changes)),
        "Files changed": names,
        "Net diff": changes,
        "The agent's final message": reply,
    }
    work = "\n\n".join(f"# {title}\n{text or '(none)'}" for title, text in sections.items())
    return Evidence(f"# The last messages\n{messages or '(not shown)'}", work)


def _wording(rule: Rule) -> str:
    wording = one_line(rule["correction"])
    if rule["paths"]:
        wording += f" (Only for files matching {one_line(', '.join(rule['paths']))}.)"
    return f"{wording} (Only for the agent {one_line(rule['agent'])}.)" if rule["agent"] else wording


def _newest_messages(messages: Sequence[str]) -> str:
    """Each message may take two thirds of the room that the later ones leave."""
    shown: list[str] = []
    room = _ROOM_FOR_MESSAGES
    for message in reversed(messages):
        shown.insert(0, cut_middle(redact(message), room * 2 // 3))
        room -= len(shown[0]) + 1
    return "\n".join(shown)


def _call_blocks(calls: Sequence[TurnCall]) -> list[_Block]:
    """The last commands matter most. Edits are in the diff as well, and reads break few rules."""
    is_crowded = sum(len(call.text) + len(call.last_lines) for call in calls) > _ROOM_FOR_CALLS
    blocks = []
    later_commands = 0
    for call in reversed(calls):
        text = call.text
        output = call.last_lines
        if is_crowded and later_commands >= _COMMANDS_IN_FULL:
            text = cut_middle(text, _BRIEF_CALL)
            output = output[-_BRIEF_OUTPUT:]
        line = f"{text} => {call.outcome}: {output}".removesuffix(": ")
        if call.is_command:
            later_commands += 1
            blocks.append(_Block("", f"$ {line}", later_commands))
        else:
            blocks.append(_Block("", line, 100 + later_commands))
    return blocks[::-1]


def _diff_blocks(files: Sequence[diff.File]) -> list[_Block]:
    """Every file's first blocks rank before any file's later ones, so that a large file hides no other."""
    blocks = []
    for file in files:
        most_lines = _MOST_LINES // len(files)
        heading = redact(diff.heading_of(file))
        hunks = (hunk for hunk in file.hunks if any(line.is_change for line in hunk))
        lines = (line for hunk in hunks for line in [_NEW_HUNK, *diff.lines_of(hunk[:most_lines])])
        texts: list[str] = []
        for line in islice(lines, most_lines):
            if line == _NEW_HUNK or len(texts[-1]) > _BLOCK_CHARACTERS:
                texts.append(line)
            else:
                texts[-1] += f"\n{line}"
        if next(lines, None):
            texts.append(_GAP)
        for number, text in enumerate(texts, 1):
            adds = re.search(r"(?m)^\+", text)
            blocks.append(_Block(heading, text, number if adds else 10 * number))
    return blocks


def _fit(blocks: Sequence[_Block], words: set[str], room: int) -> str:
    """Returns the blocks that fit, in their order. A rule's word counts for more the fewer blocks have it."""
    shared = [words & _words(re.sub(r"(?m)^[- ].*", "", block.text)) for block in blocks]
    spread = Counter(word for found in shared for word in found)

    def worth(at: int) -> float:
        nearness = sum(math.log(len(blocks) / spread[word]) for word in sorted(shared[at]))
        # A long block has more of the words by chance, and crowds out several short ones.
        return (1 + nearness) / math.sqrt(blocks[at].rank) / max(len(blocks[at].text), _SHORT_BLOCK)

    kept = set()
    headings = {""}
    room -= len(_GAP) + 1
    for at in sorted(range(len(blocks)), key=worth, reverse=True):
        heading, text, _ = blocks[at]
        size = len(f"{text}\n{_GAP}\n") + (0 if heading in headings else len(heading) + 1)
        if size <= room:
            kept.add(at)
            headings.add(heading)
            room -= size
    lines: list[str] = []
    heading = ""
    for at, block in enumerate(blocks):
        if at not in kept:
            if lines[-1:] != [_GAP]:
                lines.append(_GAP)
            continue
        if block.heading != heading:
            heading = block.heading
            lines.append(heading)
        lines.append(block.text)
    return "\n".join(lines)


def _words(text: str) -> set[str]:
    """Returns the beginnings of words, so that "errors" meets `onError`."""
    return {word[:5].lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}|[一-鿿]{2}", text)}
