"""What may follow the thing that is forbidden. Anything else could be a condition: no guard."""

from __future__ import annotations

import re
from collections.abc import Callable

from . import idioms
from .checks import named_checks
from .idioms import Guard
from .phrasing import LIST_SEPARATOR, SPAN, literal, pattern
from .targets import Target, command_at, path_at
from .toolchain import Toolchain

CONSENT = (
    r"(?:without|unless|until|before) (?:first |being |getting )?"
    r"(?:ask\w*|told|request\w*|instructed|check\w* with"
    r"|confirm\w*|tell\w* me|(?:my |your |the user's |user |prior )*"
    r"(?:approval|permission|consent|ok|okay|say|go)"
    r"|(?:I|I've|I have|the user|you are|you're|you've been) (?:specifically )?"
    r"(?:ask|say|said|tell|told|confirm"
    r"|approve|request|give|ok)\w*)\b.*|on your own|automatically|proactively|unprompted|unasked"
)
_HARMLESS = (
    r"(?:here|again|anything|after (?:every|each) task|anymore|any more|directly|straight|manually|by hand"
    r"|at all|anywhere|yourself|for me|too|either|when (?:you )?commit(?:ting)?"
    r"|commands?|statements?|calls?|comments?|lines?|trailers?|footers?|files?|scripts?|copies|folder|dir"
    r"(?:ectory)?"
    r"|(?:in|for|on) (?:this|the|our|my) (?:repo|repository|project|codebase|machine)|under any circumstances"
    r"|(?:to install|to manage|for(?: \w+)?) (?:packages|dependencies|deps)"
    r"|for (?:anything|everything|installs|search(?:es|ing)?|debugging|logging|"
    r"(?:package|dependency) management)"
    r"|to (?:search|debug|(?:silence|suppress|bypass|skip|get around) .*)|"
    r"(?:because|since|as it|use|it's|its) .*)\b"
    r"|命令|语句|(?:这种|之类的)[^ -~]*|文件夹?|目录|[下里]面?的?(?:文件)?|安装依赖|了"
)
_MESSAGE = (
    r"(?:git )?commits?(?: messages?| msgs?)?|(?:PR|pull request)s?(?: descriptions?| bodies| body| titles?)?"
)
_REPLY = (
    r"(?:in|from) (?:your |any )?(?:repl(?:y|ies)|responses?|answers?|messages|chat)|(?:when [\w ]+ )?to me"
)
_FLAG = rf"(?P<flag>--?[\w-]+|{SPAN})(?: flag)?"

Narrow = Callable[[Target, "re.Match[str]", Toolchain], "list[Guard] | None"]


def qualified(target: Target, tail: str, tools: Toolchain) -> list[Guard] | None:
    """The target's guards, narrowed by all of the tail. None if some of it is not understood."""
    while tail := tail.strip():
        for source, narrow in _QUALIFIERS:
            found = pattern(source).match(tail)
            if found and (guards := narrow(target, found, tools)):
                target, tail = target._replace(guards=guards), tail[found.end() :]
                break
        else:
            return None
    return [placed for guard in target.guards for placed in _with_place(guard, target.is_prose)]


def globs_in(phrase: str) -> list[str] | None:
    """The globs for a list of places, such as "tests or scripts/"."""
    globs = []
    for item in pattern(LIST_SEPARATOR).split(phrase):
        item = re.sub(r"(?i)^(?:(?:in|the|any|our) )+", "", item.strip())
        if pattern(r"tests?(?: files| code)?|测试").fullmatch(item):
            globs += idioms.TESTS
        elif (found := path_at(item)) and pattern(rf"\s*(?:{_HARMLESS}|code)?").fullmatch(found[1]):
            globs.append(found[0])
        else:
            return None
    return globs


def any_of(globs: list[str]) -> str:
    return globs[0] if len(globs) == 1 else "{" + ",".join(globs) + "}"


def _with_place(guard: Guard, is_prose: bool) -> list[Guard]:
    """Where to look, if the rule does not say."""
    command = guard.get("command", "")
    if command.startswith("docker-compose"):  # To a guard, `docker compose` is the same program.
        return [{"regex": r"^\S*docker-compose", **guard}]
    if usual := idioms.HARMLESS_USES.get(command):
        harmful = [{**guard, "command": each} for each in idioms.HARMFUL_EVEN_SO.get(command, ())]
        return [{**guard, "except": [*usual, *guard.get("except", [])]}, *harmful]
    if {"command", "tool", "reply", "path"} & guard.keys():
        return [guard]
    if not is_prose:  # A document or a commit message may well mention the code.
        return [{"path": "*", **guard, "except": [*idioms.DOCUMENTS, *guard.get("except", [])]}]
    if guard["regex"] == idioms.ATTRIBUTION:
        return [{"command": command, **guard} for command in ("git commit", "gh pr create")]
    in_files = [{"path": "*", **guard}] if guard["regex"] in (idioms.EMOJI, "—") else []
    return [{"reply": True, **{key: guard[key] for key in guard if key != "except"}}, *in_files]


