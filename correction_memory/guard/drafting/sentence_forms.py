"""The table of sentences that make a guard."""

from __future__ import annotations

import re
from collections.abc import Callable

from . import idioms
from .bans import Reading, forbidden
from .duties import tied
from .phrasing import CLAUSE_END, SPAN, literal, pattern, shown
from .qualifiers import globs_in
from .targets import path_at
from .toolchain import Toolchain

PROHIBITION = (
    r"\b(?:never|don't|stop(?= \w+ing\b| with\b)|quit(?= \w+ing\b)|avoid|refrain from|instead of"
    r"|rather than)\s+"
    r"|(?:^|(?<=[,:—(] )|(?<= [-–] )|(?<=[—(]))no(?: more)?\s+"
    r"|(?:不要|不准|不许|不能|不得|不允许|禁止|严禁|(?<![特识区分级类个])别|不(?=用)|代替|替代)\s*"
)
_START = rf"(?:^|{CLAUSE_END})\s*"
_CLAUSE = rf"(?:(?!{CLAUSE_END}).)+"
_SHORT = rf"(?:(?!{CLAUSE_END}).)+?"
_END = rf"(?=\s*(?:{CLAUSE_END}|$))"
_AFTER = r"after|when(?:ever)?|(?:every|each|any) ?time|if|once|(?:with|for|on)(?= (?:every|each|any) )"
_LINK = rf"(?:(?P<before>before|prior to)|{_AFTER})"
_DUTY_VERB = r"(?:always|also|run|re-?run|make sure|ensure|ask|update|bump|you must)\b"
_I_ASK = (
    r"(?:when|if|after|once) (?:I|the user|asked|told|requested|instructed)\b"
    r"(?: (?:ask|say|tell|approve|confirm).*)?"
)

Form = Callable[["re.Match[str]", Toolchain], Reading]


def _ban(template: str) -> Form:
    """A form that is read as "never" and the template, filled from the sentence."""
    return lambda found, tools: forbidden(found.expand(template), tools)


def _duty(found: re.Match[str], tools: Toolchain) -> Reading:
    link = "before" if found.groupdict().get("before") else "after"
    return tied(found["duty"], link, found["event"], tools, found.string[: found.start()])


def _not_done_until(found: re.Match[str], tools: Toolchain) -> Reading:
    is_claim = pattern(r"\b(?:done|finish\w*|complete\w*|fixed|works|ready)\b").search(shown(found["event"]))
    return _duty(found, tools) if is_claim else Reading([], [])


def _named_earlier(found: re.Match[str], tools: Toolchain) -> Reading:
    """ "X is generated, never edit it": the files that the sentence began with."""
    subject = re.sub(r"^.*\((.+)\)\s*$", r"\1", found["subject"]).replace(",", "、")
    subject = pattern(r"^(?:(?:all|the|any) )*(?:(?:files|everything|anything|code) (?:in|under) )?").sub(
        "", subject
    )
    return forbidden(f"edit {subject}", tools)


def _about_subject(tail: str) -> Form:
    """ "X is slow, don't run it": the thing that the sentence began with."""

    def form(found: re.Match[str], tools: Toolchain) -> Reading:
        subject = pattern(r"(.+?) (?:is|are|costs?|takes?|breaks?|burns?)\b").match(
            found.string[: found.start()]
        )
        return forbidden(f"{found['verb']} {subject[1]} {tail}", tools) if subject else Reading([], [])

    return form


def _only_after(found: re.Match[str], tools: Toolchain) -> Reading:
    is_exclusive = pattern(r"\bonly\b").search(found[0])
    return forbidden(f"{found[1]} until {found['checks']}", tools) if is_exclusive else Reading([], [])


def _in_chinese(found: re.Match[str], tools: Toolchain) -> Reading:
    is_negated = pattern(PROHIBITION).search(found.string[: found.start()])
    return Reading([] if is_negated else [idioms.IN_CHINESE], [])


def _in_step(found: re.Match[str], tools: Toolchain) -> Reading:
    one, other = globs_in(found[1]), globs_in(found[2])
    if not one or not other:
        return Reading([], [])
    return Reading([{"path": a[0], "then_edit": b} for a, b in ((one, other), (other, one))], [])


def _contrast(found: re.Match[str], tools: Toolchain) -> Reading:
    """A bare "not" forbids only after what is wanted: "the problem is not npm" does not."""
    before = found.string[: found.start()]
    recommends = pattern(r"\b(?:use[sd]?|using|run|prefer|always|with)\b|用|运行").search(before)
    first = literal(pattern(rf"{SPAN}|[!-~]*").findall(before)[0]).rstrip(",").split(" ")[0]
    if not recommends and first not in idioms.PROGRAMS:
        return Reading([], [])
    if before.strip() and path_at(found[1]) and pattern(r"\bedit\b").search(before):
        return forbidden(f"edit {found[1]}", tools)
    return forbidden(f"use {found[1]}", tools)


