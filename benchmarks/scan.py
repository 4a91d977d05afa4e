"""Time and peak memory of `correction-memory scan`, on a generated history.

    python -m benchmarks.scan [--megabytes 1000] [--prompts FILE.jsonl]

The rows have Claude Code's shapes: each turn is a prompt, some tool calls with their results, a reply and
the host's bookkeeping. Prompts are the `text` of each line of FILE, or else model-written ones, of which
one in twenty is a rule. Everything runs in a scratch home. Needs a POSIX system, for the memory figure.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from correction_memory.text.times import to_iso

DATA = Path(__file__).with_name("data")
SOURCE = "".join(path.read_text(encoding="utf-8") for path in sorted(DATA.parent.glob("*.py")))
PROJECTS = 12
Call = Callable[[random.Random], dict[str, Any]]
PARSE_ONLY = "import json, sys\nfor name in sys.argv[1:]:\n for line in open(name, 'rb'): json.loads(line)"


def bundled_prompts() -> list[str]:
    def first_column(name: str) -> list[str]:
        lines = (DATA / name).read_text(encoding="utf-8").splitlines()
        return [line.partition("\t")[0] for line in lines if line and not line.startswith("#")]

    rules, ordinary = (
        first_column("rules.txt"),
        first_column("tasks-tuning.tsv") + first_column("small-talk.txt"),
    )
    return rules + ordinary * (19 * len(rules) // len(ordinary))


def listing(rng: random.Random) -> dict[str, Any]:
    return {"name": "Bash", "input": {"command": "ls"}}


def turn(rng: random.Random, prompt: str, call: Call) -> Iterator[dict[str, Any]]:
    def text(median: int) -> str:
        start = rng.randrange(len(SOURCE) // 2)
        return SOURCE[start : start + int(median * rng.lognormvariate(0, 1))]

    def said(role: str, content: object, **fields: object) -> dict[str, Any]:
        message = {"id": f"msg_{rng.getrandbits(64):x}", "role": role, "content": content}
        return {"type": role, "message": message, **fields}

    yield said("user", prompt, origin={"kind": "human"}, promptSource="typed")
    for _ in range(rng.randint(0, 8)):
        call_id, output = f"toolu_{rng.getrandbits(64):x}", text(1000)
        yield {"type": "api-request", "body": text(1500)}
        yield said("assistant", [{"type": "tool_use", "id": call_id, **call(rng)}])
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        yield said("user", [result], toolUseResult={"stdout": output, "stderr": ""})
        yield {"type": "attachment", "attachment": {"type": "hook_success", "stdout": text(100)}}
    yield said("assistant", [{"type": "text", "text": text(400)}])
    yield {"type": "system", "subtype": "turn_duration", "durationMs": 900}


def write_history(home: Path, megabytes: int, prompts: list[str], call: Call = listing) -> list[Path]:
    rng, written = random.Random(0), 0
    paths: list[Path] = []
    while written < megabytes * 10**6:
        project, session = f"project{rng.randrange(PROJECTS)}", str(uuid.UUID(int=rng.getrandbits(128)))
        paths.append(home / ".claude" / "projects" / project / f"{session}.jsonl")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        at = to_iso(time.time() - rng.uniform(0, 30 * 86400))
        common = {"isSidechain": False, "cwd": str(home / project), "sessionId": session, "timestamp": at}
        with paths[-1].open("wb") as file:
            for prompt in rng.choices(prompts, k=rng.randint(1, 100)):
                for row in turn(rng, prompt, call):
                    row = {**row, "uuid": f"{rng.getrandbits(128):x}", **common}
                    written += file.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
    return paths


def measure(label: str, home: Path, *arguments: object, baseline: float = 0) -> float:
    """Prints one line for a Python process, with what it said, and returns its CPU seconds."""
    environment = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "PATH": str(home)}
    command, began = [sys.executable, *map(str, arguments)], time.monotonic()
    process = subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{label} failed")
    cpu = usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6
    print(
        f"{label:<22} {time.monotonic() - began:5.1f} s  {cpu:5.1f} s CPU"
        f"  {cpu / (baseline or cpu):5.2f}x  {peak:4.0f} MB",
        flush=True,
    )
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a scan of a generated history.")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--prompts", type=Path)
    options = parser.parse_args()
    lines = options.prompts.read_bytes().splitlines() if options.prompts else []
    prompts = [json.loads(line)["text"] for line in lines] or bundled_prompts()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        paths = write_history(home, options.megabytes, prompts)
        print(
            f"{sum(path.stat().st_size for path in paths) / 10**6:.0f} MB in {len(paths)} sessions",
            flush=True,
        )
        baseline = measure("json.loads, each line", home, "-c", PARSE_ONLY, *paths)
        command = ("-m", "correction_memory")

        measure("first scan", home, *command, "scan", baseline=baseline)
        measure("second scan", home, *command, "scan", baseline=baseline)


if __name__ == "__main__":
    main()
