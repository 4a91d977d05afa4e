"""Parses shell code with tree-sitter-bash, within limits and around the grammar's known faults.

PowerShell is first respelt as the shell code that runs the same programs and writes the same files.
"""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..call import GuardError, TooLarge
from .programs import CMDLET_ALIASES

if TYPE_CHECKING:
    from tree_sitter import Node

_WINDOWS_PATH = r"(?:[A-Za-z]:|\.\.?)\\\w"
_CONTROL_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MARKS = r"(?s)\\.|\$\(|[()`]"

MAX_CHARACTERS = 2_000_000
# Recovering from an error in a pipeline takes quadratic time, in a step that cannot be interrupted.
MAX_PIPES = 2_000
MAX_SECONDS = 1.0

_CHUNK_BYTES = 2048
_MAX_REPAIRS = 32
_HEREDOC = rb"""(<<(?<!<<<)-? ?['"]?[A-Za-z_]\w{0,64}['"]?"""
# Spellings that the grammar always misreads, and others that run the same commands.
_REWRITES = (
    (_HEREDOC + rb")(?=[|&>])", rb"\1 "),
    (_HEREDOC + rb"(?: ?>>? ?[^\s;]{1,256})?) ?;(?= *\w)", rb"\1 &&"),
    (_HEREDOC + rb") (?:\|\|?|&&) ?\n", rb"\1\n"),
    # Of two heredocs only the last is read, so the first may as well be part of it.
    (_HEREDOC + rb") (?=<<[^<])", b""),
    (rb"\n\\(?<!\\\n\\)", rb"\n \\"),
)
# A heredoc that never ends takes the rest, as in the shell, which also keeps the search linear.
_HEREDOC_TEXT = (
    rb"""(?sm)<<(?<!<<<)(-)? ?['"\\]?(\w+)[^\n]*\n(?P<text>.*?)(?:^(?(1)\t*)(?P<end>\2)[\n)`]|\Z)"""
)
_POWERSHELL_TOKEN = r"""(?sx)(?P<skip><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*|`\r?\n)
    |@(?P<quote>['"])\r?\n(?P<here>.*?)(?:\r?\n(?P=quote)@|\Z)
    |'(?P<single>(?:[^']|'')*)'?
    |"(?P<double>(?:[^"`]|`.|"")*)"?
    |(?P<operator>&&|\|\||\||[\d*]?>>?(?:&\d)?)
    |\$[eE]nv:(?P<variable>\w+)[ \t]*=[ \t]*
    |(?P<end>[;\n{}()&]|[$@][({]|\$[\w:]+[ \t]*\+?=)
    |(?P<bare>(?:`.|[^\s'"`;{}()&|>])+)"""
_POWERSHELL_HOME = r"(?i)^\$(?:home|env:userprofile|env:home)\b"


def unescape_bare(text: str) -> str:
    if "\\" not in text or re.match(_WINDOWS_PATH, text):
        return text
    return re.sub(r"\\\n|\\(.)", r"\1", text)


def unescape_quoted(text: str) -> str:
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", text)


def unescape_heredoc(text: str) -> str:
    return re.sub(r"\\\n|\\([$`\\])", r"\1", text)


def unescape_c(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _CONTROL_ESCAPES.get(match[1], match[1]), text)


def substitutions(text: str) -> Iterator[str]:
    """The code of each outermost `$(...)` and backtick pair in text where quotes mean nothing."""
    start = depth = 0
    in_backticks = False
    for mark in re.finditer(_MARKS, text):
        if mark[0] == "`" and not depth:
            if in_backticks:
                yield unescape_heredoc(text[start : mark.start()])
            start = mark.end()
            in_backticks = not in_backticks
        elif mark[0] == "$(" and not depth and not in_backticks:
            start = mark.end()
            depth = 1
        elif mark[0] in ("$(", "(") and depth:
            depth += 1
        elif mark[0] == ")" and depth:
            depth -= 1
            if not depth:
                yield text[start : mark.start()]


class Budget:
    """The processor time that one command may take, with all the scripts inside it."""

    def __init__(self) -> None:
        self._deadline = time.process_time() + MAX_SECONDS

    def is_spent(self) -> bool:
        return time.process_time() > self._deadline

    def check(self) -> None:
        if self.is_spent():
            raise TooLarge(f"the command took more than {MAX_SECONDS:g} s to read, too long to check")


def parse(script: str, budget: Budget) -> tuple[Node, bytes]:
    """Return the tree, and the source that its offsets refer to."""
    if len(script) > MAX_CHARACTERS:
        raise TooLarge(f"the command has more than {MAX_CHARACTERS:,} characters, too many to check")
    # The shell drops a NUL, while the grammar takes it for the end of a quotation.
    source = script.replace("\0", "").replace("\r\n", "\n").encode("utf-8", "replace") + b"\n"
    if source.count(b"\n") == 1 and b"<<" not in source:  # All the faults concern heredocs or line ends.
        return _parse(source, budget), source
    for misread, replacement in _REWRITES:
        source = re.sub(misread, replacement, source)
    root = _parse_around_heredocs(source, budget)
    for _ in range(_MAX_REPAIRS):
        repaired = _repair(root, source)
        if repaired == source:
            return root, source
        source = repaired
        root = _parse_around_heredocs(source, budget)
    raise TooLarge("the command is too irregular to check")


