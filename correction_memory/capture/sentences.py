"""Cuts text into sentences, and reads each as clauses of word classes that all languages share."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from ..text.terms import Table

QUOTED = "□"

# Each replacement keeps the length, so an offset in the marked text is an offset in the original.
_ENDINGS = (
    ("e.g. ", "e.g._"),
    ("i.e. ", "i.e._"),
    ("vs. ", "vs._"),
    (". ", ".\n"),
    ("? ", "?\n"),
    ("! ", "!\n"),
)
_WIDE_ENDINGS = "。！？"
_QUOTES = dict(zip("\"`'“‘「『«„", "\"`'”’」』»“"))
_WITHIN_A_LINE = "'‘`"  # These stray too often to be trusted further.
_PAUSES = (
    (",", " , "),
    ("; ", " , "),
    (": ", " : "),
    (" - ", " , "),
    (" -- ", " , "),
    ("(", " "),
    ("-", " "),
)
_EDGES = '.!?*_#)[]{}<>"`;~=+|\\'
_FOLDED = {
    **str.maketrans("áàâãäéèêëíîïóôõöúùûüçñё", "aaaaaeeeeiiioooouuuucnе", "’‘¿¡“”«»「」"),
    **dict.fromkeys(map(ord, "，、；—–―"), " , "),
    **dict.fromkeys(map(ord, "。！？（）…"), " "),
    ord("："): " : ",
    ord("ß"): "ss",
}
_UNSPACED = "[\u3040-\u9fff]"
_LETTER = "[0-9A-Za-zÀ-ÖØ-öø-ӿ]"  # Latin, Greek or Cyrillic, where spaces part the words.

CUES_PATH = os.path.join(os.path.dirname(__file__), "cues.tsv")
GOES_ON = "+"  # Ends the entry of words that begin a longer phrase.
UNKNOWN = "_"

_cues = Table.read(CUES_PATH)


def split_sentences(text: str) -> list[tuple[str, str]]:
    """Return each sentence twice: as typed, and with what it quotes blanked out."""
    blanked = marked = blank_quotes(text)
    for ending, mark in _ENDINGS:
        marked = marked.replace(ending, mark)
    if not marked.isascii():
        for ending in _WIDE_ENDINGS:
            marked = marked.replace(ending, "\n")
    found = []
    start = 0
    for piece in marked.split("\n"):
        end = start + len(piece) + 1
        if len(piece) > 1 and not piece.isspace():
            found.append((text[start:end].strip(), blanked[start:end].strip()))
        start = end
    return found


def blank_quotes(text: str) -> str:
    """Replace each quotation and code span with filler of the same length."""
    for opening, closing in _QUOTES.items():
        if opening in text:
            # After a letter a mark is an apostrophe, or inches. A quotation that never closes stays as it is.
            inside = "[^\n]" if opening in _WITHIN_A_LINE else "(?s:.)"
            end = f"(?<!{_LETTER}){closing}|{closing}(?!{_LETTER})"
            quotation = f"(?<!{_LETTER}){opening}{inside}*?(?:({end})|(?!{inside}))"
            text = re.sub(quotation, lambda found: QUOTED * len(found[0]) if found[1] else found[0], text)
    return text


def is_unspaced(text: str) -> bool:
    """Say whether the text has Chinese or Japanese characters."""
    return not text.isascii() and bool(re.search(_UNSPACED, text))


def words(sentence: str) -> list[str]:
    """Return the words in lower case, without accents or apostrophes; a comma or colon is a word too.

    Each Chinese or Japanese character counts as a word, so that one phrase table serves every language.
    """
    text = sentence.lower().replace("'", "") + " "
    if not text.isascii():
        text = re.sub(_UNSPACED, r" \g<0> ", text.translate(_FOLDED))
    text = text.replace("@agent-", "@agent_")
    for pause, spaced in _PAUSES:
        text = text.replace(pause, spaced)
    return [word for chunk in text.split() if (word := chunk.strip(_EDGES))]


def tag_words(words: list[str]) -> list[str]:
    """Return the classes of the words, in order. The longest phrase wins."""
    tags: list[str] = []
    at = 0
    while at < len(words):
        word = phrase = words[at]
        match = entry = _cues[word]
        at = ahead = at + 1
        while entry.endswith(GOES_ON) and ahead < len(words):
            phrase = f"{phrase} {words[ahead]}"
            entry = _cues[phrase]
            ahead += 1
            if entry and entry != GOES_ON:
                match = entry
                at = ahead
        tags += match.rstrip(GOES_ON).split() or [_class_by_spelling(word)]
    return tags


def _class_by_spelling(word: str) -> str:
    if word.isalpha():
        if len(word) < 5:
            return UNKNOWN
        if word.endswith("agent"):
            return "agent"
        if word.endswith("ing"):
            return "ing"
        if word.endswith("ed"):
            return "ed"
        return "plural" if word[-1] == "s" and word[-2] not in "su" else UNKNOWN
    if word[0] == QUOTED:
        return "quoted"
    if word[0].isdigit():
        return "number"
    if word.startswith("@agent"):
        return "agent"
    return "link" if word[0] == "@" or "://" in word else "symbol"


def classes(names: str) -> frozenset[str]:
    """Make a set of word classes from their names."""
    return frozenset(names.split())


VERBS = classes("use act look conduct talk write follow")
# What may come before the word that sets a clause's mood.
_LEAD_INS = classes(
    "ack actually and but please wrong meant told marker memo fyi stress future project again next forget"
)
_BREAKS = classes(", : and but")
_ARTICLES = classes("the a")
_MOODS = ("never", "always", "dont", "stop", "avoid", "prefer", "weuse")
_RULINGS = classes("never always dont stop avoid prefer weuse future every memo forget shouldnt myself")
# What a mood becomes where it describes and does not command.
_AS_REPORTS = {
    "never": "often",
    "always": "often",
    "dont": "doesnt",
    "stop": "act",
    "use": "using",
    "no": "none",
}
_REACH = 8  # How many classes to either side are context.
_BEFORE_A_COMMAND = classes("should ensure you we lets please future memo told agent never always dont only")
_AFTER_A_PLAIN_NO = classes(
    "ack actually but please wrong meant told memo future again"
    " use dont never always stop weuse prefer i we you this lets not"
)
_ALSO_NOUNS = VERBS | {"memo"}
_POLITE = ("can", "could", "would", "will", "能", "可")
_MISDEEDS = classes("keeps using ed often doesnt")
_MAKES_IT_AN_ORDER = classes("should future memo told unless please")


class Shape:
    """What a sentence is made of.

    `leads` are the classes of its lead-ins ("no,", "from now on"). `clauses` hold the rest, so that each
    starts with its mood or its subject. `tags` are the classes of both. `opener` is the first as typed.
    """

    def __init__(self, sentence: str, carried: Collection[str] = ()) -> None:
        self.words = words(sentence)
        sequence = tag_words(self.words)
        self.opener = next((tag for tag in sequence if tag not in _ARTICLES and tag != "this"), "")
        self.leads = set(carried)
        self.clauses: list[list[str]] = []
        unspaced = is_unspaced(sentence)
        # In English words, roughly. A word of Chinese or Japanese takes two characters or more.
        self.length = len(self.words) // 2 if unspaced else len(self.words)
        start = 0
        for at, tag in enumerate(sequence):
            if tag == "stop" and _halts(sequence[at + 1 : at + 3]):
                sequence[at] = "act"
            elif tag in _ALSO_NOUNS and at and sequence[at - 1] in ("the", "my"):  # "the build"
                sequence[at] = UNKNOWN
            elif tag in _BREAKS:
                self._add(sequence[start:at], unspaced)
                start = at
        self._add(sequence[start:], unspaced)
        self.tags = self.leads.union(*self.clauses)
        # Telling a command from a report is a guess, so the model is shown both readings.
        self.cues = self.tags.union(_AS_REPORTS.keys() & sequence)
        asks = "?" in self.tags or self.words[:1] == ["why"] or sentence.rstrip("!) ").endswith(("?", "？"))
        self.question = asks and not self._only_sounds_like_a_question()

    def has(self, wanted: frozenset[str]) -> bool:
        """Say whether any of the classes occurs."""
        return not wanted.isdisjoint(self.tags)

    def is_task(self) -> bool:
        """Say whether this opens by asking for a piece of work."""
        return self._head() in ("act", "look", "can", "lets", "want") and not self.lays_down_a_rule()

    def is_new_request(self) -> bool:
        """Say whether this, coming after a rule, turns to the day's work."""
        if self.lays_down_a_rule() or "rather" in self.tags:
            return False
        if self._head() in ("can", "lets", "wh") or "next" in self.leads:
            return True
        return self.is_task() and "and" in self.leads and not self.tags.isdisjoint(("ui", "product"))

    def may_take_back(self, rule: Shape) -> bool:
        """Say whether this could end the rule before it: "now you can", "but now switch to pnpm"."""
        if "next" not in self.leads:
            return False
        if not self.clauses:
            return not self.leads.isdisjoint(("but", "wrong", "no"))
        moves_on = self.clauses[0][:2] == ["act", "to"] or self.clauses[0][:3] == ["lets", "act", "to"]
        return moves_on or not (self.is_task() or self.question) or rule.tells_of_the_past()

    def is_complaint(self) -> bool:
        """Say whether this reports what the agent did: "you used var", "CoderAgent keeps using var"."""
        first = self.clauses[0] if self.clauses else []
        if "agent" in first[:2] and first[0] in ("agent", "_", "symbol", "look", "test", "docs"):
            named = self.words[:2] not in (["the", "agent"], ["my", "agent"])
            deed = first[first.index("agent") + 1 :]
            habit = deed[:2] in (["always", "using"], ["never", "using"])
            return named and (habit or not _MISDEEDS.isdisjoint(deed[:1]))
        recurs = first[:2] == ["you", "use"] and not self.tags.isdisjoint(("again", "every"))
        if recurs or first[:2] in (["you", "always"], ["you", "never"]):
            return not self.has(_MAKES_IT_AN_ORDER)
        return self._head() == "youdid"

    def blames_an_agent(self) -> bool:
        """Say whether this is a complaint about an agent that it names."""
        return self._head() not in ("you", "youdid") and self.is_complaint()

    def tells_of_the_past(self) -> bool:
        """Tell "以前总是用 npm" and "before we used npm" from "always lint before you push"."""
        return self.opener in ("before", "was") or (self.opener == "we" and "before" in self.tags)

    def is_condition(self) -> bool:
        """Say whether this says when something applies."""
        return self._head() in ("when", "if", "before", "after", "every", "unless", "for", "in")

    def lays_down_a_rule(self) -> bool:
        """Say whether a word in this forbids something, or makes it last."""
        return self._head() == "use" or not _RULINGS.isdisjoint(self.tags)

    def _only_sounds_like_a_question(self) -> bool:
        """Can you stop adding emojis? Didn't I tell you to use uv?"""
        polite = any(word in _POLITE for word in self.words[:3])
        if polite and (self._head() in ("stop", "always", "never", "dont") or "memo" in self.leads):
            return True
        return "told" in self.leads and self._head() in ("use", "not", "never", "always", "stop")

    def _head(self) -> str:
        return self.clauses[0][0] if self.clauses else ""

    def _add(self, clause: list[str], unspaced: bool) -> None:
        clause = [tag for tag in clause if tag not in _ARTICLES and tag != "," and tag != ":"]
        at = 0
        while at < len(clause) and _leads(clause, at):
            self.leads.add(clause[at])
            at += 1
        if at < len(clause):
            body = _mood_first(clause[at:], unspaced)
            self.clauses.append([_in_context(body, at) for at in range(len(body))])


