"""The instruction files that the hosts load here, and the rules in them, for an audit or an import."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..ask import Budget, is_cached
from ..context import Context
from ..errors import InvalidInputError
from ..guard.drafting import DraftedRule, Reading, literal_guards, question, read_lines
from ..project import Project, find_repository, git, is_inside
from ..store import blocks, records
from ..store.records import Record
from ..store.scope import scope_of
from ..text.times import to_iso
from .written import Document, plain_rules, read_documents

T = TypeVar("T")
# It is told what is being done, how much of that is done, and how much there is.
Watch = Callable[[str, int, int], None]
# By host, the files that it loads here, each with whether it does so in every project.
Loaded = Mapping[str, Mapping[str, bool]]

MOST_CALLS = 50
SECONDS_A_CALL = 240
_CALLS_AT_ONCE = 4
_CHARACTERS_A_CALL = 24_000
_MOST_RULES = 2000
_MARKDOWN_FILE = re.compile(r"(?<![\w./@-])[\w./-]{1,200}\.md\b")
_HOSTS_NAMES = ("AGENTS.md", "CLAUDE.md")
# A file of such a name holds rules, whichever tool it was written for.
_INSTRUCTION_NAMES = (*_HOSTS_NAMES, "GEMINI.md", "copilot-instructions.md")


@dataclass
class WrittenRule:
    record: Record  # This is what importing it, or turning its guards on, would store.
    document: Document
    line: int
    phrase: str  # Git dates the rule by these words of its line.
    guards: list[dict[str, Any]]
    uncovered: list[str]
    verbatim: Sequence[int]  # All the lines of a rule that no model read, which date it instead.
    twin: str | None = None  # The id under which it is already stored.


class Mention(NamedTuple):
    """A file that a loaded one names, and that the host does not load."""

    path: str
    document: Document
    line: int
    host: str

    @property
    def holds_rules(self) -> bool:
        return os.path.basename(self.path) in _INSTRUCTION_NAMES


class _Part(NamedTuple):
    document: Document
    lines: dict[int, str]
    question: str


def loaded_files(context: Context) -> Loaded:
    """In a chat, only the running host's files count."""
    names = [context.host] if context.host else context.hosts
    return {name: dict(context.hosts[name].instructions(context)) for name in names}


