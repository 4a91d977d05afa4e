"""Measure gate and model together: python -m benchmarks.listener DATA_FOLDER ANSWERS.jsonl...

An answer is a line `{"id": N, "answer": "the model's raw text"}`, for the question that `listen --jsonl`
prints for line N of natural.jsonl. Every prompt of the owners that have an answer is measured, and the gate
is one that was trained without its owner.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks.detection import Outcome, cross_validate
from correction_memory.ask.calling import parse_answer
from correction_memory.capture.detect import detect
from correction_memory.capture.exchange import Answer, Exchange, read_answer, wordings_queued
from correction_memory.review.wording import stands_alone
from training.corpus import load_prompts


def queued(outcome: Outcome, previous: str, text: str | None) -> list[str]:
    """Returns what the prompt leaves in the queue. The detector's wording is its best candidate's."""
    prompt = outcome.prompt
    heard = detect(prompt.text, threshold=0).candidates[:1] if outcome.captured else []
    is_asked = outcome.passes_gate and text is not None
    answer = parse_answer(text or "", Answer) if is_asked else None
    return wordings_queued(read_answer(answer, Exchange.of(prompt.text, previous)), heard)


def print_quality(title: str, outcomes: Sequence[Outcome], wordings: Sequence[list[str]]) -> None:
    caught = [outcome.prompt for outcome, found in zip(outcomes, wordings) if found]
    rules = sum(outcome.prompt.label == "rule" for outcome in outcomes)
    found = sum(prompt.label == "rule" for prompt in caught)
    right = sum(prompt.is_right_to_capture for prompt in caught)
    every = [wording for each in wordings for wording in each]
    print(
        f"  {title:16} recall {found / max(1, rules):.2f} ({found}/{rules})"
        f"   precision {right / max(1, len(caught)):.2f} ({right}/{len(caught)})"
        f"   stand alone {sum(map(stands_alone, every))}/{len(every)}"
    )


def report(folder: Path, answers: dict[int, str]) -> None:
    rows = [json.loads(line) for line in (folder / "natural.jsonl").read_bytes().splitlines()]
    prompts = load_prompts(folder)
    numbers = {id(prompt): number for number, prompt in enumerate(prompts, 1)}
    owners = {prompts[number - 1].owner for number in answers}
    outcomes = [o for o in cross_validate(prompts) if o.prompt.natural and o.prompt.owner in owners]
    lines = [numbers[id(outcome.prompt)] for outcome in outcomes]
    passed = [line for line, outcome in zip(lines, outcomes) if outcome.passes_gate]
    print(
        f"{len(outcomes)} prompts of {len(owners)} owners. The gate passed {len(passed) / len(outcomes):.1%}."
    )
    print(f"Of those, {sum(line not in answers for line in passed)} have no answer, so the detector decides.")
    for title, given in (("detector alone", {}), ("gate and model", answers)):
        wordings = [queued(o, rows[n - 1].get("prev", ""), given.get(n)) for o, n in zip(outcomes, lines)]
        print_quality(title, outcomes, wordings)
    # The checks drop a wording that cannot stand alone, so this is the share that could fall short.
    parsed = (parse_answer(answers.get(line, ""), Answer) for line in passed)
    entries = [entry for answer in parsed if answer for entry in answer.rules]
    written = [str(entry.get("correction")) for entry in entries if isinstance(entry, dict)]
    print(f"Before any check, {sum(map(stands_alone, written))} of the model's {len(written)} stood alone.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with natural.jsonl and enriched*.jsonl")
    parser.add_argument("answers", type=Path, nargs="+")
    arguments = parser.parse_args()
    rows = [json.loads(line) for path in arguments.answers for line in path.read_bytes().splitlines() if line]
    report(arguments.data, {int(row["id"]): row["answer"] for row in rows})


if __name__ == "__main__":
    main()
