"""Read the one thing that a phrase starts with: a command, a file, some code, some words or a tool."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..call import GuardError
from ..shell.commands import parse_forbidden
from . import idioms
from .idioms import Guard
from .phrasing import QUOTE, SPAN, literal, pattern, shown
from .toolchain import Toolchain

_WORD = rf"{SPAN}|{QUOTE}|[!-~]+"
_EXTENSIONS = (
    "json|lockb?|ya?ml|toml|mdx?|txt|ini|cfg|conf|xml|sql|csv|sum|mod|prisma|proto|html|s?css|tf|tex"
    "|[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|sh|vue|ipynb|graphql|snap|pbxproj|example"
)
_PATH = (
    rf"[\w.*~/{{}},-]*[/*][\w.*~/{{}},-]*|\.[\w.-]+|Makefile|Dockerfile|LICENSE|[\w.-]+\.(?:{_EXTENSIONS})"
)
_CODE = r"console\.\w+|System\.out\.\w+|[\w.]+!?\(\)?|@ts-[\w-]+|eslint-disable|debugger|!important"
_TOOL = (
    r"(?P<name>mcp__[\w*-]+|(?-i:WebFetch|WebSearch|TodoWrite|NotebookEdit|AskUserQuestion))(?: tools?)?"
    r"|(?P<tool>(?-i:[A-Z]\w+)) tool"
    r"|(?:(?P<member>\w+_\w+) +(?:tool )?(?:on|from|of|in) (?:the )?)?(?P<server>[\w-]+) mcp"
    r"(?: servers?| tools?)?"
)


class Target(NamedTuple):
    guards: list[Guard]
    rest: str
    requests: str = ""  # how a user would ask for it, comma-separated
    is_prose: bool = False  # its guards hold a regex, but not yet where to look for it


def targets(phrase: str, verb: str, tools: Toolchain) -> Iterator[Target]:
    """Each way to read the start of the phrase as the object of `verb`, the likeliest first."""
    if verb in ("edit", "create", "stage"):
        yield from _files(phrase, verb)
        return
    yield from _prose(phrase, verb)
    if verb not in ("say", "open"):
        yield from _deeds(phrase, verb, tools)
        yield from _tools(phrase)
        if found := command_at(phrase, verb):
            yield Target([{"command": found[0]}], found[1], _requests_for(found[0]))
        yield from _code(phrase, verb)


def command_at(phrase: str, verb: str = "") -> tuple[str, str] | None:
    """The command that the phrase starts with, and the rest of the phrase."""
    if quoted := re.match(f"{SPAN}|{QUOTE}", phrase):
        command, rest = re.sub(r" (?:<[^>]+>|\.\.\.|…).*", "", literal(quoted[0])), phrase[quoted.end() :]
    else:
        command = _leading_command(phrase)
        rest = phrase[len(command) :]
    program, *arguments = command.split() or [""]
    if program in idioms.AMBIGUOUS_PROGRAMS:
        is_command = bool(
            quoted or arguments or verb == "run" or (verb == "use" and program in ("cat", "find"))
        )
    else:
        is_script = program.startswith("./") or program.endswith(".sh")
        looks_run = verb == "run" or any(word.startswith("--") for word in arguments)
        is_command = program in idioms.PROGRAMS or bool(looks_run and (quoted or is_script))
    try:
        return (command, rest) if is_command and parse_forbidden(command) else None
    except GuardError:
        return None


def path_at(phrase: str) -> tuple[str, str] | None:
    """The glob for the files that the phrase starts with, and the rest of the phrase."""
    for name, glob in idioms.FILES.items():
        if found := pattern(rf"(?:{name})(?![\w/-])").match(phrase):
            return glob, phrase[found.end() :]
    if not (word := re.match(_WORD, phrase)):
        return None
    path, rest = literal(word[0]).removeprefix("./"), phrase[word.end() :]
    if re.match(r"\s*(?:folder|dir(?:ectory)?\b|目录|文件夹)", rest) and re.fullmatch(
        r"[a-z_.][\w./-]*", path
    ):
        path = path.rstrip("/") + "/"
    path += "/" * (path in idioms.FOLDERS)
    path = re.sub(r"^(?:xxx|foo)?(_\w+)$", r"*\1.*", path)  # as in "no xxx_v2 copies"
    if re.fullmatch(rf"\.(?:{_EXTENSIONS})", path):
        path = f"*{path}"
    is_clear = re.fullmatch(_PATH, path, re.ASCII) and path.strip("/.*") and not re.fullmatch(_CODE, path)
    if not is_clear or path in ("and/or", "CI/CD") or path.count("{") > 1:
        return None
    return f"{path}**" if path.endswith("/") else path, rest


def _leading_command(phrase: str) -> str:
    """The first word, and the flags and subcommands that follow it."""
    words = re.split(r"[^ !#-_a-~]", phrase)[0].split(" ")
    length = 1
    for previous, word in zip(words, words[1:]):
        is_script = previous == "run" and words[0] in ("npm", "pnpm", "yarn", "bun") and word
        is_subcommand = any(w in idioms.SUBCOMMAND_PROGRAMS for w in words[:length]) and (
            word in idioms.SUBCOMMANDS or is_script
        )
        is_wrapped = previous in ("sudo", "-m", "run", "npx") and word in idioms.PROGRAMS
        if not (is_subcommand or is_wrapped or re.fullmatch(r"-.+|--|\.|\./\.\.\.|777", word)):
            break
        length += 1
    return " ".join(words[:length])


def _requests_for(command: str) -> str:
    """A user says "push" for `git push`, and "apply" for `terraform apply`."""
    program, *rest = command.split()
    words = [word for word in rest if re.fullmatch(r"\w[\w:-]*", word) and word != "run"]
    for guards, requests in idioms.DEEDS.values():
        if guards[0] == {"command": command}:
            return requests
    return words[-1] if words else "delete, remove, rm" if program == "rm" else program


def _files(phrase: str, verb: str) -> Iterator[Target]:
    if not (found := path_at(phrase)):
        return
    glob, rest = found
    name = max(re.findall(r"[\w.-]+", glob), key=len, default=glob)
    if verb == "stage":
        if "*" not in (path := glob.removesuffix("/**")):
            yield Target([{"command": "git add", "regex": rf"[ /]{re.escape(path)}(?![\w.-])"}], rest, name)
    elif verb == "create":
        # Nobody who is tired of unasked notes means a document that they ask for.
        asked = {"unless_asked": idioms.ASKING_FOR_DOCUMENTS} if glob == "*.md" else {}
        yield Target(
            [{"path": glob, "new": True, **asked}], rest, ", ".join(asked.get("unless_asked", [name]))
        )
    elif not re.match(r"existing|old|applied", phrase) and "migrations" not in glob:
        yield Target([{"path": glob}], rest, name)  # A guard cannot tell an old migration from a new one.


def _deeds(phrase: str, verb: str, tools: Toolchain) -> Iterator[Target]:
    for name, (guards, requests) in idioms.DEEDS.items():
        if found := pattern(rf"(?:{name})(?![\w-])").match(shown(phrase).replace("`", " ").lstrip()):
            yield Target(guards, phrase[found.end() + 2 * phrase.startswith("`") :], requests)
    for job, name in idioms.JOBS.items():
        found = pattern(rf"(?:{name})(?![\w-])").match(phrase)
        if found and (verb == "run" or job == "deploy") and (commands := tools.jobs.get(job)):
            yield Target([{"command": command} for command in commands], phrase[found.end() :], job)


def _tools(phrase: str) -> Iterator[Target]:
    plain = shown(phrase).replace("`", " ").lstrip() if phrase.startswith("`") else phrase
    if found := pattern(_TOOL).match(plain):
        name = found["name"] or found["tool"] or f"mcp__*{found['server'].lower()}*{found['member'] or ''}"
        rest = phrase[found.end() + 2 * phrase.startswith("`") :]
        if (found["server"] or "").lower() not in ("any", "an", "that", "this", "other"):
            yield Target([{"tool": name}], rest, found["server"] or name)


def _prose(phrase: str, verb: str) -> Iterator[Target]:
    quoted = re.match(f"(?i)((?:word|phrase)s? )?({QUOTE}|{SPAN})", phrase)
    for name, regex in idioms.PROSE.items():
        if quoted and regex == idioms.ATTRIBUTION and pattern(name).search(literal(quoted[2])):
            yield Target([{"regex": regex}], phrase[quoted.end() :], is_prose=True)
        elif found := pattern(rf"(?:{name})(?!\w)").match(phrase):
            yield Target([{"regex": regex}], phrase[found.end() :], is_prose=True)
    if quoted and (quoted[1] or verb in ("say", "open")) and (words := literal(quoted[2]).strip(".…!, ")):
        regex = re.sub("['’]", "['’]", ("^\\W*" if verb == "open" else "") + _whole(words))
        yield Target([{"regex": f"(?i){regex}"}], phrase[quoted.end() :], is_prose=True)


def _code(phrase: str, verb: str) -> Iterator[Target]:
    for name, guard in idioms.CODE.items():
        if found := pattern(rf"(?:{name})(?![\w(-])").match(shown(phrase)):
            yield Target([guard], phrase[found.end() :])
    if not (word := re.match(_WORD, phrase)):
        return
    text, rest = literal(word[0]), phrase[word.end() :]
    if text.lower() in idioms.LIBRARIES or (verb == "import" and word[0][0] == "`" and text):
        name = re.escape(text.lower() if text.lower() in idioms.LIBRARIES else text)
        yield Target(
            [{"regex": rf"""(?m)(?:^\s*(?:import|from) |(?:from |require\()['"]){name}(?![\w-])"""}], rest
        )
    # A plain word is also part of innocent text, so code must show by its punctuation or its capitals.
    looks_like_code = word[0][0] == "`" and re.search(r"[(:=@#!]|\w \*|^as |\w[._]\w|[a-z][A-Z]", text)
    if re.fullmatch(_CODE, text) or (looks_like_code and not path_at(phrase) and "|" not in text):
        text = re.sub(r"\((?:\.\.\.)?\)$", "(", text)
        # As plain text, "print(" would also stop "pprint(", and "eval(" would stop "model.eval(".
        if re.fullmatch(r"\w+\(", text):
            yield Target([{"regex": rf"(?<![\w.]){text[:-1]}\("}], rest)
        else:
            yield Target([{"regex": _whole(text)} if re.fullmatch(r"[\w ]+", text) else {"text": text}], rest)


def _whole(words: str) -> str:
    start, end = (r"\b" if re.match(r"\w", edge, re.ASCII) else "" for edge in (words[0], words[-1]))
    return start + re.escape(words).replace("\\ ", " ") + end
