"""Draft a guard from a rule's wording, when it plainly forbids a command, a path or a piece of code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from .call import Edit, GuardError, ToolCall
from .check import validate, violates
from .shell.commands import wrapper_around
from .shell.programs import WRAPPERS

_WITH_SUBCOMMANDS = """git gh npm pnpm yarn bun deno pip pip3 pipx uv poetry pipenv conda cargo docker
    docker-compose podman kubectl helm terraform pulumi prisma brew apt apt-get aws gcloud gradle mvn"""
_WITHOUT_SUBCOMMANDS = """npx bunx python python3 sudo rm rmdir mv cp grep rg sed awk curl wget chmod chown
    pkill killall rsync scp ssh pytest rspec tsc eslint prettier flake8 pylint ruff mypy vim nano ls dd
    xargs mkdir ln tee shred rails rake vitest tox mocha webpack vite sbt dotnet composer gem psql mysql
    sqlite3 alembic ansible systemctl launchctl crontab xcodebuild"""
_SUBCOMMAND_PROGRAMS = frozenset(_WITH_SUBCOMMANDS.split())
_PROGRAMS = _SUBCOMMAND_PROGRAMS | frozenset(_WITHOUT_SUBCOMMANDS.split())
# Also ordinary words or names in code, so they count only beside a flag or after "run".
_AMBIGUOUS_PROGRAMS = frozenset(
    ("find", "cat", "make", "go", "kill", "node", "black", "jest", "tar", "touch")
)
_SUBCOMMANDS = frozenset(
    """add apply branch build checkout cherry-pick ci clean commit compose create db delete deploy destroy dev
    down drop exec fetch fix fmt freeze audit init install merge migrate pop pr prune publish pull push rebase
    remove reset restore revert rm run start stash switch sync system tag test uninstall up update upgrade
    volume pip""".split()
)
_IDIOMS = {
    r"force[- ]?push(?:es|ing)?|push --force|强制推送|强推": "git push --force",
    r"push(?:ing)?(?: directly)?(?= to (?:main|master)\b)": "git push",
    r"hard[- ]reset|reset --hard": "git reset --hard",
    r"amend(?: commits)?": "git commit --amend",
    r"(?:commit with )?--no-verify|skip (?:the )?(?:pre-commit|git|commit) hooks": "git commit --no-verify",
}

_CLAUSE_END = re.compile(r"[,;，。；！\n—]|(?<=[^\s.])[.!](?=\s|$)| - ")
_PROHIBITION = re.compile(
    r"\b(?:never|(?:do|must|should) not|don['’]?t|stop(?= \w+ing\b)|avoid|instead of|rather than)\s+"
    r"|^no(?: more)?\s+|(?:不要|不准|不许|不能|不得|禁止|(?<![特识区分级类个])别|不(?=用)|代替|替代)\s*",
    re.IGNORECASE | re.ASCII,
)
_PREFERENCE = re.compile(r"\bprefer .{1,80}? (?:over|to) ", re.IGNORECASE)
# A bare "not" forbids only in a rule that recommends something: "the problem is not npm" does not.
_CONTRAST = re.compile(r"(?:\bnot |而?不是|而非)\s*", re.IGNORECASE)
_RECOMMENDS = re.compile(r"\b(?:use[sd]?|using|run|prefer|always)\b|用|运行", re.IGNORECASE)
_ADVICE = re.compile(
    r"(?i)(?:(?:always|only|please|we) |一律|都|请|要)*(?:(?:use|run|prefer) |使?用|运行)\s*(.+)"
)
_PACKAGE_RUNNERS = ("python", "npx", "pnpx", "bunx", "uvx")
_VERB = re.compile(
    r"(?:ever |directly |manually |再|直接|手动)*(?:"
    r"(?P<write>(?:(?:hand-)?edit|modify|touch|change|write to|overwrite|editing|modifying|touching)"
    r" (?:(?:any )?(?:files|anything) (?:in|under) )?|修改|编辑|改动|改|动)"
    r"|(?P<run>run(?:ning)? |execute |运行|执行|跑)"
    r"|(?:use|using|add|adding|leave|write|call|do) |使用|用|添加|加|写)?\s*(?:the |any |an? )?",
    re.IGNORECASE,
)
# Anything else after the object may be a condition, which a guard could not honour.
_HARMLESS_TAIL = re.compile(
    r"(?:\s*(?:here|again|ever|anymore|any more|please|directly|manually|by hand|at all|yourself|commands?"
    r"|statements?|calls?|files?|folder|directory"
    r"|(?:in|for) (?:this|the|our) (?:repo|repository|project|codebase)"
    r"|(?:to install|for(?: \w+)?) (?:packages|dependencies)|(?:because|since|use|or) .*"
    r"|for (?:anything|everything|installs|search(?:es|ing)?|package management)"
    r"|without asking(?: me| first)*"
    r"|命令|语句|文件夹?|目录|[下里]面?的?|安装依赖|了))*\s*",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:unless|except|if|when|until|before|only)\b|除非|除了|如果|的时候|时[，不别]", re.I
)
_SCOPE = re.compile(r"\s+(?:in|under) `?(?P<glob>[\w.*-]+/[\w.*/-]*|\*\.\w+)`?")
_PATH = re.compile(
    r"[\w.*~/{},-]*[/*][\w.*~/{},-]*|\.[\w.-]+|Makefile|Dockerfile|[\w.-]+\.(?:json|lockb?|ya?ml|toml|md|txt"
    r"|ini|cfg|conf|xml|sql|csv|sum|mod|prisma|proto|html|css|[cm]?[jt]sx?|py|go|rs|rb|java|sh)",
    re.ASCII,
)
_CODE = re.compile(r"console\.\w+|System\.out\.\w+|[\w.]+!?\(\)?|@ts-\w+|debugger|!important", re.ASCII)


def draft(correction: str, issue: str = "") -> dict[str, str] | None:
    """A guard at level "ask" for the first thing that the rule clearly forbids, or None."""
    if _CONDITION.search(correction):
        return None
    clauses = [clause.strip() for clause in _CLAUSE_END.split(correction)]
    for guard, advice in _candidates(clauses, issue):
        guard = sparing({"level": "ask", **guard}, correction)
        if _is_safe(guard, advice):
            return guard
    return None


def sparing(guard: dict[str, str], correction: str) -> dict[str, str]:
    """For "use uv run pytest, not pytest": the guard, made to let through the form that the rule wants."""
    for wanted in _wanted(correction) if "command" in guard else ():
        with suppress(GuardError):
            wrapper = wrapper_around(ToolCall(wanted, cwd="/project"), guard["command"])
            if wrapper and (" " in wrapper or wrapper in _PACKAGE_RUNNERS):  # Never `sudo` and its like.
                return {**guard, "except_via": wrapper}
    return guard


def suits(guard: dict[str, str], correction: str) -> bool:
    """Whether the guard works, and lets through what the rule plainly asks for."""
    return _is_safe(guard, list(_wanted(correction)))


def _wanted(correction: str) -> Iterator[str]:
    """What follows "use" or "run" where that opens a clause, up to any contrast."""
    for clause in _CLAUSE_END.split(correction):
        if advice := _ADVICE.match(clause.strip()):
            wanted = _PROHIBITION.split(advice[1].replace("`", ""))[0]
            yield re.split(r" over |[^ -~]", _CONTRAST.split(wanted)[0])[0]


def _candidates(clauses: list[str], issue: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Each possible guard, with the rest of the rule's words, which say what to do instead."""
    markers = [_PREFERENCE, _PROHIBITION, *([_CONTRAST] if any(map(_RECOMMENDS.search, clauses)) else [])]
    for index, clause in enumerate(clauses):
        marker = next(filter(None, (pattern.search(clause) for pattern in markers)), None)
        guard = _guard_for(clause[marker.end() :]) if marker else None
        if marker and guard:
            yield guard, [*clauses[:index], clause[: marker.end()], *clauses[index + 1 :]]
    # "use pnpm" forbids nothing itself, but the issue may name what it replaces.
    wrong = re.sub(
        r"(?i)^(?:you )?(?:used|ran|using|running) |^(?:用了|使用了|运行了)", "", issue.strip().rstrip(".。")
    )
    right = re.fullmatch(r"(?i)(?:always )?(?:use |run |用|使用)(.+)", clauses[0])
    if right and _command(right[1]) and (command := _command(wrong)):
        yield {"command": command}, clauses


