"""From rules in words to guards: a model drafts them, and code checks each against the lines that it read."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from ..ask import Budget, ask, can_ask
from ..context import Context
from ..store.records import without_secrets
from ..text.display import one_line, shorten
from .call import GuardError
from .literal import allow_recommended, literal_guards, stops_recommended
from .spec import read_guards
from .toolchain import TESTS, resolve_runs, scripts

_MOST_SCRIPTS = 60
_RULES_A_CALL = 50
_NO_MODEL = (
    "With no model to ask, a guard is drafted only for a plain ban with no condition or exception, "
    "or for a run before a commit or a push."
)
_NO_ANSWER = "The model gave no usable answer; `correction-memory doctor` says why."
_NO_GUARD = "The model found no guard that is faithful to this rule."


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


class _Answer(BaseModel):
    rules: list[Any]  # One malformed rule must not void the others.


class _Rule(BaseModel):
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
        data = question("Each line is one rule to guard.", lines, root)
        reading = read_lines(context, data, lines, budget, seconds) if has_model else None
        for number, wording in lines.items():
            found = Draft([], reason=_NO_ANSWER if has_model else _NO_MODEL)
            if reading:
                found = _draft_of(reading, number)
            if not found.guards and (literal := literal_guards(wording, root)):
                found = Draft(literal)
            drafts.append(found)
    return drafts


def _draft_of(reading: Reading, number: int) -> Draft:
    rules = [rule for rule in reading.rules if rule.line == number]
    if guards := [guard for rule in rules for guard in rule.guards]:
        return Draft(guards, [part for rule in rules for part in rule.uncovered], by_model=True)
    problems = [problem for line, problem in reading.problems if line == number]
    if problems:
        return Draft([], reason=f"The model's draft was left out, since {problems[0]}.")
    return Draft([], reason=_NO_GUARD, by_model=True)


def question(about: str, lines: Mapping[int, str], root: str | None) -> str:
    """Return the data of a `draft` task. `about` is a sentence that says what the lines are."""
    numbered = "\n".join(f"{number}: {line}" for number, line in lines.items() if line.strip())
    return f"{_project_commands(root)}\n\n## The lines\n\n{about}\n\n{numbered}"


def read_lines(
    context: Context, data: str, lines: Mapping[int, str], budget: Budget | None, seconds: float
) -> Reading | None:
    """Ask a `question` about these lines. Return None if no model answers."""
    answer = ask(context, "draft", data, _Answer, seconds=seconds, budget=budget)
    if answer is None:
        return None
    reading = Reading()
    for item in answer.rules:
        try:
            _check(_Rule.model_validate(item), lines, reading)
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
    return f"{_instructions()}\n{_project_commands(root)}"


def _instructions() -> str:
    return resources.files("correction_memory.ask").joinpath("draft.md").read_text(encoding="utf-8")


def _project_commands(root: str | None) -> str:
    if not root:
        return "## This project's commands\n\nThe rules hold in every project, so none is listed."
    listed = list(scripts(root).items())[:_MOST_SCRIPTS]
    lines = [f"- `{command}`: {shorten(without_secrets(body), 120)}" for command, body in listed]
    if tests := resolve_runs([TESTS], root):
        lines.insert(0, f'- "{TESTS}": ' + ", ".join(f"`{command}`" for command in tests))
    return "\n".join(["## This project's commands", "", *(lines or ["None was found."])])
