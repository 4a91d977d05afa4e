"""`audit` in a terminal, and `/reflect audit` in a chat, which runs the same command in the background."""

import os
import re
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError
from ..guard import LEVELS, is_on
from ..history.audit import Audit, Options, audit_rules
from ..history.audit_report import Report, numbered
from ..history.instructions import loaded_files
from ..review.conversation import Conversation
from ..review.decide import Batch, Decision, Reviewer
from ..review.grammar import Clause
from ..review.guarding import copies_of, is_guarded, with_copies
from ..review.intake import find_twin
from ..review.wording import where
from ..store import blocks
from ..store.records import Record, changed, new_id
from ..store.scope import covers
from ..store.sessions import Note
from .behind_chat import Tell, follow, serve
from .common import (
    AsJson,
    Days,
    Show,
    is_interactive,
    new_console,
    open_context,
    print_json,
    progress,
    say,
    start_of_period,
)
from .reply import Reply

_CHOICES = "numbers such as 1-3 or 1,4, `broken` or `all`"
_WIDTH = 110
_CHAT_ROWS = 36
_ROWS_OF_THE_OFFER = 6


class Offer(NamedTuple):
    """A rule on the screen. With no guards, there is nothing to turn on for it."""

    record: Record
    twin: Optional[str]
    guards: list[dict[str, Any]]
    is_broken: bool
    is_on: bool
    is_risky: bool = False  # Only its own number turns it on.

    @property
    def can_be_turned_on(self) -> bool:
        return bool(self.guards) and not self.is_on

    @property
    def needs_judge(self) -> bool:
        return bool(self.guards) and all(guard.get("judge") for guard in self.guards)


class _Shown(NamedTuple):
    """The numbers mean what the user last saw, whatever has happened to the files since."""

    offers: list[Any]


_SHOWN = Note("audit-shown", _Shown)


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
        serve(context, "audit", partial(_audit_for_chat, context))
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
    if not any(offer.can_be_turned_on for offer in offers):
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
            [] if finding.is_refuted else finding.literal_guards or finding.guards,
            finding.group in ("broken", "shared"),
            finding.is_on,
            finding.is_risky,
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
    if risky := [number for number, offer in enumerate(offers, 1) if offer.is_risky]:
        terms.append(f"To take the draft for {numbered(risky)} anyway, give its own number.")
    return terms


def _ask_and_turn_on(context: Context, offers: Sequence[Offer]) -> None:
    lines = [f"Turn guards on? Give {_CHOICES}, or Enter for none.", *_terms(offers)]
    if max(map(len, lines)) > (width := new_console().width):
        lines = textwrap.wrap(" ".join(lines), width)
    print("\n".join(["", *lines]))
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


def _chosen(offers: Sequence[Offer], answer: str) -> tuple[list[int], Optional[str]]:
    """Return the numbers and any level that an answer such as "1-3, 5 block" names."""
    words = re.findall(r"[^\s,，#]+", re.sub(r"\s*[-–]\s*", "-", answer.lower()))
    level = next((word for word in words if word in LEVELS), None)
    on_offer = {at: offer for at, offer in enumerate(offers, 1) if offer.guards and not offer.is_risky}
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
            if span[2]:
                numbers.update(on_offer.keys() & range(int(span[1]), int(span[2]) + 1))
            elif offers[int(word) - 1].guards:
                numbers.add(int(word))
            else:
                raise InvalidInputError(f"Nothing was changed: rule {word} has no guard to turn on.")
        else:
            raise InvalidInputError(
                f"Nothing was changed: {word[:20]!r} is not on the list. Give {_CHOICES}."
            )
    if not numbers:
        raise InvalidInputError("Nothing was changed: none of those has a guard on offer.")
    return sorted(numbers), level


