"""Does a sentence of an instruction file tell the agent something?"""

from __future__ import annotations

import re

from ...capture.sentences import blank_quotes, tag_words, words

# These three name classes of the detector's lexicon, which all its languages share.
_BANS = {"never", "dont", "shouldnt", "avoid"}
_DEMANDS = _BANS | {"always", "should", "ensure", "forget", "prefer", "instead"}
_VERBS = {"use", "follow", "act", "look", "conduct", "talk", "write", "stop", "memo", "be"}
_MORE_VERBS = """commit push squash rebase tag test lint place handle return import export pass define limit
    match stay mark wait work sort group give show tell report choose"""
# "The API always returns JSON", "invoices are never deleted" and "you should see a prompt".
_STATEMENT = re.compile(
    r"(?i)\b(?:never|always) \w+(?:[^s\W]s|[^e\W]ed)\b|\bshould (?:now|see|be noted)\b|\bneeds? (?:a|to)\b"
)
_CONTRAST = re.compile(
    r"(?i)(?:^|[.,;:] | [-–—] )no (?!need\b|longer\b)|(?:, |\()not |\b(?:we use|only when|only if)\b"
    r"|^(?:before|after|when(?:ever)?|if)\b[^,]*, \w|之?[前后][先要，]|^请|^别"
)
_LABEL = re.compile(r"(?:[^\w`*.@-]+|[\w /&-]{1,30}(?::|：| [-–—]) )*")
# "`npm test` - run the tests", "Run the tests: `npm test`" and "Run `npm test` to run the tests".
_COMMAND_NOTE = re.compile(
    r"(?i)`[^`]+`\s*(?:[-–—:#(].*)?|[^`:：]{1,50}[:：]\s*`[^`]+`(?: (?:or|and) `[^`]+`| \(.*\))?\.?"
    r"|(?:run|use) `[^`]+` to .*"
)
_RULES_HEADING = re.compile(
    r"(?i)\b(?:rules?|conventions|guidelines|style|standards|preferences)\b|规则|规范|约定"
)
_FACTS_HEADING = re.compile(
    r"(?i)\b(?:overview|architecture|features|structure|stack|troubleshooting)\b|概述|架构|结构|技术栈"
)
_DESCRIBES = re.compile(r"(?i)^(?:this|the|it|see|there)\b|\b(?:is|are|lives?|contains?|uses|has)\b")


def is_directive(text: str, heading: str = "", *, is_listed: bool = False) -> bool:
    """In a list under "Code style" even "2-space indents" is a rule; under "Features", "Add users" is not."""
    prose = _STATEMENT.sub("", blank_quotes(text))
    if _DEMANDS.intersection(tag_words(words(prose))) or _CONTRAST.search(prose):
        return True
    if _COMMAND_NOTE.fullmatch(text) or text.endswith((":", "：", "?")):
        return False
    label = _LABEL.match(text)
    starts = (text, text[label.end() if label else 0 :], *re.split(r"[.;] ", text)[1:])
    if _RULES_HEADING.search(heading):
        if is_listed and len(words(text)) > 1 and not _DESCRIBES.search(text):
            return True
    elif _FACTS_HEADING.search(heading):
        return any(tag_words(words(start))[:1] == ["use"] for start in starts)
    return any(map(is_order, starts))


def is_order(text: str) -> bool:
    """Whether it starts with a verb, other than as a noun does in "Test files are ..."."""
    said = words(re.sub(r"(?i)^(?:please|then|first,?|just) ", "", blank_quotes(text)))
    if len(said) < 2 or said[0] == "see" or {"is", "are", ":"} & {*said[1:3]}:
        return False
    return tag_words(said)[0] in _VERBS or said[0] in _MORE_VERBS.split()


def is_ban(text: str) -> bool:
    return bool(_BANS.intersection(tag_words(words(blank_quotes(text)))))


def is_emphatic(text: str) -> bool:
    """The stricter test, for a heading or a table's cell."""
    return bool(re.match(r"(?i)\W*(?:never|always|do not|don['’]?t) \S+ ?\S", text))
