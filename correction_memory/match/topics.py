"""The software topics that a text touches, from the shipped lexicon.

`topics.tsv` is compiled from `training/topics.txt`. A term's value is its own weight, then pairs of topic
and strength, all weights in hundredths.
"""

from __future__ import annotations

import os

from ..text.table import look_up
from ..text.terms import terms_of

_loaded: list[bytes] = []


def profile(text: str, *, hint: float) -> tuple[dict[str, float], dict[str, float]]:
    """The weight of each term and of each topic in the text.

    `hint` scales the words that only suggest a topic against those that name it.
    """
    lexicon = _lexicon()
    terms, phrases = terms_of(text)
    known = {phrase: entry for phrase in dict.fromkeys(phrases) if (entry := look_up(lexicon, phrase))}
    # In "Black Friday" or "log in", the phrase outranks what its words mean alone.
    outranked = {word for phrase in known for word in phrase.split("_") if word != phrase}
    entries = {term: look_up(lexicon, term) for term in dict.fromkeys(terms)}
    weights: dict[str, float] = {}
    topics: dict[str, float] = {}
    for term, entry in (*entries.items(), *known.items()):
        if not entry:
            # A pair of Chinese characters that is no known word mostly straddles two words.
            weights[term] = 1.0 if term.isascii() else 0.5
            continue
        own, *links = entry.split()
        weights[term] = int(own) / 100
        scale = 0.005 if term in outranked else 0.01
        for topic, strength in zip(links[::2], links[1::2]):
            weight = int(strength.lstrip("~")) * scale * (hint if strength[0] == "~" else 1)
            topics[topic] = topics.get(topic, 0.0) + weight
    return weights, topics


def _lexicon() -> bytes:
    if not _loaded:
        with open(os.path.join(os.path.dirname(__file__), "topics.tsv"), "rb") as file:
            _loaded.append(file.read())
    return _loaded[0]