def _halts(following: list[str]) -> bool:
    """Tell "stop the server" from "stop the apologies"."""
    if following and following[0] in ("the", "my", "this", "all"):
        return following[-1] not in ("prose", "code", "gitrule", "ing")
    return following[:1] in ([], [","])


def _leads(clause: list[str], at: int) -> bool:
    tag = clause[at]
    following = clause[at + 1] if at + 1 < len(clause) else None
    if tag == "no":  # "no use pnpm" has a lead-in; "no emojis" does not.
        return following is None or following in _AFTER_A_PLAIN_NO
    if tag in _LEAD_INS:
        return True
    if tag in ("to", "that"):
        return at > 0
    return tag == "you" and following == "future"


def _mood_first(clause: list[str], unspaced: bool) -> list[str]:
    """Move the mood to the front: Chinese and Japanese put it after the topic, others after the verb."""
    if unspaced:
        at = next((clause.index(mood) for mood in _MOODS if mood in clause), 0)
        return clause[at:] + clause[:at]
    if len(clause) > 3 and clause[0] == "not" and clause[2] == "never":  # "ne pousse jamais"
        return ["never", clause[1], *clause[3:]]
    if len(clause) > 2 and clause[0] in VERBS and clause[1] in ("never", "always", "dont"):
        return [clause[1], clause[0], *clause[2:]]
    return clause


def _in_context(clause: list[str], at: int) -> str:
    """Tell a command from a report in the same words: "never push" from "it never loads"."""
    tag = clause[at]
    return _AS_REPORTS[tag] if tag in _AS_REPORTS and _reports(clause, at) else tag


def _reports(clause: list[str], at: int) -> bool:
    tag = clause[at]
    earlier = clause[max(0, at - _REACH) : at]
    previous = earlier[-1] if earlier else ""
    later = clause[at + 1 : at + _REACH]
    following = later[0] if later else ""
    if tag == "no":  # "no tests are running"
        return not earlier and ("is" in later[:3] or "was" in later[:3])
    if "wh" in earlier or "reported" in earlier:
        return True
    if tag == "use":
        return previous in ("to", "can", "i", "this", "that")
    if tag in ("never", "always") and not earlier:  # "never tried it", "always the same error"
        return following in ("ed", "plural", "was") or (following not in VERBS and "broken" in later[:2])
    if not earlier or previous in _BEFORE_A_COMMAND or (previous == "to" and tag != "stop" and later):
        return False
    # People leave out the comma before a new command.
    return following not in ("use", "talk") or previous in ("i", "this")
