"""The few sentences whose guards need no model. Each form must match a whole sentence, so that one with a
condition or an exception is declined.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .call import Edit, GuardError, ToolCall
from .check import validate, violates
from .shell.commands import wrapper_around
from .toolchain import TESTS, resolve_runs

_MAX_CHARACTERS = 400
# None of these is also an ordinary word, or a likely name in code.
_PROGRAM = (
    "(?:git|gh|npm|npx|pnpm|yarn|bunx?|pip[3x]?|uv|poetry|pipenv|conda|cargo|docker|podman|kubectl|helm"
    "|terraform|pulumi|prisma|brew|apt(?:-get)?|gradle|mvn|sudo|rm|grep|rg|sed|awk|curl|wget|chmod|pkill"
    "|killall|rsync|python3?|pytest|rspec|tsc|eslint|mypy|ruff|jest|vitest|tox|(?:make|go|bundle)(?= ))"
)
_SUBCOMMAND = (
    "add|apply|build|check|checkout|ci|clean|clippy|commit|compose|delete|deploy|destroy|down|fmt|install"
    "|lint|merge|migrate|pip|prune|publish|pull|push|rebase|reset|restore|stash|test|up|vet"
)
_BARE = rf"{_PROGRAM}(?: (?:{_SUBCOMMAND}|(?:run|exec) [\w:-]+|--?\w[\w-]*|\.))*"
_COMMAND = rf"(?:`[^`]+`|{_BARE})"
_COMMANDS = rf"{_COMMAND}(?:(?:,? n?or |, ){_COMMAND})*"
_NEVER = r"(?:(?:never|do not|don'?t|you must not|stop(?= \w+ing))(?: ever)? |不要|别|禁止)"
_USE = r"(?:(?:always |only |we )?(?:use|run) |使?用 ?)"
_OTHER = r"(?:`[^`]+`|[\w-]+)"
_INSTEAD = rf"(?:(?:[,;.:，]| ?[-–—(]) ?{_USE}(?:{_COMMAND}|{_OTHER})(?: instead)?\)?)?"
_HERE = r"(?: here| in this (?:repo|repository|project))?"
_EVENT = r"(?:you |every |each |any |a )?`?(?:git )?(?P<event>commit|push)(?:t?ing|s)?`?"
_TESTS = r"(?:all )?(?:the )?(?:tests|test suite)|测试"
_CHECK = rf"(?:always |you must )?run (?P<check>{_TESTS}|{_COMMAND}(?:(?:,? and |, ){_COMMAND})*)"

_BANS = (
    rf"{_NEVER}(?:(?P<run>run |running |运行 ?)|use |using |使?用 ?)?"
    rf"(?P<banned>{_COMMANDS}){_HERE}{_INSTEAD}",
    rf"{_USE}(?:{_COMMAND}|{_OTHER})[,，]? ?(?:not|never|instead of|rather than|不要用|而不是) ?"
    rf"(?P<banned>{_COMMANDS}){_HERE}",
)
_FORCE_PUSH = rf"{_NEVER}force[- ]push(?:ing)?"
_PUSH = rf"{_NEVER}(?P<event>commit|push) (?:directly )?to `?(?P<branch>main|master)`?(?: directly)?"
_EDIT = (
    rf"{_NEVER}(?:(?:edit|modify|touch|change) (?:(?:any )?(?:files?|anything) (?:in|under) )?|修改 ?)"
    r"(?P<path>`[^`\s]+`|[\w.*/-]+)(?: directly| manually| by hand| ?目录)?"
)
_FIRST_RUNS = (
    rf"{_CHECK} before {_EVENT}",
    rf"before {_EVENT}[,:] {_CHECK}",
    rf"(?P<event>提交|推送)之?前[先要]*(?:跑|运行) ?(?P<check>{_TESTS}|{_COMMAND})",
)
# Any other name, such as `Next.js` or `.length`, is a path only if the project has it.
_FILE = r".*/(?:\**|.*\.\w+)|\*.*|\.(?:env|git)[\w.*-]*|.*\.(?:json|lock|ya?ml|toml|md|sql|sum)"
_NO_COMMAND = r"^[A-Z]{2,} | \.\.\.|…"  # A statement of SQL, or a command with a gap in it.
# A ban on the key does not mean these, which change nothing.
_HARMLESS = {
    "npm": ["npm view", "npm info", "npm whoami", "npm ls", "npm --version"],
    "pip": ["pip list", "pip show"],
    "git stash": ["git stash list", "git stash show"],
}
_RECOMMENDED = rf"(?:^|[.,;:(—–] ?| - |，){_USE}(`[^`]+`|{_BARE}(?: {_PROGRAM})?\b)"
_PACKAGE_RUNNERS = ("python", "npx", "pnpx", "bunx", "uvx")
_ANY_ROOT = "/project"


def literal_guards(wording: str, root: str | None) -> list[dict[str, Any]]:
    """Return guards with no level, or none. `root` is None for a rule that holds everywhere."""
    sentence = " ".join(wording.replace("’", "'").split())
    if len(sentence) > _MAX_CHARACTERS:
        return []
    sentence = re.sub(r"(?<![/*])\*\*(?![/*])", "", sentence)
    sentence = re.sub(r"(?i)^(?:(?:important|critical): |please |no, )|(?<! )[.!。]+$", "", sentence)
    guards = [allow_recommended(guard, sentence) for guard in _read(sentence, root)]
    try:
        for guard in guards:
            validate({"level": "ask", **guard})
    except GuardError:
        return []
    return [] if any(stops_recommended(guard, sentence) for guard in guards) else guards


def allow_recommended(guard: dict[str, Any], wording: str) -> dict[str, Any]:
    """For "use uv run pytest, not pytest", make the guard let through the form that the rule wants."""
    if "command" not in guard:
        return guard
    for wanted in _recommended(wording):
        if wanted.endswith((" run", " exec")):
            wanted = f"{wanted} {guard['command']}"
        with suppress(GuardError):
            wrapper = wrapper_around(ToolCall(wanted, cwd=_ANY_ROOT), guard["command"])
            if wrapper and (" " in wrapper or wrapper in _PACKAGE_RUNNERS):  # Never `sudo` and its like.
                return {**guard, "except_via": wrapper}
    return guard


def stops_recommended(guard: dict[str, Any], wording: str) -> bool:
    """Tell whether an outright ban would stop what its own rule says to use."""
    if not guard.keys() <= {"level", "command", "path", "text", "regex", "except", "except_via"}:
        return False
    calls = (ToolCall(wanted, [Edit(wanted, wanted)], cwd=_ANY_ROOT) for wanted in _recommended(wording))
    try:
        return any(violates({"level": "ask", **guard}, call) for call in calls)
    except GuardError:
        return False


def _recommended(wording: str) -> list[str]:
    return [wanted.strip("`") for wanted in re.findall(_RECOMMENDED, wording, re.IGNORECASE | re.ASCII)]


def _read(sentence: str, root: str | None) -> Iterator[dict[str, Any]]:
    if found := _match(sentence, *_BANS):
        commands = _commands(found["banned"])
        # After "use", a name in backticks may well be code.
        are_programs = all(re.match(rf"{_PROGRAM}(?: |$)", each) for each in commands)
        is_unfit = any(re.search(_NO_COMMAND, each) for each in commands)
        if (are_programs or found.groupdict().get("run")) and not is_unfit:
            for command in commands:
                harmless = {"except": _HARMLESS[command]} if command in _HARMLESS else {}
                yield {"command": command, **harmless}
    elif _match(sentence, _FORCE_PUSH):
        yield {"command": "git push --force"}
    elif found := _match(sentence, _PUSH):
        yield {"command": f"git {found['event'].lower()}", "branch": found["branch"]}
    elif found := _match(sentence, _EDIT):
        path = found["path"].strip("`").removeprefix("./")
        if re.fullmatch(_FILE, path) or (root and os.path.exists(os.path.join(root, path))):
            yield {"path": f"{path}**" if path.endswith("/") else path}
    elif found := _match(sentence, *_FIRST_RUNS):
        event = "git commit" if found["event"].lower() in ("commit", "提交") else "git push"
        for check in [TESTS] if _match(found["check"], _TESTS) else _commands(found["check"]):
            if not root or resolve_runs([check], root):
                # `go test ./...` is still run when it is run on one package.
                yield {"command": event, "first_run": [re.sub(r" (?:\.|\./\.\.\.)$", "", check)]}


def _match(text: str, *forms: str) -> re.Match[str] | None:
    found = (re.fullmatch(form, text, re.IGNORECASE | re.ASCII) for form in forms)
    return next(filter(None, found), None)


def _commands(listed: str) -> list[str]:
    named = re.findall(rf"`[^`]+`|\b{_BARE}(?![\w-])", listed, re.IGNORECASE | re.ASCII)
    return [command.strip() for each in named for command in each.strip("`").split("&&")]
