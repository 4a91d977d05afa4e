"""Does a sentence of an instruction file tell the agent something, and in what sense?"""

from __future__ import annotations

import re

_VERBS = """use run keep write add ask check follow make ensure prefer avoid put place name commit push
    create update test document handle include leave read verify wrap return raise throw log import export
    remove delete explain stop treat store validate format lint pass set call define limit split reuse match
    respond reply answer be stay stick favor favour minimize minimise mark wait confirm search look start
    finish fix review consider remember think work edit install open tag bump squash rebase mock prefix
    order sort group indent end give show tell report try choose"""
_LABEL = re.compile(r"(?:[^\w`*.@-]+|[\w /&-]{1,30}(?::|：| [-–—]) )*")
_IMPERATIVE = re.compile(
    rf"(?i)(?:please |then |first,? |just )?(?:{'|'.join(_VERBS.split())}) (?!is |are |files? (?:are|live) )"
)
_MODAL = re.compile(
    r"(?i)\b(?:(?:never|always)(?! \w+[^s\W]s\b)|must|should|shall|do not|don['’]?t|avoid|prefer(?:red)?"
    r"|instead of"
    r"|rather than|make sure|forbidden|prohibited|banned|not allowed|off[- ]limits|we use|only "
    r"(?:use|when|if))\b"
    r"|(?:^|[.,;:] | [-–—] )no (?!need\b|longer\b)|, not |^(?:before|after|when(?:ever)?|if)\b[^,]*, \w"
    r"|不要|不准|不许|不得|不能|禁止|严禁|必须|务必|应该|一律|始终|总是|优先|避免|^请|^使?用|^别|之[前后]"
)
# "`npm test` - run the tests", "Run the tests: `npm test`" and "Run `npm test` to run the tests".
_COMMAND_NOTE = re.compile(
    r"(?i)`[^`]+`\s*(?:[-–—:#(].*)?|[^`:：]{1,50}[:：]\s*`[^`]+`(?: (?:or|and) `[^`]+`| \(.*\))?\.?"
    r"|(?:run|use) `[^`]+` to .*"
)
_BARE = r"(?:things |what |common mistakes |patterns )?(?:to |you |we )?"
# A heading or a parent bullet, and what it makes of each bullet below it.
_SENSES = (
    (
        rf"{_BARE}(?:(?:must |should )?never|do not|don['’]?ts?|must not|not to)(?: do)?(?: th(?:is|ese))?",
        "Never",
    ),
    (rf"{_BARE}avoid|anti-?patterns", "Avoid"),
    (r"(?:strictly )?(?:forbidden|prohibited|banned|not allowed)(?: \w+)?", "Never"),
    (rf"{_BARE}(?:(?:must |should )?always|must)(?: do)?", "Always"),
    (r"(?:always )?ask(?: me)? (?:first|before)|(?:requires?|needs?) (?:approval|permission)", "Ask before"),
    (r"禁止(?:事项)?|严禁|不要做?", "不要"),
)
_FRAGMENT = re.compile(
    r"(?i)(?:you (?:must |should )?)?(?:never|do not|don['’]?t|avoid|always|ask (?:me )?before) "
    r"(?:\S+ ?){1,3}"
    r"|(?:before|after|when(?:ever)?|if) (?!to ).{1,80}"
)
_POINTER = re.compile(r"(?i) (?:any of |all of )?(?:the following|these)(?: \w+)?$")
_OWN_SENSE = re.compile(r"(?i)\W*(?:never|do not|don['’]?t|avoid|always|no|instead)\b|不|禁止|别")
_RULES_HEADING = re.compile(
    r"(?i)\b(?:rules|conventions|guidelines|style|standards|preferences)\b|规则|规范|约定"
)
_DESCRIBES = re.compile(r"(?i)^(?:this|the|it|see|there)\b|\b(?:is|are|lives?|contains?|uses|has)\b")


def is_directive(text: str, heading: str = "") -> bool:
    """`heading` is that of a bullet: under "Code style", even "2-space indents" is a rule."""
    if _MODAL.search(re.sub(r"`[^`]*`", "``", text)):
        return True
    if _COMMAND_NOTE.fullmatch(text) or text.endswith((":", "：", "?")):
        return False
    label = _LABEL.match(text)
    starts = (text, text[label.end() if label else 0 :], *re.split(r"[.;] ", text)[1:])
    is_listed = _RULES_HEADING.search(heading) and not _DESCRIBES.search(text) and " " in text
    return any(map(_IMPERATIVE.match, starts)) or bool(is_listed)


def is_emphatic(text: str) -> bool:
    """The stricter test, for a heading or a table's cell."""
    return bool(re.match(r"(?i)\W*(?:never|always|do not|don['’]?t) \S+ ?\S", text)) and not opening_of(
        f"{text}."
    )


def opening_of(lead: str) -> str:
    """The words that a heading or a parent puts before each of its bullets, if it does."""
    plain = re.sub(r"^\W+|[\s:：.]+$|[^\w`)]+$", "", lead)
    for form, opening in _SENSES:
        if re.fullmatch(f"(?i){form}", plain):
            return opening
    fragment = _POINTER.sub("", plain)
    is_condition = re.match(r"(?i)before|after|when|if", fragment)
    is_open = (
        lead.endswith((":", "："))
        or fragment != plain
        or (not lead.endswith(".") and fragment.count(" ") < 2)
    )
    if not _FRAGMENT.fullmatch(fragment) or not (is_open or (is_condition and not lead.endswith("."))):
        return ""
    if is_condition:
        return fragment if "," in fragment else f"{fragment},"
    return fragment if fragment != plain or fragment.count(" ") <= 2 else ""


def completed(opening: str, bullet: str) -> str:
    """The bullet as a rule that stands alone."""
    if bullet[:1] in "❌🚫⛔":
        opening, bullet = opening or "Never", bullet[1:].lstrip("\ufe0f ")
    elif bullet[:1] == "✅":
        opening, bullet = "", bullet[1:].lstrip("\ufe0f ")
    if not opening or (_OWN_SENSE.match(bullet) and not opening.endswith(",")):
        return bullet
    is_capitalised = re.match(r"[A-Z][a-z]+\b(?![.\w])", bullet)
    return f"{opening} {bullet[0].lower() + bullet[1:] if is_capitalised else bullet}"
