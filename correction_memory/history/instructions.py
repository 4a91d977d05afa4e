"""The instruction files here, and where the rules of each hold."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..context import Context
from ..errors import InvalidInputError
from ..project import find_repository
from ..share.importing import Contents
from ..share.rule_files import contents_of
from ..store.scope import scope_of
from .written.documents import Library, read_documents


class Instructions:
    def __init__(self, context: Context) -> None:
        self._context = context

    def read(self, named: Sequence[str] = ()) -> Library:
        """The named files, or else those that the hosts load here; and what they import."""
        for path in named:
            if not os.path.isfile(path):
                problem = "is not a file" if os.path.exists(path) else "does not exist"
                raise InvalidInputError(f"{path} {problem}; give an instruction file, such as CLAUDE.md.")
        return read_documents(named or [path for path, _, _ in self._loaded])

    def for_import(self, path: str, agent: str | None) -> Contents:
        contents = contents_of(self.read([path]), self.scope, self._context.store.now(), agent)
        if not contents.pending and not contents.problems:
            contents.remark = (
                f"{path} has no rule to take; descriptions, commands and our own lines are left out"
            )
        return contents

    def scope(self, path: str) -> dict[str, Any]:
        """Everywhere for the user's own files; else the file's repository, or the project that we are in."""
        if any(is_own for _, is_own in self._loaders.get(os.path.realpath(path), ())):
            return scope_of(None)
        return scope_of(find_repository(os.path.dirname(path), self._context.home) or self._context.project)

    def hosts_loading(self, path: str) -> list[str]:
        return [host for host, _ in self._loaders.get(os.path.realpath(path), ())]

    @cached_property
    def _loaded(self) -> list[tuple[str, str, bool]]:
        """Each a file, its host, and whether that loads it in every project."""
        context = self._context
        hosts = {name: host for name, host in context.hosts.items() if context.host in (None, name)}
        return [
            (path, name, own) for name in hosts for path, own in hosts[name].instructions(context).items()
        ]

    @cached_property
    def _loaders(self) -> dict[str, list[tuple[str, bool]]]:
        found: dict[str, list[tuple[str, bool]]] = {}
        for path, host, is_own in self._loaded:
            found.setdefault(os.path.realpath(path), []).append((host, is_own))
        return found