_FLAG = rf"(--?[\w-]+|{SPAN})(?: flag)?"
_BE = r"(?:is|are|must be|should be|gets?|were|was)"
_LOCKED = (
    r"read[- ]only|off[- ]limits|frozen"
    r"|(?:never|not to be|don't be) (?:be )?(?:hand-)?(?:edit|modifi|touch|chang)ed"
)
# In order: the words that one form has read are hidden from those below it.
FORMS: tuple[tuple[str, Form], ...] = (
    (rf", (?:so )?only (?P<verb>run|use|call) (?:it|them) {_I_ASK}", _about_subject("without asking")),
    (rf"(?:{PROHIBITION})(?P<verb>run|use|call|running|using) (?:it|them){_END}", _about_subject("")),
    (rf"{_START}only (.+?) {_I_ASK}{_END}", _ban(r"\1 without asking")),
    (rf"{_START}({_SHORT}) only {_I_ASK}{_END}", _ban(r"\1 without asking")),
    (rf"{_START}(?:only )?({_SHORT}) (?:only )?(?:after|once|if|when) (?P<checks>{_CLAUSE})", _only_after),
    (
        r"(?:always )?(?:reply|respond|answer)(?: to me)? in Chinese$|用中文(?:回复|回答)我?(?=$|，)",
        _in_chinese,
    ),
    (
        rf"{_START}({_SHORT}) (?:requires?|needs?) (?:my |user )?(?:approval|permission|confirmation|ok)\b",
        _ban(r"\1 without asking"),
    ),
    (
        rf"(?:没有?|未经|除非)我?的?(?:明确)?(?:同意|允许|确认|许可|要求|说|让)[^,，]{{0,4}}?[,，]?"
        rf"(?:否则)?(?:{PROHIBITION})({_CLAUSE})",
        _ban(r"\1 without asking"),
    ),
    (rf"(?:{PROHIBITION})({_CLAUSE})[,，]除非我.*", _ban(r"\1 without asking")),
    (
        rf"(?:{PROHIBITION})(?:自动|擅自|主动|proactively |automatically )({_CLAUSE})",
        _ban(r"\1 without asking"),
    ),
    (rf"(?:提交信息|commit message ?)[里中]?(?:{PROHIBITION})({_CLAUSE})", _ban(r"\1 in commits")),
    (rf"代码[里中]?(?:{PROHIBITION})({_CLAUSE})", _ban(r"\1 in code")),
    (rf"(?:回复|回答)[里中时]?(?:{PROHIBITION})({_CLAUSE})", _ban(r"\1 in replies")),
    (
        rf"{_START}(commit (?:message|msg)s?|commits|PR descriptions?|replies|responses) "
        rf"(?:don't|(?:should |must )?never) "
        rf"(?:contain|include|have|mention) ({_CLAUSE})",
        _ban(r"use \2 in \1"),
    ),
    (
        rf"(?:{PROHIBITION})(?P<event>{_SHORT}) (?P<before>until|without|unless|before) (?P<duty>{_CLAUSE})",
        _not_done_until,
    ),
    (rf"(?:{PROHIBITION})({_CLAUSE})(?:, | \()((?:unless|except|without) {_CLAUSE})", _ban(r"\1 \2")),
    (rf"(?:{PROHIBITION})({_CLAUSE})", _ban(r"\1")),
    (
        rf"{_START}(?P<subject>[^:—]+?) (?:{_BE}|comes?) .*(?:never|don't) (?:hand-)?"
        rf"(?:edit|touch|modify|change) "
        rf"(?:it|them|(?:those|these|that|this)(?: files?)?)"
        rf"(?: (?:by hand|manually|directly|yourself))?{_END}",
        _named_earlier,
    ),
    (
        rf"{_START}(?P<subject>[^:—]+?) (?:{_BE} |should |must )?(?:{_LOCKED})(?: \w+ ?\w*)?{_END}",
        _named_earlier,
    ),
    (rf"(?:leave|hands off|stay out of|keep out of) (?P<subject>{_SHORT})(?: alone)?{_END}", _named_earlier),
    (
        rf"{_START}({_SHORT}) (?:is|are) (?:strictly )?(?:banned|forbidden|prohibited|not allowed"
        rf"|off[- ]limits|deprecated)({_CLAUSE}|)",
        _ban(r"\1\2"),
    ),
    (rf"\bnew files\b[^:—]*?\b(?:not|never) ({_CLAUSE})", _ban(r"create \1")),
    (rf"\bprefer {_SHORT} (?:over|to) ({_CLAUSE})", _ban(r"use \1")),
    (rf"(?:\bnot |而?不是|而非)\s*({_CLAUSE})", _contrast),
    (
        rf"\balways (?:pass|add|use|include) (?:the )?{_FLAG} "
        rf"(?:to|with|on|for|when(?: running)?) ({_CLAUSE})",
        _ban(r"run \2 without \1"),
    ),
    (rf"\balways (?:run|call|use) ({_SHORT}) with (?:the )?{_FLAG}{_END}", _ban(r"run \1 without \2")),
    (
        rf"{_START}(?:(?:any|every) (?:\w+ )?)?(?P<event>changes? (?:to|in) \S+) "
        r"(?:must be followed by|must|should|ha(?:s|ve) to|needs? to|requires?|needs?) (?P<duty>.+)",
        _duty,
    ),
    (r"\bkeep (\S+) (?:and|in sync with) (\S+)(?: in sync|(?<!and )$)", _in_step),
    (rf"{_START}{_LINK} (?P<event>{_SHORT})(?:[,、:] |(?<!you) (?={_DUTY_VERB}))(?P<duty>[^:—(]+)", _duty),
    (rf"(?:^|[:—,]| - | so )\s*(?P<duty>[^:—]+?),? {_LINK} (?P<event>{_CLAUSE})", _duty),
    (
        rf"{_START}(?P<event>{_SHORT})\s*(?:(?P<before>[之以]?前)|[之以]?后|的?时候?"
        rf"|(?=[都也就]要|always))[,，]?(?P<duty>{_CLAUSE})",
        _duty,
    ),
)
