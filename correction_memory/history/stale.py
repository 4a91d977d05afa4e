"""Paths and scripts that an instruction file names, and that its project no longer has."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property

from ..guard.drafting.toolchain import ANY_SCRIPT, Toolchain
from .written.documents import Document

_PATH = re.compile(r"(?:\./)?(?:[\w.-]+/)+(?:[\w-][\w.-]*\.[a-z]{1,6})?", re.ASCII)
_SCRIPT = re.compile(r"(?:(?:npm|pnpm|yarn|bun) (run)|(make|just)) (\w[\w:.-]*)(?: +#.*| -- .*)?")
# A line like this may name something that is not meant to exist, or not yet.
_HYPOTHETICAL = re.compile(
    r"(?i)\b(?:never|not|don['’]?t|avoid|no|creat\w+|new|e\.g|example|like|such as|generat\w+|output"
    r"|writes?|if|import)\b"
    r"|不要|禁止|例如|生成"
)
_MADE_BY_TOOLS = frozenset(
    "node_modules .git .venv venv dist build target out coverage tmp .next __pycache__ vendor".split()
)
_MOST_FOLDERS = 5000


class Staleness:
    """When unsure it says nothing, since one false alarm spoils the list."""

    def __init__(self, root: str) -> None:
        self._root = root

    def missing(self, document: Document) -> Iterator[tuple[int, str]]:
        prose = ((number, line) for number, line in document.outline.prose if not _HYPOTHETICAL.search(line))
        for number, line in prose:
            for span in re.findall(r"`([^`]+)`", line):
                if self._lacks_script(span) or (_PATH.fullmatch(span) and self._lacks_path(span, document)):
                    yield number, span
        if not any(line.lstrip("$ ").startswith("cd ") for _, line in document.outline.code):
            commands = ((number, line.strip().removeprefix("$ ")) for number, line in document.outline.code)
            yield from ((n, line.split("#")[0].strip()) for n, line in commands if self._lacks_script(line))

    def _lacks_script(self, command: str) -> bool:
        if not (found := _SCRIPT.fullmatch(command)) or "." in found[3]:
            return False
        runner = found[1] or found[2]
        listed = [
            names for tools in self._tools for key, names in tools.scripts.items() if key.endswith(runner)
        ]
        return bool(listed) and not any(found[3] in names or ANY_SCRIPT in names for names in listed)

    def _lacks_path(self, path: str, document: Document) -> bool:
        parts = os.path.normpath(path).split(os.sep)
        if _MADE_BY_TOOLS & {*parts} or re.fullmatch(r"\.\.|\w+\.\w+|path|foo", parts[0]):
            return False
        # People also name a file from a package's folder, or from src/.
        folders = (os.path.dirname(document.path), *self._folders)
        return len(folders) <= _MOST_FOLDERS and not any(
            os.path.lexists(os.path.join(f, path)) for f in folders
        )

    @cached_property
    def _folders(self) -> list[str]:
        found = []
        for folder, below, _ in os.walk(self._root):
            below[:] = set(below) - _MADE_BY_TOOLS
            found.append(folder)
            if len(found) > _MOST_FOLDERS:
                break
        return found

    @cached_property
    def _tools(self) -> list[Toolchain]:
        return [Toolchain(folder) for folder in self._folders]
