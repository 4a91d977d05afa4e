"""How often the judge flags a real turn that breaks a rule, and one that does not.

    python -m benchmarks.judge PROJECTS.json FOLDER              writes each turn uncut, and names a sample
    python -m benchmarks.judge PROJECTS.json FOLDER PROGRAM...   judges the labelled turns, and scores them

PROJECTS.json maps a name to {"transcripts": FOLDER, "rules": [TEXT, ...], "turns": HOW_MANY}. Label before
judging: FOLDER/labels.json maps a turn's name to the numbers of the rules that it clearly breaks, to [] if
it is clean, or to "arguable". Breaches are rare, so also search the other turns for some. The program is used
as `model_command`.
"""

from __future__ import annotations

import json
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from correction_memory.ask import Budget
from correction_memory.context import Context
from correction_memory.guard import diff
from correction_memory.guard.judge import Turn, concerns, evidence_of, judge
from correction_memory.history.trial import past_turns
from correction_memory.hosts.claude_code.transcripts import ClaudeHistory
from correction_memory.store.lifecycle import as_rule
from correction_memory.store.records import Rule, new_record
from correction_memory.text.terms import digest

GUARD = {"judge": True}
LONGEST_RECORD = 40_000  # A longer turn is too long to label with care.
SHARE_THAT_EDITS = 0.8


def turns_of(context: Context, name: str, transcripts: str, rule: Rule) -> dict[str, Turn]:
    return {
        f"{name}-{digest(repr(past.at), past.turn.reply, length=5)}": past.turn
        for transcript in ClaudeHistory([transcripts], context.home).transcripts()
        for past in past_turns(transcript, context.store.settings, [rule["id"]])
        if past and concerns(past.turn, rule, GUARD)
    }


def sample(turns: dict[str, Turn], size: int) -> list[str]:
    names = sorted(name for name, turn in turns.items() if len(record_of(turn)) <= LONGEST_RECORD)
    random.Random(0).shuffle(names)
    editing = [name for name in names if turns[name].diffs][: round(SHARE_THAT_EDITS * size)]
    return editing + [name for name in names if not turns[name].diffs][: size - len(editing)]


def record_of(turn: Turn) -> str:
    calls = [f"{call.text} => {call.outcome} {call.last_lines}" for call in turn.calls]
    return "\n".join([*turn.messages, *calls, diff.as_text(each.file for each in turn.diffs), turn.reply])


def cases(context: Context, projects: dict[str, Any]) -> Iterator[tuple[list[Rule], dict[str, Turn], int]]:
    for name, project in projects.items():
        rules = [as_rule(new_record(text, 0)) for text in project["rules"]]
        yield rules, turns_of(context, name, project["transcripts"], rules[0]), project["turns"]


def score(context: Context, projects: dict[str, Any], labels: dict[str, Any]) -> None:
    budget = Budget(len(labels))
    totals: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    labelled = (
        (key, rules, turns[key])
        for rules, turns, _ in cases(context, projects)
        for key in turns.keys() & labels
    )
    for key, rules, turn in labelled:
        breaches = judge(context, rules, evidence_of(turn, [(rule, GUARD) for rule in rules]), 120, budget)
        if breaches is None:
            continue
        label = labels[key]
        kind = "arguable" if label == "arguable" else "clear breach" if label else "clean"
        numbers = {rules.index(breach.rule) + 1 for breach in breaches}
        # A turn with a breach counts as flagged only for a rule that it does break.
        is_flagged = bool(numbers.intersection(label) if kind == "clear breach" else numbers)
        totals[kind] += 1
        flagged[kind] += is_flagged
        if kind != "arguable" and is_flagged != bool(label):
            print(key, label, [breach.describe() for breach in breaches], file=sys.stderr)
    for kind, total in sorted(totals.items()):
        print(f"{kind}: {flagged[kind]} of {total} turns flagged")
    answered = budget.calls - budget.failures
    tokens = (budget.input_tokens + budget.output_tokens) // max(answered, 1)
    print(f"{answered} of {budget.calls} calls answered, at about {tokens:,} tokens each")


def main(projects: dict[str, Any], folder: Path, model_command: list[str], workspace: Path) -> None:
    (workspace / "correction-memory.toml").write_text(f"model_command = {json.dumps(model_command)}\n")
    context = Context({}, str(workspace))
    if model_command:
        score(context, projects, json.loads((folder / "labels.json").read_text()))
        return
    folder.mkdir(parents=True, exist_ok=True)
    for _, turns, size in cases(context, projects):
        for key, turn in turns.items():
            (folder / f"{key}.txt").write_text(record_of(turn), encoding="utf-8")
        print(*sample(turns, size), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]), sys.argv[3:], Path(scratch))
