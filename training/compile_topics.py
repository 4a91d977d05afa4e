"""Compile `topics.txt` and `plain-words.txt` into the table that the package ships.

Run it after changing either file, the stemmer or the tokeniser: python training/compile_topics.py
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from correction_memory.text.terms import pack, terms_of

HERE = Path(__file__).parent
TABLE = HERE.parent / "correction_memory" / "match" / "topics.tsv"

BROADER = 0.4  # how strongly a word points to the topics that its own is part of
RELATED = 0.25
PLAIN = 0.25  # the weight of a word in plain-words.txt
AMBIGUITY = 0.45  # a word in n topics counts for 1 / n ** AMBIGUITY in each


@dataclass
class Topic:
    name: str
    broader: list[str]
    related: list[str]
    names: set[str] = field(default_factory=set)
    hints: set[str] = field(default_factory=set)


def key_of(word: str) -> str | None:
    """The term or phrase under which a text's use of this word is looked up; None for a stop word."""
    terms, phrases = terms_of(word)
    is_phrase = len(word) > 2 and not word.isascii() if word.isalnum() else True
    return next(iter(phrases if is_phrase and phrases else terms), None)


def content_lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def read_topics() -> list[Topic]:
    topics: list[Topic] = []
    words: set[str] = set()
    for line in content_lines(HERE / "topics.txt"):
        if line[0] != " ":
            head, _, related = line.partition("~")
            name, *broader = head.replace(">", "").split()
            topics.append(Topic(name, broader, related.split()))
            words = topics[-1].names
            continue
        if line.split()[0] == "|":
            words = topics[-1].hints
        words.update(filter(None, map(key_of, line.split())))
    unknown = {name for topic in topics for name in topic.broader + topic.related} - {t.name for t in topics}
    if unknown:
        raise ValueError(f"topics.txt refers to topics that it does not define: {sorted(unknown)}")
    return topics


def links_of(term: str, topics: list[Topic], weight: float) -> list[str]:
    """Topic and strength in turn; "~" marks a hint."""
    naming = sum(term in topic.names for topic in topics)
    best: dict[str, tuple[float, str]] = {}
    for topic in topics:
        rivals, mark = (naming, "") if term in topic.names else (len(topics), "~")
        strength = weight / rivals**AMBIGUITY
        reach = {
            **dict.fromkeys(topic.related, RELATED),
            **dict.fromkeys(topic.broader, BROADER),
            topic.name: 1,
        }
        for name, share in reach.items():
            best[name] = max(best.get(name, (0, "")), (strength * share, mark))
    return [
        f"{name} {mark}{round(100 * strength)}" for name, (strength, mark) in best.items() if strength >= 0.1
    ]


def compile_table() -> bytes:
    plain = {
        key for line in content_lines(HERE / "plain-words.txt") for key in map(key_of, line.split()) if key
    }
    topics_of: dict[str, list[Topic]] = defaultdict(list, {term: [] for term in plain})
    for topic in read_topics():
        for term in topic.names | topic.hints:
            topics_of[term].append(topic)
    entries = {}
    for term, topics in topics_of.items():
        weight = PLAIN if term in plain else 1
        entries[term] = " ".join([str(round(100 * weight)), *links_of(term, topics, weight)])
    return pack(entries)


if __name__ == "__main__":
    TABLE.write_bytes(compile_table())
