"""Each command's CPU time and memory, at the usual size and at ten times it: python -m benchmarks.growth

The usual size is 200 live rules, 2,000 past records, and 30 MB of sessions.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.hooks import ROOT, SIZES, Cost, measure, seed
from benchmarks.scan import bundled_prompts, write_history
from correction_memory.store.store import Store

MEGABYTES = 30
# In an order in which each leaves the next something to do. ID is a live rule.
COMMANDS = (
    *("list", "list --all --json", "stats", "why ID", "preamble CoderAgent", "guard list"),
    *("reflect", "reflect --all", "reflect --dedupe", "log global pip Use-uv", "pin ID", "undo"),
    *("guard add ID --command make --yes", "share ID", "trust --yes", "audit", "scan"),
    *("export all.jsonl", "--workspace ../other import all.jsonl", "--workspace ../other reflect"),
    *(
        "import all.jsonl",
        "sync ../remote",
        "sync",
        "--workspace ../other sync ../remote",
        "forget ID --purge",
    ),
)


def prepare(home: Path, live: int, past: int) -> None:
    """Prints a live rule's id."""
    seed(str(home / "workspace"), live, past)
    write_history(home, MEGABYTES * live // SIZES[0][0], bundled_prompts())
    (home / ".claude" / "CLAUDE.md").write_text(
        "- Never push to main\n- Use pnpm, not npm\n- Never run `ls`\n"
    )
    print(Store(str(home / "workspace"), lambda: os.path.getmtime(home)).index().rules()[0]["id"])


def costs(home: Path, live: int, past: int) -> Iterator[Cost]:
    env = {"HOME": str(home), "PATH": os.defpath, "CORRECTION_MEMORY_WORKSPACE": str(home / "workspace")}
    subprocess.run(["git", "init", "--quiet", home / "project"], check=True, env=env)
    subprocess.run(["git", "init", "--quiet", "--bare", home / "remote"], check=True, env=env)
    # In a process of its own: a child's peak memory counts what its parent held.
    preparing = [sys.executable, "-m", "benchmarks.growth", str(home), str(live), str(past)]
    rule = subprocess.check_output(preparing, cwd=ROOT, env=env, text=True).strip()
    for command in COMMANDS:
        words = [rule if word == "ID" else word for word in command.split()]
        yield measure([sys.executable, "-m", "correction_memory", *words], "", env, home / "project")


def main(arguments: list[str]) -> None:
    if arguments:
        prepare(Path(arguments[0]), int(arguments[1]), int(arguments[2]))
        return
    with tempfile.TemporaryDirectory() as folder:
        runs = [costs(Path(folder, str(live)), live, past) for live, past in SIZES]
        print(f"{'':40}{'CPU, s':>22}{'Memory, MB':>22}")
        for command, usual, large in zip(COMMANDS, *runs):
            print(
                f"{command:40}{usual.cpu:8.2f}{large.cpu:7.2f}{large.cpu / usual.cpu:6.1f}x"
                f"{usual.megabytes:8.0f}{large.megabytes:7.0f}{large.megabytes / usual.megabytes:6.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
