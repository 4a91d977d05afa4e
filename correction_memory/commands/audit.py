"""`audit` in a terminal, and `/reflect audit` in a chat, which runs the same command in the background."""

import re
import sys
import textwrap
import time
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Optional

import typer

from .. import background
from ..context import Context
from ..errors import CorrectionMemoryError, InvalidInputError
from ..guard.kinds import LEVELS
from ..history.audit import Audit, Options, audit_rules
from ..history.audit_report import Report, numbered
from ..history.instructions import SECONDS_A_CALL, loaded_files
from ..review.conversation import Conversation
from ..review.decide import Batch, Decision, Reviewer
from ..review.grammar import Clause
from ..review.intake import find_twin
from ..review.wording import where
from ..store import blocks, jsonl
from ..store.records import Record, changed, new_id
from ..store.scope import covers
from .common import AsJson, Days, is_interactive, open_context, print_json, progress, say, start_of_period
from .reply import Reply
from .screen import new_console

_CHOICES = "numbers such as 1-3 or 1,4, `broken` or `all`"
_WIDTH = 110
_CHAT_ROWS = 36
_ROWS_OF_THE_OFFER = 6
_CHAT_SECONDS = 12  # The reply must still fit in the 20 that a hook has.
_RESULT_SECONDS = 3600
_RUN = "audit-run"
_SHOWN = "audit-shown"  # The numbers mean what the user last saw, whatever has happened to the files since.


class Offer(NamedTuple):
    """A rule on the screen. With no guards, there is nothing to turn on for it."""

    record: Record
    twin: Optional[str]
    guards: list[dict[str, Any]]
    is_broken: bool

    @property
    def needs_judge(self) -> bool:
        return bool(self.guards) and all(guard.get("judge") for guard in self.guards)


def audit(
    call: typer.Context,
    paths: Annotated[
        Optional[list[str]],
        typer.Argument(metavar="[FILE]...", help="In place of the files that are loaded here."),
    ] = None,
    days: Days = None,
    in_full: Annotated[bool, typer.Option("--all", help="List every rule, on more than one screen.")] = False,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Ask no model; check plain rules only.")
    ] = False,
    as_json: AsJson = False,
    for_chat: Annotated[bool, typer.Option("--for-chat", hidden=True)] = False,
) -> None:
    """See which rules of your CLAUDE.md or AGENTS.md your agents break, and turn guards on for them."""
    context = open_context(call)
    if for_chat:
        _run_for_chat(context, jsonl.loads(sys.stdin.buffer.read().decode()))
        return
    options = Options(loaded_files(context), paths or [], start_of_period(context, days), not no_model)
    with progress("Starting") as show:
        found = audit_rules(context, options, say, show)
    report = Report(context, found, in_full=in_full)
    if as_json:
        print_json(report.as_json())
        return
    _print(report)
    offers = _offers(found)
    if not any(offer.guards for offer in offers):
        return
    if is_interactive():
        _ask_and_turn_on(context, offers)
    else:
        say("Nothing was changed. To turn guards on, run this in a terminal, or send /reflect audit.")


def _print(report: Report) -> None:
    console = new_console()
    if not console.is_terminal:
        print("\n".join(line.text for line in report.lines(_WIDTH, _CHAT_ROWS)))
        return
    for line in report.lines(console.width, console.height - _ROWS_OF_THE_OFFER):
        console.print(textwrap.fill(line.text, console.width, subsequent_indent=" " * 4), style=line.style)


def _offers(found: Audit) -> list[Offer]:
    return [
        Offer(
            finding.rule.record,
            finding.rule.twin,
            (finding.literal_guards or finding.guards) if finding.is_offered else [],
            finding.group in ("broken", "shared"),
        )
        for finding in found.findings
    ]


