"""Measure gate and model together: python -m benchmarks.listener DATA_FOLDER PROGRAM [ARGUMENT...]

The program is used as `model_command`, and is asked about 20 prompts at a time, as in a scan. The gate is one
that was trained without the prompt's owner. The model reads every rule that passes the gate, and a random
fifth of the other prompts that do, each of which then counts five times.
"""

from __future__ import annotations

import json
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.detection import Outcome, cross_validate
from correction_memory.ask import Budget, ask
from correction_memory.capture.detect import detect
from correction_memory.capture.exchange import Answer, Exchange, read_answer, wordings_queued
from correction_memory.context import Context
from correction_memory.history.scan_listener import BATCH_NOTE
from training.corpus import load_prompts

BATCH = 20
ONE_IN = 5


def captured(
    context: Context, batch: Sequence[Outcome], previous: dict[str, str], budget: Budget
) -> list[Outcome]:
    """Returns the prompts that leave something in the queue. With no usable answer, the detector decides."""
    exchanges = [Exchange.of(each.prompt.text, previous[each.prompt.text]) for each in batch]
    data = {number: exchange.data() for number, exchange in enumerate(exchanges, 1)}
    answers = ask(context, "listen", data, dict[str, Any], seconds=300, budget=budget, note=BATCH_NOTE) or {}
    found = []
    for number, (outcome, exchange) in enumerate(zip(batch, exchanges), 1):
        given = answers.get(str(number))
        reading = read_answer(Answer.model_validate(given) if given else None, exchange)
        heard = detect(outcome.prompt.text, threshold=0).candidates[:1] if outcome.captured else []
        if wordings_queued(reading, heard):
            found.append(outcome)
    return found


def main(folder: Path, model_command: list[str], workspace: Path) -> None:
    (workspace / "correction-memory.toml").write_text(f"model_command = {json.dumps(model_command)}\n")
    context = Context({}, str(workspace))
    rows = map(json.loads, (folder / "natural.jsonl").read_bytes().splitlines())
    previous = {row["text"]: row.get("prev", "") for row in rows}
    outcomes = [outcome for outcome in cross_validate(load_prompts(folder)) if outcome.prompt.natural]
    passed = [outcome for outcome in outcomes if outcome.passes_gate]
    rng = random.Random(1)
    asked = [outcome for outcome in passed if outcome.prompt.label == "rule" or rng.randrange(ONE_IN) == 0]
    rng.shuffle(asked)

    budget = Budget(len(asked))
    batches = (asked[start : start + BATCH] for start in range(0, len(asked), BATCH))
    labels = [each.prompt.label for batch in batches for each in captured(context, batch, previous, budget)]
    rules = sum(outcome.prompt.label == "rule" for outcome in outcomes)
    found = labels.count("rule")
    borderline = labels.count("maybe")
    wrong = len(labels) - found - borderline
    right = found + ONE_IN * borderline
    print(f"The gate passed {len(passed)} of {len(outcomes)} prompts. The model read {len(asked)}.")
    print(
        f"It left {found} of {rules} rules in the queue, {borderline} borderline and {wrong} other prompts."
    )
    print(f"Recall {found / rules:.2f}, precision about {right / (right + ONE_IN * wrong):.2f}.")
    if budget.failures:
        sys.exit(f"{budget.failures} of {budget.calls} calls failed: {budget.problem}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), sys.argv[2:], Path(scratch))
