"""Measure the detector: python -m benchmarks.detection [DATA_FOLDER].

With the labelled prompts it also prints recall and precision. Each owner is judged by a model whose
weights and thresholds were fitted without them.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from correction_memory.capture.detect import detect
from correction_memory.capture.ranking import NOTICED
from correction_memory.text.own_words import MAX_TYPED_CHARS
from training.corpus import Prompt, examples, load_prompts, read_marked, written_examples

_ROOT = Path(__file__).resolve().parent.parent
_ORDINARY = (
    "Add a retry to the upload client, then check why the second test is slow. Can you show me the diff?"
)
_FLOOR = "import json,sys; json.load(sys.stdin)"
_HOOK_START = f"import os,sys; sys.path.insert(0, {str(_ROOT)!r})"
_DETECT = _HOOK_START + "; from correction_memory.capture.detect import detect; detect({!a})"
_ROUNDS = 60
_HUGE = 16_000_000


@dataclass(frozen=True)
class Outcome:
    prompt: Prompt
    confidence: float
    captured: bool
    passes_gate: bool


def cross_validate(prompts: list[Prompt]) -> list[Outcome]:
    """Run `detect` on each prompt, with a model that never saw its owner."""
    from training.train import folds, train

    sentences = examples(prompts) + written_examples()
    outcomes = []
    for left_out in folds(prompts):
        model = train(
            [prompt for prompt in prompts if prompt.owner not in left_out],
            [sentence for sentence in sentences if sentence.owner not in left_out],
        )
        for prompt in prompts:
            if prompt.owner in left_out:
                found = detect(prompt.text, model=model)
                outcomes.append(Outcome(prompt, found.confidence, bool(found.candidates), found.passes_gate))
    return outcomes


def print_written() -> None:
    print("\nModel-written prompts that nothing was trained on")
    marked = read_marked(_ROOT / "benchmarks" / "data" / "prompts-held-out.txt")
    for name, wanted in (("rules", True), ("others", False)):
        found = [detect(text) for text, is_rule in marked if is_rule is wanted]
        captured = sum(bool(each.candidates) for each in found)
        noticed = sum(each.confidence >= NOTICED for each in found)
        print(f"  {len(found):3} {name:20} {captured} captured, {noticed} with a notice")


def print_quality(title: str, outcomes: list[Outcome]) -> None:
    rules = sum(outcome.prompt.label == "rule" for outcome in outcomes)
    best_first = sorted(outcomes, key=lambda outcome: -outcome.confidence)
    print(f"\n{title}: {len(outcomes)} prompts, {rules} rules")
    for name, chosen in {
        "passes the gate": [outcome for outcome in outcomes if outcome.passes_gate],
        "captured": [outcome for outcome in outcomes if outcome.captured],
        f"confidence {NOTICED} and up": [outcome for outcome in outcomes if outcome.confidence >= NOTICED],
        "best-ranked twentieth": best_first[: len(outcomes) // 20],
        "best-ranked fifth": best_first[: len(outcomes) // 5],
    }.items():
        found = sum(outcome.prompt.label == "rule" for outcome in chosen)
        right = sum(outcome.prompt.is_right_to_capture for outcome in chosen)
        print(
            f"  {name:24} {len(chosen) / len(outcomes):6.1%} of prompts   recall {found / rules:.2f}"
            f"   precision {right / max(1, len(chosen)):.2f} ({right}/{len(chosen)})"
        )


def print_cold_start() -> None:
    """Time fresh processes in turn, so that a change in load touches all alike."""
    programs = {
        "floor": _FLOOR,
        "start": _HOOK_START,
        "English": _DETECT.format(_ORDINARY),
        "English, captured": _DETECT.format("no, use pnpm not npm"),
        "Chinese": _DETECT.format("帮我加一个登录页面，然后看看测试为什么失败"),
    }
    rounds = [{name: _process_seconds(code) for name, code in programs.items()} for _ in range(_ROUNDS)]
    median = {name: statistics.median(times[name] for times in rounds) for name in programs}
    print(f"Import, load and detect in a new process (floor: {median['floor'] * 1e3:.1f} ms)")
    for name in ("English", "Chinese", "English, captured"):
        print(f"  {name:24} {(median[name] - median['start']) / median['floor']:.2f} x floor")


def _process_seconds(code: str) -> float:
    start = _children_clock()
    subprocess.run([sys.executable, "-I", "-S", "-c", code], input=json.dumps({}).encode(), check=True)
    return _children_clock() - start


def _children_clock() -> float:
    """Read the CPU time of finished children, or on Windows, which does not keep it, the wall clock."""
    if sys.platform == "win32":
        return time.perf_counter()
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_hostile_input() -> None:
    print("\nHostile input, CPU time")
    for name, text in {
        "16 MB paste": f"never use eval\n<pasted_content>{'log line ' * (_HUGE // 9)}</pasted_content>",
        "16 MB of brackets": "<" * _HUGE,
        "16 MB of near fences": "`` " * (_HUGE // 3),
        "tiny sentences to limit": "no. " * (MAX_TYPED_CHARS // 4),
        "spaces to limit": "Correction: use a" + " " * (MAX_TYPED_CHARS - 20) + "b",
        "list of bans to limit": "Never:\n" + "- use a\n" * (MAX_TYPED_CHARS // 8 - 1),
        "contrasts to limit": "Correction: use " + "it is a not " * (MAX_TYPED_CHARS // 12 - 2) + ";",
        "one sentence to limit": "never use a, " * (MAX_TYPED_CHARS // 13),
    }.items():
        print(f"  {name:24} {_seconds_each(detect, [text]) * 1e3:.1f} ms")


def _seconds_each(function: Callable[[str], object], texts: list[str]) -> float:
    function(texts[0])
    start = time.process_time()
    for text in texts:
        function(text)
    return (time.process_time() - start) / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, nargs="?", help="the folder with natural.jsonl and enriched*.jsonl"
    )
    data = parser.parse_args().data
    print_cold_start()
    print_hostile_input()
    print_written()
    if data is None:
        return
    prompts = load_prompts(data)
    texts = [prompt.text for prompt in prompts if prompt.natural]
    print(f"\nMean CPU time a prompt: detect {_seconds_each(detect, texts) * 1e3:.2f} ms")
    outcomes = cross_validate(prompts)
    print_quality("Natural prompts", [each for each in outcomes if each.prompt.natural])
    print_quality(
        "Prompts picked for looking like rules", [each for each in outcomes if not each.prompt.natural]
    )


if __name__ == "__main__":
    main()
