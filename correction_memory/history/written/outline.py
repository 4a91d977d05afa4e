"""Markdown to the rules in it, each with its line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .directives import is_directive, is_emphatic
from .leads import Lead, completed, lead_of

# Blocks only: a rule keeps its inline Markdown as typed, since `src/*.js` and `__init__.py` are no emphasis.
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_OURS = re.compile(r"<!-- rule:([\w-]+) -->")
_DECORATION = re.compile(
    r"(`[^`]*`)|<!--.{0,200}?-->|^\[[ xX]\] |~~[^~]+~~|(?<![\w/*])\*\*(?![/*.\s])([^*]+)\*\*(?![/*])"
    r"|(?<!\S)(\*|__?)([A-Z][^*_]*)\3(?![\w.])"
)
_SENTENCE = re.compile(r"(?:`[^`]*`|\b(?:e\.g|i\.e|etc|vs)\.|.)+?(?:(?<=\S)[.!](?= |$)|[。！]|$)")
_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@((?:\\ |[^\s`])+)")
_ALLOWS = re.compile(r"(?i)\b(?:instead|do|good|correct|allowed|prefer\w*|alternatives?|exceptions?)\b|✅")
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


def outline(markdown: str) -> Outline:
    return _Reader().read(_PARSER.parse(_as_markdown(markdown)))


def sentences_of(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(_plain(text)) if sentence.strip()]


class _Reader:
    def __init__(self) -> None:
        self._found = Outline()
        self._sections: list[tuple[str, str, Lead]] = [("", "", Lead())]  # A tag, a title and its lead.
        self._lists: list[Lead] = []
        self._introduction: Lead | None = None  # For the list that comes next.
        self._columns: list[tuple[str, Lead]] = []

    def read(self, tokens: list[Token]) -> Outline:
        for at, token in enumerate(tokens):
            first = token.map[0] + 1 if token.map else 0
            if token.type.endswith("list_open"):
                self._lists.append(self._introduction or (Lead() if self._lists else self._lead))
                self._introduction = None
            elif token.type.endswith("list_close"):
                self._lists.pop()
            elif token.type == "table_close":
                self._columns = []
            elif token.type in ("fence", "code_block"):
                self._found.code += enumerate(token.content.split("\n"), first + (token.type == "fence"))
            elif token.type == "inline":
                has_list = any(t.type.endswith("list_open") for t in tokens[at + 2 : at + 3])
                self._block(tokens[at - 1].tag, list(enumerate(token.content.split("\n"), first)), has_list)
        return self._found

    @property
    def _lead(self) -> Lead:
        return self._lists[-1] if self._lists else self._sections[-1][2]

    def _block(self, tag: str, rows: list[tuple[int, str]], has_list: bool) -> None:
        source, found = "\n".join(row for _, row in rows), self._found
        lines, text, heading = tuple(number for number, _ in rows), _plain(source), self._sections[-1][1]
        found.prose += rows
        found.imports += [(n, path) for n, row in rows for path in _IMPORT.findall(row) if path]
        if ours := _OURS.search(source):
            found.rules.append(WrittenRule(text, lines[0], lines, ours[1]))
        elif tag.startswith("h"):
            self._heading(tag, text, lines)
        elif tag in ("th", "td"):
            self._cell(tag, text, lines)
        elif has_list and self._introduces(rows):
            pass
        elif self._lists:
            self._add(self._lead, text, lines, is_directive(text, heading, is_listed=True))
        else:
            found.rules += _in_paragraph(rows, heading)

    def _heading(self, tag: str, text: str, lines: tuple[int, ...]) -> None:
        while self._sections[-1][0] >= tag:
            self._sections.pop()
        outer = self._lead if self._lead.before == "Never" and _is_topic(text) else Lead()
        lead = lead_of(text, lines)
        self._sections.append((tag, text, lead or outer))
        if not lead and is_emphatic(text):
            self._add(Lead(), text, lines, True)

    def _cell(self, tag: str, text: str, lines: tuple[int, ...]) -> None:
        if tag == "th":
            self._columns.append((text, lead_of(text, lines) or Lead()))
            return
        title, lead = self._columns[0]
        self._columns = [*self._columns[1:], self._columns[0]]
        is_rule = is_emphatic(text) or (title.lower() in ("rule", "do") and is_directive(text))
        self._add(lead, text, lines, is_rule)

    def _introduces(self, rows: list[tuple[int, str]]) -> bool:
        """Whether the block before a list ends in a lead or a label. What stands before that is read too."""
        lines = tuple(number for number, _ in rows)
        *earlier, last = [text for _, row in rows for text in sentences_of(row)] or [""]
        if self._lists or not (last[:1].isupper() or lead_of(last)):
            earlier, last = [], " ".join([*earlier, last])
        has_colon, is_led = last.endswith((":", "：")), bool(self._lists and self._lead.before)
        if lead := lead_of(last, lines):
            self._introduction = lead
        elif _is_topic(last) and (has_colon or not is_led):
            self._introduction = self._lead
        elif has_colon and not is_led and not is_emphatic(last):
            self._introduction = Lead()
        else:
            return False
        self._found.rules += _in_paragraph([(lines[0], " ".join(earlier))], self._sections[-1][1])
        return True

    def _add(self, lead: Lead, text: str, lines: tuple[int, ...], is_rule_alone: bool) -> None:
        wording = completed(lead, text)
        if wording and (is_rule_alone or not text.endswith(wording)):
            self._found.rules.append(WrittenRule(wording, lines[0], (*lead.lines, *lines)))


def _is_topic(label: str) -> bool:
    """Such as "Git": what stands under it keeps the sense of what stands above it."""
    return label.count(" ") < 2 and not (is_directive(label.rstrip(":")) or _ALLOWS.search(label))


def _as_markdown(text: str) -> str:
    """Line for line: a tag such as <forbidden> becomes a heading, and a typed bullet a real one."""
    text = re.sub(r"(?m)^[ \t]*<(?:/[\w-]+|([\w-]+)(?: [^<>\n]*)?)>[ \t]*$", r"###### \1", text)
    text = re.sub(r"(?m)^[ \t]*<([\w-]+)(?: [^<>\n]*)?>(.*)</\1>[ \t]*$", r"- \2", text)
    return re.sub(r"(?m)^([ \t]*)[•·▪‣–] ", r"\1- ", text)


def _plain(text: str) -> str:
    kept = _DECORATION.sub(lambda found: found[1] or found[2] or found[4] or "", " ".join(text.split()))
    return " ".join(kept.split())


def _in_paragraph(rows: list[tuple[int, str]], heading: str) -> Iterator[WrittenRule]:
    """Each sentence that is a rule, with the one before it if it needs that to be understood."""
    for run in _wrapped_runs(rows):
        lines, previous = tuple(number for number, _ in run), ""
        for sentence in sentences_of(" ".join(row for _, row in run)):
            text = completed(Lead(), sentence)
            if is_rule := not sentence.endswith(text) or is_directive(text, heading):
                line = next((number for number, row in run if sentence[:12] in _plain(row)), lines[0])
                yield WrittenRule(
                    f"{previous} {text}".strip() if _REFERS_BACK.search(text) else text, line, lines
                )
            previous = "" if is_rule else sentence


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
