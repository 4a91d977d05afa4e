"""Read a duty that is tied to an event: "run X before you commit", "when you change A, update B"."""

from __future__ import annotations

from . import idioms
from .bans import Reading, forbidden
from .checks import PURPOSE, named_checks
from .idioms import Guard
from .phrasing import LIST_SEPARATOR, clauses, pattern, shown
from .qualifiers import any_of, globs_in
from .targets import path_at
from .toolchain import Toolchain

_ASK = (
    r"(?:always |you must |you should )?(?:ask|check with|confirm|(?:get|wait for|ask for) (?:my |user )?"
    r"(?:approval|permission|confirmation|ok|go[- ]ahead))(?: with)?(?: me| the user)?(?: first)?"
    r"|[都要先必须]*(?:问|询问|征求).{0,6}"
)
_DOER = r"^(?:(?:you(?:'ve|'re)?|we|have|are|any|every|each|a|doing|making|need|want|to) |每次|在)*"
_FINISH = (
    r"(?:finish|complet|end|hand)\w*(?: (?:up|off|over|back|work|(?:a|the|any|your) (?:task|turn|work)))?"
    r"|done|finished"
    r"|(?:say|tell|claim|report|declar|call|consider|mark)[\w' \"\U000f0000-\U000ffffd]*|(?:说|宣布)?完成"
    r"(?:任务)?"
)
_CHANGE = (
    r"(?:(?:chang|edit|modify|touch|updat|bump|writ)(?:e|ed|es|s|ing)?\b|modifications?|(?:make )?"
    r"(?:code )?changes?"
    r"|add(?:ing)?[\w ]{0,30}? (?=to |in ))\s*(?:(?:to|in|of) )?|(?:修改|改动|改)[完了]?"
)
_ANY_CODE = r"(?:(?:any|the|some) )?(?:code|files?|source(?: code| files)?|anything|something)?|代码"
_UPDATE = (
    r"(?:(?:always|also|then|you|must|should|need to) )*(?:(?:update|bump|edit|change|mirror it in) "
    r"|(?:add|an?) [\w ]{0,30}?(?:to|in) |(?:be )?(?:reflect|mirror|document|record)(?:ed| it) in )"
    r"|[都也要必须同步时]*(?:更新|修改|改)"
)


def tied(duty: str, link: str, event: str, tools: Toolchain, earlier: str) -> Reading:
    """`link` is "before" or "after". `earlier` is what the sentence said first, which "it" may point to."""
    duty, event = duty.strip(), pattern(f"{_DOER}| {PURPOSE}").sub("", event.strip())
    if pattern(_ASK).fullmatch(duty):
        return forbidden(f"{event} without asking", tools)
    is_finish = pattern(_FINISH).fullmatch(event)
    if link == "before" and not is_finish:
        checks, deeds = named_checks(duty, tools), forbidden(event, tools)
        runs = [guard for guard in deeds.guards if "command" in guard]
        guards = [{**guard, "first_run": check} for guard in runs for check in checks.commands]
        return Reading(guards, checks.missed + deeds.missed)
    edit = _all_code() if is_finish else _edit(event, earlier)
    if not edit:
        return Reading([], [])
    if update := pattern(_UPDATE).match(duty):
        files = pattern(r"\s*(?:too|as well|accordingly|to match|in the same \w+)$").sub(
            "", duty[update.end() :]
        )
        items = {item: globs_in(item) for item in pattern(LIST_SEPARATOR).split(files)}
        groups = [globs for globs in items.values() if globs]
        if pattern(r"\bor\b|或").search(files):
            groups = [globs] if (globs := globs_in(files)) else []
        missed = [shown(item) for item, globs in items.items() if not globs]
        return Reading([{**edit, "then_edit": globs} for globs in groups], missed)
    checks = named_checks(duty, tools)
    return Reading([{**edit, "then_run": check} for check in checks.commands], checks.missed)


def _all_code() -> Guard:
    return {"path": "*", "except": [*idioms.DOCUMENTS, "*.txt"]}


def _edit(event: str, earlier: str) -> Guard | None:
    """The guard that fires on the edit which the event names."""
    if passive := pattern(r"(.+?) (?:changes|is (?:changed|modified|edited|updated))").fullmatch(event):
        event = f"change {passive[1]}"
    if not (change := pattern(_CHANGE).match(event)):
        return None
    what = pattern(r"^(?:(?:any|an?|the) )?(?:(?:files?|anything|code) (?:in|under) )?").sub(
        "", event[change.end() :]
    )
    if pattern(_ANY_CODE).fullmatch(what.strip()):
        return _all_code()
    if what == "it":
        words = [word for clause in clauses(earlier) for word in clause.split()]
        paths = [found[0] for word in words if (found := path_at(word))]
        what = f"{'version in ' * ('version' in words)}{paths[0]}" if len(paths) == 1 else ""
    version = pattern(r"version(?: number)? in ").match(what)
    globs = globs_in(what[version.end() :] if version else what)
    return {"path": any_of(globs), **({"regex": r"(?i)version"} if version else {})} if globs else None
