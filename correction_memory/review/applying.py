"""Writing a rule into an instruction file. Each host says which file that is."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..errors import InvalidInputError, StoreError
from ..model.agents import agent_key
from ..model.record import Record
from ..store import blocks, journal
from ..store.transaction import Transaction
from ..system import files, jsonl
from ..text.display import inert
from ..text.normalising import normalise


class TargetError(InvalidInputError):
    """The file to write to is missing or ambiguous. The message lists the candidates."""


class Targets(Protocol):
    def file_for(self, record: Record, named: str | None = None) -> str:
        """Where Apply writes. `named` is the user's choice among the candidates. Raises TargetError."""

    def instruction_files(self, record: Record) -> Sequence[str]:
        """The files that might already hold this record's rule."""


class Candidate(NamedTuple):
    """A skill's or an agent's file, and the names that it goes by."""

    path: str
    names: tuple[str, ...]

    def is_called(self, name: str | None) -> bool:
        return agent_key((name or "").lstrip("/")) in map(agent_key, self.names)

    def is_mentioned_in(self, text: str) -> bool:
        return any(re.search(rf"(?ai)(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in self.names)


def pick(record: Record, named: str | None, candidates: Sequence[Candidate]) -> str:
    """The one skill or agent file that the user named, or else that the record is about."""
    kind = record["target"]
    name = named or (kind == "skill" and record["skill"]) or record["agent"]
    found = [c for c in candidates if c.is_called(name) or (named and _same_file(named, c.path))]
    if not found and kind == "skill" and not (named or record["skill"]):
        found = [c for c in candidates if c.is_mentioned_in(f"{record['correction']} {record['issue']}")]
    if len({os.path.realpath(candidate.path) for candidate in found}) == 1:
        return found[0].path
    if found:
        cause = f"several {kind} files fit"
    else:
        cause = f"there is no {kind} file for {name}" if name else f"it names no {kind}"
    if not candidates:
        raise TargetError(f"{cause}, and there are no candidates; create one, or choose another target.")
    paths = ", ".join(candidate.path for candidate in (found or candidates)[:20])
    raise TargetError(f"{cause}; choose with `--to NAME` or `--to PATH`. Candidates: {paths}")


def _same_file(first: str, second: str) -> bool:
    return os.path.realpath(os.path.expanduser(first)) == os.path.realpath(second)


def line_for(record: Record) -> str:
    """The rule as a line that no host expands: no `@file` import, inline command or `$ARGUMENTS`."""
    text = inert(record["correction"])
    text = re.sub(r"(?<![A-Za-z0-9])\\*@", lambda at: at[0] if _opens_code(at) else "\\@", text)
    if record["target"] == "skill":
        text = re.sub(r"\\*\$(?=ARGUMENTS|\d|\{)", r"\\$", text)
    # At the start of a list item these would open a code block, which swallows our marker.
    return re.sub(r"^(?=```|~~~)", r"\\", text)


def _opens_code(found: re.Match[str]) -> bool:
    """Whether this is the first thing in a plain code span, as in `@fixture`, where it imports nothing."""
    text, before = found.string, found.string[: found.start()]
    is_plain = "``" not in text and "\\" not in text and text.count("`") % 2 == 0
    return is_plain and before.endswith("`") and before.count("`") % 2 == 1


def files_with_line(record: Record, checkout: str | None = None) -> list[str]:
    """The rule's file, and its copies in the project's main checkout and in this one, if they have it."""
    paths = blocks.copies(record["applied_to"], (record["project"], checkout)) if record["applied_to"] else []
    return [path for path in paths if blocks.marker(record["id"]) in blocks.read_text(path)]


def is_missing(record: Record) -> bool:
    """Whether an applied rule's line has gone from its file."""
    return record["status"] == "applied" and not files_with_line(record)


def remove_line(transaction: Transaction, record: Record, checkout: str | None = None) -> None:
    """A file that Apply created goes with its last line: an empty CLAUDE.md would hide an AGENTS.md."""
    if record["applied_to"]:
        created = {path for batch in journal.batches(transaction.store.layout) for path in batch["created"]}
        for path in dict.fromkeys([record["applied_to"], *files_with_line(record, checkout)]):
            transaction.set_line(path, record["id"], None)
            if path in created:
                transaction.remove_if_emptied(path)


def diff(records: Sequence[tuple[Record, str]]) -> str:
    """What applying each record to its file would change."""
    edits: dict[str, dict[str, str | None]] = {}
    for record, path in records:
        if record["applied_to"] and record["applied_to"] != path:
            edits.setdefault(record["applied_to"], {})[record["id"]] = None
        edits.setdefault(path, {})[record["id"]] = line_for(record)
    lines: list[str] = []
    for path, wordings in edits.items():
        try:
            old = files.read(path)
            before, after = (jsonl.decode(data).splitlines() for data in (old, blocks.edited(old, wordings)))
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot edit {path}: {error}.") from None
        lines += difflib.unified_diff(before, after, path, path, lineterm="")
    return "\n".join(lines)


class FileSearch:
    """Finds the instruction file that already says what a capture says."""

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._lines: dict[str, list[str]] = {}

    def holder_of(self, record: Record) -> str | None:
        from ..match.similarity.search import related

        wording = normalise(record["correction"])
        for path in self._targets.instruction_files(record):
            lines = self._sentences(path)
            if wording in map(normalise, lines):
                return path
            if lines and any(relation == "same" for _, relation in related(record["correction"], lines)):
                return path
        return None

    def _sentences(self, path: str) -> list[str]:
        if path not in self._lines:
            text = re.sub(r"<!--.{0,80}?-->|\*\*", "", blocks.read_text(path)[:200_000])
            lines = [re.sub(r"^\s*(?:[-*+>#]+|\d+[.)])\s+", "", line).strip() for line in text.splitlines()]
            sentences = (part for line in lines for part in re.split(r"(?<=[.!?])\s+|(?<=。)", line))
            self._lines[path] = list(dict.fromkeys(filter(None, [*lines, *sentences])))
        return self._lines[path]
