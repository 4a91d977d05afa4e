"""From rules in words to guards: a model drafts them, and code checks each against the lines that it read.

A few sentences need no model. Each of those forms must match a whole sentence, so that one with a condition
or an exception is declined.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..ask import Budget, ask, can_ask, is_ignored
from ..context import Context
from ..store.records import without_secrets
from ..text.display import one_line, shorten
from .call import Edit, GuardError, ToolCall
from .check import violates
from .kinds import is_valid, read_guards
from .shell.commands import runs_of
from .shell.programs import WRAPPERS
from .shell.scripts import TESTS, project_commands, resolve_runs

_MOST_SCRIPTS = 60
_RULES_A_CALL = 50
_NO_MODEL = (
    "With no model to ask, a guard is drafted only for a plain ban with no condition or exception, "
    "or for a run before a commit or a push."
)
_NO_TESTS = "No command that runs this project's tests was found; name it with --first-run."
_IGNORED = "Its words match `ignore_patterns`, so no model is shown it, and it has no plain form."
_NO_ANSWER = "The model gave no usable answer; `correction-memory doctor` says why."
_NO_GUARD = "The model found no guard that is faithful to this rule."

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
_MANAGER = "|".join(sorted({wrapper.split()[0] for wrapper in WRAPPERS if " " in wrapper}))  # As in `uv run`.
_PACKAGE_RUNNERS = ("python", "npx", "pnpx", "bunx", "uvx")
_ADVISING = rf"(?:^|[.,;:(—–] ?| - |，){_USE}"
_RECOMMENDED = rf"{_ADVISING}(`[^`]+`|{_BARE}(?: {_PROGRAM})?\b)"
_WANTED_RUNNER = (  # By its name alone: "use pnpm db:migrate" is no leave for all that pnpm can run.
    rf"{_ADVISING}`?({_MANAGER}|{'|'.join(_PACKAGE_RUNNERS)})`?(?![\w-]| (?!instead|not|never|rather)[\w-])"
)
_ANY_ROOT = "/project"


class Draft(NamedTuple):
    guards: list[dict[str, Any]]  # They have no level.
    uncovered: Sequence[str] = ()  # The parts of the rule that they leave unchecked.
    reason: str = ""  # Why there are none.
    by_model: bool = False  # A model answered, with guards or with none.


class DraftedRule(NamedTuple):
    line: int
    wording: str
    phrase: str  # It stands in that line exactly so.
    guards: list[dict[str, Any]]
    uncovered: list[str]


@dataclass
class Reading:
    """What is left of an answer once it has been checked. Each problem has the line that it concerns."""

    rules: list[DraftedRule] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)


@dataclass
class _Answer:
    rules: list[Any]  # One malformed rule must not void the others.


@dataclass
class _Rule:
    line: int
    rule: str = ""
    phrase: str = ""
    guards: Any = None
    uncovered: Any = None


def draft(
    context: Context,
    wordings: Sequence[str],
    root: str | None,
    *,
    budget: Budget | None = None,
    seconds: float = 60,
) -> list[Draft]:
    """Draft guards for each wording. `root` is their project, or None for rules that hold everywhere."""
    has_model = can_ask(context, "draft")
    drafts = []
    for start in range(0, len(wordings), _RULES_A_CALL):
        lines = dict(enumerate(map(one_line, wordings[start : start + _RULES_A_CALL]), 1))
        shown = {n: line for n, line in lines.items() if not is_ignored(context.store.settings, line)}
        data = question("Each line is one rule to guard.", shown, root)
        reading = read_lines(context, data, shown, budget, seconds) if has_model and shown else None
        for number, wording in lines.items():
            found = Draft([], reason=_NO_ANSWER if has_model else _NO_MODEL)
            if number not in shown:
                found = Draft([], reason=_IGNORED)
            elif reading:
                found = _draft_of(reading, number)
            if not found.guards and (literal := literal_guards(wording, root)):
                found = Draft(literal)
            elif not has_model and _requires_tests(wording):
                found = Draft([], reason=_NO_TESTS)
            drafts.append(found)
    return drafts


def _requires_tests(wording: str) -> bool:
    return any(TESTS in guard.get("first_run", ()) for guard in literal_guards(wording, None))


def _draft_of(reading: Reading, number: int) -> Draft:
    rules = [rule for rule in reading.rules if rule.line == number]
    if guards := [guard for rule in rules for guard in rule.guards]:
        return Draft(guards, [part for rule in rules for part in rule.uncovered], by_model=True)
    # An answer with no sound rule at all is no finding about this one.
    problems = [problem for line, problem in reading.problems if line == number or not reading.rules]
    if problems:
        return Draft([], reason=f"The model's draft was left out, since {problems[0]}.")
    return Draft([], reason=_NO_GUARD, by_model=True)


def question(about: str, lines: Mapping[int, str], root: str | None) -> str:
    """Return the data of a `draft` task. `about` is a sentence that says what the lines are."""
    numbered = "\n".join(f"{number}: {line}" for number, line in lines.items() if line.strip())
    return f"{_commands_section(root)}\n\n## The lines\n\n{about}\n\n{numbered}"


def read_lines(
    context: Context, data: str, lines: Mapping[int, str], budget: Budget | None, seconds: float
) -> Reading | None:
    """Ask a `question` about these lines. Return None if no model answers."""

    def is_useful(answer: _Answer) -> bool:
        reading = _reading_of(answer, lines)
        return not reading.problems or any(rule.guards for rule in reading.rules)

    answer = ask(context, "draft", data, _Answer, seconds=seconds, budget=budget, is_useful=is_useful)
    return _reading_of(answer, lines) if answer else None


def _reading_of(answer: _Answer, lines: Mapping[int, str]) -> Reading:
    from pydantic import TypeAdapter, ValidationError

    reading = Reading()
    for item in answer.rules:
        try:
            _check(TypeAdapter(_Rule).validate_python(item), lines, reading)
        except ValidationError:
            reading.problems.append((0, "it gave a rule in the wrong form"))
    return reading


def _check(rule: _Rule, lines: Mapping[int, str], reading: Reading) -> None:
    line = lines.get(rule.line, "").strip()
    if not line:
        reading.problems.append((rule.line, "it named a line that does not exist or is empty"))
        return
    phrase = _find_quote(rule.phrase, line) if rule.phrase.strip() else line
    if not phrase:
        reading.problems.append((rule.line, "it quoted words that are not in that line"))
        return
    wording = one_line(rule.rule) or line.removeprefix("- ")
    guards, refusals = checked(rule.guards, wording)
    reading.problems += [(rule.line, refusal) for refusal in refusals]
    uncovered = [one_line(str(rule.uncovered))] if rule.uncovered and guards else []
    if refusals and guards:
        uncovered.append("a part whose guard was refused")
    reading.rules.append(DraftedRule(rule.line, wording, phrase, guards, uncovered))


def _find_quote(quote: str, text: str) -> str:
    """Return the stretch of `text` that a model quoted, whatever it did to case, spaces and Markdown."""
    if quote in text:
        return quote
    words = re.findall(r"[^\W_]+", quote[:500])
    found = re.search(r"[\W_]{0,20}".join(words), text, re.IGNORECASE)
    return found[0] if found else ""


def checked(proposed: object, wording: str) -> tuple[list[dict[str, Any]], list[str]]:
    """Return those of a model's guards that can be enforced, and why each of the others cannot."""
    guards: list[dict[str, Any]] = []
    refusals = []
    for spec in proposed if isinstance(proposed, list) else filter(None, [proposed]):
        try:
            [guard] = read_guards([spec])
        except GuardError as error:
            refusals.append(f"its guard is not valid ({shorten(str(error), 120)})")
            continue
        guard.pop("level")  # Only the user chooses that.
        guard = allow_recommended(guard, wording)
        if without_secrets(guard) != guard:
            refusals.append("its guard holds a secret")
        elif stops_recommended(guard, wording):
            refusals.append("its guard would stop what the rule recommends")
        elif guard not in guards:
            guards.append(guard)
    return guards, refusals


