"""Writing a rule into an instruction file. Each host says which file that is."""

from __future__ import annotations

import difflib
import json
import os
import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from ..context import Context
from ..errors import InvalidInputError, StoreError
from ..project import Project, is_inside
from ..store import blocks, journal, jsonl
from ..store.records import Record, agent_key, checked_choice
from ..store.scope import holds_everywhere, holds_in
from ..store.transaction import Transaction
from ..text import files
from ..text.display import inert, split_code
from ..text.redact import redact
from ..text.terms import digest

_IMPORT = re.compile(r"(?<![A-Za-z0-9])\\*@")
_IMPORT_IN_CODE = re.compile(r"(?<=\s)@")
_PACKAGE_COMMAND = re.compile(r"`+(?:p?npm|npx|yarn|bunx?) (?:[^@]|@[\w-]+/[\w-]+(?:@[\w.^~]+)?[ `])*")
# A link or an address can swallow a backtick, which turns what looks like code into prose.
_MAY_SWALLOW = re.compile(r"\]\(|(?:://|www\.|<)\S*$")


def name_for_paths(record: Record) -> str:
    """Names the file for all rules with these paths, in a host that loads such a file only for them."""
    words = "-".join(re.findall("[a-z0-9]+", " ".join(sorted(record["paths"])).lower()))[:40].strip("-")
    return "-".join(filter(None, ["corrections", words, digest(*sorted(record["paths"]), length=6)])) + ".md"


def opening_for(record: Record, path: str) -> str:
    """Returns the front matter that such a file needs, and nothing for any other file."""
    if not record["paths"] or os.path.basename(path) != name_for_paths(record):
        return ""
    globs = "".join(f"  - {json.dumps(glob, ensure_ascii=False)}\n" for glob in record["paths"])
    return f"---\n{blocks.OWN_FILE}\npaths:\n{globs}---\n"


def line_for(record: Record, path: str) -> str:
    """Returns the rule as a line that no host expands: no `@file` import, inline command or `$ARGUMENTS`."""
    text = record["correction"]
    if record["paths"] and not opening_for(record, path):
        text = f"For {' or '.join(f'`{glob}`' for glob in record['paths'])}: {text}"
    parts = split_code(inert(text))
    is_skill = record["target"] == "skill"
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
    """Returns those that hold the line among the rule's file and its copies in other checkouts."""
    paths = blocks.copies(record["applied_to"], (record["project"], checkout)) if record["applied_to"] else []
    return [path for path in paths if blocks.marker(record["id"]) in blocks.read_text(path)]


def write_line(transaction: Transaction, record: Record, path: str) -> None:
    _keep_users_words(transaction, transaction.get(record["id"]) or record, path)
    transaction.set_line(path, record["id"], line_for(record, path), opening_for(record, path))


def remove_line(transaction: Transaction, record: Record, checkout: str | None = None) -> None:
    """Also removes a file that Apply created, once empty: an empty CLAUDE.md would hide an AGENTS.md."""
    if record["applied_to"]:
        created = {path for batch in journal.batches(transaction.store.layout) for path in batch["created"]}
        for path in dict.fromkeys([record["applied_to"], *files_with_line(record, checkout)]):
            transaction.set_line(path, record["id"], None)
            _keep_users_words(transaction, record, path)
            if path in created:
                transaction.remove_if_emptied(path)


def _keep_users_words(transaction: Transaction, record: Record, path: str) -> None:
    """Keeps the sentences that the user added to our line, or all of a line that they reworded."""
    line = blocks.line_of(blocks.read_text(path), record["id"])
    ours = line_for(record, path)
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
    """Returns a text that is equal however a release or a formatter has escaped the line."""
    return re.sub(r"[\s\\>*_]", "", redact(line.replace("&lt;", "<")))


class TargetError(InvalidInputError):
    """The file to write to is missing or ambiguous. The message lists the candidates."""


class Targets(Protocol):
    def file_for(self, record: Record, named: str | None = None) -> str:
        """Returns where Apply writes. `named` is the user's choice among the candidates."""

    def instruction_files(self, record: Record) -> Sequence[str]:
        """Returns the files that might already hold this record's rule."""


