"""Drawing with rich, and the interactive review. Users' text goes in as `Text`, never as markup."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Optional

import typer
from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ..errors import CorrectionMemoryError
from ..review import dashboard, report
from ..review.conversation import Conversation
from ..review.decide import Outcome
from ..review.grammar import Clause, Name
from ..review.guarding import describe_guards
from ..review.queue import Concern, Item, Review, describe_items
from ..review.undo import undo_last
from ..review.wording import around, reach, where, who
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..text.display import MAX_TEXT, counted, one_line, quoted, shorten
from . import chat
from .common import finish
from .decide import decisions_of, follow_ups, new_guards
from .reply import respelt, without_markdown

_MAX_WIDTH = 100
_MENU = """\
1. Approve - Store as confirmed correction
2. Reject - Mark as false positive
3. Modify - Edit before approving
4. Skip - Review later
5. Apply - Approve and immediately apply to target
"""
_OTHER_KEYS = "Also: s shows it in full, u undoes, q quits. Options can follow, as in `1 everywhere`."
_ITEM_VERBS = {"1": "approve", "4": "skip", "": "skip", "5": "apply", "p": "pin", "r": "repeat"}
_BLANKS = {"NEW TEXT": "New wording", "NAME": "Command or file to let through"}


def new_console() -> Console:
    plain = partial(Console, markup=False, highlight=False, emoji=False)
    console = plain()
    # rich keeps bold and dim under NO_COLOR. People who set it expect no escapes at all.
    return plain(color_system=None) if console.no_color else console


def print_records(conversation: Conversation, records: Iterable[Record]) -> None:
    """All that can be long shares one column, so that a narrow terminal wraps only that."""
    store = conversation.store
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in ("ID", "Status", "Date"):
        table.add_column(header, no_wrap=True)
    table.add_column("Correction", overflow="fold")
    for record in records:
        status = store.status(record)
        number = f"{conversation.label(record['id'])} " if record["id"] in conversation.numbers else ""
        audience = reach(record, store.settings) if status in LIVE else f"for {who(record)}, {where(record)}"
        lines = [
            Text.assemble((number, "cyan"), (shorten(record["correction"], 200), "bold")),
            Text(audience, "dim"),
        ]
        if record["guards"]:
            lines.append(Text(f"Guard: {describe_guards(record['guards'])}", "yellow"))
        table.add_row(Text(record["id"]), status, record["ts"][:10], Text("\n").join(lines))
    new_console().print(table, Text(report.rule_total(conversation), "dim"))


def _confidence(record: Record) -> Text:
    return Text(f"{record['confidence']:.2f}", style=dashboard.confidence_colour(record["confidence"]))


def _card(item: Item, width: int, limit: int = 100) -> Panel:
    record = item.record
    context = around(record["context"], record["correction"], limit - 6)
    fields = Table.grid(padding=(0, 1))
    fields.add_column(style="dim", no_wrap=True)
    fields.add_column(overflow="fold")
    fields.add_row("Pattern:", Text(one_line(record["pattern"])))
    fields.add_row("Original:", Text(dashboard.field_text(record["issue"], limit)))
    fields.add_row("Corrected:", Text(dashboard.field_text(record["correction"], limit), "bold"))
    fields.add_row("Context:", Text(dashboard.field_text(context, limit)))
    fields.add_row("Agent:", Text(f"{dashboard.agent_label(record)}, {where(record)}"))
    fields.add_row(
        "Created:", record["ts"][:10] + ("" if item.status == "pending" else f", now {item.status}")
    )
    for label, note in dashboard.item_notes(item):
        fields.add_row(f"{label}:", Text(note, "yellow"))
    title = Text.assemble(
        (f"#{item.number}", "bold"),
        f" | ID: {record['id']} | Confidence: ",
        _confidence(record),
        f" | Target: {record['target']}",
    )
    return Panel(fields, title=title, title_align="left", width=min(width, _MAX_WIDTH))


class Walkthrough:
    """Asks about each item in turn. Each decision is stored as it is made, so Ctrl-C loses none."""

    def __init__(
        self, conversation: Conversation, review: Review, mark_written: Callable[[Sequence[Item]], None]
    ) -> None:
        self._conversation = conversation
        self._review = review
        self._mark_written = mark_written
        self._before = conversation.snapshot.records
        self._console = new_console()
        self._outcomes: list[Outcome] = []

    def run(self) -> None:
        with suppress(ImportError):
            import readline  # noqa: F401  Gives input() line editing.
        with suppress(KeyboardInterrupt, EOFError, typer.Abort):
            self._walk()
            offers = new_guards(self._conversation, self._outcomes, self._before, were_wanted=False)
            finish(self._conversation, offers)
        if self._outcomes:
            self._print_markdown(f"\n{report.summary(self._outcomes)}")

    def _walk(self) -> None:
        review = self._review
        if review.matching:
            counts = {name: count for name, count in review.counts.items() if name != "total"}
            table = Table(*(name.title() for name in counts), box=box.ROUNDED, border_style="dim")
            table.add_row(*map(str, counts.values()))
            self._console.print(Text("Correction Review", "bold"), table, Text(_OTHER_KEYS, "dim"), sep="\n")
        else:
            self._print_markdown(f"{dashboard.TITLE}\n\n{dashboard.nothing_to_review(review)}")
        for concern in (each for each in review.concerns if each.kind == "repeated"):
            self._ask_concern(concern)
        if review.conflicts:
            self._print_markdown("\n" + "\n\n".join(dashboard.conflicts(review)))
        for number, group in enumerate(review.groups, 1):
            self._ask_group(number, group)
        self._ask_pages(review.ungrouped, review.query.span.start)
        for concern in (each for each in review.concerns if each.kind != "repeated"):
            self._ask_concern(concern)
        self._print_markdown(respelt("\n".join(dashboard.left_out(review))))

    def _ask_pages(self, records: Sequence[Record], first: int = 0) -> None:
        conversation = self._conversation
        size = self._review.query.page_size
        for start in range(first, len(records), size):
            if start > first and not typer.confirm(f"\n{len(records) - start} more. Go on?", default=True):
                return
            page = describe_items(
                conversation.reviewer, records[start : start + size], conversation.live_rules(), start + 1
            )
            self._mark_written(page)
            more = f", and {len(records[start + size :])} more" if records[start + size :] else ""
            self._console.print(f"\n{counted(len(page), 'correction')} on this page{more}.")
            position = 0
            while position < len(page):
                position = position + 1 if self._ask_item(page[position]) else self._undo(page, position)

    def _ask_item(self, item: Item) -> bool:
        """Returns False if the user wants the previous decision back."""
        self._console.print("", _card(item, self._console.width), sep="")
        if item.status not in ("pending", "expired"):
            return True
        label = f"#{item.number}"
        repeat = "r. Repeat - Count it towards that rule\n" if item.resembles else ""
        self._console.print(f"Review correction {label} ({item.record['id']})?\n{_MENU}{repeat}")
        while True:
            choice, _, options = self._ask("Choice [1-5 or Enter to skip]:").partition(" ")
            choice = choice.lower()
            if choice == "u":
                return False
            if choice == "s":
                self._console.print(_card(item, self._console.width, MAX_TEXT))
            elif (clause := self._clause_for(choice)) and self._decide(clause, [item.record], label, options):
                return True

    def _clause_for(self, choice: str) -> Optional[Clause]:
        if choice in _ITEM_VERBS:
            return Clause(_ITEM_VERBS[choice])
        if choice == "2":
            return Clause("reject", text=self._ask("Reason (Enter for none):"))
        if choice == "3":
            text = self._ask("New wording (Enter to go back):")
            return Clause("modify", text=text) if text else None
        self._console.print(f"Type 1 to 5. {_OTHER_KEYS}")
        return None

    def _ask_group(self, number: int, group: list[Record]) -> None:
        heading = f"\nGroup {number}: {quoted(group[0]['correction'])} ({len(group)} occurrences)"
        self._console.print(Text(heading, "bold"))
        for record in group[:10]:
            details = f", {record['ts'][:10]} {quoted(record['correction'])}"
            self._console.print(Text.assemble(f"- {record['id']}: Confidence ", _confidence(record), details))
        choice = self._choose(["Approve All", "Reject All", "Review Individually"])
        if choice == "Approve All":
            self._decide(Clause("approve", options={"merged": True}), group)
        elif choice == "Reject All":
            self._decide(Clause("reject", text=self._ask("Reason (Enter for none):")), group)
        elif choice:
            self._ask_pages(group)
        else:
            self._decide(Clause("skip"), group)

    def _ask_concern(self, concern: Concern) -> None:
        conversation = self._conversation
        rule = conversation.label(concern.record["id"])
        self._console.print(Text(f"\nRule {rule} {quoted(concern.record['correction'])}", "bold"))
        self._console.print(Text(dashboard.concern_note(concern), "yellow"))
        actions = dashboard.actions_for(concern)
        if not (choice := self._choose(list(actions))):
            return
        sentence = actions[choice].format(rule)
        if blank := next((blank for blank in _BLANKS if sentence.endswith(blank)), None):
            if not (answer := self._ask(f"{_BLANKS[blank]} (Enter to skip):")):
                return
            sentence = sentence.removesuffix(blank) + (f'"{answer}"' if blank == "NAME" else f": {answer}")
        try:
            finish(conversation, chat.run_sentence(conversation, sentence))
        except CorrectionMemoryError as error:
            self._console.print(Text(respelt(one_line(str(error))), "red"))

    def _decide(self, clause: Clause, records: Sequence[Record], label: str = "", options: str = "") -> bool:
        """Returns whether it was carried out. `options` are in a chat's words."""
        conversation = self._conversation
        before = conversation.snapshot.records
        clause.names = [Name("id", record["id"]) for record in records]
        try:
            if options:
                clause.options = chat.read(conversation, f"apply 1 {options}")[0].options
            outcomes = conversation.reviewer.decide(decisions_of(conversation, [clause]))
        except CorrectionMemoryError as error:
            self._console.print(Text(respelt(one_line(str(error))), "red"))
            return False
        conversation.reload()
        self._outcomes += outcomes
        for outcome in outcomes:
            text = report.confirmation(conversation, outcome, label or outcome.asked_id)
            self._console.print(Text(respelt(text), "dim" if outcome.action == "skip" else "green"))
        finish(conversation, follow_ups(conversation, outcomes, before))
        return True

    def _undo(self, page: Sequence[Item], position: int) -> int:
        """Takes the last decision back, and returns the position of the item to ask about next."""
        if all(outcome.action == "skip" for outcome in self._outcomes):
            self._console.print("You have decided nothing in this review yet.")
            return position
        undone = undo_last(self._conversation.reviewer)
        self._conversation.reload()
        self._console.print(report.undoing(self._conversation, undone))
        ids = {record["id"] for record in undone.restored}
        self._outcomes = [outcome for outcome in self._outcomes if outcome.asked_id not in ids]
        return next((at for at, item in enumerate(page) if item.record["id"] in ids), position)

    def _choose(self, options: Sequence[str]) -> str:
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        self._console.print("\n".join(f"{number}. {option}" for number, option in numbered.items()))
        while True:
            choice = self._ask(f"Choice [1-{len(options)} or Enter to skip]:")
            if not choice or choice in numbered:
                return numbered.get(choice, "")

    def _ask(self, prompt: str) -> str:
        answer = input(prompt + " ").strip()
        if answer.lower() == "q" and prompt.startswith("Choice"):
            raise EOFError
        return answer

    def _print_markdown(self, text: str) -> None:
        for line in text.splitlines():
            self._console.print(Text(without_markdown(line), "bold" if line.startswith("#") else ""))
