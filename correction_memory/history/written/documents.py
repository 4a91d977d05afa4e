"""Instruction files, and the files that they import."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...store import blocks
from ...store.jsonl import decode
from . import front_matter
from .outline import Outline, outline, sentences_of

MAX_BYTES = 1_000_000
_MOST_HOPS = 5  # As in Claude Code.
_MOST_FILES = 500


@dataclass
class Document:
    path: str
    lines: list[str]
    keys: dict[str, Any]  # Its front matter.
    body: str
    outline: Outline
    # The import lines through which it is reached, from the file that the host loads.
    via: list[str] = field(default_factory=list)
    origin: str = ""
    paths: list[str] = field(default_factory=list)  # The files that its rules are about, if not all.

    def wordings(self) -> list[str]:
        """Its rules and their sentences, and its other sentences, since a description can say the same."""
        rules = self.outline.rules
        own = {line for rule in rules for line in rule.lines[-1:] if len(rule.lines) > 1}
        others = (text for line, text in self.outline.prose if line not in own)
        texts = [*(rule.text for rule in rules), *others]
        return list(dict.fromkeys(part for text in texts for part in (text, *sentences_of(text))))

    def marks(self, numbers: Iterable[int]) -> list[str]:
        return [*self.via, *(blocks.mark(self.path, self.lines[number - 1]) for number in numbers)]


@dataclass
class Library:
    """`problems` are about files that could not be read, and `dangling` the imports that lead nowhere."""

    documents: list[Document] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    dangling: list[tuple[Document, int, str]] = field(default_factory=list)


def read_documents(paths: Iterable[str]) -> Library:
    """Each file once, followed by its imports."""
    library, seen = Library(), set[str]()

    def visit(path: str, importer: Document | None, line: int, hops: int) -> None:
        if os.path.realpath(path) in seen or hops > _MOST_HOPS or len(seen) >= _MOST_FILES:
            return
        seen.add(os.path.realpath(path))
        try:
            document = _read(path)
        except (OSError, ValueError) as error:
            library.problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
            return
        if importer:
            document.via, document.origin, document.paths = (
                importer.marks([line]),
                importer.origin,
                importer.paths,
            )
        library.documents.append(document)
        for number, name in document.outline.imports:
            name = name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
            target = os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
            if os.path.isfile(target):
                visit(target, document, number, hops + 1)
            elif name.endswith(".md"):  # Anything else may be a person or a package.
                library.dangling.append((document, number, name))

    for path in paths:
        visit(os.path.abspath(path), None, 0, 0)
    return library


def _read(path: str) -> Document:
    with open(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB, too large for an instruction file")
    lines = blocks.lines_of(decode(data))
    if any("\0" in line for line in lines):
        raise ValueError("it is not text; save it as UTF-8")
    keys, body = front_matter.split("\n".join(lines))
    # An import may also be a package.json or a script, whose comments are not rules.
    is_prose = os.path.splitext(path)[1].lower() in ("", ".md", ".mdc", ".markdown", ".mdx", ".txt")
    return Document(
        path, lines, keys, body, outline(body if is_prose else ""), [], path, front_matter.globs_of(keys)
    )
