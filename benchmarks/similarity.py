"""Accuracy and speed of duplicate and conflict detection: python -m benchmarks.similarity

All pairs are model-written. The held-out ones were written last and never used for tuning.
Each pair is clustered among 500 other rules.
Times are CPU time, also given in floors: the cost of a bare interpreter that reads a JSON payload.
"""

from __future__ import annotations

import json
import os
import random
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from correction_memory.match.similarity import cluster

ROOT = Path(__file__).parent.parent
DATA = ROOT / "benchmarks" / "data"
PAIRS = {
    "samples (tuned on)": ROOT / "tests" / "cases" / "pairs.jsonl",
    "more pairs (tuned on)": ROOT / "tests" / "cases" / "more-pairs.jsonl",
    "held out": DATA / "pairs-held-out.jsonl",
}
RULES = [line.split(" | ")[0] for line in (DATA / "rules.txt").read_text(encoding="utf-8").splitlines()]
ROUNDS = 15

FLOOR = "import json, sys; json.load(sys.stdin)"
TIMED_RELATED = f"""
import json, sys, time
rules = json.load(sys.stdin)
sys.path.insert(0, {str(ROOT)!r})
start = time.process_time()
from correction_memory.match.similarity.search import related
related("use npm, not pnpm, to install the test dependencies", rules)
print(time.process_time() - start)
"""


def verdict(a: str, b: str) -> str:
    found = cluster([a, *RULES, b])
    last = len(RULES) + 1
    if any({0, last} <= set(group) for group in found.groups):
        return "same"
    return "opposite" if (0, last) in found.conflicts else "different"


def report_accuracy(name: str, path: Path) -> None:
    pairs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    totals = Counter(pair["relation"] for pair in pairs)
    counts = Counter((pair["relation"], verdict(pair["a"], pair["b"])) for pair in pairs)
    print(name)
    for label, total in totals.items():
        print(
            f"  {total:3} {label:9}: {counts[label, 'same']:3} grouped, {counts[label, 'opposite']:3} flagged"
        )


def varied(count: int, seed: int = 0) -> list[str]:
    chance = random.Random(seed)
    words = sorted({word for rule in RULES for word in rule.split() if word.isalpha()})
    return [f"{chance.choice(RULES)} in {chance.choice(words)} {chance.choice(words)}" for _ in range(count)]


def templated(count: int, seed: int = 0) -> list[str]:
    return [
        f"Always use helper_{n + seed} rather than legacy_{n % 50} in the billing module"
        for n in range(count)
    ]


def contradictory(count: int, seed: int = 0) -> list[str]:
    return [f"Run the dev server on port {n + seed}" for n in range(count)]


def report_clustering(make: Callable[[int, int], list[str]], count: int, live: int, floor: float) -> None:
    texts, rules = make(count, 0), make(live, 1)
    start = time.process_time()
    found = cluster(texts, rules)
    seconds = time.process_time() - start
    pairs = len(found.conflicts) + len(found.rule_conflicts)
    print(
        f"cluster {count:6} {make.__name__:13} + {live:4} rules: {seconds:5.2f} s,"
        f" {seconds / floor:4.0f} floors, {len(found.groups)} groups, {pairs} conflicts"
    )


def report_memory(count: int) -> None:
    texts = varied(count)
    tracemalloc.start()
    cluster(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"cluster {count} varied: {peak / 1e6:.0f} MB at the peak")


def run_cold(program: str, payload: str) -> float:
    """The seconds that the program prints, in a fresh interpreter started as hooks are."""
    environment = {key: value for key, value in os.environ.items() if key == "SYSTEMROOT"}
    command = [sys.executable, "-I", "-S", "-c", program]
    return float(subprocess.check_output(command, input=payload, text=True, env=environment))


def report_related() -> float:
    """Time `related` and the floor in turns, and return the floor."""
    payload = json.dumps(varied(2000))
    timed_floor = f"{FLOOR}; import time; print(time.process_time())"
    rounds = [(run_cold(timed_floor, "{}"), run_cold(TIMED_RELATED, payload)) for _ in range(ROUNDS)]
    floor, related = map(statistics.median, zip(*rounds))
    print(f"related, 2,000 rules, cold, with imports: {related * 1e3:.1f} ms, {related / floor:.2f} floors")
    return float(floor)


def main() -> None:
    for name, path in PAIRS.items():
        report_accuracy(name, path)
    floor = report_related()
    for make in (varied, templated, contradictory):
        for count, live in ((2000, 0), (2000, 2000), (20000, 0)):
            report_clustering(make, count, live, floor)
    report_memory(20000)


if __name__ == "__main__":
    main()
