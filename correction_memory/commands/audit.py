import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Optional

import typer
from rich.console import Console
from rich.progress import Progress

from ..context import Context
from ..errors import InvalidInputError
from ..history import auditing
from ..history.audit import Audit, count_breaks
from ..history.audit_words import Words
from ..text.times import DAY, to_iso
from .audit_screen import report
from .common import AsJson, is_interactive, open_context, print_json, say, warn
from .screen import new_console


def audit(
    call: typer.Context,
    paths: Annotated[
        Optional[list[str]],
        typer.Argument(metavar="[FILE]...", help="In place of the files that are loaded here."),
    ] = None,
    days: Annotated[Optional[float], typer.Option(metavar="N", help="Only the last N days.")] = None,
    as_json: AsJson = False,
) -> None:
    """See which rules of your CLAUDE.md or AGENTS.md your agents break."""
    if days is not None and not days > 0:
        raise InvalidInputError("--days takes a number above 0.")
    context = open_context(call)
    found, problems = auditing.read_rules(context, paths or [])
    warn(problems)
    with _progress() as watch:
        since = max(0, context.store.now() - days * DAY) if days else 0
        found.covered = count_breaks(
            context.store.settings, context.histories(), found.rules, since, watch=watch
        )
    found.rank()
    if as_json:
        print_json(_as_json(found))
        return
    new_console().print(report(found, Words(context.cwd, context.home)))
    if not any(rule.guards and not rule.is_on for rule in found.rules):
        return
    if is_interactive():
        _offer(context, found)
    else:
        say("Nothing was changed. To turn guards on, run this in a terminal, or send /reflect audit.")


def _offer(context: Context, found: Audit) -> None:
    print(f"Turn guards on? Give {auditing.CHOICES}; Enter for none.")
    print("They ask you before such a call. Add `block` or `warn` for another level.")
    while True:
        try:
            answer = input("> ").strip()
        except EOFError:
            answer = ""
        if answer.lower() in ("", "n", "no", "none", "q"):
            return say("Nothing was changed.")
        try:
            rules, level = auditing.chosen(found.rules, answer)
            return say(
                auditing.turn_on(context, rules, level)
                + "\n`correction-memory undo` takes it back." * bool(rules)
            )
        except InvalidInputError as error:
            say(str(error))


def _as_json(found: Audit) -> dict[str, object]:
    rules = [
        {
            "text": rule.record["correction"],
            "file": rule.file,
            "line": rule.line,
            "guards": [{"level": "ask", **guard} for guard in rule.guards],
            "broken": rule.broken,
            "last_broken": to_iso(rule.last) if rule.broken else None,
            "example": rule.example or None,
            "uncovered": rule.uncovered,
        }
        for rule in found.rules
    ]
    return {
        "rules": rules,
        "contradictions": [[{"file": r.file, "line": r.line} for r in pair] for pair in found.contradictions],
        "missing": [{"file": path, "line": line, "name": name} for path, line, name in found.stale],
        "tokens": found.tokens,
        "covered": found.covered,
    }


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Replaying past sessions", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
