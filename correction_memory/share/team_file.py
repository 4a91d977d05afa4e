"""Reads and writes the team's file, which anyone who can write to the repository may have changed."""

import json
import os
import re
from contextlib import suppress
from typing import Annotated, Any, Optional

import tomli
import tomlkit
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from tomlkit.items import Comment, Table, Whitespace

from ..errors import InvalidInputError
from ..project import Project, git, is_inside
from ..store.jsonl import decode
from ..store.layout import TEAM_FILE
from ..store.records import MAX_NAME, agent_key
from ..text.display import MAX_TEXT
from ..text.terms import digest

MAX_BYTES = 256_000
MAX_RULES = 500

_NAME = re.compile(r"[\w-]{1,64}")
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_SHAPE = 'each rule should be a table such as [rules.use-uv], with `rule = "Use uv"`'
_KINDS = {
    "rule": f"text of 1 to {MAX_TEXT:,} characters",
    "agent": f"a name of at most {MAX_NAME} characters",
    "paths": "a list of globs",
    "guards": 'a list such as [{command = "npm"}]',
    "check": "true or false",
}

# Git merges two insertions unless they are at one place, and a young file has few places of its own.
NEW_FILE = (
    """\
# Rules for this repository's coding agents. `correction-memory share ID` adds one.
# Each of us turns them on with `correction-memory trust`; until then they do nothing.
# New rules land between the marks at random, so that two branches seldom conflict.
"""
    + "\n# ---\n" * 5
)
# Before a mark, or before a rule with the comments that stand right above it.
_PLACE = re.compile(r"(?<=\n\n)(?:# ---$|(?:#.*\n)*\[rules\.)", re.MULTILINE)


class TeamFileError(InvalidInputError):
    """The message never quotes the file, so it may pass through a model."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"{TEAM_FILE}{f':{line}' if line else ''}: {cause}.")


def _lower_keys(value: object) -> object:
    if not isinstance(value, dict) or len({key.lower() for key in value}) < len(value):
        return value
    return {key.lower(): item for key, item in value.items()}


_OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class TeamRule(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    rule: str = Field(min_length=1, max_length=MAX_TEXT, validation_alias=AliasChoices("rule", "correction"))
    agent: Optional[str] = Field(default=None, max_length=MAX_NAME)
    paths: Annotated[list[str], _OneOrMany] = []
    guards: Annotated[list[Annotated[dict[str, Any], BeforeValidator(_lower_keys)]], _OneOrMany] = []
    check: bool = True  # False for a rule that is for agents alone, and not for the `check` command.

    def content(self) -> str:
        """Returns the hash that is trusted. It does not depend on the rule's name, place or layout."""
        guards = sorted(json.dumps({"level": "ask", **g}, sort_keys=True, default=str) for g in self.guards)
        parts = [self.rule.split(), agent_key(self.agent), sorted(self.paths), guards]
        return digest(json.dumps(parts), length=40)


def read_rules(checkout: str) -> dict[str, TeamRule]:
    """Returns the rules by name. Raises TeamFileError."""
    return parse(read_text(checkout))


def default_branch_rules(project: Project) -> Optional[dict[str, TeamRule]]:
    """Returns the rules in the default branch's file, or None if that file cannot be read.

    Origin's always count, since an agent can commit here. The local branch adds to them where it is ahead.
    """
    if not project.git_folder:
        return {}
    found: dict[str, TeamRule] = {}
    for commit in _default_commits(project):
        data = git(project.checkout, "cat-file", "blob", f"{commit}:{TEAM_FILE}") or b""
        try:
            found.update(parse(text_of(data)))
        except TeamFileError:
            return None
    return found


def _default_commits(project: Project) -> list[str]:
    refs = [ref for pair in project.default_refs() for ref in pair]
    existing = os.fsdecode(git(project.checkout, "for-each-ref", "--format=%(refname)", *refs) or b"").split()
    for pair in project.default_refs():
        if tips := [ref for ref in pair if ref in existing]:
            ahead = (git(project.checkout, "merge-base", "--independent", *tips) or b"").decode().split()
            return [tips[0], *ahead] if len(tips) > 1 else tips
    return []


