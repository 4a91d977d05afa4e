"""How often command guards are right, and what checking a call costs.

    python benchmarks/guards.py [CASES.jsonl ...]

The bundled cases are model-written and are also the tests' cases, so they show what is covered, not
how well unseen commands fare. Their commands are only parsed, never run.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from correction_memory.guard.call import ToolCall
from correction_memory.guard.check import violates

CASES = Path(__file__).resolve().parents[1] / "tests" / "cases"
ROUNDS = 31
GUARDS = [
    *({"level": "ask", "command": f"tool{number} deploy --force"} for number in range(99)),
    *({"level": "ask", "path": f"generated{number}/**"} for number in range(50)),
    *({"level": "ask", "text": f"legacy{number}("} for number in range(50)),
    {"level": "ask", "command": "git push --force"},
]
UNCONCERNED = "cd web && pnpm test 2>&1 | tail -20 && git status"
CONCERNED = "cd web && pnpm test 2>&1 | tail -20 && git push -f"


def report_rates(path: Path) -> None:
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    stopped: dict[bool, list[bool]] = {True: [], False: []}
    for case in cases:
        verdict = violates({"level": "block", "command": case["forbid"]}, ToolCall(case["command"]))
        stopped[case["violates"]].append(verdict)
        if verdict != case["violates"]:
            print(f"  wrong for {case['forbid']!r}: {case['command']!r}")
    print(
        f"{path.name}: caught {sum(stopped[True])} of {len(stopped[True])} violations, "
        f"blocked {sum(stopped[False])} of {len(stopped[False])} innocent commands"
    )


def checking(command: str, guards: list[dict[str, str]]) -> Callable[[], object]:
    def check() -> object:
        call = ToolCall(command, cwd="/project")
        return [violates(guard, call) for guard in guards]

    return check


def report_costs() -> None:
    work = {
        "1 guard, parsed": checking(CONCERNED, GUARDS[-1:]),
        "1 guard, dismissed": checking(UNCONCERNED, GUARDS[-1:]),
        "200 guards, parsed": checking(CONCERNED, GUARDS),
        "200 guards, dismissed": checking(UNCONCERNED, GUARDS),
    }
    seconds: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(ROUNDS):
        for name, check in work.items():
            start = time.process_time()
            for _ in range(50):
                check()
            seconds[name].append((time.process_time() - start) / 50)
    baseline = statistics.median(seconds["1 guard, parsed"])
    print(f"CPU time a call, imports aside, median of {ROUNDS} interleaved rounds:")
    for name, samples in seconds.items():
        median = statistics.median(samples)
        print(f"  {name:<22} {median * 1000:6.3f} ms  {median / baseline:5.2f}x")


if __name__ == "__main__":
    for case_file in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(CASES.glob("guards*.jsonl")):
        report_rates(case_file)
    report_costs()
