"""What guards can tell of the test runs in real transcripts: python -m benchmarks.runs FOLDER... [--show]

FOLDER holds Claude Code's transcripts. A run is suspect if it counts as passed while its output has a sign
of failure, by a pattern far wider than the product's. `--show` prints those, and the unknown ones, to read.
"""

from __future__ import annotations

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator

from correction_memory.guard.call import CallResult, GuardError, ToolCall
from correction_memory.guard.runs import reading_of, status_of
from correction_memory.guard.shell.commands import required_runs
from correction_memory.guard.shell.walk import trace
from correction_memory.history.past import LateResult, PastCall
from correction_memory.hosts.claude_code.transcripts import ClaudeHistory

RUNNERS = ("pytest", "jest", "vitest", "rspec", "phpunit", "node --test", "cargo nextest")
TOOLS = ("go", "cargo", "bun", "bun run", "npm", "pnpm", "yarn", "make", "dotnet", "mix", "mvn", "gradle")
TESTS = [*RUNNERS, *(f"{tool} test" for tool in TOOLS)]
FAILURE = r"(?m)\b[1-9]\d* (fail|errors?\b)|\bFAIL(ED|URE)?\b|\(fail\)|^error\b|panicked|(?i:failed): +[1-9]"


def finished_calls(folder: str, home: str) -> Iterator[tuple[ToolCall, CallResult]]:
    """Gives each call once, with the last result that its transcript has."""
    seen = set()
    for transcript in ClaudeHistory([folder], home).transcripts():
        running: dict[str, PastCall] = {}
        for step in transcript.steps():
            if isinstance(step, LateResult) and step.handle in running:
                yield running.pop(step.handle).call, step.result
            elif isinstance(step, PastCall) and step.call.command and step.key not in seen:
                seen.add(step.key)
                if step.result.outcome == "running":
                    running[step.result.handle or step.key] = step
                else:
                    yield step.call, step.result
        yield from ((step.call, step.result) for step in running.values())


def statuses(call: ToolCall, result: CallResult) -> list[str]:
    try:
        runs = required_runs(call, TESTS)
    except GuardError:
        return []
    outermost = [run for run in dict.fromkeys(runs) if not set(run.wrappers()).intersection(runs)]
    return [status_of(reading_of(run, call.once(trace)), result) for run in outermost]


def main() -> None:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as home:
        folders = [word for word in sys.argv[1:] if word != "--show"]
        for call, result in (pair for folder in folders for pair in finished_calls(folder, home)):
            for status in statuses(call, result):
                sign = re.search(FAILURE, result.output)
                label = "passed, suspect" if status == "passed" and sign else status
                counts[label] += 1
                if "--show" in sys.argv and label in ("passed, suspect", "unknown"):
                    end = sign.end() + 80 if sign else len(result.output)
                    print(f"{label}: {call.command!r:.200}\n    {result.output[max(0, end - 200) : end]!r}")
    del counts["refused"]
    total = sum(counts.values())
    for label, count in counts.most_common():
        print(f"{label:16} {count:5} of {total}  {count / total:.1%}")


if __name__ == "__main__":
    main()