def _guard_for(phrase: str) -> dict[str, str] | None:
    verb = _VERB.match(phrase)
    assert verb, "every part of the pattern is optional"
    phrase = phrase[verb.end() :]
    if verb["write"]:
        return _path_guard(phrase)
    command = _command(phrase, is_run=bool(verb["run"]))
    return {"command": command} if command else _text_guard(phrase)


def _split_object(phrase: str) -> tuple[str, str]:
    """The quoted span or the first word, and what follows it."""
    found = re.match(r"""([`"'])(.+?)\1|[!-~]*""", phrase)
    assert found, "the second alternative matches anything"
    return found[2] or found[0], phrase[found.end() :]


def _command(phrase: str, *, is_run: bool = False) -> str | None:
    for idiom, command in _IDIOMS.items():
        found = re.match(idiom, phrase.replace("`", ""), re.IGNORECASE)
        if found:
            return _unless_qualified(command, found.string[found.end() :])
    if phrase.startswith(("`", '"', "'")):
        command, tail = _split_object(phrase)
        is_command = is_run or _names_program(command.split(), is_run=False)
    else:
        command = _leading_command(phrase)
        tail, is_command = phrase[len(command) :], _names_program(command.split(), is_run=is_run)
    return _unless_qualified(command, tail) if is_command else None


