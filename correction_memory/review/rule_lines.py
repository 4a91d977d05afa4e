"""A rule's line in an instruction file: its wording, and putting it in and out without a word lost."""

from __future__ import annotations

import json
import os
import re

from ..model.record import Record
from ..store import blocks, journal
from ..store.transaction import Transaction
from ..text.display import inert, split_code
from ..text.normalising import digest
from ..text.redact import redact

_IMPORT = re.compile(r"(?<![A-Za-z0-9])\\*@")
_IMPORT_IN_CODE = re.compile(r"(?<=\s)@")
_PACKAGE_COMMAND = re.compile(r"`+(?:p?npm|npx|yarn|bunx?) (?:[^@]|@[\w-]+/[\w-]+(?:@[\w.^~]+)?[ `])*")
# A link or an address can swallow a backtick, which turns what looks like code into prose.
_MAY_SWALLOW = re.compile(r"\]\(|(?:://|www\.|<)\S*$")


def name_for_paths(record: Record) -> str:
    """Of the file for all rules with these paths, in a host that loads such a file only for them."""
    words = "-".join(re.findall("[a-z0-9]+", " ".join(sorted(record["paths"])).lower()))[:40].strip("-")
    return "-".join(filter(None, ["corrections", words, digest(*sorted(record["paths"]), length=6)])) + ".md"


def opening_for(record: Record, path: str) -> str:
    """The front matter of that file, and nothing for any other."""
    if not record["paths"] or os.path.basename(path) != name_for_paths(record):
        return ""
    globs = "".join(f"  - {json.dumps(glob, ensure_ascii=False)}\n" for glob in record["paths"])
    return f"---\n{blocks.OWN_FILE}\npaths:\n{globs}---\n"


def line_for(record: Record, path: str) -> str:
    """The rule as a line that no host expands: no `@file` import, inline command or `$ARGUMENTS`."""
    text = record["correction"]
    if record["paths"] and not opening_for(record, path):
        text = f"For {' or '.join(f'`{glob}`' for glob in record['paths'])}: {text}"
    parts, is_skill = split_code(inert(text)), record["target"] == "skill"
    if any(map(_MAY_SWALLOW.search, parts[:-1:2])):
        parts = ["".join(parts)]
    parts[::2] = [_IMPORT.sub(r"\\@", prose) for prose in parts[::2]]
    if is_skill:  # A skill's `@file` is read even in code.
        parts[1::2] = [
            c if _PACKAGE_COMMAND.fullmatch(c) else _IMPORT_IN_CODE.sub(r"\\@", c) for c in parts[1::2]
        ]
    text = "".join(parts)
    if is_skill:
        text = re.sub(r"\\*\$(?=ARGUMENTS|\d|\{)", r"\\$", text)
    # At the start of a list item these would open a code block, which swallows our marker.
    if text.startswith(("```", "~~~")):
        return "\\" + _IMPORT_IN_CODE.sub(r"\\@", text)
    # Claude Code looks for imports in the code of a list item, but not in that of a quotation.
    return f"> {text}" if not is_skill and any(map(_IMPORT_IN_CODE.search, parts[1::2])) else text


def files_with_line(record: Record, checkout: str | None = None) -> list[str]:
    """The rule's file, and its copies in the project's main checkout and in this one, if they have it."""
    paths = blocks.copies(record["applied_to"], (record["project"], checkout)) if record["applied_to"] else []
    return [path for path in paths if blocks.marker(record["id"]) in blocks.read_text(path)]


def write_line(transaction: Transaction, record: Record, path: str) -> None:
    _spare_their_words(transaction, transaction.get(record["id"]) or record, path)
    transaction.set_line(path, record["id"], line_for(record, path), opening_for(record, path))


def remove_line(transaction: Transaction, record: Record, checkout: str | None = None) -> None:
    """A file that Apply created goes with its last line: an empty CLAUDE.md would hide an AGENTS.md."""
    if record["applied_to"]:
        created = {path for batch in journal.batches(transaction.store.layout) for path in batch["created"]}
        for path in dict.fromkeys([record["applied_to"], *files_with_line(record, checkout)]):
            transaction.set_line(path, record["id"], None)
            _spare_their_words(transaction, record, path)
            if path in created:
                transaction.remove_if_emptied(path)


def _spare_their_words(transaction: Transaction, record: Record, path: str) -> None:
    """Sentences that the user added to our line stay. So does all of a line that they reworded."""
    line, ours = blocks.line_of(blocks.read_text(path), record["id"]), line_for(record, path)
    if not line or _plain(line) == _plain(ours):
        return
    batches = journal.batches(transaction.store.layout)
    earlier = (
        edits[record["id"]][1] for b in batches for edits in b["lines"].values() if record["id"] in edits
    )
    if _plain(line) in map(_plain, [record["correction"], *filter(None, earlier)]):
        return
    sentence = rf"(?:^|(?<=[.!?。]) +){re.escape(ours.rstrip('.'))}(?:\.? *$|\.(?= ))"
    theirs = re.sub(sentence, "", line, count=1).strip()
    if theirs:
        transaction.spare(path, record["id"], theirs, ours)
    if theirs == line:
        transaction.remarks.append(f"You had reworded its line in {path}, so those words are still there.")


def _plain(line: str) -> str:
    """Equal however a release or a formatter has escaped it."""
    return re.sub(r"[\s\\>*_]", "", redact(line.replace("&lt;", "<")))
