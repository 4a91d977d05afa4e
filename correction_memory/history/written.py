"""Instruction files as they stand on disk: their lines, front matter and imports.

A model finds the rules in them. With none, `plain_rules` takes the passages that read as orders, verbatim.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml
from markdown_it import MarkdownIt

from ..capture.sentences import blank_quotes, tag_words, words
from ..guard.drafting import literal_guards
from ..store import blocks
from ..store.jsonl import decode

MAX_BYTES = 1_000_000
_MOST_HOPS = 5  # As in Claude Code.
_MOST_FILES = 500
# An import may also be a package.json or a script, whose comments are not rules.
_PROSE_ENDINGS = ("", ".md", ".mdc", ".markdown", ".mdx", ".txt")

# Blocks only: a rule keeps its inline Markdown as typed, since `src/*.js` and `__init__.py` are no emphasis.
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@((?:\\ |[^\s`])+)")
_APPLIED = re.compile(r"<!-- rule:([\w-]+) -->")
_DECORATION = re.compile(
    r"(`[^`]*`)|<!--.{0,200}?-->|^\[[ xX]\] |~~[^~]+~~|(?<![\w/*])\*\*(?![/*.\s])([^*]+)\*\*(?![/*])"
)
_SENTENCE_END = re.compile(r"(?<=\S[.!]) |(?<=[。！])")

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)", re.DOTALL)
# Cursor and hookify write these unquoted, where YAML would take `*.ts` for an alias and `[a-z]+` for a list.
_UNQUOTED = re.compile(
    r"^([ \t]*(?:- +)?(?:applyTo|globs|paths|pattern|description):[ \t]+|[ \t]*- +(?=[*{]))(\S.*?)[ \t]*$",
    re.M,
)
_YAML_OWN = re.compile(r"""\[\s*(?:["'].*)?\]?|[|>][+-]?|'.*'|null""")

# These name classes of the detector's lexicon, which all its languages share.
_BANS = {"never", "dont", "shouldnt", "avoid"}
_ORDERS = _BANS | {"always", "should", "ensure", "prefer", "no", "use", "follow", "act", "conduct"}
_ORDERS |= {"talk", "write", "stop", "memo", "be"}
# A list below such a heading could mean something else without it.
_GOVERNS = re.compile(
    r"(?i)^\W*(?:always|ask|before|after|when|if|in|on|for|during)\b"
    r"|\b(?:not|mistakes|bad|wrong|anti-?patterns?|forbidden|prohibited|banned|off.limits|no longer)\b"
    r"|\b(?:deprecated|obsolete|releas\w+|only)\b|\w (?:sub)?agent\W*$|\w/(?!\w)"
)


class Passage(NamedTuple):
    """A heading, a paragraph, a list item or a table cell."""

    text: str
    line: int
    lines: tuple[int, ...]  # All that its text comes from.
    kind: str = "p"
    depth: int = 0  # How many lists it lies in.
    is_applied: bool = False  # Apply wrote it, so it is surely a rule.


@dataclass
class Document:
    path: str
    changed_at: float
    lines: list[str]
    keys: dict[str, Any]  # Its front matter.
    passages: list[Passage]
    origin: str  # The file that the host loads, and that leads to this one.
    paths: list[str]  # The files that its rules are about, if not all.
    via: list[str] = field(default_factory=list)  # The marks of the import lines that lead here.

    def wordings(self) -> list[str]:
        """Return its rules, and the sentences outside lists, since a description can say the same."""
        texts = [rule.text for rule in plain_rules(self.passages)]
        texts += [passage.text for passage in self.passages if not passage.depth]
        parts = (part for text in texts for part in (text, *_SENTENCE_END.split(text)))
        return list(dict.fromkeys(filter(None, parts)))

    def marks(self, numbers: Iterable[int]) -> list[str]:
        return [*self.via, *(blocks.mark(self.path, self.lines[number - 1]) for number in numbers)]

    def applied_id(self, number: int) -> str | None:
        """Return the id of the rule that Apply wrote in this line, if it did."""
        found = _APPLIED.search(self.lines[number - 1])
        return found[1] if found else None


@dataclass
class Library:
    """`problems` are about files that could not be read, and `dangling` the imports that lead nowhere."""

    documents: list[Document] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    dangling: list[tuple[Document, int, str]] = field(default_factory=list)


def read_documents(paths: Iterable[str]) -> Library:
    """Read each file once, followed by its imports."""
    library = Library()
    seen: set[str] = set()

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
            document.via = importer.marks([line])
            document.origin = importer.origin
            document.paths = importer.paths
        library.documents.append(document)
        for number, name in _imports(document):
            target = os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
            if os.path.isfile(target):
                visit(target, document, number, hops + 1)
            elif name.endswith(".md"):  # Anything else may be a person or a package.
                library.dangling.append((document, number, name))

    for path in paths:
        visit(os.path.abspath(path), None, 0, 0)
    return library


def _imports(document: Document) -> Iterator[tuple[int, str]]:
    for number in sorted({number for passage in document.passages for number in passage.lines}):
        for name in filter(None, _IMPORT.findall(document.lines[number - 1])):
            yield number, name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")


def _read(path: str) -> Document:
    with open(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
        changed_at = os.fstat(file.fileno()).st_mtime
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB, too large for an instruction file")
    lines = blocks.lines_of(decode(data))
    if any("\0" in line for line in lines):
        raise ValueError("it is not text; save it as UTF-8")
    keys, body = split_front_matter("\n".join(lines))
    is_prose = os.path.splitext(path)[1].lower() in _PROSE_ENDINGS
    passages = passages_of(body) if is_prose else []
    return Document(path, changed_at, lines, keys, passages, path, globs_of(keys))


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the keys, and the body with its line numbers kept. Raise ValueError for unreadable YAML."""
    block = _FRONT_MATTER.match(text)
    if not block or not re.match(r"(?:\s*#.*\n)*\s*(?:[\w-]+:|$)", block[1] or ""):
        return {}, text  # Two ruled lines may also set off a section.
    try:
        keys = yaml.load(_UNQUOTED.sub(_quoted, block[1] or ""), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 2}" if mark else ""
        problem = getattr(error, "problem", "unreadable")
        raise ValueError(f"its front matter is not YAML{place}: {problem}") from None
    return keys if isinstance(keys, dict) else {}, "\n" * block[0].count("\n") + text[block.end() :]


def _quoted(found: re.Match[str]) -> str:
    value = found[2]
    if _YAML_OWN.fullmatch(value) and not ("pattern:" in found[1] and value[0] == "["):
        return found[0]
    is_quoted = len(value) > 1 and value[0] == value[-1] == '"'
    return found[1] + json.dumps(value[1:-1] if is_quoted else value, ensure_ascii=False)


def globs_of(keys: dict[str, Any]) -> list[str]:
    """Return Claude Code's `paths`, Copilot's `applyTo` or Cursor's `globs`: a list, or with commas."""
    cursors = keys.get("alwaysApply") != "true" and keys.get("globs")
    given = keys.get("paths") or keys.get("applyTo") or cursors or []
    items = [item for item in (given if isinstance(given, list) else [given]) if isinstance(item, str)]
    if isinstance(given, str) and given.startswith("[") and given.endswith("]"):
        items = [given[1:-1]]
    globs = (glob.strip(" \"'") for item in items for glob in re.split(r",(?![^{]*\})", item))
    return [glob for glob in globs if glob not in ("", "null")]


def passages_of(markdown: str) -> list[Passage]:
    # A tag such as <forbidden> serves as a heading, and would hide its list in a block of HTML.
    markdown = re.sub(r"(?m)^[ \t]*<(?:/[\w-]+|([\w-]+)(?: [^<>\n]*)?)>[ \t]*$", r"###### \1", markdown)
    markdown = re.sub(r"(?m)^([ \t]*)[•·▪‣–] ", r"\1- ", markdown)
    tokens = _PARSER.parse(markdown)
    passages = []
    depth = 0
    for before, opening, token in zip([None, *tokens], tokens, tokens[1:]):
        if opening.type.endswith(("list_open", "list_close")):
            depth += opening.nesting
        if token.type == "inline" and token.map:
            # An item's later paragraph belongs to it, as a sub-item does.
            is_later = depth and before and before.type != "list_item_open"
            level = depth + 1 if is_later else depth
            for rows in _runs(token.content, token.map[0] + 1):
                text = _plain(" ".join(rows.values()))
                is_applied = any(map(_APPLIED.search, rows.values()))
                passages.append(Passage(text, min(rows), tuple(rows), opening.tag, level, is_applied))
    return passages


def _runs(paragraph: str, first: int) -> list[dict[int, str]]:
    """People also write one rule a line, with no blank line between them."""
    runs: list[dict[int, str]] = []
    for number, row in enumerate(paragraph.split("\n"), first):
        text = _plain(row)
        is_new = text.endswith(":") or text.startswith("@") or _opens_with(_ORDERS, text)
        if not runs or (is_new and not text[:1].islower()):
            runs.append({})
        runs[-1][number] = row
    return runs


def _plain(text: str) -> str:
    kept = _DECORATION.sub(lambda found: found[1] or found[2] or "", " ".join(text.split()))
    return " ".join(kept.split())


def plain_rules(passages: list[Passage]) -> list[Passage]:
    """Return the passages that read as orders, each with what governs it from above and its sub-items."""
    rules: list[Passage] = []
    above: list[Passage] = []  # The headings, the introduction and the parent items of the passage at hand.
    for passage in passages:
        if passage.kind in ("th", "td"):  # A cell takes its sense from its row and its column.
            continue
        while above and _rank(above[-1]) >= _rank(passage):
            above.pop()
        lead = _lead(above)
        if rules and above and above[-1].depth and rules[-1].lines[-1] >= above[-1].lines[-1]:
            parent = rules.pop()  # A sub-item may hold an exception.
            rules.append(
                Passage(f"{parent.text} ({passage.text})", parent.line, parent.lines + passage.lines)
            )
        elif passage.is_applied:
            rules.append(passage)
        elif _is_rule(passage, lead):
            rules.append(_led(lead, passage) if lead and passage.kind[0] != "h" else passage)
        above.append(passage)
    return rules


def _rank(passage: Passage) -> int:
    """Headings rank by their level, and lists below paragraphs by their depth."""
    return int(passage.kind[1]) if passage.kind[0] == "h" else 7 + passage.depth


def _lead(above: list[Passage]) -> Passage | None:
    """Return the nearest heading or introduction that governs, with the parent items below it."""
    lead = None
    for passage in filter(_governs, above):
        if lead and passage.depth:
            text = f"{lead.text.rstrip(':：')}: {passage.text}"
            passage = Passage(text, passage.line, lead.lines + passage.lines)
        lead = passage
    return lead


def _governs(passage: Passage) -> bool:
    if passage.kind[0] == "h":
        return _is_ban(passage.text) or bool(_GOVERNS.search(passage.text))
    is_label = re.fullmatch(r"(?i)\W*(?:\w+ )?(?:rules|conventions|guidelines|important):", passage.text)
    return _is_introduction(passage.text) and not is_label


def _is_introduction(text: str) -> bool:
    return text.endswith((":", "：")) or (len(words(text)) <= 2 and set(tag_words(words(text))) <= _BANS)


def _is_rule(passage: Passage, lead: Passage | None) -> bool:
    if not passage.text or _is_introduction(passage.text):
        return False
    if passage.kind[0] == "h":
        return len(words(passage.text)) > 2 and _opens_with({"never", "dont", "always"}, passage.text)
    is_banned = passage.depth and lead and _is_ban(lead.text)
    return bool(is_directive(passage.text) or is_banned or literal_guards(passage.text, None))


def _led(lead: Passage, passage: Passage) -> Passage:
    opening = re.sub(r"^[^\w`]+|[\s:：]+$", "", lead.text)
    if not re.fullmatch(r"(?i)never|do not|don['’]t|avoid|always", opening):
        text = f"{opening}: {passage.text}"
    elif _opens_with(_BANS, passage.text):
        text = passage.text
    else:
        text = f"{opening} " + re.sub(r"^[A-Z][a-z]+\b(?![.\w])", lambda word: word[0].lower(), passage.text)
    return Passage(text, passage.line, lead.lines + passage.lines)


def is_directive(text: str) -> bool:
    """Tell whether some sentence or clause of the text opens with an order, or says what must be."""
    prose = blank_quotes(text)
    clauses = re.split(r"[.!:;,] | [-–—] |[。！：，]", prose)
    orders = _BANS if text.startswith("`") else _ORDERS  # "`make test` - run the tests" only describes.
    return bool(re.search(r"(?i)\bmust\b", prose)) or any(_opens_with(orders, each) for each in clauses)


def _opens_with(classes: set[str], text: str) -> bool:
    said = words(re.sub(r"(?i)^\W*(?:please |we )?", "", text, count=1) if text[:1] != "`" else "")
    return len(said) > 1 and tag_words(said)[0] in classes and said[1] not in ("is", "are", ":")


def _is_ban(text: str) -> bool:
    return not _BANS.isdisjoint(tag_words(words(blank_quotes(text))))
