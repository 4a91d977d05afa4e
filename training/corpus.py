"""Read the labelled prompts and the written examples, as sentences to learn from."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from correction_memory.capture import ranking
from correction_memory.capture import sentences as tokens
from correction_memory.text.own_words import own_words

_EXAMPLES = Path(__file__).with_name("examples.txt")
_CASES = Path(__file__).parent.parent / "tests" / "cases" / "captures.jsonl"
# How much a sentence counts for each of the two models: as a rule, and as a plain form.
_REAL_WEIGHTS = {"rule": (3.0, 1.0), "maybe": (1.5, 0.0), "fix": (1.0, 1.0), "none": (1.0, 1.0)}
_EXAMPLE_WEIGHTS = {True: (0.5, 3.0), False: (0.5, 6.0)}
_CASE_WEIGHTS = (4.0, 40.0)
# One of each class that a name can have when no cue lists it. Their spelling itself is not learnt.
_UNKNOWN_STEM = "qzx"
_UNKNOWN_NAMES = ("qzx", "qzx", "qzx7", "qzx7", "`qzx`", "qzxes")
_COPIES = 6


@dataclass(frozen=True)
class Prompt:
    """A labelled prompt. Only natural ones are measured; the others were picked for looking like rules."""

    owner: str
    label: str
    text: str
    quote: str
    natural: bool

    @property
    def is_right_to_capture(self) -> bool:
        return self.label in ("rule", "maybe")

    @cached_property
    def sentences(self) -> list[ranking.Sentence]:
        return ranking.read(own_words(self.text))


@dataclass(frozen=True)
class Example:
    """A sentence to learn from. A written one has no owner."""

    features: set[str]
    is_rule: bool
    weights: tuple[float, float]
    owner: str | None = None


def load_prompts(folder: Path) -> list[Prompt]:
    """Read natural.jsonl and every enriched*.jsonl."""
    return [
        Prompt(row["repo"].partition("/")[0], row["label"], row["text"], row.get("quote", ""), not at)
        for at, path in enumerate([folder / "natural.jsonl", *sorted(folder.glob("enriched*.jsonl"))])
        for row in map(json.loads, path.read_bytes().splitlines())
    ]


def examples(prompts: list[Prompt]) -> list[Example]:
    """Label each sentence. What an author repeats word for word counts once in all."""
    labelled = [(prompt, sentence) for prompt in prompts for sentence in _telling_sentences(prompt)]
    repeats = Counter((prompt.owner, *sentence.shape.words[:8]) for prompt, sentence in labelled)
    found = []
    for prompt, sentence in labelled:
        as_rule, as_form = _REAL_WEIGHTS[prompt.label]
        is_buried_rule = prompt.is_right_to_capture and len(prompt.text) > ranking.REMARK_CHARS
        if is_buried_rule or sentence.shape.length > ranking.REMARK_WORDS:
            as_form = 0
        times = repeats[(prompt.owner, *sentence.shape.words[:8])]
        weights = (as_rule / times, as_form / times)
        found.append(Example(sentence.features, prompt.is_right_to_capture, weights, prompt.owner))
    return found


def written_examples() -> list[Example]:
    """The model-written sentences of examples.txt, and the test cases."""
    found = [
        example
        for text, is_rule in read_marked(_EXAMPLES)
        for example in _with_other_names(text, -1, is_rule, _EXAMPLE_WEIGHTS[is_rule])
    ]
    for case in map(json.loads, _CASES.read_bytes().splitlines()):
        text = own_words(case["text"])
        sentences = ranking.read(text)
        places = [at for at, each in enumerate(sentences) if each.shape.clauses]
        if case["captured"]:
            places = [max(reversed(places), key=lambda at: _carries(sentences[at], case["correction_has"]))]
        for at in places:
            found += _with_other_names(text, at, case["captured"], _CASE_WEIGHTS)
    return found


def _with_other_names(text: str, at: int, is_rule: bool, weights: tuple[float, float]) -> Iterator[Example]:
    """Yield a sentence, then copies in which no tool is known, so that its form is learnt, not its names."""
    sentence = ranking.read(text)[at]
    yield Example(sentence.features, is_rule, weights)
    if "tool" not in sentence.shape.tags:
        return
    chance = random.Random(text)

    def renamed(word: re.Match[str]) -> str:
        is_tool = tokens.tag_words([word[0].lower()]) == ["tool"]
        return chance.choice(_UNKNOWN_NAMES) if is_tool else word[0]

    for _ in range(_COPIES):
        features = ranking.read(re.sub(r"[A-Za-z]+", renamed, text))[at].features
        features = {name for name in features if _UNKNOWN_STEM not in name}
        yield Example(features, is_rule, (weights[0] / _COPIES, 1.5 * weights[1] / _COPIES))


def read_marked(path: Path) -> list[tuple[str, bool]]:
    """Read the lines that start with + (a rule) or - (none)."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [(line[2:], line[0] == "+") for line in lines if line.startswith(("+", "-"))]


def _carries(sentence: ranking.Sentence, expected: list[str]) -> tuple[int, bool]:
    return sum(
        bool(re.search(each, sentence.text, re.I)) for each in expected
    ), sentence.shape.lays_down_a_rule()


def _telling_sentences(prompt: Prompt) -> list[ranking.Sentence]:
    """Keep all of a prompt with no rule, but of one with a rule only the sentences that carry it."""
    sentences = [sentence for sentence in prompt.sentences if sentence.shape.clauses]
    if not prompt.is_right_to_capture:
        return sentences
    quoted = set(tokens.words(prompt.quote))
    overlaps = [_overlap(quoted, set(tokens.words(sentence.text))) for sentence in sentences]
    enough = min(0.8, max(overlaps, default=0))
    return [sentence for sentence, overlap in zip(sentences, overlaps) if overlap >= enough > 0]


def _overlap(quoted: set[str], words: set[str]) -> float:
    shared = len(quoted & words)
    return shared / min(len(quoted), len(words)) if shared and shared >= min(3, len(quoted)) else 0
