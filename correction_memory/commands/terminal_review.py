"""The interactive review. Each decision is stored as it is made, so Ctrl-C loses none."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Optional

import typer
from rich.text import Text

from ..context import Context
from ..errors import CorrectionMemoryError
from ..guard.check import phrase
from ..history.replay import describe_replay
from ..review.concerns import Concern
from ..review.decide import Outcome
from ..review.decision import Decision
from ..review.queue import Item, Review, describe_items
from ..review.reviewing import reviewer_for
from ..review.undo import undo
from ..review.views import markdown, notes, report
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..text.display import MAX_TEXT, counted, one_line, quoted
from . import screen
from .deciding import offer_to_retire

_MENU = """\
1. Approve - Store as confirmed correction
2. Reject - Mark as false positive
3. Modify - Edit before approving
4. Skip - Review later
5. Apply - Approve and immediately apply to target
"""
_OTHER_KEYS = "Other keys: s show in full, c change who gets it, p approve and pin, u undo, q quit."
_ITEM_ACTIONS = {"1": "approve", "4": "skip", "": "skip", "5": "apply", "p": "pin", "r": "repeat"}
_CONCERN_ACTIONS = {
    "Renew": "renew",
    "Keep": "renew",
    "Pin": "pin",
    "Let go": "forget",
    "Forget": "forget",
    "Restore": "apply",
}


class TerminalReview:
    def __init__(self, context: Context, review: Review) -> None:
        self._context = context
        reviewer = reviewer_for(context)
        self._reviewer = reviewer
        self._review = review
        self._console = screen.new_console()
        self._outcomes: list[Outcome] = []

    def run(self) -> None:
        with suppress(ImportError):
            pass
        with suppress(KeyboardInterrupt, EOFError, typer.Abort):
            self._walk()
        if self._outcomes:
            self._console.print()
            self._print_markdown(report.summary(self._outcomes))

    def _walk(self) -> None:
        review = self._review
        if review.matching:
            self._console.print(Text("Correction Review", "bold"), screen.statistics(review.counts), sep="\n")
            self._console.print(Text(_OTHER_KEYS, "dim"))
        else:
            self._print_markdown(f"{markdown.TITLE}\n\n{markdown.nothing_to_review(review)}")
        for concern in (c for c in review.concerns if c.kind == "repeated"):
            self._ask_concern(concern)
        if review.conflicts:
            self._print_markdown("\n" + "\n\n".join(markdown.conflicts(review)))
        grouped = {record["id"] for group in review.groups for record in group}
        single = [record for record in review.matching if record["id"] not in grouped]
        for number, group in enumerate(review.groups, 1):
            self._ask_group(number, group)
        self._ask_pages(single, review.query.span.start)
        for concern in (c for c in review.concerns if c.kind != "repeated"):
            self._ask_concern(concern)

    def _ask_pages(self, records: Sequence[Record], first: int = 0) -> None:
        store, size = self._reviewer.store, self._review.query.size
        for start in range(first, len(records), size):
            if start > first and not self._confirm(f"\n{len(records) - start} more. Go on?", default=True):
                return
            live = {key: found for key, found in store.read().records.items() if store.status(found) in LIVE}
            page = describe_items(self._reviewer, records[start : start + size], live, start + 1)
            more = f", and {len(records[start + size :])} more" if records[start + size :] else ""
            self._console.print(f"\n{counted(len(page), 'correction')} on this page{more}.")
            position = 0
            while position < len(page):
                position = position + 1 if self._ask_item(page[position]) else self._undo(page, position)

    def _ask_item(self, item: Item) -> bool:
        """False if the user wants the previous decision back."""
        self._console.print("", screen.card(item, self._console.width), sep="")
        if item.status not in ("pending", "expired"):
            return True
        record_id, label = item.record["id"], f"#{item.number}"
        repeat = "r. Repeat - Count it towards that rule\n" if item.resembles else ""
        self._console.print(f"Review correction {label} ({record_id})?\n{_MENU}{repeat}")
        changes: dict[str, Any] = {}
        while True:
            choice = self._ask("Choice [1-5 or Enter to skip]:").lower()
            if choice == "u":
                return False
            if choice == "s":
                self._console.print(screen.card(item, self._console.width, MAX_TEXT))
            elif choice == "c":
                changes = self._ask_changes()
            elif (fields := self._fields_for(choice)) and self._decide(
                [record_id], label, **fields, **changes
            ):
                return True

    def _fields_for(self, choice: str) -> Optional[dict[str, str]]:
        if choice in _ITEM_ACTIONS:
            return {"action": _ITEM_ACTIONS[choice]}
        if choice == "2":
            return {"action": "reject", "reason": self._ask("Reason (Enter for none):")}
        if choice == "3":
            text = self._ask("New wording (Enter to go back):")
            return {"action": "modify", "text": text} if text else None
        self._console.print(f"Type 1 to 5. {_OTHER_KEYS}")
        return None

    def _ask_changes(self) -> dict[str, Any]:
        scope = self._ask("Scope: p for this project, e for everywhere (Enter keeps it):").lower()[:1]
        changes = {
            "scope": {"p": "project", "e": "everywhere"}.get(scope),
            "agent": self._ask("Agent, or global (Enter keeps it):"),
            "target": self._ask("Target: skill, agent, memory or preference (Enter keeps it):"),
            "to": self._ask("Skill, agent or file for Apply (Enter to find it):"),
        }
        return {key: value for key, value in changes.items() if value}

    def _ask_group(self, number: int, group: list[Record]) -> None:
        self._console.print(
            Text(f"\nGroup {number}: {quoted(group[0]['correction'])} ({len(group)} occurrences)", "bold")
        )
        for record in group[:10]:
            details = f", {record['ts'][:10]} {quoted(record['correction'])}"
            self._console.print(
                Text.assemble(f"- {record['id']}: Confidence ", screen.confidence(record), details)
            )
        choice = self._choose(("Approve All", "Reject All", "Review Individually"))
        ids = [record["id"] for record in group]
        if choice == "Approve All":
            self._decide(ids, action="approve", merge=True)
        elif choice == "Reject All":
            self._decide(ids, action="reject", reason=self._ask("Reason (Enter for none):"))
        elif choice:
            self._ask_pages(group)
        else:
            self._decide(ids, action="skip")

    def _ask_concern(self, concern: Concern) -> None:
        record = concern.record
        self._console.print(Text(f"\nRule {notes.named(record)}", "bold"))
        self._console.print(Text(notes.concern_note(concern), "yellow"))
        choice = self._choose(notes.CONCERN_ACTIONS[concern.kind])
        if choice == "Reword" and (text := self._ask("New wording (Enter to skip):")):
            self._decide([record["id"]], action="modify", text=text)
        elif choice == "Guard":
            self._offer_guard(record)
        elif choice in _CONCERN_ACTIONS:
            self._decide([record["id"]], action=_CONCERN_ACTIONS[choice])

    def _offer_guard(self, record: Record) -> None:

        guards, uncovered, *_ = notes.guard_draft(record)
        if not guards and (command := self._ask("Command to ask you about first (Enter to skip):")):
            guards, uncovered = [{"level": "ask", "command": command}], []
        if guards:
            replay = describe_replay(self._reviewer.store, self._context.histories(), record, guards)
            self._console.print(f"{notes.not_covered(uncovered)}\n{replay}".strip())
            if self._confirm(f"Ask you before {one_line(' or '.join(map(phrase, guards)))}?", default=False):
                self._decide([record["id"]], action="guard", guard=guards)

    def _decide(self, ids: list[str], label: Optional[str] = None, **fields: Any) -> bool:
        try:
            outcomes = self._reviewer.decide([Decision(ids=ids, **fields)])
        except CorrectionMemoryError as error:
            self._console.print(Text(one_line(str(error)), "red"))
            return False
        self._outcomes += outcomes
        for outcome in outcomes:
            text = report.confirmation(outcome, self._reviewer.store.settings, label)
            self._console.print(Text(text, "dim" if outcome.action == "skip" else "green"))
        offer_to_retire(self._reviewer, outcomes)
        return True

    def _undo(self, page: Sequence[Item], position: int) -> int:
        """Takes the last decision back, and returns the position of the item to ask about next."""
        if all(outcome.action == "skip" for outcome in self._outcomes):
            self._console.print("You have decided nothing in this review yet.")
            return position
        undone = undo(self._reviewer.store)
        self._console.print(undone.describe())
        ids = {record["id"] for record in undone.restored}
        self._outcomes = [outcome for outcome in self._outcomes if outcome.asked_id not in ids]
        return next((at for at, item in enumerate(page) if item.record["id"] in ids), position)

    def _choose(self, options: Sequence[str]) -> str:
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        self._console.print("\n".join(f"{number}. {option}" for number, option in numbered.items()))
        while (
            choice := self._ask(f"Choice [1-{len(options)} or Enter to skip]:")
        ) and choice not in numbered:
            pass
        return numbered.get(choice, "")

    def _confirm(self, question: str, *, default: bool) -> bool:
        answer = self._ask(f"{question} [{'Y/n' if default else 'y/N'}]").lower()
        return answer not in ("n", "no") if default else answer in ("y", "yes")

    def _ask(self, prompt: str) -> str:
        answer = input(prompt + " ").strip()
        if answer.lower() == "q" and prompt.startswith("Choice"):
            raise EOFError
        return answer

    def _print_markdown(self, text: str) -> None:
        for line in text.splitlines():
            is_heading = line.startswith("#")
            self._console.print(Text(line.lstrip("# ").replace("**", ""), "bold" if is_heading else ""))