def _is_edit(guard: Guard) -> bool:
    return not {"command", "tool", "reply"} & guard.keys()


def _adding(target: Target, applies: Callable[[Guard], object], **keys: object) -> list[Guard] | None:
    return [{**guard, **keys} for guard in target.guards] if all(map(applies, target.guards)) else None


def _unless_asked(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    requests = target.requests or ("emoji, emojis" if target.guards == [{"regex": idioms.EMOJI}] else "")
    return _adding(target, lambda _: requests, unless_asked=requests.split(", "))


def _on_branch(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    if not all(guard.get("command", "").startswith("git ") for guard in target.guards):
        return None
    names = [literal(name) for name in re.findall(_BRANCH, found["names"])]
    return [{**guard, "branch": name} for guard in target.guards for name in names]


def _in_messages(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    named = {"git commit": "commit|提交", "gh pr create": r"\bPR|pull"}
    commands = [command for command, name in named.items() if pattern(name).search(found[0])]
    return [{"command": c, **g} for c in commands for g in target.guards] if target.is_prose else None


def _in_files(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    globs = globs_in(found["places"])
    if not globs or not all(map(_is_edit, target.guards)):
        return None
    if found["outside"]:
        return _adding(target, _is_edit, **{"except": globs})
    placed = []
    for guard in target.guards:
        kind = guard.get("path", "*")
        if "/" in kind or not {"text", "regex", "new"} & guard.keys():
            return None
        # "No .js files in src/" needs both the folder and the kind.
        within = [
            re.sub(r"(?:/\*\*|/)?$", f"/**/{kind}", g, count=1) if "/" in g and kind != "*" else g
            for g in globs
        ]
        placed.append({**guard, "path": any_of(within)})
    return placed


def _in_code(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    spared = idioms.TESTS if found["shipped"] else []
    if target.is_prose:
        return _adding(target, _is_edit, path="*", **{"except": [*idioms.DOCUMENTS, *spared]})
    return _adding(target, _is_edit, **({"except": spared} if spared else {}))


def _for_any_purpose(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    """ "Don't use `sed -i` to edit files" is about all uses; "don't use git to store videos" is not."""
    return _adding(target, lambda guard: " -" in guard.get("command", "") and "push" not in guard["command"])


def _with_flag(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    flag = literal(found["flag"])
    if not re.fullmatch(r"--?\w[\w=-]*", flag) or not all("command" in guard for guard in target.guards):
        return None
    if found["without"]:
        return [{**guard, "lacks": flag} for guard in target.guards]
    return [
        {**guard, "command": f"{guard['command'].removesuffix(' ' + flag)} {flag}"} for guard in target.guards
    ]


def _after_checks(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    checks = named_checks(found["checks"], tools).commands
    if not all("command" in guard for guard in target.guards):
        return None
    return [{**guard, "first_run": check} for guard in target.guards for check in checks]


def _except_command(target: Target, found: re.Match[str], tools: Toolchain) -> list[Guard] | None:
    spared = [command_at(item) for item in pattern(LIST_SEPARATOR).split(found["commands"])]
    commands = [each[0] for each in spared if each and not each[1].strip()]
    return _adding(target, lambda g: "command" in g and len(commands) == len(spared), **{"except": commands})


_BRANCH = rf"\b(?:main|master|develop|trunk|staging|release|production)\b|{SPAN}"
_QUALIFIERS: tuple[tuple[str, Narrow], ...] = (
    (CONSENT, _unless_asked),
    (_HARMLESS, lambda target, *_: target.guards),
    (
        rf"(?:(?:on|in)?to|on|到) ?(?:the )?(?P<names>(?:{_BRANCH})(?:(?:/|{LIST_SEPARATOR})(?:{_BRANCH}))*)"
        r"(?: branch(?:es)?| ?分支)?",
        _on_branch,
    ),
    (
        rf"(?:in|to|on|from) (?:your |the |any |my )?(?:{_MESSAGE})(?:(?:{LIST_SEPARATOR})(?:{_MESSAGE}))*\b",
        _in_messages,
    ),
    (_REPLY, lambda target, *_: _adding(target, lambda _: target.is_prose, reply=True)),
    (
        r"in (?:the |any |our )?(?:(?P<shipped>production|library|non-test) |source |committed |new )?code\b",
        _in_code,
    ),
    (
        r"(?:(?P<outside>outside(?: of)?|except(?: for| in| under)?)|in|under|inside|to) "
        r"(?P<places>.+?)(?= (?:except|outside|unless|without|because|since)\b|$)",
        _in_files,
    ),
    (r"to [a-z]+ .+", _for_any_purpose),
    (r"(?:like|such as) \S+", lambda target, *_: target.guards),
    (r"except(?: for)? (?P<commands>.+)", _except_command),
    (rf"with(?P<without>out)? (?:the )?{_FLAG}", _with_flag),
    (r"(?:without|until|unless|before) (?P<checks>.+)", _after_checks),
)