def _parse_around_heredocs(source: bytes, budget: Budget) -> Node:
    """Keep the text of heredocs from the parser, which only has to say where it is.

    tree-sitter 0.23, the last for Python 3.9, reads a line again for each character of such a text.
    """
    heredocs = [found for found in re.finditer(_HEREDOC_TEXT, source) if found["text"] and found["end"]]
    if not heredocs:
        return _parse(source, budget)
    blanked = bytearray(source)
    for heredoc in heredocs:
        blanked[heredoc.start("text") : heredoc.end("text")] = b".".ljust(len(heredoc["text"]), b"\n")
    root = _parse(bytes(blanked), budget)
    # What looks like such a text can follow a `<<` in a quotation or a comment, and then it may be code.
    guessed = {(heredoc.start("text"), heredoc.end("end")) for heredoc in heredocs}
    parsed = (
        (node.start_byte, node.next_sibling.end_byte)
        for node in _descendants(root)
        if node.type == "heredoc_body" and node.next_sibling
    )
    return root if guessed.issubset(parsed) else _parse(source, budget)


def _parse(source: bytes, budget: Budget) -> Node:
    if source.count(b"|") > MAX_PIPES:
        raise TooLarge(f"the command has more than {MAX_PIPES:,} pipes, too many to check")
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
    """Rewrite the first kind of thing that the grammar misread into code that runs the same commands."""
    nodes = list(_descendants(root))
    false_ends = [node.start_byte for node in nodes if _is_false_heredoc_end(node, source)]
    if false_ends:
        return _insert(b"_", [min(false_ends)], source)
    line_ends = {end for node in nodes for end in _missed_line_ends(node, source)}
    return _insert(b";", sorted(line_ends), source)


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.children
        yield node


def _insert(mark: bytes, offsets: list[int], source: bytes) -> bytes:
    return mark.join(source[start:end] for start, end in zip([0, *offsets], [*offsets, len(source)]))


def _is_false_heredoc_end(node: Node, source: bytes) -> bool:
    """The grammar also ends a heredoc at a marker that is indented, or only begins a line."""
    if node.type != "heredoc_end" or node.start_byte == node.end_byte or node.end_byte == len(source):
        return False
    indent = source[source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    if node.parent and any(part.type == "<<-" for part in node.parent.children):
        indent = indent.strip(b"\t")
    return bool(indent) or source[node.end_byte] not in b"\n)`"


def _missed_line_ends(node: Node, source: bytes) -> Iterator[int]:
    """After a pipeline of three or more commands, the next line can be taken for more arguments."""
    if node.type not in ("command", "file_redirect", "redirected_statement"):
        return
    parts = [child for child in node.children if child.type != "comment"]
    for left, right in zip(parts, parts[1:]):
        between = source[left.end_byte : right.start_byte + 1]
        if b"\n" in between.replace(b"\\\n", b"") and left.type != "heredoc_redirect":
            yield left.end_byte


def from_powershell(script: str) -> str:
    """Blocks and brackets become separators: every command in them counts as run."""
    pieces: list[str] = []
    starts = True
    end = -1
    for token in re.finditer(_POWERSHELL_TOKEN, script):
        kind = token.lastgroup
        text = token[kind or 0]
        if kind == "variable":
            pieces.append(f" export {text}=" if starts else f" ; export {text}=")
            starts = False
            end = token.end()
        elif kind == "end":
            pieces += [] if starts else [" ;"]
            starts = True
        elif kind == "operator":
            pieces.append(" " + text.lstrip("*"))
            starts = ">" not in text
        elif kind != "skip":
            word = text.replace("`", "").replace("\\", "/") if kind == "bare" else text
            if kind != "single" and re.match(_POWERSHELL_HOME, word):
                word = re.sub(_POWERSHELL_HOME, "~", word).replace("\\", "/")
            if starts and kind == "bare":
                word = CMDLET_ALIASES.get(word.lower(), word if "/" in word else word.lower())
            quoted = shlex.quote(word.replace("`n", "\n") if kind == "double" else word)
            # A string by itself is printed, unless the call operator stands before it.
            is_called = "&" in script[max(0, token.start() - 2) : token.start()]
            is_printed = starts and kind != "bare" and not is_called
            opening = " echo " if is_printed else "" if token.start() == end else " "
            pieces.append(opening + (f"'{word}'" if starts and quoted == word else quoted))
            starts = False
            end = token.end()
    return "".join(pieces)
