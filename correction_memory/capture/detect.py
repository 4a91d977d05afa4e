"""Decides whether a prompt holds a lasting correction, or an order to store one."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..store.store import Store
from ..text.display import MAX_TEXT
from ..text.own_words import MAX_TYPED_CHARS, is_clipped, own_words
from ..text.patterns import search
from . import sentences
from .addressee import could_be_agent, is_agent, stored_name
from .extract import MAX_CANDIDATES, Candidate, addressed, extract
from .ranking import NOTICED, QUEUED, SHIPPED, UNMARKED_CEILING, Model, Sentence, passes_gate, rate, read
from .sentences import Shape

_ORDERED = 0.99

_PLEASE = r"(?is)(?:please[\s,]+|请|請)?"
_REMEMBER = _PLEASE + r"(?:remember(?:\s+this)?|记住|記住)\s*[:：︰﹕]\s*(\S.*)"
# A colon with no space after it may be part of the name, as in plugin:reviewer.
_NOTE = _PLEASE + (
    r"(?:note\s+that[,:]?\s+(?:the\s+)?|(?:注意|记住|記住|记录|記錄|记下|記下)[\s,，:：]*|note\s+that)"
    r"[\[`*\"“]{0,2}(?P<name>@?\w[\w.-]{0,63}(?::[\w.-]{1,64}(?=[\]`*\"”]{0,2}\s?[:：])){0,2})"
    r"(?P<called_agent> (?:sub)?agent| ?代理)?[\]`*\"”]{0,2}"
    r"(?:\s?[:：︰﹕]|\s?[—–―]+|\s--?\s)\s*(?P<rest>\S.*)"
)
# Strongest first. A hyphen needs space on both sides, which leaves date-fns and --force alone.
_SEPARATORS = (
    r"[—―⸺﹘]+|\s[–−‒‐‑－]\s",
    r"\s-\s",
    r"\s(?:---?|--?>|=>|→)\s",
    r"(?<!\d)[–−‒－]+|(?<=[^\x00-\x7f])-+(?=[^\x00-\x7f])|(?<=\w)--(?=\w)",
)
_OPEN_A_REASON = "we you i it its that thats they because otherwise 会 會 因 否 你 我".split()
_COLON = r":\s|："

_OPENING_CHARS = 400

_TOO_MANY = f"Only {MAX_CANDIDATES} rules of one message are noted. Send the others in a new one."
_TOO_LONG = (
    f"Your message is over {MAX_TYPED_CHARS:,} characters, so only its first and last lines were read for "
    "rules. /keep TEXT keeps any other."
)


class Detection(NamedTuple):
    """A prompt's rank from 0 to 1, and its corrections, best first. With none, it is not captured."""

    confidence: float
    candidates: list[Candidate]
    passes_gate: bool = False  # It is worth a model's reading. An order is not: it is stored as typed.
    caveat: str = ""  # A line for the user about what a limit left out.
    problem: str = ""  # A line for the user about a setting that could not be applied.


def _order(text: str, words: str, agents: Collection[str]) -> Candidate | None:
    """Reads a message as an order. One that comes with a paste or another request is left for review."""
    if len(words) > MAX_TEXT or words.endswith(("?", "？")):
        return None
    candidate = _as_order(words, agents)
    if not candidate or not any(map(str.isalnum, candidate.correction)) or _goes_on(words):
        return None
    is_alone = len(text) <= MAX_TYPED_CHARS and words.split() == text.split()
    if not (is_alone and candidate.ordered):
        return candidate._replace(ordered=False, confidence=UNMARKED_CEILING)
    return candidate


def _as_order(message: str, agents: Collection[str]) -> Candidate | None:
    return _note(message, agents) or _remember(message, agents)


def _goes_on(message: str) -> bool:
    """Say whether something that is no part of the rule follows it."""
    if re.search(r"[^\s:：]\s*\n\s*\n", message):
        return True
    later = (Shape(blanked) for _, blanked in sentences.split_sentences(message)[1:])
    return any(shape.question or shape.is_new_request() for shape in later)


def _remember(message: str, agents: Collection[str]) -> Candidate | None:
    found = re.fullmatch(_REMEMBER, message)
    if not found:
        return None
    order = Candidate("explicit_correction", _ORDERED, found[1], ordered=True, for_good=True)
    return addressed(order, [found[1]], agents)


def _note(message: str, agents: Collection[str]) -> Candidate | None:
    found = re.fullmatch(_NOTE, message)
    if not found:
        return None
    name = found["name"]
    rest = found["rest"]
    known = bool(found["called_agent"]) or is_agent(name, agents)
    issue, correction = _split(rest, (*_SEPARATORS, _COLON) if known else _SEPARATORS)
    if not (known or (issue and could_be_agent(name, issue))):
        return None
    agent = stored_name(name, agents)
    ordered = bool(issue)
    if issue and _is_rule_then_reason(Shape(issue), Shape(correction)):
        issue = ""
        correction = rest
    return Candidate(
        pattern="explicit_correction",
        confidence=_ORDERED,
        issue=issue,
        correction=correction,
        agent=agent,
        target="agent" if agent else "memory",
        personal=True,
        ordered=ordered,
    )


