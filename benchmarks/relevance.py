"""Is the rule that bears on a task delivered, among 500? python -m benchmarks.relevance

Rules and tasks are model-written. An indirect task was written for its rule, avoiding the rule's words. In
the last two sets, a model that knew nothing of the method wrote each task, and then its rule. The lexicon
was extended with the tuning tasks in view, and the weights were chosen on all but the held-out set.
"""

from __future__ import annotations

import marshal
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from correction_memory.deliver.briefing import choose
from correction_memory.match import relevance
from correction_memory.store.lifecycle import as_rule
from correction_memory.store.records import Rule, new_record
from correction_memory.text.terms import terms_of

ROOT = Path(__file__).parent.parent
DATA = ROOT / "benchmarks" / "data"
BUDGET = 4000
SENT_WITH_A_PROMPT = 3
UNCOMMON = 12  # rules that hold the word, at most
ROUNDS = 31
NOW = 1_800_000_000.0
# Gives entries the length of real ones, about 28 to a budget. It is not scored.
ISSUE = "A sentence about what the agent did wrong on that occasion"

PROMPT = "add a nickname column to the users table and show it on the profile page"
FLOOR = "import json, sys, time; json.load(sys.stdin); print(time.process_time())"
TIMED_SCORING = f"""
import marshal, os, sys, time
sys.path.insert(0, {str(ROOT)!r})
import correction_memory.match
start = time.process_time()
from correction_memory.match.relevance import scores
with open(sys.argv[1], "rb") as file:
    scores(marshal.loads(file.read()), sys.argv[2])
print(time.process_time() - start)
"""


def lines(name: str) -> list[str]:
    return (DATA / name).read_text(encoding="utf-8").splitlines()


def make_rule(position: int, line: str) -> Rule:
    correction, _, issue = line.partition(" | ")
    said = NOW - 3600 * position
    return as_rule(new_record(correction, said, id=str(position), issue=issue or ISSUE))


class Trial:
    """500 rules, indexed. Those of `needed` that rules.txt lacks each take the place of another."""

    def __init__(self, needed: Sequence[str] = ()) -> None:
        self.texts = lines("rules.txt")
        listed = {text.partition(" | ")[0] for text in self.texts}
        missing = [rule for rule in needed if rule not in listed]
        for position, rule in zip(random.Random(0).sample(range(len(self.texts)), len(missing)), missing):
            self.texts[position] = rule
        self.rules = [make_rule(position, line) for position, line in enumerate(self.texts)]
        self.index = relevance.build_index([relevance.rule_terms(text) for text in self.texts])
        self._rules_with = Counter(word for text in self.texts for word in set(terms_of(text)[0]))

    def delivered(self, task: str) -> list[str]:
        """What a subagent gets. With no task to go by, that is the newest rules."""
        scores = {str(at): score for at, score in relevance.scores(self.index, task).items()}
        return [rule["correction"] for rule in choose("global", self.rules, BUDGET, NOW, lambda: scores)[0]]

    def share_an_uncommon_word(self, task: str, rule: str) -> bool:
        shared = set(terms_of(task)[0]).intersection(terms_of(rule)[0])
        return any(self._rules_with[word] <= UNCOMMON for word in shared)

    def sent_with(self, prompt: str) -> list[str]:
        """What would go along with a prompt, if every rule had been left out at the start."""
        scores = relevance.scores(self.index, prompt)
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:SENT_WITH_A_PROMPT]
        return [self.rules[at]["correction"] for at in best if scores[at] >= relevance.BEARS_ON]


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})"


def report_recall(name: str) -> None:
    cases = [line.split("\t") for line in lines(f"tasks-{name}.tsv")]
    trial = Trial([rule for _, rule in cases])
    delivered = {task: trial.delivered(task) for task, _ in cases}
    newest = trial.delivered("")
    print(f"{name}: {statistics.mean(map(len, delivered.values())):.0f} of {len(trial.rules)} rules fit")
    print(f"  newest first   {share([rule in newest for _, rule in cases])}")
    print(f"  by relevance   {share([rule in delivered[task] for task, rule in cases])}")
    for label, english in (("English", 2), ("Chinese", 0), ("across", 1)):
        hits = [rule in delivered[task] for task, rule in cases if task.isascii() + rule.isascii() == english]
        print(f"    {label:12} {share(hits)}")
    alike = [rule in delivered[task] for task, rule in cases if trial.share_an_uncommon_word(task, rule)]
    print(f"    sharing an uncommon word {share(alike)}")
    print(f"  with a prompt  {share([rule in trial.sent_with(task) for task, rule in cases])}")


def run_cold(program: str, *arguments: str) -> float:
    command = [sys.executable, "-I", "-S", "-c", program, *arguments]
    return float(subprocess.check_output(command, input="{}", text=True))


def report_cost(texts: Sequence[str]) -> None:
    """CPU time of importing, loading the index and scoring, in turns with the floor."""
    data = marshal.dumps(relevance.build_index([relevance.rule_terms(text) for text in texts]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "index"
        path.write_bytes(data)
        rounds = [(run_cold(FLOOR), run_cold(TIMED_SCORING, str(path), PROMPT)) for _ in range(ROUNDS)]
    floor, scoring = map(statistics.median, zip(*rounds))
    size = f"{len(texts)} rules, {len(data) // 1000} kB"
    print(f"cold scoring, {size}: {scoring * 1e3:.1f} ms, {scoring / floor:.2f} floors")


def main() -> None:
    for name in ("tuning", "indirect", "task-first", "held-out"):
        report_recall(name)
    trial = Trial()
    print(
        f"small talk that sends a rule: {share([bool(trial.sent_with(p)) for p in lines('small-talk.txt')])}"
    )
    report_cost(trial.texts)
    report_cost(trial.texts * 4)


if __name__ == "__main__":
    main()