def read_text(checkout: str) -> str:
    path = os.path.join(checkout, TEAM_FILE)
    if not os.path.lexists(path):
        return ""
    if not is_inside(os.path.realpath(path), os.path.realpath(checkout)):
        raise TeamFileError("it is a link out of the project; put the file itself there")
    if not os.path.isfile(path):
        raise TeamFileError("it is a folder, a device or a broken link; put a file there")
    try:
        with open(path, "rb") as file:
            return text_of(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise TeamFileError(f"{error.strerror}; check its permissions") from None


def text_of(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise TeamFileError(f"it is larger than {MAX_BYTES // 1000} kB; shorten it")
    try:
        text = decode(data)
        text.encode()
    except UnicodeError:
        raise TeamFileError("it is not UTF-8; save it as that") from None
    return text if "\n" in text else text.replace("\r", "\n")


def parse(text: str) -> dict[str, TeamRule]:
    if marker := _MERGE_MARKER.search(text):
        raise TeamFileError("it has merge markers; finish the merge", _line_at(text, marker.start()))
    try:
        document: Any = _lower_keys(tomli.loads(text))
    except (ValueError, RecursionError) as error:
        raise _syntax_error(text, str(error)) from None
    tables = document.get("rules", {})
    if document.keys() - {"rules"} or not isinstance(tables, dict):
        raise TeamFileError(_SHAPE)
    if len(tables) > MAX_RULES:
        raise TeamFileError(f"it has more than {MAX_RULES} rules; remove some")
    return {name: _rule(text, name, table) for name, table in tables.items()}


def _syntax_error(text: str, message: str) -> TeamFileError:
    """Words a parser's message. Those that quote the file are not passed on."""
    line = re.search(r"\(at line (\d+), column \d+\)$", message)
    cause = "it is not valid TOML; mend it"
    if message.startswith(("Cannot declare", "Cannot overwrite")):
        cause = "a name or key is used twice; change one"
    elif message.startswith(("Invalid", "Expected", "Unclosed", "Unterminated", "Unescaped")):
        cause = (
            f"it is not valid TOML: {message[0].lower()}{message[1:].replace(' (at ', ', at ').rstrip(')')}"
        )
    return TeamFileError(cause, int(line[1]) if line else text.rstrip().count("\n") + 1)


def _rule(text: str, name: str, table: object) -> TeamRule:
    try:
        if _NAME.fullmatch(name):
            return TeamRule.model_validate(_lower_keys(table))
        cause = "a rule's name should be at most 64 letters, digits and hyphens"
    except ValidationError as error:
        key = str((error.errors()[0]["loc"] or [""])[0])
        unknown = f"this rule has a key other than {', '.join(_KINDS)}" if key else _SHAPE
        cause = f"this rule's `{key}` should be {_KINDS[key]}" if key in _KINDS else unknown
    heading = re.search(rf"(?im)^[ \t]*\[+[^\n]{{0,20}}\.[ \"']*{re.escape(name[:64])}[ \"']*[].]", text)
    raise TeamFileError(cause, _line_at(text, heading.start()) if heading else 0)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def name_for(wording: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", wording.lower().replace("'", ""))[:4])[:40].strip("-")
    return f"{words or 'rule'}-{digest(wording, length=4)}"


def with_rule(text: str, name: str, rule: TeamRule) -> str:
    """Adds the rule, or changes the one that has this name. Raises TeamFileError."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = (text.replace("\r\n", "\n") if text.strip() else NEW_FILE).removesuffix("\n") + "\n"
    known = parse(text)
    attempts = [_changed(text, name, rule)] if name in known else _added(text, name, rule)
    for attempt in attempts:
        with suppress(TeamFileError):
            if parse(attempt) == {**known, name: rule}:
                return attempt.replace("\n", newline)
    parse(attempts[-1])  # Its own error, such as too many rules, says more than the one below.
    raise TeamFileError(
        "its layout leaves no place for a rule; give each rule a table such as [rules.use-uv]"
    )


def without_rule(text: str, name: str) -> str:
    """Takes the rule out, and leaves every comment. Raises TeamFileError."""
    known = parse(text)
    document: Any = tomlkit.parse(text)
    tables = next(iter(document.values()))
    body = tables[name].value.body if isinstance(tables[name], Table) else []
    comments = "".join(item.as_string() for _, item in _take_comments_below(body))
    del tables[name]
    shorter = tomlkit.dumps(document).splitlines(keepends=True)
    pairs = enumerate(zip(shorter, text.splitlines(keepends=True)))
    gap = next((at for at, (line, old) in pairs if line != old), len(shorter))
    result = "".join([*shorter[:gap], comments.lstrip("\r\n"), *shorter[gap:]])
    if parse(result) != {key: rule for key, rule in known.items() if key != name}:
        raise TeamFileError(f"its layout is unusual; take the rule {name} out by hand")
    return result


def _added(text: str, name: str, rule: TeamRule) -> list[str]:
    """Returns the text with the rule at a place that its name picks and, as a second try, at the end."""
    table = tomlkit.dumps({"rules": {name: _values(rule)}})
    places = [found.start() for found in _PLACE.finditer(text)]
    chosen = int(digest(name), 16) % (len(places) + 1)
    inside = [f"{text[:at]}{table}\n{text[at:]}" for at in places[chosen : chosen + 1]]
    return [*inside, f"{text}\n{table}"]


def _changed(text: str, name: str, rule: TeamRule) -> str:
    document: Any = tomlkit.parse(text)
    table = next(iter(document.values()))[name]
    values = _values(rule)
    body = table.value.body if isinstance(table, Table) else []
    following = _take_comments_below(body)
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        if table.get(key) != value:
            table[key] = value
    body += following
    return tomlkit.dumps(document)


def _take_comments_below(body: list[Any]) -> list[Any]:
    """Takes out the comments above the next rule, which tomlkit counts as part of this table."""
    comments: list[Any] = []
    while body and body[-1][0] is None and isinstance(body[-1][1], (Comment, Whitespace)):
        comments.insert(0, body.pop())
    return comments


def _values(rule: TeamRule) -> dict[str, Any]:
    values = rule.model_dump(exclude_defaults=True)
    if rule.guards:
        values["guards"] = tomlkit.array().multiline(len(rule.guards) > 1)
        for guard in rule.guards:
            inline = tomlkit.inline_table()
            inline.update(guard)
            values["guards"].append(inline)
    return values
