"""When a rule was written, as `git log --follow -S` would say, and how its line has read since."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..project import find_repository, git, is_inside
from ..store.blocks import read_text
from .written import Document

# Where a rule may have stood before it was moved, besides the files that are audited.
_USUAL_FILES = """AGENTS.md CLAUDE.md GEMINI.md .claude/CLAUDE.md .claude/rules/**/*.md .cursorrules
    .cursor/rules/**/*.mdc .github/copilot-instructions.md""".split()
_LOG = """log -p -U0 --text --no-color --no-ext-diff --no-textconv --no-show-signature
    --format=%x01%at""".split()


class _Commit(NamedTuple):
    """Its lines are as `_bare` gives them."""

    at: float
    added: str
    removed: str


class Past(NamedTuple):
    """A rule's history. `wordings` are its line from each time on, oldest first, and "" while it was gone."""

    since: float = 0
    wordings: Sequence[tuple[float, str]] = ()
    branch: str = ""  # The one that is checked out, which may have got the rule later, by a merge.
    merged_at: float = 0

    def held_at(self, at: float, branch: str) -> bool:
        is_unmerged = branch == self.branch and at < self.merged_at
        return at >= self.since and not is_unmerged and self._wording_at(at) != ""

    def earlier_wording(self, at: float) -> str:
        """Returns its line at that time, if it has been changed since."""
        wording = self._wording_at(at) or ""
        return wording if wording and wording != self.wordings[-1][1] else ""

    def _wording_at(self, at: float) -> str | None:
        return next((wording for start, wording in reversed(self.wordings) if start <= at), None)


class _Branch(NamedTuple):
    """The one that is checked out, with what its own commits did to the instruction files."""

    name: str = ""
    commits: Sequence[_Commit] = ()
    merges: Collection[float] = ()  # The times of those that brought in another branch.


Logs = Callable[..., list[_Commit]]
Branches = Callable[..., _Branch]


def dates_of(documents: Sequence[Document], audited: Sequence[Document], home: str) -> dict[str, Dates]:
    logs = cache(_commits)  # Files in one folder have the same neighbours.
    branches = cache(_checked_out)
    return {document.path: Dates(document, audited, home, logs, branches) for document in documents}


class Dates:
    """The dates of one file's rules. `problem` says what is amiss with its history."""

    def __init__(
        self, document: Document, audited: Sequence[Document], home: str, logs: Logs, branches: Branches
    ) -> None:
        self._document = document
        self._own: list[_Commit] = []
        self._others: list[_Commit] = []
        self._branch = _Branch()
        self._still_elsewhere = ""
        self.problem = "has no history in git, so its rules count from its last change"
        path = os.path.realpath(document.path)
        folder, name = os.path.split(path)
        if not (project := find_repository(folder, home)):
            return
        # To follow a rename git reads other files too, which a partial clone may lack.
        followed = _commits(folder, "--follow", "--", name)
        self._own = followed or _commits(folder, "--no-follow", "--", name)
        root = os.path.realpath(project.checkout)
        patterns = [f"{glob.escape(top)}/{each}" for top in {root, folder} for each in _USUAL_FILES]
        paths = (os.path.realpath(each.path) for each in audited)
        patterns += [glob.escape(each) for each in paths if is_inside(each, root)]
        specs = sorted(f":(glob){each}".replace(os.sep, "/") for each in patterns)
        self._others = logs(root, "--no-follow", "--", *specs)
        self._branch = branches(root, *specs)
        present = {os.path.realpath(file) for each in patterns for file in glob.glob(each, recursive=True)}
        self._still_elsewhere = " ".join(_bare("\n".join(map(read_text, present - {path}))).split())
        if self._own and (git(folder, "rev-parse", "--is-shallow-repository") or b"").strip() == b"true":
            self.problem = "is in a shallow clone, so its rules may be older than they seem"
        elif self._own:
            self.problem = ""

    def of(self, line: int, phrase: str, verbatim: Sequence[int]) -> Past:
        """Dates a rule by a model's phrase. One that no model read is as new as the newest of its lines."""
        lines = self._document.lines
        # Words that another line has too would give that line's date.
        if not verbatim and sum(phrase in each for each in lines) == 1:
            return self._past_of(phrase)
        numbers = verbatim or [line]
        # A paragraph may have been wrapped anew, so only its two ends have to be where they were.
        pasts = [
            self._past_of(lines[n - 1], is_first=n - 1 not in numbers, is_last=n + 1 not in numbers)
            for n in numbers
        ]
        return max(pasts, key=lambda past: past.since)

    def _past_of(self, words: str, *, is_first: bool = False, is_last: bool = False) -> Past:
        """A rule that was moved here keeps its date. A copy does not, since other agents may load it."""
        words = re.sub(r"^[\s+>#-]*(?:\d+\. )?|[\s.!:]+$", "", _bare(words))
        pattern = r"\s".join(map(re.escape, words.split()))
        # "Never run `git push`" is no older for standing within "In web/, never run `git push --force`".
        if is_first:
            pattern = rf"(?<![\w,] ){pattern}"
        if is_last:
            pattern += r"(?= ?[.!:](?!\w)|\n|$)"
        longest = max(words.split(), key=len, default="")  # To look for it is far quicker than the pattern.
        own, others = (
            [each for each in commits if longest in each.added or longest in each.removed]
            for commits in (self._own, [] if words in self._still_elsewhere else self._others)
        )
        written = [each.at for each in (*own, *others) if re.search(pattern, each.added)]
        if not written:
            self.problem = self.problem or "has rules that no commit shows, which count from its last change"
            return Past(self._document.changed_at)
        wordings = list(_wordings(pattern, others or own))
        if wordings and not wordings[-1][1]:  # It stands today, although no commit shows its return.
            wordings.append((self._document.changed_at, words))
        since = min(written)
        later = (each for each in self._branch.commits if each.at >= since and longest in each.added)
        arrival = min((each.at for each in later if re.search(pattern, each.added)), default=0)
        return Past(since, wordings, self._branch.name, arrival if arrival in self._branch.merges else 0)


