"""Makes candidates of a prompt's best sentences: their wording, and whom they are for."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..text.display import MAX_TEXT
from . import sentences
from .addressee import addressee
from .ranking import Sentence
from .sentences import Shape, classes

_EVERYWHERE = (
    r"(?i)\b(?:every|any|all(?: of)?(?: my)?) (?:projects?|repos?|repositor\w+)\b|(?:所有的?|每个|任何)项目"
)
_OF_THE_PROJECT = classes("project here git gitrule code docs test tool ui")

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

MAX_CANDIDATES = 10

_FORBIDS = classes("never dont stop avoid shouldnt needless no")
# The first with a class that the sentence has names its pattern.
_PATTERN_BY_CLASS = (
    ("preference", classes("prefer dislike like")),
    ("clarification", classes("meant")),
    ("explicit_correction", classes("told")),
    ("standing_instruction", classes("memo future")),
    ("factual_error", classes("wrong fyi absent system")),
    ("convention", classes("weuse located")),
    ("negation", _FORBIDS - {"no"}),
    ("style_preference", classes("prose language")),
    ("standing_instruction", classes("always every before agent")),
    ("replacement", classes("instead rather use")),
    ("factual_error", classes("not")),
    ("negation", classes("no")),
    ("convention", classes("should")),
)


class Candidate(NamedTuple):
    """One correction heard in a prompt."""

    pattern: str
    confidence: float
    correction: str
    issue: str = ""  # What was wrong; empty if the user did not say.
    agent: str | None = None  # None is every agent.
    target: str = "memory"  # skill, agent, memory or preference.
    skill: str | None = None
    personal: bool = False  # It holds in every project.
    ordered: bool = False  # The user ordered it stored, so it needs no review.
    for_good: bool = False  # The order was to remember it, and not only to log it.


def addressed(candidate: Candidate, sentences: list[str], agents: Collection[str]) -> Candidate:
    """Fill in the agent, skill, target and reach, from the first of the sentences that names someone."""
    candidate = candidate._replace(personal=bool(re.search(_EVERYWHERE, sentences[0])))
    for sentence in sentences:
        agent, skill = addressee(sentence, agents)
        if agent or skill:
            return candidate._replace(agent=agent, skill=skill, target="skill" if skill else "agent")
    shape = Shape(sentences[0])
    if candidate.pattern == "preference" or "prefer" in shape.tags or _is_about_manner(shape):
        is_personal = candidate.personal or shape.tags.isdisjoint(("project", "here"))
        return candidate._replace(target="preference", personal=is_personal)
    return candidate


def _is_about_manner(shape: Shape) -> bool:
    about_replies = not shape.tags.isdisjoint(("language", "prose"))
    return about_replies and ({"language", "talk"} <= shape.tags or _OF_THE_PROJECT.isdisjoint(shape.tags))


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
        return correction, ("不要再犯：" if sentences.is_unspaced(correction) else DO_NOT_REPEAT) + correction
    if swap := re.fullmatch(_SWAP, correction):
        verb = swap["verb"]
        where = swap["where"] or ""
        # After "Correction:" the issue and the correction are shown as a pair, so neither repeats the other.
        return f"{verb} {swap['wrong']}{where}", f"{verb} {swap['right']}{where}" if marked else correction
    return complaint or _issue(correction), correction


def _says_enough(remedy: str) -> bool:
    """Tell "use const" from "fix it", which needs the complaint before it."""
    shape = Shape(remedy)
    return shape.length > 3 or (len(shape.words) > 1 and not shape.has(_POINTERS))


def _issue(correction: str) -> str:
    if refusal := re.fullmatch(_REFUSAL, sentences.blank_quotes(correction)):
        wrong = correction[refusal.start("wrong") : refusal.end("wrong")].strip()
        return wrong if len(sentences.words(wrong)) > 1 and not wrong.startswith(",") else ""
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
    last = sentences.tag_words(lead_in.words)[-1]
    following = sentences.tag_words(sentences.words(rest))[:1]
    if last in ("the", "a") or (last == "to" and "wrong" in lead_in.leads):
        return False
    runs_on = opening[-1].isalnum() and lead_in.words[-1] != "that" and _OPENERS.isdisjoint(following)
    if last in _AMBIGUOUS and runs_on:
        return False
    # Chinese and Japanese build "from now on" into the sentence, unless a pause sets it off.
    return "future" not in lead_in.tags or not sentences.is_unspaced(rest[:1])


def _word_ends(text: str) -> list[int]:
    return [
        at
        for at in range(1, len(text))
        if sentences.is_unspaced(text[at - 1])
        or (text[at].isspace() and text[at - 1] != " ")
        or text[at - 1] in "，："
    ]


def _parts(sentence: str) -> list[str]:
    """Cut at pauses outside quotes, losing no character."""
    cuts = [
        0,
        *[pause.end() for pause in re.finditer(_PAUSE, sentences.blank_quotes(sentence))],
        len(sentence),
    ]
    return [sentence[start:end] for start, end in zip(cuts, cuts[1:]) if start < end]


def _without_requests(parts: list[str]) -> list[str]:
    """Drop the day's request from either side of the rule."""
    shapes = [Shape(sentences.blank_quotes(part)) for part in parts]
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


