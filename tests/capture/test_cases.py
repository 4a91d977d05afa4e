"""Model-written textbook prompts. A case marked `quiet` is captured, but need not earn a notice.

Training reads these too, so they hold the shipped model to them. The benchmark has the unseen ones.
"""

import json
import re
from pathlib import Path

import pytest

from correction_memory.capture.detect import detect

LINES = (Path(__file__).parent.parent / "cases" / "captures.jsonl").read_bytes().splitlines()
CASES = [json.loads(line) for line in LINES]


def cases(captured):
    return [pytest.param(case, id=case["text"][:50]) for case in CASES if case["captured"] is captured]


@pytest.mark.parametrize("case", cases(captured=True))
def test_a_plain_correction_is_captured(case):
    detection = detect(case["text"])

    assert detection.confidence >= (0.5 if case.get("quiet") else 0.85)
    best = detection.candidates[0]
    for expected in case["correction_has"]:
        assert re.search(expected, best.correction, re.IGNORECASE)
    for field in {"pattern", "target", "issue", "correction"} & case.keys():
        assert getattr(best, field) == case[field]


@pytest.mark.parametrize("case", cases(captured=False))
def test_anything_else_is_not(case):
    detection = detect(case["text"])

    assert detection.candidates == []
    assert detection.confidence < 0.5


def test_only_an_explicit_marker_reaches_the_confidence_for_auto_store():
    marker = r"(?i)(correction|rule|记住|纠正|訂正) ?[:：-]"
    sure = {case["text"] for case in CASES if detect(case["text"]).confidence >= 0.95}

    assert sure == {case["text"] for case in CASES if case["captured"] and re.search(marker, case["text"])}
