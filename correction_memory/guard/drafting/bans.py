"""Read what a prohibition forbids: "(use) npm or yarn", "commit, push or deploy without asking"."""

from __future__ import annotations

from typing import NamedTuple

from .idioms import Guard
from .phrasing import LIST_SEPARATOR, literal, pattern, shown
from .qualifiers import CONSENT, qualified
from .targets import Target, targets
from .toolchain import Toolchain

_ADVERBS = r"(?:(?:directly|manually|just|blindly|try to|to) |再|直接|手动|随便|自己|擅自)*"
_VERBS = {
    "edit": r"(?:(?:hand[- ])?edit|modify|touch|chang|overwrit|alter|updat"
    r"|writ\w+ to|mak\w+ changes to)(?:e|s|ing)? "
    r"(?:(?:any |the )?(?:\w+ )?(?:files?|anything|code) (?:in|under|inside) )?|修改|编辑|改动|改|动|碰",
    "create": r"(?:(?:creat|generat|writ|add)(?:e|ing)? (?:an? |any )?(?:new |extra |more )?|new )"
    r"(?:files (?:in|under) )?|新建|创建|生成",
    "stage": r"(?:commit|committing|stage|check in) |提交",
    "open": r"(?:start|begin|open)\w* (?:\w+ ){0,2}with ",
    "run": r"(?:run|running|execute|start|starting|launch) |运行|执行|跑|启动",
    "say": r"(?:say(?:ing)?|tell(?:ing)? me|(?:end|close)\w* (?:\w+ ){0,2}with"
    r"|use (?=(?:the )?(?:word|phrase)))\s*|说",
    "import": r"import(?:ing)? (?:from )?",
    "use": r"(?:use|using|add|adding|leave|write|call|do|put|include|pass|like|want|need|with"
    r"|introduce|mention|hard-?code"
    r"|(?:do|doing|silence|suppress|install|search|debug|log|kill|stage|disable|skip)\w* (?:\w+ ){0,2}"
    r"(?:with|using|via)"
    r") |使用|用|添加|加上?|写|带上?|留",
    "": "",
}
_CHANGE = r"(?:edit|modify|touch|change|delete|overwrite|regenerate)"
_ARTICLE = r"\s*(?:(?:the|any|an?|those|raw|plain|bare|direct) |任何)?"
_PREPOSITION = (
    r"\b(?:in|on|for|to|with|from|at|during|that|when|while|if|unless|without|before|after|are|is)\b"
)


class Reading(NamedTuple):
    guards: list[Guard]
    missed: list[str]


def forbidden(phrase: str, tools: Toolchain) -> Reading:
    """What follows the last item of a list holds for each of its items."""
    nothing = Reading([], [])
    read: list[tuple[Target, str]] = []
    missed: list[str] = []
    verb, tail = "", ""
    phrase = pattern(f"^{_CHANGE}(?:{LIST_SEPARATOR}{_CHANGE})+ ").sub("edit ", phrase.strip())
    while phrase:
        item = _item(phrase, verb, tools)
        if item:
            target, verb = item
            read.append((target, phrase[: len(phrase) - len(target.rest)]))
            rest = target.rest
        else:
            end = pattern(rf"(?<=.)(?:(?<![a-z]){LIST_SEPARATOR}| (?:{CONSENT})|$)").search(phrase)
            assert end, "a phrase ends"
            unknown, rest = phrase[: end.start()], phrase[end.start() :]
            # In "npm or yarn in CI" and "commit or log secrets", the last words narrow what was read too.
            has_object = " " in unknown and any(text.isalpha() and not verb for _, text in read)
            if read and (has_object or pattern(_PREPOSITION).search(unknown)):
                return nothing
            if not read and len(unknown.split()) > 3:
                return nothing
            missed.append(shown(unknown).strip())
        separator = pattern(LIST_SEPARATOR).match(rest)
        phrase, tail = (rest[separator.end() :], "") if separator else ("", rest)
    guards: list[Guard] = []
    for target, text in read:
        narrowed = qualified(target, tail, tools)
        guards += narrowed or []
        missed += [] if narrowed else [shown(text)]
    return Reading(guards, missed) if guards else nothing


def _item(phrase: str, last_verb: str, tools: Toolchain) -> tuple[Target, str] | None:
    """The first reading that ends where the list goes on, or where all the rest is understood."""
    phrase = pattern(f"^{_ADVERBS}").sub("", phrase)
    # "--force with git push" is `git push` with --force.
    flagged = pattern(r"(?:use |pass |add )?(?:the )?(\S+)(?: flag)? (?:with|to|on) (.+)").fullmatch(phrase)
    if flagged and literal(flagged[1]).startswith("-"):
        phrase = f"run {flagged[2]} with {flagged[1]}"
    for verb, source in _VERBS.items():
        if not (lead := pattern(source).match(phrase)):
            continue
        after = phrase[lead.end() :].lstrip()
        for text in dict.fromkeys((after, pattern(f"^{_ARTICLE}").sub("", after))):
            for target in targets(text, verb or last_verb, tools):
                bare = pattern(r"^ (?:files?|statements?|folder|directory)\b").sub("", target.rest)
                if pattern(LIST_SEPARATOR).match(bare):
                    return target._replace(rest=bare), verb or last_verb
                if qualified(target, target.rest, tools):
                    return target, verb or last_verb
    return _item(phrase, "", tools) if last_verb else None
