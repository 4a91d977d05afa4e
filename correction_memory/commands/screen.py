"""Drawing with rich, and the interactive review. Users' text goes in as `Text`, never as markup."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import typer
from rich import box
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ..errors import CorrectionMemoryError
from ..review import dashboard
from ..review.conversation import Conversation
from ..review.decide import Outcome
from ..review.grammar import Clause, Name
from ..review.guarding import describe_guards
from ..review.queue import Item, Review, describe_items
from ..review.wording import reach, where, who
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..text.display import counted, one_line, shorten
from . import chat
from .common import finish, new_console
from .decide import confirmation, decisions_of, follow_ups, new_guards
from .reply import respelt, without_markdown

_MAX_WIDTH = 100
_MENU = """\
1. Approve - Store as confirmed correction
2. Reject - Mark as false positive
3. Modify - Edit before approving
4. Skip - Review later
5. Apply - Approve and immediately apply to target
"""
_HINT = "Options can follow a choice, as in `1 everywhere pinned`. q quits."
_GROUP_MENU = "1. Approve All\n2. Reject All\n3. Review Individually"
_VERBS = {"1": "approve", "2": "reject", "3": "modify", "4": "skip", "": "skip", "5": "apply"}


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
    new_console().print(table)


def _card(item: Item, width: int) -> Panel:
    """Draws the dashboard's block for an item, whose first line is the title."""
    title, *lines = without_markdown(dashboard.item_block(item)).splitlines()
    heading = Text(title.replace("`", "").rpartition(" ")[0])
    confidence = item.record["confidence"]
    heading.highlight_words([f"{confidence:.2f}"], dashboard.confidence_colour(confidence))
    body = Text("\n".join(lines), overflow="fold")
    body.highlight_regex(r"(?m)^[A-Z][a-z ]+:", "dim")
    body.highlight_regex(r"(?m)(?<=^Corrected: ).*", "bold")
    return Panel(body, title=heading, title_align="left", width=min(width, _MAX_WIDTH))


class Walkthrough:
    """Asks about each item in turn. Each decision is stored as it is made, so Ctrl-C loses none."""

    def __init__(
        self, conversation: Conversation, review: Review, mark_written: Callable[[list[Item]], list[Item]]
    ) -> None:
        self._conversation = conversation
        self._review = review
        self._mark_written = mark_written
        self._console = new_console()
        self._outcomes: list[Outcome] = []

    def run(self) -> None:
        conversation = self._conversation
        before = conversation.snapshot.records
        with suppress(ImportError):
            import readline  # noqa: F401  Gives input() line editing.
        with suppress(KeyboardInterrupt, EOFError, typer.Abort):
            self._walk()
            finish(conversation, new_guards(conversation, self._outcomes, before, were_wanted=False))
        if self._outcomes:
            self._print(f"\n{dashboard.summary(self._outcomes)}")

    def _walk(self) -> None:
        review = self._review
        label = self._conversation.label
        if not review.matching:
            self._print(dashboard.dashboard(review, label))
            return
        counts = {name: count for name, count in review.counts.items() if name != "total"}
        table = Table(*(name.title() for name in counts), box=box.ROUNDED, border_style="dim")
        table.add_row(*map(str, counts.values()))
        self._console.print(Text("Correction Review", "bold"), table, Text(_HINT, "dim"), sep="\n")
        self._print("\n\n".join([*dashboard.repeated_rules(review, label), *dashboard.conflicts(review)]))
        for number, group in enumerate(review.groups, 1):
            self._ask_group(number, group)
        self._ask_pages(review.ungrouped, review.query.span.start)
        self._print("\n\n".join([*dashboard.other_concerns(review, label), *dashboard.left_out(review)]))

    def _ask_group(self, number: int, group: list[Record]) -> None:
        self._print(f"\n{dashboard.group_block(number, group)}\n{_GROUP_MENU}")
        choice = None
        while choice not in ("1", "2", "3", ""):
            choice = _ask_choice(3)
        if choice == "3":
            self._ask_pages(group)
        else:
            self._decide(choice, group, "", "merged")

    def _ask_pages(self, records: Sequence[Record], first: int = 0) -> None:
        conversation = self._conversation
        size = self._review.query.page_size
        for start in range(first, len(records), size):
            if start > first and not typer.confirm(f"\n{len(records) - start} more. Go on?", default=True):
                return
            rules = conversation.live_rules()
            page = describe_items(conversation, records[start : start + size], rules, start + 1)
            more = f", and {len(records[start + size :])} more" if records[start + size :] else ""
            self._console.print(f"\n{counted(len(page), 'correction')} on this page{more}.")
            for item in self._mark_written(page):
                self._console.print("", _card(item, self._console.width), sep="")
                if item.status in ("pending", "expired"):
                    self._ask_item(item)

    def _ask_item(self, item: Item) -> None:
        label = f"#{item.number}"
        self._console.print(f"Review correction {label} ({item.record['id']})?\n{_MENU}")
        while True:
            choice, _, options = _ask_choice(5).partition(" ")
            if choice not in _VERBS:
                self._console.print(f"Type 1 to 5. {_HINT}")
            elif self._decide(choice, [item.record], label, options):
                return

    def _decide(self, choice: str, records: Sequence[Record], label: str, options: str) -> bool:
        """Returns whether the choice was carried out. `options` are in a chat's words."""
        conversation = self._conversation
        before = conversation.snapshot.records
        clause = Clause(_VERBS[choice], [Name("id", record["id"]) for record in records])
        if clause.verb == "reject":
            clause.text = input("Reason (Enter for none): ").strip()
        elif clause.verb == "modify":
            clause.text = input("New wording (Enter to go back): ").strip()
            if not clause.text:
                return False
        try:
            clause.options = chat.read(conversation, f"apply 1 {options}")[0].options
            outcomes = conversation.decide(decisions_of(conversation, [clause]))
        except CorrectionMemoryError as error:
            self._console.print(Text(respelt(one_line(str(error))), "red"))
            return False
        self._outcomes += outcomes
        for outcome in outcomes:
            text = confirmation(conversation, outcome, label or outcome.asked_id)
            self._console.print(Text(respelt(text), "dim" if outcome.action == "skip" else "green"))
        finish(conversation, follow_ups(conversation, outcomes, before))
        return True

    def _print(self, markdown: str) -> None:
        for line in respelt(markdown).splitlines():
            self._console.print(Text(without_markdown(line), "bold" if line.startswith("#") else ""))


def _ask_choice(highest: int) -> str:
    answer = input(f"Choice [1-{highest} or Enter to skip]: ").strip()
    if answer.lower() == "q":
        raise EOFError
    return answer
