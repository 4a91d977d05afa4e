"""What `check` costs against an empty diff, as whole processes: python -m benchmarks.check [ROUNDS]

The 100 guards are of every kind that a diff can answer. The diffs are of small files, which is the costly
shape, with a tenth of the lines removed from elsewhere and a few that break a rule.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SIZES = (0, 10_000, 20_000, 40_000)
LINES_IN_A_FILE = 25
GUARDS = (
    '{{ text = "legacy{n}(" }}',
    '{{ path = "*.py", regex = \'(?<![\\w.])old{n}\\(\', except = ["scripts/**"] }}',
    "{{ regex = '(?i)\\bfixme{n}\\b|hack{n}' }}",
    '{{ path = "generated{n}/**" }}',
    '{{ path = "*.ext{n}", new = true }}',
)


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def write_sources(folder: Path, files: int, lines: range, name: str) -> None:
    for number in range(files):
        path = folder / f"package{number % 20}" / f"module{number}.py"
        path.parent.mkdir(exist_ok=True)
        text = "".join(f"    {name}_{number}_{line} = compute(order.items[{line}], rate)\n" for line in lines)
        path.write_text(text + ("legacy0()\n" if name == "total" and number % 100 == 0 else ""))


def make_repository(folder: Path, size: int) -> None:
    folder.mkdir()
    git(folder, "init")
    rules = (f'[rules.r{n}]\nrule = "Rule {n}"\nguards = [{GUARDS[n % 5].format(n=n)}]\n' for n in range(100))
    (folder / ".corrections.toml").write_text("\n".join(rules))
    write_sources(folder, size // LINES_IN_A_FILE, range(3), "value")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Start")
    write_sources(folder, size // LINES_IN_A_FILE, range(LINES_IN_A_FILE - 3), "total")
    git(folder, "add", "--all")


def seconds_for(folder: Path, size: int) -> float:
    command = [sys.executable, "-m", "correction_memory", "check", "--team", "--format", "json"]
    env = {"HOME": str(folder.parent), "PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    start = time.perf_counter()
    printed = subprocess.run(command, cwd=folder, env=env, capture_output=True).stdout
    elapsed = time.perf_counter() - start
    if len(json.loads(printed)["findings"]) != size // LINES_IN_A_FILE // 100:
        sys.exit(f"check did not do its work: {printed[:300]!r}")
    return elapsed


def main(rounds: int) -> None:
    times: dict[int, list[float]] = {size: [] for size in SIZES}
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            make_repository(Path(scratch, str(size)), size)
        for _ in range(rounds):
            for size in SIZES:
                times[size].append(seconds_for(Path(scratch, str(size)), size))
    empty = statistics.median(times[0])
    for size in SIZES:
        median = statistics.median(times[size])
        print(f"{size:>6,} changed lines: {median * 1000:5.0f} ms, {median / empty:.2f} times an empty diff")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9)
