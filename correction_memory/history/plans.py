"""What the user had the agent follow in a session: an approved plan, a slash command or a named document."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ..guard.call import GuardError
from ..guard.shell.files import files_read
from ..project import is_inside
from . import excerpts
from .past import PastCall, Plan, stays_in

_NAMED_SHOWN = 3
_LONGEST = 100_000
_LINES_LEADING_IN = 6
_APPROVED = "a plan that the user had approved"


class Plans:
    def __init__(self) -> None:
        self._approved: list[Plan] = []
        self._named: dict[str, Plan] = {}  # By path or name, the latest last.
        self._message = ""
        self._mentions: list[str] = []  # The messages that name a document.

    def note_message(self, words: str) -> None:
        """The words are empty if no model may see them. Nor does it then see what they name."""
        self._message = words
        if ".md" in words:
            self._mentions.append(words)

    def note_plan(self, plan: Plan) -> None:
        """A host gives the text of a command or an attached file right after the message."""
        if not plan.name:
            self._approved = [plan]
        elif plan.name in self._message:
            self._named.pop(plan.name, None)
            self._named[plan.name] = plan

    def note_call(self, past: PastCall) -> None:
        """A long document is read in several parts."""
        if path := self._document_read_by(past):
            text = self._named.pop(path).text if path in self._named else ""
            if len(text) < _LONGEST and past.result.output not in text:
                text += f"\n{past.result.output}"
            self._named[path] = Plan(past.at, text, past.project, os.path.basename(path))

    def _document_read_by(self, past: PastCall) -> str:
        """Return its path, if the user named it and the output is of no other file."""
        if not self._mentions or ".md" not in past.call.summary():
            return ""
        paths: set[str] = set()
        with suppress(GuardError):
            paths = {file.path for file in past.call.once(files_read)}
        if len(paths) != 1 or not (path := paths.pop()).endswith(".md"):
            return ""
        folder, name = os.path.split(path)
        if not past.project or not is_inside(path, past.project.checkout):  # It may be any README.md.
            name = f"{os.path.basename(folder)}/{name}"
        is_named = any(re.search(rf"(?a)(?<![\w.-]){re.escape(name)}", each) for each in self._mentions)
        return path if is_named and stays_in(past.project, past.call) else ""

    def latest(self) -> list[Plan]:
        return [*self._approved, *list(self._named.values())[-_NAMED_SHOWN:]]


def steps_near(plan: Plan, act: str) -> Iterator[str]:
    """Give the lines that have most to do with the act, and those that lead up to the nearest."""
    lines = [line for line in excerpts.redacted(plan.text).split("\n") if re.search(r"[^\W\d]", line)]
    if nearest := excerpts.nearest(lines, act):
        lead_in = range(max(0, nearest[0] - _LINES_LEADING_IN), nearest[0])
        shown = " ⏎ ".join(excerpts.head(lines[at], 200) for at in sorted({0, *nearest, *lead_in}))
        source = f"{plan.name}, which the user had named" if plan.name else _APPROVED
        yield f"From {source}: {shown}"
