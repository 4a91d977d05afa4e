"""Markdown to the rules in it, each with its line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt

from .directives import completed, is_directive, is_emphatic, opening_of

# Blocks only: a rule keeps its inline Markdown as typed, since `src/*.js` and `__init__.py` are no emphasis.
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_OURS = re.compile(r"<!-- rule:([\w-]+) -->")
_DECORATION = re.compile(
    r"(`[^`]*`)|<!--.{0,200}?-->|^\[[ xX]\] |(?<![\w/*])\*\*(?![/*.\s])([^*]+)\*\*(?![/*])"
)
_SENTENCE = re.compile(r"(?:`[^`]*`|\b(?:e\.g|i\.e|etc|vs)\.|.)+?(?:(?<=\S)[.!](?= |$)|[。！]|$)")
_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@((?:\\ |[^\s`])+)")
_REFERS_BACK = re.compile(r"(?i)\b(?:it|them|these|those)\W*(?:$|by hand|manually|directly)")


class WrittenRule(NamedTuple):
    text: str
    line: int
    lines: tuple[int, ...]  # All that its wording comes from: its own, and its heading's or parent's.
    rule_id: str | None = None  # If Apply wrote it.


@dataclass
class Outline:
    rules: list[WrittenRule] = field(default_factory=list)
    imports: list[tuple[int, str]] = field(default_factory=list)
    prose: list[tuple[int, str]] = field(default_factory=list)  # By line, rule or not.
    code: list[tuple[int, str]] = field(default_factory=list)  # The lines of code blocks.


class _Lead(NamedTuple):
    opening: str = ""
    lines: tuple[int, ...] = ()


def outline(markdown: str) -> Outline:
    found, tokens = Outline(), _PARSER.parse(markdown)
    heading, section = "", _Lead()
    leads: list[_Lead] = []  # One for each list that is open.
    introduction: _Lead | None = None
    for at, token in enumerate(tokens):
        first = token.map[0] + 1 if token.map else 0
        if token.type.endswith("list_open"):
            leads.append(introduction or (_Lead() if leads else section))
            introduction = None
        elif token.type.endswith("list_close"):
            leads.pop()
        elif token.type in ("fence", "code_block"):
            found.code += enumerate(token.content.split("\n"), first + (token.type == "fence"))
        elif token.type == "html_block" and not token.content.lstrip().startswith("<!--"):
            _include(
                found,
                outline(re.sub(r"(?m)^[ \t]*<[^>\n]*>|</\w+>$", "", token.content).replace("<", "‹")),
                first,
            )
        elif token.type == "inline":
            rows = list(enumerate(token.content.split("\n"), first))
            lines, text = tuple(number for number, _ in rows), _plain(token.content)
            found.prose += rows
            found.imports += [(n, path) for n, row in rows for path in _IMPORT.findall(row) if path]
            block, introduction = tokens[at - 1].type, None
            lead = leads[-1] if leads else _Lead()
            has_list = any(t.type.endswith("list_open") for t in tokens[at + 2 : at + 3])
            if ours := _OURS.search(token.content):
                found.rules.append(WrittenRule(text, first, lines, ours[1]))
            elif block != "paragraph_open":
                if block == "heading_open":
                    heading, section = text, _Lead(opening_of(text), lines)
                if is_emphatic(text):
                    found.rules.append(WrittenRule(text, first, lines))
            elif has_list and (opening := opening_of(text)):
                introduction = _Lead(opening, lines)
            elif has_list and text.endswith((":", "：")) and not is_emphatic(text):
                introduction = lead if leads else None  # A mere label.
            elif leads:
                rule = completed(lead.opening, text) if text else ""
                if rule != text or is_directive(text, heading):
                    found.rules.append(
                        WrittenRule(rule, first, (*(lead.lines if lead.opening else ()), *lines))
                    )
            else:
                found.rules += _in_paragraph(rows)
    return found


def sentences_of(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(_plain(text)) if sentence.strip()]


def _plain(text: str) -> str:
    return " ".join(_DECORATION.sub(lambda found: found[1] or found[2] or "", " ".join(text.split())).split())


def _include(found: Outline, inner: Outline, first: int) -> None:
    """What stands between tags such as <important> is read like the rest."""
    for rule in inner.rules:
        lines = tuple(line + first - 1 for line in rule.lines)
        found.rules.append(rule._replace(line=rule.line + first - 1, lines=lines))
    found.imports += [(line + first - 1, path) for line, path in inner.imports]
    found.prose += [(line + first - 1, text) for line, text in inner.prose]


def _in_paragraph(rows: list[tuple[int, str]]) -> Iterator[WrittenRule]:
    """Each sentence that is a rule, with the one before it if it needs that to be understood."""
    for run in _wrapped_runs(rows):
        lines, previous = tuple(number for number, _ in run), ""
        for sentence in sentences_of(" ".join(row for _, row in run)):
            text = completed("", sentence)
            if is_directive(text):
                line = next((number for number, row in run if sentence[:12] in _plain(row)), lines[0])
                yield WrittenRule(
                    f"{previous} {text}".strip() if _REFERS_BACK.search(text) else text, line, lines
                )
            previous = "" if is_directive(text) else sentence


def _wrapped_runs(rows: list[tuple[int, str]]) -> list[list[tuple[int, str]]]:
    """People also write one rule a line, with no blank line or full stop between them."""
    runs: list[list[tuple[int, str]]] = []
    for number, row in rows:
        text = _plain(row)
        if not runs or (
            not text[:1].islower()
            and text[:1] != "`"
            and is_directive(text)
            and not _REFERS_BACK.search(text)
        ):
            runs.append([])
        runs[-1].append((number, row))
    return runs