class Instructions:
    """The named files, or else those that the hosts load here; and what they import."""

    def __init__(self, context: Context, named: Sequence[str], loaded: Loaded) -> None:
        for path in named:
            if not os.path.isfile(path):
                problem = "is not a file" if os.path.exists(path) else "does not exist"
                raise InvalidInputError(f"{path} {problem}; give an instruction file, such as CLAUDE.md.")
        self._context = context
        self._named = named
        self._own: set[str] = set()  # The user's files, which are loaded in every project.
        # For each file, by host, the name of the loaded file that leads to it; it is empty for a mention.
        self._hosts: dict[str, dict[str, str]] = {}
        self.mentions: list[Mention] = []
        for host, files in loaded.items():
            self._own.update(os.path.realpath(path) for path, is_own in files.items() if is_own)
            self._note_loaded(host, read_documents(files).documents)
        paths = [path for files in loaded.values() for path in files]
        paths += [mention.path for mention in self.mentions if mention.holds_rules]
        self.library = read_documents(named or paths)
        for document in self.library.documents:
            if folder := self._subfolder(document):
                document.paths = [_below(folder, glob) for glob in document.paths] or [f"{folder}/**"]
        if named:
            read = {document.path for document in self.library.documents}
            self.mentions = [each for each in self.mentions if read & {each.path, each.document.path}]
        self.problems = list(self.library.problems)
        self.unread: list[str] = []  # The files of which no model read all, although one was asked.

    def _note_loaded(self, host: str, documents: Sequence[Document]) -> None:
        known = {os.path.realpath(document.path) for document in documents}
        for document in documents:
            self._hosts.setdefault(os.path.realpath(document.path), {})[host] = os.path.basename(
                document.origin
            )
            for line, path in self._files_named_in(document):
                if os.path.realpath(path) not in known:
                    known.add(os.path.realpath(path))
                    self.mentions.append(Mention(path, document, line, host))
                    # Its agents were pointed to the file, so its rules are meant for them.
                    self._hosts.setdefault(os.path.realpath(path), {})[host] = ""

    def _files_named_in(self, document: Document) -> Iterator[tuple[int, str]]:
        root = self._context.project.checkout if self._context.project else None
        if not root or not is_inside(os.path.realpath(document.path), root):
            return
        for line in sorted({line for passage in document.passages for line in passage.lines}):
            for name in _MARKDOWN_FILE.findall(document.lines[line - 1]):
                # A host loads a subfolder's own file when it works there, and a README is meant for people.
                if os.path.basename(name) in (os.path.basename(document.origin), "README.md"):
                    continue
                for folder in (os.path.dirname(document.path), root):
                    path = os.path.normpath(os.path.join(folder, name))
                    if os.path.isfile(path) and is_inside(os.path.realpath(path), root):
                        yield line, path

    def hosts_of(self, document: Document) -> Mapping[str, str]:
        """Return the hosts whose agents are given this file. It is empty where that is not known."""
        return self._hosts.get(os.path.realpath(document.path), {})

    def background(self, file: str) -> tuple[str, ...]:
        """Return the lines that could hold an exception to a file's rules, each after its file's name."""
        texts = {each.path: each.lines for each in self.library.documents}
        for mention in self.mentions:
            if mention.document.path == file:
                texts[mention.path] = blocks.read_text(mention.path).split("\n")
        return tuple(
            f"{os.path.basename(path)}: {line}"
            for path, lines in texts.items()
            for line in lines
            if line.strip()
        )

    def calls_needed(self, documents: Sequence[Document]) -> int:
        return sum(not is_cached(self._context, "draft", part.question) for part in self._parts(documents))

    def rules(self, documents: Sequence[Document], budget: Budget | None, watch: Watch) -> list[WrittenRule]:
        """Have a model find the rules. With no budget, or where it fails, take the plain ones."""
        parts = self._parts(documents)
        readings: Sequence[Reading | None] = [None] * len(parts)
        if budget:
            jobs = [
                partial(read_lines, self._context, part.question, part.lines, budget, SECONDS_A_CALL)
                for part in parts
            ]
            readings = in_parallel("Reading your instruction files", jobs, watch)
        rules: list[WrittenRule | None] = []
        for part, reading in zip(parts, readings):
            path = part.document.path
            for line, problem in reading.problems if reading else ():
                self.problems.append(
                    f"{path}:{line}: a part of the model's answer was left out, since {problem}"
                )
            if reading is None or (reading.problems and not reading.rules):
                rules += self._plain_rules(part)
                if budget and path not in self.unread:
                    self.unread.append(path)
                continue
            faulty = {line for line, _ in reading.problems}
            for rule in reading.rules:
                if not rule.guards and rule.line in faulty:
                    rule = rule._replace(guards=self._literal_guards(part.document, rule.wording))
                rules.append(self._written(part.document, rule))
        if len(rules) > _MOST_RULES:
            raise InvalidInputError(f"These files hold more than {_MOST_RULES:,} rules; name fewer files.")
        return [rule for rule in rules if rule]

    def _parts(self, documents: Sequence[Document]) -> list[_Part]:
        parts = []
        for document in documents:
            about = f"They are from the instruction file {os.path.basename(document.path)}."
            if folder := self._subfolder(document):
                about += f" Its paths start in {folder}/, whereas a guard's start at the project's root."
            if document.paths:
                about += f" Its rules hold only for these files: {', '.join(document.paths)}."
            has_prose = any(not re.fullmatch(r"@\S+", passage.text) for passage in document.passages)
            for lines in _split(document.lines) if has_prose else ():
                parts.append(_Part(document, lines, question(about, lines, self._root(document))))
        return parts

    def _plain_rules(self, part: _Part) -> Iterator[WrittenRule | None]:
        for passage in plain_rules(part.document.passages):
            if passage.line in part.lines:
                guards = self._literal_guards(part.document, passage.text)
                rule = DraftedRule(passage.line, passage.text, "", guards, [])
                yield self._written(part.document, rule, passage.lines)

    def _literal_guards(self, document: Document, wording: str) -> list[dict[str, Any]]:
        root = self._root(document)
        if not root or not (folder := self._subfolder(document)):
            return literal_guards(wording, root)
        guards = literal_guards(wording, os.path.join(root, folder))
        return [{**each, "path": _below(folder, each["path"])} if "path" in each else each for each in guards]

    def _written(
        self, document: Document, rule: DraftedRule, verbatim: Sequence[int] = ()
    ) -> WrittenRule | None:
        try:
            record = self.record_of(document, rule.wording, verbatim or [rule.line])
        except (ValueError, InvalidInputError) as error:
            self.problems.append(f"{document.path}:{rule.line}: {str(error).rstrip('.')}")
            return None
        return WrittenRule(record, document, rule.line, rule.phrase, rule.guards, rule.uncovered, verbatim)

    def record_of(self, document: Document, wording: str, lines: Sequence[int]) -> Record:
        """Raise ValueError or InvalidInputError for a rule beyond the store's limits."""
        now = self._context.store.now()
        scope = scope_of(self._project(document))
        record = records.new_record(
            wording,
            now,
            id=records.derived_id(wording, document.path),
            target="memory" if scope["project"] else "preference",
            pattern="imported",
            source="import",
            status="pending",
            renewed_at=to_iso(now),
            paths=document.paths,
            **scope,
        )
        record = records.redacted(record)
        # No host that we serve loads Cursor's files, so their rules are ours to deliver.
        if not lines or document.origin.endswith((".mdc", ".cursorrules")):
            return record
        return records.changed(record, written_in=blocks.tie(record["correction"], document.marks(lines)))

    def _project(self, document: Document) -> Project | None:
        """The user's own files hold everywhere; others in their repository, or else where we are."""
        if os.path.realpath(document.origin) in self._own:
            return None
        return find_repository(os.path.dirname(document.origin), self._context.home) or self._context.project

    def _root(self, document: Document) -> str | None:
        project = self._project(document)
        return project.checkout if project else None

    def _subfolder(self, document: Document) -> str:
        """Return the folder below the project's root for which alone a host loads the file, if any."""
        root = self._root(document)
        place, name = os.path.split(document.origin)
        if not root or not is_inside(place := os.path.realpath(place), root):
            return ""
        names = Path(place).relative_to(root).parts
        if ".claude" not in names and not name.startswith(("CLAUDE.", "AGENTS.", "GEMINI.")):
            return ""
        folder = "/".join(takewhile(lambda each: each != ".claude", names))
        holds_documents = re.fullmatch(r"docs?|\.\w+", folder) and not os.path.exists(f"{place}/package.json")
        if holds_documents and any(each.path == document.origin for each in self.mentions):
            return ""  # It is the fuller text of the file that points to it.
        return folder

    def passed_over(self) -> list[str]:
        """Return the project's instruction files that no host loads here, such as those of subfolders."""
        if self._named or not (project := self._context.project):
            return []
        specs = [f":(glob)**/{name}" for name in _HOSTS_NAMES]
        listed = git(project.checkout, "ls-files", "-z", "--", *specs, ":(glob,exclude)**/skills/**")
        paths = (os.path.join(project.checkout, name) for name in os.fsdecode(listed or b"").split("\0"))
        return [path for path in paths if os.path.isfile(path) and os.path.realpath(path) not in self._hosts]


