"""Read the labelled prompts and the written examples, as sentences to learn from."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from correction_memory.capture import ranking, tokens
from correction_memory.capture.features import features
from correction_memory.capture.own_words import own_words

_EXAMPLES = Path(__file__).with_name("examples.txt")
_LABEL_WEIGHTS = {"rule": 3.0, "maybe": 1.0}
_WRITTEN_WEIGHT = 1.0


@dataclass(frozen=True)
class Prompt:
    """A labelled prompt. Only natural ones are measured; the others were picked for looking like rules."""

    repo: str
    label: str
    text: str
    quote: str
    natural: bool

    @property
    def is_right_to_capture(self) -> bool:
        return self.label in _LABEL_WEIGHTS


@dataclass(frozen=True)
class Example:
    """A sentence to learn from. A written one has no repository."""

    features: frozenset[str]
    is_rule: bool
    weight: float
    repo: str | None


def load_prompts(folder: Path) -> list[Prompt]:
    """Read natural.jsonl and enriched.jsonl."""
    return [
        Prompt(row["repo"], row["label"], row["text"], row.get("quote", ""), natural=name == "natural")
        for name in ("natural", "enriched")
        for row in map(json.loads, (folder / f"{name}.jsonl").read_bytes().splitlines())
    ]


def examples(prompts: list[Prompt]) -> list[Example]:
    """Label each sentence. What an author repeats word for word counts once in all."""
    labelled = [(prompt, sentence) for prompt in prompts for sentence in _telling_sentences(prompt)]
    repeats = Counter((prompt.repo, *sentence.shape.words[:8]) for prompt, sentence in labelled)
    return _written_examples() + [
        Example(
            frozenset(features(sentence.shape)),
            prompt.is_right_to_capture,
            _LABEL_WEIGHTS.get(prompt.label, 1.0) / repeats[(prompt.repo, *sentence.shape.words[:8])],
            prompt.repo,
        )
        for prompt, sentence in labelled
    ]


def _telling_sentences(prompt: Prompt) -> list[ranking.Sentence]:
    """Keep all of a prompt with no rule, but of one with a rule only the sentences that carry it."""
    sentences = [sentence for sentence in ranking.read(own_words(prompt.text)) if sentence.shape.clauses]
    if not prompt.is_right_to_capture:
        return sentences
    quoted = set(tokens.words(prompt.quote))
    overlaps = [_overlap(quoted, set(tokens.words(sentence.text))) for sentence in sentences]
    enough = min(0.8, max(overlaps, default=0))
    return [sentence for sentence, overlap in zip(sentences, overlaps) if overlap >= enough > 0]


def _overlap(quoted: set[str], words: set[str]) -> float:
    shared = len(quoted & words)
    return shared / min(len(quoted), len(words)) if shared and shared >= min(3, len(quoted)) else 0


def _written_examples() -> list[Example]:
    return [
        Example(frozenset(features(ranking.read(line[2:])[-1].shape)), line[0] == "+", _WRITTEN_WEIGHT, None)
        for line in _EXAMPLES.read_text(encoding="utf-8").splitlines()
        if line.startswith(("+", "-"))
    ]
