"""Turn a sentence into a correction that stands alone, and say what was wrong."""

from __future__ import annotations

import re

from . import lexicon, tokens
from .shape import Shape, classes

DO_NOT_REPEAT = "do not repeat this: "

_POINTERS = classes("this that link")
# Lead-ins that add nothing to a rule. "In this repo" and "don't forget" do, so they stay.
_FILLER = classes("no ack actually and but please wrong meant told marker memo fyi stress future again , :")
# These are ordinary words too ("critical paths need tests"), so they go only before a pause or a command.
_AMBIGUOUS = classes("ack wrong stress")
_OPENERS = classes("never always dont stop avoid use weuse prefer ensure i we you this")
_BULLET = r"(?:[-*•]|\d{1,2}[.)])\s+"
_PAUSE = r"[,;:]\s+|\s+(?:[-–—]+\s+|(?=(?:and|but)\s))|[，；：、]\s*"
_EDGES = " \t,;:，；：、。-–—"
_LONGEST_LEAD_IN = 80
# Said as a complaint or as reported speech, the words alone would ask for the very thing complained of.
_REWORDINGS = (
    (r"(?:not to|to not)\s+", "do not "),
    (r"never to\s+", "never "),
    (r"to\s+(?=(?:always|never|use|run|stop)\b)", ""),
    (
        r"(?:why do )?you (?:forgot|keep forgetting|always forget) to\s+(.+?)(?: again)?\??$",
        r"remember to \1",
    ),
    (r"(?:why do )?you keep\s+(\w+ing\b.*?)\??$", r"stop \1"),
    (r"(?:can|could|would|will) you (?:please )?not\s+(.+?)\??$", r"do not \1"),
    (r"(?:can|could|would|will) you (?:please )?((?:stop|always|never)\b.+?)\??$", r"\1"),
    (r"i prefer\s+(?!to\b|you\b|that\b|it\b)(?=\S+(?: \S+)? over\s)", ""),
)
_HINDSIGHT = r"(?i)you should(?:n['’]?t)? have\b"  # A complaint that names the right way itself.
_SWAP = (
    r"(?i)(?P<verb>use|run|call|write)\s+(?P<right>.+?)(?<! but)(?<! and)(?<! do)(?<! or),?"
    r"\s+(?:instead of|rather than|not)\s+"
    r"(?P<wrong>(?!(?:for|in|on|when|even|just|only)\s)[^,;]+?),?"
    r"(?P<where>\s+(?:for|in|when|on|with|to|here|everywhere)\b.*)?"
)
_REFUSAL = (
    r"(?i)(?:do not|don['’]?t|never|stop|不要再?|[别別]再?)\s*(?P<wrong>.+?)了?"
    r"(?:[,;，；]|\.\s|\s[-–—]\s|\sbut\s)(?!\s*(?:unless|except|only|even|if|because)).+"
)


def reword(sentence: str, *, marked: bool) -> tuple[str, str]:
    """Return the issue, which may be empty, and the correction."""
    # The patterns below would backtrack over long runs of spaces.
    sentence = re.sub(r"\s{2,}", " ", sentence)
    parts = _without_requests(_parts(without_lead_ins(sentence)))
    complaint = ""
    if len(parts) > 1 and Shape(parts[0]).is_complaint() and _says_enough("".join(parts[1:])):
        complaint = parts.pop(0).strip(_EDGES)
    correction = without_lead_ins("".join(parts))
    for opening, replacement in _REWORDINGS:
        if found := re.match(opening, correction, re.IGNORECASE):
            correction = found.expand(replacement) + correction[found.end() :]
    as_typed = Shape(sentence)
    if not as_typed.question:  # "Didn't I tell you to use uv?"
        correction = correction.rstrip("?？") or correction
    if re.match(_HINDSIGHT, correction):
        return complaint, correction
    if Shape(correction, as_typed.leads).is_complaint():
        return correction, ("不要再犯：" if tokens.is_unspaced(correction) else DO_NOT_REPEAT) + correction
    if swap := re.fullmatch(_SWAP, correction):
        verb, where = swap["verb"], swap["where"] or ""
        # After "Correction:" the issue and the correction are shown as a pair, so neither repeats the other.
        return f"{verb} {swap['wrong']}{where}", f"{verb} {swap['right']}{where}" if marked else correction
    return complaint or _issue(correction), correction


def _says_enough(remedy: str) -> bool:
    """Tell "use const" from "fix it", which needs the complaint before it."""
    shape = Shape(remedy)
    return shape.length > 3 or (len(shape.words) > 1 and not shape.has(_POINTERS))


def _issue(correction: str) -> str:
    if refusal := re.fullmatch(_REFUSAL, tokens.blank_quotes(correction)):
        wrong = correction[refusal.start("wrong") : refusal.end("wrong")].strip()
        return wrong if len(tokens.words(wrong)) > 1 and not wrong.startswith(",") else ""
    return ""


def without_lead_ins(sentence: str) -> str:
    """Drop a bullet, and openings such as "no," or "actually, please", from the front."""
    text = sentence.strip()
    if bullet := re.match(_BULLET, text):
        text = text[bullet.end() :]
    cut = 0
    clauses = Shape(text[: 2 * _LONGEST_LEAD_IN]).clauses
    for end in _word_ends(text[:_LONGEST_LEAD_IN]):
        # What is left must still be read the same way: the "no" of "no emojis" is not a lead-in.
        rest = text[end : 2 * _LONGEST_LEAD_IN]
        if _is_filler(text[:end], rest) and Shape(rest).clauses == clauses:
            cut = end
    text = text[cut:].lstrip(" \t,;:，；：、!！—–") if cut else text
    return without_full_stop(text.removeprefix("- ")) or sentence


def without_full_stop(sentence: str) -> str:
    """Drop closing punctuation, but not the dot of "git add ." or "./..."."""
    return re.sub(r"(?<![\s./])\.$", "", sentence.rstrip(" \t,;:，；：、。"))


def _is_filler(opening: str, rest: str) -> bool:
    lead_in = Shape(opening)
    if lead_in.clauses or not lead_in.leads or not lead_in.tags <= _FILLER | {"that", "to"}:
        return False
    last = lexicon.tag(lead_in.words)[-1]
    following = lexicon.tag(tokens.words(rest))[:1]
    if last in ("the", "a") or (last == "to" and "wrong" in lead_in.leads):
        return False
    runs_on = opening[-1].isalnum() and lead_in.words[-1] != "that" and _OPENERS.isdisjoint(following)
    if last in _AMBIGUOUS and runs_on:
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
    apart = shapes[first].leads or not shapes[first].tags.isdisjoint(("never", "always", "myself"))
    bare = len(shapes[first].words) < 3  # "Never delete" says too much without what it answers.
    if apart and not bare and any(shape.is_task() for shape in shapes[:first]):
        start = first
        while shapes[start - 1].is_condition():
            start -= 1
    for end in range(first + 1, len(parts)):
        # Words too many cost little, while a rule cut off from its retraction says the opposite.
        if shapes[end].is_new_request() and not shapes[end].may_take_back(shapes[first]):
            return parts[start:end]
    return parts[start:]