def extract(sentences: list[Sentence], threshold: float, agents: Collection[str]) -> list[Candidate]:
    """Return the distinct corrections that reach the threshold, best first: at most one past the limit."""
    # A rule is never cut to fit a record: its end could be its exception.
    passages = [
        passage
        for passage in _passages(sentences, threshold)
        if sum(len(sentences[at].text) for at in passage) <= MAX_TEXT
    ]
    passages.sort(key=lambda passage: -max(sentences[at].confidence for at in passage))
    distinct: dict[str, Candidate] = {}
    for passage in passages[: 2 * MAX_CANDIDATES]:
        before = sentences[passage[0] - 1] if passage[0] else None
        if before and before.is_ignored:
            before = None
        candidate = _candidate([sentences[at] for at in passage], before, agents)
        if len(candidate.correction) <= MAX_TEXT:
            distinct.setdefault(candidate.correction.casefold(), candidate)
    return list(distinct.values())[: MAX_CANDIDATES + 1]


def _passages(sentences: list[Sentence], threshold: float) -> list[list[int]]:
    """Group the sentences that make one rule together, and keep the groups that reach the threshold."""
    passages: list[list[int]] = []
    for at, sentence in enumerate(sentences):
        if (
            at
            and sentences[at - 1].confidence
            and sentence.confidence
            and _completes(sentence.shape, sentences[at - 1].shape)
        ):
            passages[-1].append(at)
        else:
            passages.append([at])
    strong = {
        at
        for at, sentence in enumerate(sentences)
        if sentence.confidence and sentence.confidence >= threshold
    }
    # A complaint that a rule follows is that rule's issue, not a rule of its own.
    strong -= {at for at in strong if at + 1 in strong and sentences[at].shape.is_complaint()}
    return [passage for passage in passages if strong.intersection(passage)]


def _completes(shape: Shape, previous: Shape) -> bool:
    """Say whether a sentence gives the alternative to, or the exception from, the one before."""
    if not shape.clauses or not previous.clauses or shape.question:
        return False
    head = shape.clauses[0][0]
    offers = (head == "use" and not shape.leads - {"please"}) or "rather" in shape.tags
    if head == "this" and "wrong" in previous.leads and previous.length < 5:  # "Wrong tool. It's yarn."
        return True
    return (
        head == "unless"
        or shape.words[0] == "except"
        or (head == "myself" and previous.lays_down_a_rule())
        or (offers and previous.clauses[-1][0] in _FORBIDS)
    )


def _candidate(passage: list[Sentence], before: Sentence | None, agents: Collection[str]) -> Candidate:
    best = max(passage, key=lambda sentence: sentence.confidence)
    first = passage[0]
    issue, correction = reword(first.text, marked="marker" in first.shape.leads)
    if len(passage) > 1:
        issue, _ = reword(" ".join([sentence.text for sentence in passage]), marked=False)
        correction = ". ".join([correction, *[without_full_stop(sentence.text) for sentence in passage[1:]]])
    earlier = without_lead_ins(before.text) if before else ""
    blame = earlier if before and "agent" in first.shape.leads else issue
    if Shape(blame).blames_an_agent():
        correction = re.sub(r"(?i)^it(?= )", lambda _: _culprit(blame), correction)
    speakers = [correction.removeprefix(DO_NOT_REPEAT)]
    if before and before.shape.clauses:
        if _points_back(first.shape):
            issue = earlier
            correction = f"{correction} ({earlier})"
        elif before.shape.is_complaint():
            issue = earlier
        if first.shape.clauses and first.shape.clauses[0][0] == "this":  # "It should never ..."
            speakers.append(earlier)
    candidate = Candidate(
        pattern=best.pattern or _pattern(best.shape),
        confidence=best.confidence,
        issue=issue[:MAX_TEXT],
        correction=correction,
    )
    return addressed(candidate, speakers, agents)


def _culprit(complaint: str) -> str:
    """Return the name that opens "CoderAgent keeps using var"."""
    named = re.match(r"(?i).{0,70}?(?:agent|reviewer)\S*", complaint)
    return named[0] if named else "It"


def _points_back(shape: Shape) -> bool:
    """Say whether the sentence, like "never do that again", means nothing without the one before."""
    objects = [clause[2:4] if clause[:2] == ["this", "shouldnt"] else clause[1:3] for clause in shape.clauses]
    return shape.length < 9 and any("this" in tags or "that" in tags for tags in objects)


def _pattern(shape: Shape) -> str:
    if shape.clauses[0][0] == "not" and "but" in shape.leads:
        return "replacement"
    fitting = (pattern for pattern, tags in _PATTERN_BY_CLASS if shape.has(tags))
    return next(fitting, "standing_instruction")