def _wordings(pattern: str, commits: Sequence[_Commit]) -> Iterator[tuple[float, str]]:
    """Follows the lines that match. The rule is gone only once its last copy is."""
    copies = 0
    for at, added, removed in sorted(commits):
        found = list(re.finditer(pattern, added))
        removals = len(re.findall(pattern, removed))
        copies = max(0, copies + len(found) - removals)
        if found:
            start = added.rfind("\n", 0, found[0].start()) + 1
            yield at, added[start : found[0].end()] + added[found[0].end() :].partition("\n")[0]
        elif removals and not copies:
            yield at, ""


def _checked_out(root: str, *specs: str) -> _Branch:
    if not (head := git(root, "symbolic-ref", "--short", "HEAD")):
        return _Branch()
    name = os.fsdecode(head).strip()
    commits = _commits(root, "--no-follow", "--first-parent", "-m", "--", *specs)
    # A merge that names this branch as its source brought it nothing.
    others = ("--invert-grep", "-E", f"--grep='([^']*/)?{re.escape(name)}'")
    merges = git(root, "log", "--merges", "--first-parent", "--format=%at", *others, "--", *specs)
    return _Branch(name, commits, set(map(float, re.findall(rb"(?m)^\d+$", merges or b""))))


def claude_md_removed_at(document: Document) -> float:
    """Returns when the file's repository last lost a CLAUDE.md, which may have held its rules until then."""
    removals = ("--diff-filter=D", "--no-renames", "-1", "--", ":/CLAUDE.md", ":/.claude/CLAUDE.md")
    return max((each.at for each in _commits(os.path.dirname(document.path), *removals)), default=0)


def _bare(text: str) -> str:
    """A rule is no newer for having been put in bold, or indented."""
    lines = re.sub(r"[*`]", "", text).casefold().split("\n")
    return "\n".join(" ".join(line.split()) for line in lines)


def _commits(folder: str, *arguments: str) -> list[_Commit]:
    log = git(folder, *_LOG, *arguments, seconds=60) or b""
    commits = []
    for commit in f"\n{log.decode(errors='replace')}".split("\n\x01")[1:]:
        at, *lines = commit.split("\n")
        added, removed = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "+-")
        commits.append(_Commit(float(at), _bare(added), _bare(removed)))
    return commits