def _unless_qualified(command: str, tail: str) -> str | None:
    branch = re.match(r" (?:to|on) (main|master)\b", tail)
    if branch and command.startswith("git push"):
        command, tail = f"{command} {branch[1]}", tail[branch.end() :]
    return command if _HARMLESS_TAIL.fullmatch(tail) else None


def _leading_command(phrase: str) -> str:
    """The first word, and the flags and subcommands that follow it."""
    words = re.split(r"[^ -~]", phrase)[0].split(" ")
    length = 1
    for previous, word in zip(words, words[1:]):
        takes_subcommands = words[0] in _SUBCOMMAND_PROGRAMS | {"make", "go"}
        is_subcommand = takes_subcommands and (word in _SUBCOMMANDS or previous == "run")
        if not (
            is_subcommand or word.startswith("-") or word in (".", "/", "777") or previous in ("sudo", "-m")
        ):
            break
        if previous == "sudo" and word not in _PROGRAMS:
            break
        length += 1
    return " ".join(words[:length])


def _names_program(words: list[str], *, is_run: bool) -> bool:
    if not words:
        return False
    is_plainly_run = is_run or any(word.startswith("-") for word in words[1:])
    is_script = is_run and words[0].endswith(".sh")
    return words[0] in _PROGRAMS or (words[0] in _AMBIGUOUS_PROGRAMS and is_plainly_run) or is_script


def _path_guard(phrase: str) -> dict[str, str] | None:
    path, tail = _split_object(phrase)
    if re.match(r"\s*(?:folder|directory|目录|文件夹)", tail) and (phrase[0] == "`" or path.islower()):
        path = path.rstrip("/") + "/"
    is_clear = _PATH.fullmatch(path) and path.strip("/.*") and not _CODE.fullmatch(path)
    return {"path": _as_glob(path)} if is_clear and _HARMLESS_TAIL.fullmatch(tail) else None


def _text_guard(phrase: str) -> dict[str, str] | None:
    text, tail = _split_object(phrase)
    # A bare name such as `var` or `any` is also part of many innocent words.
    is_code = _CODE.fullmatch(text) or (phrase.startswith("`") and re.search(r"[(:=@#]|\w \*|^as ", text))
    scope = _SCOPE.match(tail)
    if not is_code or not _HARMLESS_TAIL.fullmatch(tail[scope.end() :] if scope else tail):
        return None
    text = text.removesuffix(")") if text.endswith("()") else text
    # As plain text, "print(" would also stop "pprint(" and "eval(" would stop "literal_eval(".
    guard = {"regex": rf"(?<![\w.]){text[:-1]}\("} if re.fullmatch(r"\w+\(", text) else {"text": text}
    return {**guard, "path": _as_glob(scope["glob"])} if scope else guard


def _as_glob(path: str) -> str:
    return f"{path}**" if path.endswith("/") else path


def _is_safe(guard: dict[str, str], advice: list[str]) -> bool:
    """Whether the guard works, and lets through everything that the rule recommends."""
    try:
        validate(guard)
        return not any(violates(guard, call) for clause in advice for call in _recommended_calls(clause))
    except GuardError:
        return False


def _continues_command(before: list[str], word: str) -> bool:
    """Neither `uv pip` nor `python -m pip` recommends plain pip."""
    openings = (before[-1], " ".join(before), f"{before[-1]} {word}")
    return before[-1] in _SUBCOMMAND_PROGRAMS | {"-m"} or any(opening in WRAPPERS for opening in openings)


def _recommended_calls(clause: str) -> Iterator[ToolCall]:
    """The clause could recommend a command that starts at any word, or a path or code in any word."""
    words = re.findall(r"[!#-&(-_a-~]+", clause)
    for start, word in enumerate(words):
        if not start or not _continues_command(words[max(0, start - 2) : start], word):
            yield ToolCall(" ".join(words[start : start + 12]), [Edit(word, clause)], cwd="/project")
