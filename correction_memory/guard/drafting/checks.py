"""Read a duty to run something: "run the tests and `make lint`", "the build must be green"."""

from __future__ import annotations

from typing import NamedTuple

from . import idioms
from .phrasing import LIST_SEPARATOR, SPAN, literal, pattern, shown
from .targets import command_at
from .toolchain import Toolchain

PURPOSE = r"to (?:make sure|ensure|check|verify|confirm|catch|avoid|regenerate|update) .*"
_LEAD = (
    r"(?:(?:always|also|first|then|you|we|must|should|need to|have to|make sure|ensure|verify|check that"
    r"|that|the|an?|have|you've"
    r"|all|full|whole|our|((?:re-?)?run(?:ning)?|execute|ran|do|doing|pass(?:ing)?)"
    r"|((?:re)?(?:build|generate|format|compile|check|lint|test|back|validate|verify)[\w ]{0,30}? "
    r"(?:with|using|via|by running))) "
    r"|always|都|要|先|必须|一定|务必|需要|请|(跑|运行|执行)(?:一下|一遍|过)?)*\s*"
)
_CLOSE = (
    r"(?:\s*(?:first|again|locally|too|yourself|once|successfully|it|them|the code|on "
    r"(?:it|them|the \w+ files)"
    r"|(?:must|should|has to|have to|needs? to|is|are|be|all|still|has|have|been|run)\b"
    rf"|pass(?:es|ed)?|green|clean|succeeds?|{PURPOSE}"
    r"|通过|一下|一遍))*\s*"
)


class Checks(NamedTuple):
    commands: list[list[str]]  # each must be run, as any one of its members
    missed: list[str]


def named_checks(duty: str, tools: Toolchain) -> Checks:
    found = Checks([], [])
    is_run, is_alternative = False, False
    for index, item in enumerate(pattern(f"({LIST_SEPARATOR}|, (?:and |then )?| then )").split(duty)):
        if index % 2:
            is_alternative = item.strip() in ("or", "或", "或者")
            continue
        lead = pattern(_LEAD).match(item)
        assert lead, "every part of the pattern is optional"
        is_run = is_run or any(lead.groups()) or bool(pattern(r"\b(?:pass|green|succeed)").search(item))
        checks = _checks_at(item[lead.end() :], is_run, tools)
        if checks and is_alternative and found.commands:
            found.commands[-1] = found.commands[-1] + checks[0]
        elif checks:
            found.commands.extend(checks)
        elif is_alternative:  # Either would do, and one of them cannot be seen.
            return Checks([], [shown(duty)])
        else:
            found.missed.append(shown(item))
    return found


def _checks_at(phrase: str, is_run: bool, tools: Toolchain) -> list[list[str]]:
    if (chain := pattern(f"({SPAN}){_CLOSE}").fullmatch(phrase)) and "&&" in literal(chain[1]):
        links = [command_at(f"`{link.strip()}`", "run") for link in literal(chain[1]).split("&&")]
        return [[_core(link[0])] for link in links if link and not link[0].startswith("cd ")]
    command = command_at(phrase, "run" if is_run else "")
    if command and pattern(_CLOSE).fullmatch(command[1]):
        return [[_core(command[0])]]
    for job, name in idioms.JOBS.items():
        if pattern(f"(?:{name}){_CLOSE}").fullmatch(phrase) and job in tools.jobs:
            return [tools.jobs[job]]
    return []


def _core(command: str) -> str:
    """`go test ./...` is still run when it is run on one package, and `uv run pytest` without uv."""
    return pattern(r"^(?:uv run|poetry run|npx|bundle exec) (?=\w)| (?:\.|\./\.\.\.)$").sub("", command)