def _terms(offers: Sequence[Offer]) -> list[str]:
    terms = ["A guard asks you before such a call. Add `block` or `warn` for another level."]
    if judged := [number for number, offer in enumerate(offers, 1) if offer.needs_judge]:
        terms.append(
            f"`judge` turns the judge on for {numbered(judged)}. It costs a model call in each turn "
            "that it concerns."
        )
    return terms


def _ask_and_turn_on(context: Context, offers: Sequence[Offer]) -> None:
    print("\n".join(["", f"Turn guards on? Give {_CHOICES}, or Enter for none.", *_terms(offers)]))
    while True:
        try:
            answer = input("> ").strip()
        except EOFError:
            answer = ""
        if answer.lower() in ("", "n", "no", "none", "q"):
            say("Nothing was changed.")
            return
        try:
            say(f"{_turn_on(context, offers, answer)}\n`correction-memory undo` takes it back.")
            return
        except InvalidInputError as error:
            say(str(error))


def _chosen(offers: Sequence[Offer], answer: str) -> tuple[list[int], str]:
    """Return the numbers and the level that an answer such as "1-3, 5 block" names."""
    words = re.findall(r"[^\s,，#]+", re.sub(r"\s*[-–]\s*", "-", answer.lower()))
    level = next((word for word in words if word in LEVELS), "ask")
    on_offer = {number: offer for number, offer in enumerate(offers, 1) if offer.guards}
    numbers: set[int] = set()
    for word in [word for word in words if word not in (level, "and")] or ["broken"]:
        span = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", word)
        if word in ("broken", "y", "yes"):
            numbers.update(number for number, offer in on_offer.items() if offer.is_broken)
        elif word in ("all", "judge"):  # The judge costs calls, so it is never part of "all".
            numbers.update(
                number for number, offer in on_offer.items() if offer.needs_judge == (word == "judge")
            )
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(offers):
            if not span[2] and int(word) not in on_offer:
                raise InvalidInputError(f"Nothing was changed: rule {word} has no guard to turn on.")
            numbers.update(on_offer.keys() & range(int(span[1]), int(span[2] or span[1]) + 1))
        else:
            raise InvalidInputError(
                f"Nothing was changed: {word[:20]!r} is not on the list. Give {_CHOICES}."
            )
    if not numbers:
        raise InvalidInputError("Nothing was changed: none of those has a guard that is still off.")
    return sorted(numbers), level


def _turn_on(context: Context, offers: Sequence[Offer], answer: str) -> str:
    """Make each chosen rule a live one with its guards, in one batch that one `undo` takes back."""
    numbers, level = _chosen(offers, answer)
    reviewer = Reviewer(context)
    with context.store.transaction("audit") as transaction:
        guards: dict[str, list[dict[str, Any]]] = {}  # Two files may state one rule.
        for offer in (offers[number - 1] for number in numbers):
            record = transaction.get(offer.twin or offer.record["id"]) or find_twin(transaction, offer.record)
            if not record:
                record = offer.record
            elif record["id"] != offer.twin and not covers(record, offer.record):
                record = changed(offer.record, id=new_id())
            record = transaction.put(blocks.as_written(record, offer.record))
            guards.setdefault(record["id"], []).extend({**guard, "level": level} for guard in offer.guards)
        decisions = [Decision(action="approve", ids=[key], guard=each) for key, each in guards.items()]
        outcomes = Batch(reviewer, transaction).run(decisions)
    context.note_write()
    places = " or ".join(dict.fromkeys(where(outcome.record) for outcome in outcomes))
    return (
        f"Guards are on at `{level}` for {numbered(numbers)}, {places}, until you drop them.\n"
        "Your files are unchanged. Agents that do not load them now get these rules too."
    )