def language_page() -> str:
    return _instructions().partition("## The language\n\n")[2]


def spec_page(root: str | None) -> str:
    """Return all that a model drafts from, but for the lines."""
    return f"{_instructions()}\n{_commands_section(root)}"


def _instructions() -> str:
    return Path(__file__).parents[1].joinpath("ask", "draft.md").read_text(encoding="utf-8")


def _commands_section(root: str | None) -> str:
    if not root:
        return "## This project's commands\n\nThe rules hold in every project, so none is listed."
    listed = list(project_commands(root).items())[:_MOST_SCRIPTS]
    lines = [f"- `{command}`: {shorten(without_secrets(body), 120)}" for command, body in listed]
    if tests := resolve_runs([TESTS], root):
        lines.insert(0, f'- "{TESTS}": ' + ", ".join(f"`{command}`" for command in tests))
    return "\n".join(["## This project's commands", "", *(lines or ["None was found."])])


def literal_guards(wording: str, root: str | None) -> list[dict[str, Any]]:
    """Return guards with no level, or none. `root` is None for a rule that holds everywhere."""
    sentence = " ".join(wording.replace("’", "'").split())
    if len(sentence) > _MAX_CHARACTERS:
        return []
    sentence = re.sub(r"(?<![/*])\*\*(?![/*])", "", sentence)
    sentence = re.sub(r"(?i)^(?:(?:important|critical): |please |no, )|(?<! )[.!。]+$", "", sentence)
    guards = [allow_recommended(guard, sentence) for guard in _read(sentence, root)]
    if not all(is_valid({"level": "ask", **guard}) for guard in guards):
        return []
    return [] if any(stops_recommended(guard, sentence) for guard in guards) else guards


def allow_recommended(guard: dict[str, Any], wording: str) -> dict[str, Any]:
    """For "use uv run pytest, not pytest", make the guard let through the form that the rule wants."""
    if "command" not in guard:
        return guard
    # "Use uv, not python" means `uv run python`, whereas "use uv, not pip" does not mean `uv run pip`.
    is_rival = re.match(rf"(?:{_MANAGER}|pip3?|npx)\b", guard["command"])
    bans_program = " " not in guard["command"] and guard.keys() <= {"level", "command", "except"}
    if (
        bans_program
        and not is_rival
        and (runner := re.search(_WANTED_RUNNER, wording, re.IGNORECASE | re.ASCII))
    ):
        return {**guard, "except_via": runner[1].lower()}
    for wanted in _recommended(wording):
        if wanted.endswith((" run", " exec")):
            wanted = f"{wanted} {guard['command']}"
        with suppress(GuardError):
            runs = runs_of(ToolCall(wanted, cwd=_ANY_ROOT), guard["command"])
            wrapper = next((run.wrapper.command for run in runs if run.wrapper), "")
            if " " in wrapper or wrapper in _PACKAGE_RUNNERS:  # Never `sudo` and its like.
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
