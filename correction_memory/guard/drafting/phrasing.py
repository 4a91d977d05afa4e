"""A rule's wording, made regular enough for patterns to read."""

from __future__ import annotations

import re

SPAN = r"`[^`]+`"
QUOTE = r'"[^"]+"'
CLAUSE_END = r"[,，:：（）]|(?<![\w!])\(|(?<!\()\)| [-–] |—| so | but "
LIST_SEPARATOR = r"\s*(?:、\s*(?:n?or |and )?|\b(?:n?or|and(?:/or)?) |(?<= )/ |/(?=`)|或者?|和|及)\s*"

# Inside code and quotes, characters move to a private plane, where no pattern takes them for grammar.
_PRIVATE = 0xF0000
_LITERAL = r"""`+([^`]+)`+|["“「]([^"”」]+)["”」]|(?<!\w)['‘]((?:[^'’]|['’](?=\w))+)['’](?!\w)"""
_EMPHASIS = r"(?<![\w/*.])(\*{1,3}|_{1,2})(?=[^\s./*_])(.+?)(?<=[^\s/*_])\1(?![\w/*])"
_KEYWORDS = """never don't always avoid before after unless without instead commit commits committing push
    install asking permission running"""
_REWORDINGS = {
    r"\b(?:do|must|should|shall|may) ?(?:not|n'?t)\b": "don't",
    r"\b(?:don't|never) forget to|\b(?:remember|be sure|make sure) to|\bmake sure you": "always",
    r"别忘了|不要忘记|记得": "always",
    r"\b(?:please|pls|plz|ever|explicit(?:ly)?|from now on,?)(?: |$)": "",
    r"\b\w+ files \((`[^`]+`|\*\.\w+)\)": r"\1",
    r"under no circumstances(?: should you)?|(?:you are|you're) not allowed to": "never",
    r"^I (?:said|told you) ": "",
    r"\b(?:try )?not to(?! be\b)|\bcan you not|\bdon't (?:want you(?: to)?|go(?= \w+ing\b))": "don't",
    r"\b(?:why (?:are|do|did) you(?: still| keep)?) (?=us(?:e|ing) |run)": "don't ",
    r"\bnothing (?:gets|is|should be) (push|committ|merg)ed\b": r"no \1ing",
    r"\bwe(?:'ve| have)? (?:dropped|(?:moved|migrated) (?:off|away from)|no longer use)": "don't use",
    r"[.;!] (?=(?:never|don't) [\w-]+ (?:it|them)\b)": ", ",
    r"(\b(?:never|don't|avoid|stop) [^,:;.—]+?) (?:instead of|rather than) (?:`[^`]+`|\S+)": r"\1",
    r"\bw/o\b": "without",
    r"\bu\b(?<!-u)": "you",
}
# In "commit, push or deploy" the comma joins a list; in "not yarn, use pnpm or bun" it ends a clause.
_ITEM = r"(?!(?:use|run|just|only|always|never|don't|not?|it|they|we|i|you|ask)\b)[^\s,]+(?: [^\s,]+){0,3}?"
_LIST_COMMA = rf",(?= (?:{_ITEM}, ){{0,8}}(?:{_ITEM} )?n?or )|(?<=`),(?= (?:and )?{SPAN}(?:[,)]|$| and ))"


def pattern(source: str) -> re.Pattern[str]:
    """ASCII, so that a word ends where Chinese text begins."""
    return re.compile(source, re.IGNORECASE | re.ASCII)


def sentences(wording: str) -> list[str]:
    """Each sentence without emphasis or slips of the finger, its code and quotes hidden."""
    text = pattern(_LITERAL).sub(_hide, wording).replace("’", "'")
    text = pattern(_EMPHASIS).sub(r"\2", text)
    text = pattern(r"(?<![\w./-])[a-z']+(?![\w/-]|\.\w)").sub(lambda word: _spelt(word[0]), text)
    for variant, usual in _REWORDINGS.items():
        text = pattern(variant).sub(usual, text)
    parts = pattern(r"[;；。！？\n]|(?<=[^\s.])[.!?]+(?=\s|$)|(?<= \.)\.").split(text)
    tidy = (" ".join(part.split()).removeprefix("- ") for part in parts)
    return [pattern(_LIST_COMMA).sub("、", sentence) for sentence in tidy if sentence]


def clauses(sentence: str) -> list[str]:
    return [clause.strip() for clause in pattern(CLAUSE_END).split(sentence) if clause.strip()]


def shown(text: str) -> str:
    """The text with what was hidden in it."""
    return "".join(chr(ord(c) - _PRIVATE) if ord(c) >= _PRIVATE else c for c in text.replace("、 ", ", "))


def literal(text: str) -> str:
    """What a span, a quote or a bare word says."""
    return shown(text.strip('`"')).strip()


def _hide(found: re.Match[str]) -> str:
    mark = "`" if found[1] else '"'
    inside = found[1] or found[2] or found[3]
    return mark + "".join(chr(ord(c) + _PRIVATE) if ord(c) < 0xFFFE else c for c in inside) + mark


def _slips(word: str) -> set[str]:
    """The word with a letter dropped, doubled or swapped. A changed letter too often makes another word."""
    cuts = [(word[:n], word[n:]) for n in range(1, len(word))]
    dropped = {head + tail[1:] for head, tail in cuts}
    doubled = {head + tail[0] + tail for head, tail in cuts}
    return dropped | doubled | {head + tail[1::-1] + tail[2:] for head, tail in cuts}


_SPELLINGS = {slip: word for word in _KEYWORDS.split() for slip in _slips(word) - {*_KEYWORDS.split()}}


def _spelt(word: str) -> str:
    return _SPELLINGS.get(word.lower(), word)