def _is_rule_then_reason(first: Shape, second: Shape) -> bool:
    """In "never push to main — you did it twice", the second half alone would be no rule."""
    if not first.clauses or not second.clauses:
        return False
    head = first.clauses[0][0]
    following = second.clauses[0][0]
    if following == "not":
        return head == "use"
    explains = second.words[0] in _OPEN_A_REASON
    return head in ("never", "always", "dont", "stop", "avoid") and explains and "should" not in second.tags


def _split(text: str, separators: tuple[str, ...]) -> tuple[str, str]:
    """Part what was wrong from what is right, at a separator outside quotes and code."""
    blanked = sentences.blank_quotes(text)
    for separator in separators:
        if found := re.search(separator, blanked):
            return text[: found.start()].strip(), text[found.end() :].strip()
    return "", text


def detect(
    text: str,
    *,
    threshold: float = QUEUED,
    patterns: Collection[str] = (),
    ignore: Collection[str] = (),
    agents: Collection[str] = (),
    model: Model = SHIPPED,
) -> Detection:
    """Rank a prompt, and extract the corrections that reach the threshold.

    A sentence that one of `patterns` finds is captured, and one that `ignore` finds is not; an order
    overrides both. `agents` are names to know as agents. `model` replaces the shipped one, to try another.
    """
    words = own_words(text)
    if _is_overlong_order(text, agents):
        return Detection(0.0, [], caveat=f"That was not kept as a rule: it is over {MAX_TEXT:,} characters.")
    order = _order(text, words, agents)
    if order and order.ordered:
        return Detection(order.confidence, [order])
    rated = rate(read(words), model)
    is_private, problem = _apply_settings(words, rated, patterns, ignore, threshold)
    confidence = max([sentence.confidence for sentence in rated], default=0.0)
    candidates = []
    if order and order.confidence >= threshold and not is_private:
        confidence = order.confidence
        candidates = [order]
    elif confidence and confidence >= threshold:
        candidates = extract(rated, threshold, agents)
    is_likely = bool(candidates) or passes_gate(rated, model) or names_instruction_file(words)
    caveat = _TOO_LONG if is_clipped(text) else ""
    if len(candidates) > MAX_CANDIDATES:
        caveat = _TOO_MANY
    return Detection(confidence, candidates[:MAX_CANDIDATES], is_likely and not is_private, caveat, problem)


def detect_with_settings(store: Store, text: str) -> Detection:
    """Make the one decision that is behind the hooks, `detect` and `scan`."""
    settings = store.settings
    with_rules = (name.rpartition(".")[0] for name in store.layout.rule_files())
    detection = detect(
        text,
        threshold=settings.threshold,
        patterns=settings.patterns,
        ignore=settings.ignore_patterns,
        agents=(*settings.agent_types, *settings.agent_names, *with_rules),
    )
    if settings.capture:
        return detection
    orders = [candidate for candidate in detection.candidates if candidate.ordered]
    caveat = "" if detection.caveat in (_TOO_MANY, _TOO_LONG) else detection.caveat
    return detection._replace(candidates=orders, passes_gate=False, caveat=caveat)


def names_instruction_file(words: str) -> bool:
    """People ask for a rule to be written there, as in "add this to AGENTS.md"."""
    lowered = words.lower()
    return "agents.md" in lowered or "claude.md" in lowered


def _is_overlong_order(text: str, agents: Collection[str]) -> bool:
    """Tells an order that is too long. No part of it may be kept, since the rest could be its exception."""
    opening = text[:_OPENING_CHARS].lstrip()
    if len(text) <= MAX_TEXT or not _as_order(opening, agents):
        return False
    has_a_paste = "<pasted_content" in text or "```" in text
    return not has_a_paste or len(own_words(text)) > MAX_TEXT


def _apply_settings(
    words: str,
    sentences: list[Sentence],
    patterns: Collection[str],
    ignore: Collection[str],
    threshold: float,
) -> tuple[bool, str]:
    """Say whether `ignore` may have found anything, and which setting was too slow to tell."""
    texts = [sentence.text for sentence in sentences]
    ignored, ignore_problem = search("ignore_patterns", ignore, [*texts, words])
    wanted, problem = search("patterns", patterns, texts)
    for sentence in sentences:
        if sentence.text in ignored:
            sentence.confidence = 0.0
            sentence.is_ignored = True
        elif sentence.text in wanted:
            sentence.confidence = max(sentence.confidence, NOTICED, min(threshold, UNMARKED_CEILING))
            sentence.pattern = "custom"
    return bool(ignored or ignore_problem), ignore_problem or problem
