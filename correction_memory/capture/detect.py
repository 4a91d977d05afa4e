"""Decide whether a prompt holds a lasting correction.

This runs on every prompt. What only a capture needs is imported when there is one.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from ..store.store import Store
from ..text.display import MAX_TEXT
from ..text.patterns import search
from . import sentences
from .extract import Candidate, Detection, addressed, could_be_agent, extract, is_agent, stored_name
from .own_words import MAX_TYPED_CHARS, own_words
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

_ORDER_OPENINGS = ("note", "remember", "注意", "记", "記")
_ORDER_MARKS = frozenset(":：︰﹕—–―-")
_OPENING_CHARS = 400
_POLITE_OPENINGS = ("please", "请", "請")


def parse_order(message: str, agents: Collection[str], *, alone: bool) -> Candidate | None:
    """Read a message as an order. One that comes with a paste or another request is left for review."""
    if len(message) > MAX_TEXT or message.endswith(("?", "？")) or _goes_on(message):
        return None
    candidate = _note(message, agents) or _remember(message, agents)
    if not candidate or not any(map(str.isalnum, candidate.correction)):
        return None
    if not (alone and candidate.ordered):
        candidate.ordered = False
        candidate.confidence = UNMARKED_CEILING
    return candidate


def opens_as_order(opening: str, agents: Collection[str]) -> bool:
    return bool(_note(opening, agents) or _remember(opening, agents))


def _goes_on(message: str) -> bool:
    """Say whether something that is no part of the rule follows it."""
    if re.search(r"[^\s:：]\s*\n\s*\n", message):
        return True
    later = (Shape(blanked) for _, blanked in sentences.sentences(message)[1:])
    return any(shape.question or shape.is_new_request() for shape in later)


def _remember(message: str, agents: Collection[str]) -> Candidate | None:
    found = re.fullmatch(_REMEMBER, message)
    if not found:
        return None
    order = Candidate(pattern="explicit_correction", confidence=_ORDERED, correction=found[1], ordered=True)
    order.for_good = True
    return addressed(order, [found[1]], agents)


def _note(message: str, agents: Collection[str]) -> Candidate | None:
    found = re.fullmatch(_NOTE, message)
    if not found:
        return None
    name, rest = found["name"], found["rest"]
    known = bool(found["called_agent"]) or is_agent(name, agents)
    issue, correction = _split(rest, (*_SEPARATORS, _COLON) if known else _SEPARATORS)
    if not (known or (issue and could_be_agent(name, issue))):
        return None
    agent, ordered = stored_name(name, agents), bool(issue)
    if issue and _is_rule_then_reason(Shape(issue), Shape(correction)):
        issue, correction = "", rest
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
    head, following = first.clauses[0][0], second.clauses[0][0]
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
    if is_overlong_order(text, agents):
        return Detection(0.0, [])
    order = _order(text, words, agents)
    if order and order.ordered:
        return Detection(order.confidence, [order])
    sentences = rate(read(words), model)
    is_private, problem = False, ""
    if patterns or ignore:
        is_private, problem = _apply_settings(words, sentences, patterns, ignore, threshold)
    detection = Detection(max([sentence.confidence for sentence in sentences], default=0.0), [])
    if order and order.confidence >= threshold and not is_private:
        detection = Detection(order.confidence, [order])
    elif detection.confidence and detection.confidence >= threshold:
        detection.candidates = extract(sentences, threshold, agents)
    detection.passes_gate = not is_private and (bool(detection.candidates) or passes_gate(sentences, model))
    detection.problem = problem
    return detection


def rank(text: str) -> tuple[float, str]:
    """Return a prompt's confidence and its best sentence, without extracting anything."""
    words = own_words(text)
    if order := _order(text, words, ()):
        return order.confidence, words
    best = max(rate(read(words), SHIPPED), key=lambda sentence: sentence.confidence, default=None)
    return (best.confidence, best.text) if best else (0.0, "")


def is_overlong_order(text: str, agents: Collection[str] = ()) -> bool:
    """No part of such an order may be captured: the part left out could be its exception."""
    if len(text) <= MAX_TEXT or not _may_be_order(opening := text[:_OPENING_CHARS].lstrip()):
        return False

    has_a_paste = "<pasted_content" in text or "```" in text
    return opens_as_order(opening, agents) and (not has_a_paste or len(own_words(text)) > MAX_TEXT)


def _may_be_order(words: str) -> bool:
    opening = words[:20].lower()
    for polite in _POLITE_OPENINGS:
        opening = opening.removeprefix(polite).lstrip(", ")
    return opening.startswith(_ORDER_OPENINGS) and not _ORDER_MARKS.isdisjoint(words)


def _order(text: str, words: str, agents: Collection[str]) -> Candidate | None:
    if not _may_be_order(words):
        return None

    return parse_order(words, agents, alone=len(text) <= MAX_TYPED_CHARS and words.split() == text.split())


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
        elif sentence.text in wanted:
            sentence.confidence = max(sentence.confidence, NOTICED, min(threshold, UNMARKED_CEILING))
            sentence.pattern = "custom"
    return bool(ignored or ignore_problem), ignore_problem or problem


def hear(store: Store, text: str) -> Detection:
    settings = store.settings
    detection = detect(
        text,
        threshold=settings.threshold,
        patterns=settings.patterns,
        ignore=settings.ignore_patterns,
        agents=_agents(store),
    )
    if not settings.capture:
        detection.candidates = [candidate for candidate in detection.candidates if candidate.ordered]
        detection.passes_gate = False
    return detection


def why_no_order(store: Store, text: str) -> str:
    """A line for someone who would otherwise believe that their over-long order was kept."""
    if len(text) > MAX_TEXT and is_overlong_order(text, _agents(store)):
        return f"That was not kept as a rule: it is over {MAX_TEXT:,} characters."
    return ""


def _agents(store: Store) -> tuple[str, ...]:
    with_rules = (name.rpartition(".")[0] for name in store.layout.rule_files())
    return (*store.settings.agent_types, *store.settings.agent_names, *with_rules)
