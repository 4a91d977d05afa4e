"""Has a model draft guards for the episodes' rules, through the product's `draft` task.

    python -m benchmarks.guard_drafts EPISODES.jsonl PROGRAM [ARGUMENT...] > DRAFTS.jsonl

The program is used as `model_command`. It sees each rule and its project's commands, and no episode.
`python -m benchmarks.guards EPISODES.jsonl DRAFTS.jsonl` then plays the episodes against the drafts.
"""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.guards import read_cases, write
from correction_memory.ask import Budget
from correction_memory.context import Context
from correction_memory.guard.drafting import draft, spec_page


def main(episodes: Path, model_command: list[str], scratch: Path) -> None:
    write(scratch / "workspace/correction-memory.toml", f"model_command = {json.dumps(model_command)}\n")
    context = Context({}, str(scratch / "workspace"))
    # Rules whose projects have the same commands are drafted together, as `guard all` does it.
    groups: dict[str, tuple[str, list[str]]] = {}
    for number, case in enumerate(read_cases(episodes)):
        project = scratch / str(number)
        for name, text in case.get("files", {}).items():
            write(project / name, text)
        groups.setdefault(spec_page(str(project)), (str(project), []))[1].append(case["rule"])
    budget = Budget(2 * len(groups))
    for root, rules in groups.values():
        for rule, found in zip(rules, draft(context, rules, root, budget=budget, seconds=300)):
            print(json.dumps({"rule": rule, "guards": found.guards}, ensure_ascii=False))
    if budget.failures:
        sys.exit(f"{budget.failures} of {budget.calls} calls failed: {budget.problem}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:], Path(folder))