def _turn_on(context: Context, offers: Sequence[Offer], answer: str) -> str:
    """Make each chosen rule a live one with its guards, in one batch that one `undo` takes back.

    A rule that has guards by now keeps them, whatever was on the screen.
    """
    numbers, level = _chosen(offers, answer)
    reviewer = Reviewer(context)
    with context.store.transaction("audit") as transaction:
        decisions: dict[str, Decision] = {}  # Two files may state one rule.
        for offer in (offers[number - 1] for number in numbers):
            record = transaction.get(offer.twin or offer.record["id"]) or find_twin(transaction, offer.record)
            if not record:
                record = offer.record
            elif record["id"] != offer.twin and not covers(record, offer.record):
                record = changed(offer.record, id=new_id())
            record = with_copies(record, copies_of(record, transaction.all()))
            record = transaction.put(blocks.as_written(record, offer.record))
            wanted = level or (None if is_guarded(record) else "on")
            decision = Decision(action="approve", ids=[record["id"]], guard=[], level=wanted)
            decision = decisions.setdefault(record["id"], decision)
            if not record["guards"]:
                decision.guard.extend(offer.guards)
        outcomes = Batch(reviewer, transaction).run(list(decisions.values()))
    places = " or ".join(dict.fromkeys(where(outcome.record) for outcome in outcomes))
    in_force = {guard["level"] for outcome in outcomes for guard in outcome.record["guards"] if is_on(guard)}
    levels = " or ".join(f"`{each}`" for each in LEVELS if each in in_force)
    return (
        f"Guards are on at {levels} for {numbered(numbers)}, {places}, until you drop them.\n"
        "Your files are unchanged. Agents that do not load them now get these rules too."
    )


def run_audit(conversation: Conversation, clause: Clause) -> Reply:
    """Answer `/reflect audit`. A model may take longer than a hook has, so the user may have to ask again."""
    context = conversation.context
    words = clause.text
    if choice := re.fullmatch(r"(?is)on\b(.*)|((?:\d+|all|broken|judge)(?:[\s,–-].*)?)", words):
        if not (shown := _SHOWN.get(context.session)):
            raise InvalidInputError("Nothing was changed: send `/reflect audit` first, to see the rules.")
        done = _turn_on(context, [Offer(*offer) for offer in shown.offers], choice[1] or choice[2] or "")
        return Reply(f"{done}\n`/reflect undo` takes it back.")
    run = follow(context, "audit", f"/reflect audit {words}".strip(), _request_in(context, words))
    if run.result:
        _SHOWN.set(context.session, _Shown(run.result))
    return Reply(run.text())


def _request_in(context: Context, words: str) -> tuple[Options, bool]:
    """Return the options, and whether every rule is to be listed."""
    text = re.sub(r"(?<!\S)[—–]", "--", words)
    period = re.search(r"--days[ =](\d{1,5}(?:\.\d+)?)(?!\S)", text)
    given = (text.replace(period[0], "") if period else text).split()
    flags = {word for word in given if word.startswith("-")}
    if unknown := flags - {"--all", "--no-model"}:
        raise InvalidInputError(
            f"{min(unknown)[:20]} is not understood; an audit takes files, --all, --no-model, and "
            "--days with a number."
        )
    files = [os.path.expanduser(word.removeprefix("@")) for word in given if word not in flags]
    since = start_of_period(context, float(period[1]) if period else None)
    return Options(loaded_files(context), files, since, "--no-model" not in flags), "--all" in flags


def _audit_for_chat(context: Context, request: Any, tell: Tell, show: Show) -> list[Offer]:
    options, in_full = request
    found = audit_rules(context, Options(*options), tell, show)
    lines = [line.text for line in Report(context, found, in_full=in_full).lines(_WIDTH, _CHAT_ROWS)]
    offers = _offers(found)
    if any(offer.can_be_turned_on for offer in offers):
        lines += ["", f"To turn guards on, send `/reflect audit on` and {_CHOICES}.", *_terms(offers)]
    tell("\n".join(lines))
    return offers