def _below(folder: str, glob: str) -> str:
    """Return a glob of a subfolder's file as seen from the root. Its author may have begun there already."""
    if glob.startswith((f"{folder}/", "/", "~")):
        return glob
    return f"{folder}/{glob}" if "/" in glob.rstrip("/") else f"{folder}/**/{glob}"


def _split(lines: Sequence[str]) -> list[dict[int, str]]:
    """Cut a long file for several calls, at a heading where there is one. The lines keep their numbers."""
    parts: list[dict[int, str]] = [{}]
    size = 0
    for number, line in enumerate(lines, 1):
        if (
            size > (_CHARACTERS_A_CALL * 0.75 if line.startswith("##") else _CHARACTERS_A_CALL)
            and line.strip()
        ):
            parts.append({})
            size = 0
        parts[-1][number] = line
        size += len(line)
    return parts


def in_parallel(label: str, jobs: Sequence[Callable[[], T]], watch: Watch) -> list[T]:
    """Run calls to a model a few at a time. An executor's threads would hold up Ctrl-C until they ended."""
    results = []
    with ThreadPool(_CALLS_AT_ONCE) as pool:
        for done, call in enumerate([pool.apply_async(job) for job in jobs]):
            watch(label, done, len(jobs))
            results.append(call.get())
    return results
