"""Parse shell code with tree-sitter-bash, within limits and around the grammar's known faults."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from correction_memory.guard.call import GuardError

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 200_000
# Recovering from an error in a pipeline takes quadratic time, in a step that cannot be interrupted.
MAX_PIPES = 2_000
MAX_SECONDS = 1.0

_CHUNK_BYTES = 256
_MAX_REPAIRS = 8
_SEMICOLON_AFTER_HEREDOC = re.compile(rb"""(<<-? ?['"]?\w{1,64}['"]?(?: ?>>? ?[^\s;]{1,256})? ?);(?= *\S)""")


class Budget:
    """The processor time that one command may take, with all the scripts inside it."""

    def __init__(self) -> None:
        self._deadline = time.process_time() + MAX_SECONDS

    def is_spent(self) -> bool:
        return time.process_time() > self._deadline

    def check(self) -> None:
        if self.is_spent():
            raise GuardError(f"the command took more than {MAX_SECONDS:g} s to read, too long to check")


def parse(script: str, budget: Budget) -> tuple[Node, bytes]:
    """Return the tree, and the source that its offsets refer to."""
    if len(script) > MAX_CHARACTERS:
        raise GuardError(f"the command has more than {MAX_CHARACTERS:,} characters, too many to check")
    if script.count("|") > MAX_PIPES:
        raise GuardError(f"the command has more than {MAX_PIPES:,} pipes, too many to check")
    source = script.replace("\r\n", "\n").encode("utf-8", "replace") + b"\n"
    root = _parse(source, budget)
    for _ in range(_MAX_REPAIRS):
        repaired = _repair(root, source)
        if repaired == source:
            break
        source, root = repaired, _parse(repaired, budget)
    return root, source


def _parse(source: bytes, budget: Budget) -> Node:
    try:
        import tree_sitter_bash
        from tree_sitter import Language, Parser

        parser = Parser(Language(tree_sitter_bash.language()))
    except (ImportError, ValueError) as error:
        raise GuardError(f"the shell parser did not load ({error}); install the plugin again") from error

    def read(offset: int, _point: object) -> bytes:
        # Ending the input early is the one way to stop the parser that every version offers.
        return b"" if budget.is_spent() else source[offset : offset + _CHUNK_BYTES]

    root = parser.parse(read).root_node
    budget.check()
    return root


def _repair(root: Node, source: bytes) -> bytes:
    """Rewrite what the grammar misreads into code that runs the same commands."""
    ends = sorted(set(_missed_line_ends(root, source)))
    if ends:
        return b";".join(source[start:end] for start, end in zip([0, *ends], [*ends, len(source)]))
    return _SEMICOLON_AFTER_HEREDOC.sub(rb"\1 &&", source) if root.has_error else source


def _missed_line_ends(root: Node, source: bytes) -> Iterator[int]:
    """After a long pipeline, or before a backslash, the next line can be taken for more arguments."""
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type not in ("command", "file_redirect", "redirected_statement"):
            continue
        parts = [child for child in node.children if child.type != "comment"]
        for left, right in zip(parts, parts[1:]):
            between = source[left.end_byte : right.start_byte + 1]
            if b"\n" in between.replace(b"\\\n", b"") and left.type != "heredoc_redirect":
                yield left.end_byte