def run_audit(conversation: Conversation, clause: Clause) -> Reply:
    """Answer `/reflect audit`. A model may take longer than a hook has, so the user may have to ask again."""
    context = conversation.context
    words = clause.text
    if choice := re.fullmatch(r"(?is)on\b(.*)|((?:\d+|all|broken|judge)(?:[\s,–-].*)?)", words):
        shown = context.session.get(_SHOWN)
        if shown is None:
            raise InvalidInputError("Nothing was changed: send `/reflect audit` first, to see the rules.")
        done = _turn_on(context, [Offer(*offer) for offer in shown], choice[1] or choice[2] or "")
        return Reply(f"{done}\n`/reflect undo` takes it back.")
    if not _is_under_way(context.session.get(_RUN), words):
        _start(context, words)
    deadline = time.monotonic() + _CHAT_SECONDS
    while not (run := context.session.get(_RUN))["is_done"] and time.monotonic() < deadline:
        time.sleep(0.05)
    if not run["is_done"]:
        again = f"/reflect audit {run['words']}".strip()
        waiting = f"{run['stage']}. It goes on in the background: send `{again}` in a minute for the result."
        return Reply("\n".join([*run["said"], waiting]))
    context.session.take(_RUN)
    if run["offers"]:
        context.session.set(_SHOWN, run["offers"])
    return Reply("\n".join(run["lines"]))


def _is_under_way(run: Optional[dict[str, Any]], words: str) -> bool:
    """A run whose result has not been shown counts too. One that has long been silent was killed."""
    if not run:
        return False
    if run["is_done"]:
        return bool(run["words"] == words and time.time() - run["at"] < _RESULT_SECONDS)
    return bool(time.time() - run["at"] < 2 * SECONDS_A_CALL)


def _start(context: Context, words: str) -> None:
    text = re.sub(r"(?<!\S)[—–]", "--", words)
    period = re.search(r"--days[ =]([1-9]\d{0,4})\b", text)
    given = (text.replace(period[0], "") if period else text).split()
    flags = {word for word in given if word.startswith("-")}
    if unknown := flags - {"--all", "--no-model"}:
        raise InvalidInputError(
            f"{min(unknown)[:20]} is not understood; an audit takes files, --all, --no-model, and "
            "--days with a number."
        )
    files = [word.removeprefix("@") for word in given if word not in flags]
    since = start_of_period(context, int(period[1]) if period else None)
    request = {
        "host": context.host,
        "session": context.session.id,
        "has_project": bool(context.project),
        "options": Options(loaded_files(context), files, since, "--no-model" not in flags),
        "in_full": "--all" in flags,
    }
    run = {"words": words, "at": time.time(), "is_done": False, "said": [], "stage": "The audit has started"}
    context.session.set(_RUN, run)
    if not context.session.get(_RUN):
        raise InvalidInputError("The workspace cannot be written; `correction-memory doctor` says why.")
    background.start(context, ["audit", "--for-chat"], jsonl.dumps(request))


def _run_for_chat(context: Context, request: dict[str, Any]) -> None:
    """Leave the progress, and then the result, in a note of the chat's session."""
    context.host = request["host"]
    context.join(request["session"])
    if not request["has_project"]:
        context.project = None
    run = context.session.get(_RUN)

    def note(**fields: object) -> None:
        run.update(fields, at=time.time())
        context.session.set(_RUN, run)

    def watch(label: str, done: int, total: int) -> None:
        if label not in run["stage"] or time.time() - run["at"] > 1:
            note(stage=f"{label}: {done} of {total} done")

    lines = ["The audit stopped on a fault. `correction-memory audit` in a terminal shows it."]
    offers: list[Offer] = []
    try:
        found = audit_rules(
            context, Options(*request["options"]), lambda said: note(said=[*run["said"], said]), watch
        )
        report = Report(context, found, in_full=request["in_full"])
        lines = [*run["said"], *(line.text for line in report.lines(_WIDTH, _CHAT_ROWS))]
        offers = _offers(found)
        if any(offer.guards for offer in offers):
            lines += ["", f"To turn guards on, send `/reflect audit on` and {_CHOICES}.", *_terms(offers)]
    except (CorrectionMemoryError, OSError) as error:
        lines = [str(error)]
    finally:
        note(is_done=True, lines=lines, offers=offers)
