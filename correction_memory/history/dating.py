"""When a rule was written, as `git log --follow -S` would say, from one log of its file."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Sequence
from functools import cache

from ..project import find_repository, git, is_inside
from ..store.blocks import read_text
from .written import Document

# Where a rule may have stood before it was moved, besides the files that are audited.
_USUAL_FILES = """AGENTS.md CLAUDE.md GEMINI.md .claude/CLAUDE.md .claude/rules/**/*.md .cursorrules
    .cursor/rules/**/*.mdc .github/copilot-instructions.md""".split()
_LOG = """log -p -U0 --text --no-color --no-ext-diff --no-textconv --no-show-signature
    --format=%x01%at""".split()


Logs = Callable[..., list[tuple[float, str]]]


def dates_of(documents: Sequence[Document], audited: Sequence[Document], home: str) -> dict[str, Dates]:
    logs = cache(_additions)  # Files in one folder have the same neighbours.
    return {document.path: Dates(document, audited, home, logs) for document in documents}


class Dates:
    """The dates of one file's rules. `problem` says what is amiss with its history."""

    def __init__(self, document: Document, audited: Sequence[Document], home: str, logs: Logs) -> None:
        self._document = document
        self._own: list[tuple[float, str]] = []
        self._others: list[tuple[float, str]] = []
        self._still_elsewhere = ""
        self.problem = "has no history in git, so its rules count from its last change"
        path = os.path.realpath(document.path)
        folder, name = os.path.split(path)
        if not (project := find_repository(folder, home)):
            return
        # To follow a rename git reads other files too, which a partial clone may lack.
        followed = _additions(folder, "--follow", "--", name)
        self._own = followed or _additions(folder, "--no-follow", "--", name)
        root = os.path.realpath(project.checkout)
        patterns = [f"{glob.escape(top)}/{each}" for top in {root, folder} for each in _USUAL_FILES]
        paths = (os.path.realpath(each.path) for each in audited)
        patterns += [glob.escape(each) for each in paths if is_inside(each, root)]
        specs = (f":(glob){each}".replace(os.sep, "/") for each in patterns)
        self._others = logs(root, "--no-follow", "--", *sorted(specs))
        present = {os.path.realpath(file) for each in patterns for file in glob.glob(each, recursive=True)}
        self._still_elsewhere = _bare(" ".join(map(read_text, present - {path})))
        if self._own and (git(folder, "rev-parse", "--is-shallow-repository") or b"").strip() == b"true":
            self.problem = "is in a shallow clone, so its rules may be older than they seem"
        elif self._own:
            self.problem = ""

    def of(self, line: int, phrase: str) -> float:
        """A rule that was moved here keeps its date. A copy does not, since other agents may load it."""
        lines = self._document.lines
        # Words that another line has too would give that line's date.
        phrase = _bare(phrase if sum(phrase in each for each in lines) == 1 else lines[line - 1])
        commits = self._own if phrase in self._still_elsewhere else [*self._own, *self._others]
        return min((at for at, added in commits if phrase in added), default=self._document.changed_at)


def claude_md_removed_at(document: Document) -> float:
    """Returns when the file's repository last lost a CLAUDE.md, which may have held its rules until then."""
    removals = ("--diff-filter=D", "--no-renames", "-1", "--", ":/CLAUDE.md", ":/.claude/CLAUDE.md")
    return max((at for at, _ in _additions(os.path.dirname(document.path), *removals)), default=0)


def _bare(text: str) -> str:
    """A rule is no newer for having been put in bold, or wrapped anew."""
    return " ".join(re.sub(r"[*`]", "", text).casefold().split())


def _additions(folder: str, *arguments: str) -> list[tuple[float, str]]:
    """Returns the time of each commit in a log, with the text that it added."""
    log = git(folder, *_LOG, *arguments, seconds=60) or b""
    commits = []
    for commit in f"\n{log.decode(errors='replace')}".split("\n\x01")[1:]:
        at, *lines = commit.split("\n")
        commits.append((float(at), _bare(" ".join(line[1:] for line in lines if line.startswith("+")))))
    return commits