class Candidate(NamedTuple):
    """A skill's or an agent's file, and the names that it goes by."""

    path: str
    names: tuple[str, ...]

    def is_called(self, name: str | None) -> bool:
        return agent_key((name or "").lstrip("/")) in map(agent_key, self.names)

    def is_mentioned_in(self, text: str) -> bool:
        return any(re.search(rf"(?ai)(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in self.names)


def pick(record: Record, named: str | None, candidates: Sequence[Candidate]) -> str:
    """Returns the one skill or agent file that the user named, or else that the record is about."""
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


def project_folder(record: Record, here: Project | None) -> str | None:
    """Returns the checkout that we are in if the rule holds there, and else the rule's own project."""
    if here and holds_in(record, here):
        return here.checkout
    return record["project"] if record["project"] and os.path.isdir(record["project"]) else None


def required(folder: str | None, record: Record) -> str:
    """Returns the `project_folder` of a rule that is to be written there, or raises TargetError."""
    if not folder:
        cause = "this folder is no project" if holds_everywhere(record) else "its project is not here"
        raise TargetError(f"{cause}; apply it from inside the project, or with the target `preference`.")
    return folder


def _same_file(first: str, second: str) -> bool:
    return os.path.realpath(os.path.expanduser(first)) == os.path.realpath(second)


def named_file(named: str, folders: Sequence[str]) -> str:
    """Resolves `--to` from the first of these folders. The file must lie inside one of them."""
    path = os.path.normpath(os.path.join(folders[0], os.path.expanduser(named)))
    if not _is_markdown(path) or not any(is_inside(path, folder) for folder in folders):
        raise TargetError(f"`--to` takes a Markdown file in {' or '.join(folders)}, such as AGENTS.md.")
    return path


def real_file(path: str, checkout: str | None) -> str:
    """Returns the file that writing to `path` would change, so that the user is told its name."""
    real = os.path.realpath(path)
    if os.path.islink(path) and not os.path.exists(path):
        raise TargetError(f"{path} is a link to {real}, which does not exist; mend or remove the link.")
    if os.path.islink(path) and not _is_markdown(real):
        raise TargetError(
            f"{path} is a link to {real}, which is no Markdown file; choose another with `--to`."
        )
    text = blocks.read_text(path)
    if re.fullmatch(r"[\w.~/\\:-][\w .~/\\:-]{0,255}", text) and _is_markdown(text):
        if " " not in text or os.path.exists(os.path.join(os.path.dirname(path), text)):
            raise TargetError(
                f"{path} is a link to {text} that git checked out as text; choose that file with `--to`."
            )
    leaves_project = checkout and is_inside(path, checkout) and not is_inside(real, checkout)
    return real if leaves_project or os.path.islink(path) else path


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdc", ".markdown"))


def is_missing(record: Record) -> bool:
    """Tells whether an applied rule's line has gone from its file."""
    return record["status"] == "applied" and not files_with_line(record)


def diff(records: Sequence[tuple[Record, str]]) -> str:
    """Shows what applying each record to its file would change."""
    edits: dict[str, dict[str, str | None]] = {}
    openings = {path: opening_for(record, path) for record, path in records}
    for record, path in records:
        if record["applied_to"] and record["applied_to"] != path:
            edits.setdefault(record["applied_to"], {})[record["id"]] = None
        edits.setdefault(path, {})[record["id"]] = line_for(record, path)
    lines: list[str] = []
    for path, wordings in edits.items():
        try:
            old = files.read(path)
            new = blocks.edited(old, wordings, opening=openings.get(path, ""))
            before, after = (jsonl.decode(data).splitlines() for data in (old, new))
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot edit {path}: {error}.") from None
        lines += difflib.unified_diff(before, after, path, path, lineterm="")
    return "\n".join(lines)


def targets_for(context: Context, record: Record) -> Targets:
    """Chooses the host that we are in or were told of, and else the one that the rule was said in."""
    if context.targets:
        return context.targets
    hosts = context.hosts
    if context.host:
        return hosts[checked_choice("host", context.host, tuple(hosts))].targets(context)
    default = next(iter(hosts.values()))
    known = [host for host in hosts.values() if host is default or host.is_in_use(context)]
    origins = (host for host in known if host.is_origin_of(record))
    fitting = (
        host for host in known if (host.has_projects or holds_everywhere(record)) and host.is_in_use(context)
    )
    return next(chain(origins, fitting), default).targets(context)
