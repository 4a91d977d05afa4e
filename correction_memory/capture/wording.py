"""Turn a sentence into a correction that stands alone, and say what was wrong."""

from __future__ import annotations

import re

from . import tokens
from .candidate import MAX_TEXT_CHARS
from .shape import Shape, classes

# Lead-ins that add nothing to a rule. "In this repo" and "don't forget" do, so they stay.
_FILLER = classes("no ack actually and but please wrong meant told marker memo stress future again , :")
_BULLET = r"(?:[-*•]|\d{1,2}[.)])\s+"
_PAUSE = r"[,;:]\s+|\s+(?:[-–—]+\s+|(?=(?:and|but)\s))|[，；：、]\s*"
_EDGES = " \t,;:，；：、。-–—"
_LONGEST_LEAD_IN = 80
# Said as a complaint or as reported speech, the words alone would ask for the very thing complained of.
_REWORDINGS = (
    (r"not to\s+", "do not "),
    (r"to\s+(?=(?:always|never|use|run|stop)\b)", ""),
    (r"(?:why do )?you keep\s+(?=\w+ing\b)", "stop "),
    (r"you forgot to\s+(.+?)(?: again)?$", r"remember to \1"),
    (r"i prefer\s+(?!to\b|you\b|that\b|it\b)(?=\S+(?: \S+)? over\s)", ""),
)
_SWAP = (
    r"(?i)(?P<verb>use|run|call|write)\s+(?P<right>.+?)(?<! but)(?<! and)(?<! do),?"
    r"\s+(?:instead of|rather than|not)\s+"
    r"(?P<wrong>(?!(?:for|in|on|when)\s).+?),?"
    r"(?P<where>\s+(?:for|in|when|on|with|to|here|everywhere)\b.*)?"
)
_REFUSAL = (
    r"(?i)(?:do not|don['’]?t|never|stop|not(?=\s.*\bbut\b)|不要再?|[别別]再?)\s*(?P<wrong>.+?)了?"
    r"(?:[,;，；]|\.\s|\s[-–—]\s|\sbut\s)(?!\s*(?:unless|except|only|even|if|because)).+"
)
_CONTRAST = r"(?i)(?:,\s*not|\sinstead of|\srather than|而不是|，不是)\s*(?P<wrong>[^,;，；]+)$"


def reword(sentence: str, *, marked: bool) -> tuple[str, str]:
    """Return the issue, which may be empty, and the correction."""
    # The patterns below would backtrack over long runs of spaces.
    sentence = re.sub(r"\s{2,}", " ", sentence)[:MAX_TEXT_CHARS]
    parts = _without_requests(_parts(without_lead_ins(sentence)))
    complaint = ""
    if len(parts) > 1 and Shape(parts[0]).is_complaint():
        complaint = parts.pop(0).strip(_EDGES)
    correction = without_lead_ins("".join(parts))
    for opening, replacement in _REWORDINGS:
        if found := re.match(opening, correction, re.IGNORECASE):
            correction = found.expand(replacement) + correction[found.end() :]
    if Shape(correction).is_complaint():
        return correction, (
            "不要再犯：" if tokens.is_unspaced(correction) else "do not repeat this: "
        ) + correction
    if swap := re.fullmatch(_SWAP, correction):
        verb, where = swap["verb"], swap["where"] or ""
        # After "Correction:" the issue and the correction are shown as a pair, so neither repeats the other.
        return f"{verb} {swap['wrong']}{where}", f"{verb} {swap['right']}{where}" if marked else correction
    wrong = re.fullmatch(_REFUSAL, correction) or re.search(_CONTRAST, correction)
    return complaint or (wrong["wrong"].strip() if wrong else ""), correction


def without_lead_ins(sentence: str) -> str:
    """Drop a bullet, and openings such as "no," or "actually, please", from the front."""
    text = sentence.strip()
    if bullet := re.match(_BULLET, text):
        text = text[bullet.end() :]
    cut = 0
    clauses = Shape(text[: 2 * _LONGEST_LEAD_IN]).clauses
    for end in _word_ends(text[:_LONGEST_LEAD_IN]):
        # What is left must still be read the same way: the "no" of "no emojis" is not a lead-in.
        lead_in = Shape(text[:end])
        if _is_filler(lead_in, text[end:]) and Shape(text[end : 2 * _LONGEST_LEAD_IN]).clauses == clauses:
            cut = end
    text = text[cut:].lstrip(" \t,;:，；：、!！—–") if cut else text
    return without_full_stop(text.removeprefix("- ")) or sentence


def without_full_stop(sentence: str) -> str:
    """Drop closing punctuation, but not the dot of "git add ." or "./..."."""
    return re.sub(r"(?<![\s./])\.$", "", sentence.rstrip(" \t,;，；、。"))


def _is_filler(lead_in: Shape, rest: str) -> bool:
    if lead_in.clauses or not lead_in.leads or not lead_in.tags <= _FILLER | {"that", "to"}:
        return False
    # Chinese and Japanese build "from now on" into the sentence, unless a pause sets it off.
    return "future" not in lead_in.tags or not tokens.is_unspaced(rest[:1])


def _word_ends(text: str) -> list[int]:
    return [
        at
        for at in range(1, len(text))
        if tokens.is_unspaced(text[at - 1])
        or (text[at].isspace() and text[at - 1] != " ")
        or text[at - 1] in "，："
    ]


def _parts(sentence: str) -> list[str]:
    """Cut at pauses outside quotes, losing no character."""
    cuts = [0, *[pause.end() for pause in re.finditer(_PAUSE, tokens.blank_quotes(sentence))], len(sentence)]
    return [sentence[start:end] for start, end in zip(cuts, cuts[1:]) if start < end]


def _without_requests(parts: list[str]) -> list[str]:
    """Drop the day's request from either side of the rule."""
    shapes = [Shape(tokens.blank_quotes(part)) for part in parts]
    first = next((at for at, shape in enumerate(shapes) if shape.lays_down_a_rule()), None)
    if first is None:
        return parts
    start = 0
    # "Move it to lib, don't copy it" is one thought. "And", "never" and the like start another.
    apart = shapes[first].leads or not shapes[first].tags.isdisjoint(("never", "always"))
    if apart and any(shape.is_task() for shape in shapes[:first]):
        start = first
        while shapes[start - 1].is_condition():
            start -= 1
    end = next((at for at in range(first + 1, len(parts)) if shapes[at].is_new_request()), len(parts))
    return parts[start:end]
