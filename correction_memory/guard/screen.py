"""Plain string tests that dismiss most calls before anything is parsed or imported."""

from __future__ import annotations

from fnmatch import fnmatchcase

from .call import BrokenGuard, ToolCall, remembered
from .shell.programs import CMDLET_ALIASES, CMDLETS, spellings

MAX_ALTERNATIVES = 64
# A cue is a word of a command, or one of these. A piece of a path follows the last.
ANY_TOOL, ANY_REPLY, EDIT_OF = "@tool", "@reply", "@edit "

_FAMILIES = {"pip3": "pip", "docker-compose": "docker", **CMDLETS}
_SEPARATORS = ";&|()<>{}[]`$=/.,:@!"
_SPLIT = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS), "'\"")
_BEFORE_A_CORE = frozenset(
    "run exec x dlx -m -- sh bash zsh npx bunx uvx sudo env node python python3".split()
)
_UNQUOTE = str.maketrans("", "", "\\'\"")
_REMOVERS = frozenset(("rm", "rmdir", "unlink", "mv", "find"))
_WRITERS = _REMOVERS | {"tee", "cp", "ln", "install", "rsync", "touch", "truncate", "dd"}


def cues_of(call: ToolCall) -> set[str]:
    if call.reply:
        return {ANY_REPLY}
    return {ANY_TOOL, call.tool, *call.other_names, *call.once(command_words)}


def edited_places(call: ToolCall) -> str | None:
    """Text that holds the `edit_cues` of all that the call could write. None where that could be anything."""
    if call.command and not _REMOVERS.isdisjoint(call.once(command_words)):
        return None
    from .globs import absolute, spellings_for

    named = [spellings_for(call, absolute(edit.path, call.cwd or call.root or "")) for edit in call.edits]
    return " ".join([call.once(_text_if_writing), *(path.lower() for each in named for path in each)])


def tool_cues(glob: str) -> list[str]:
    return [glob if set(glob).isdisjoint("*?[{") else ANY_TOOL]


def edit_cues(glob: str | None) -> list[str]:
    return [EDIT_OF + "".join(parts[-1:]) for parts in literal_parts(glob or "*")]


def command_cues(command: str) -> list[str]:
    program, subcommand = _telling_words(command)
    return [*spellings(subcommand)] if subcommand else [program]


@remembered
def cores(command: str) -> list[str]:
    """The command, and what could be left of it without a wrapper."""
    words = command.split()
    inner = [at for at, word in enumerate(words) if at and word[0] != "-" and words[at - 1] in _BEFORE_A_CORE]
    return [" ".join(words[at:]) for at in (0, *inner)]


def might_run(command: str, call: ToolCall) -> bool:
    """Whether the program, and its subcommand if it has one, appear as words."""
    (program, subcommand), words = _telling_words(command), call.once(command_words)
    if not call.command or (program != ANY_TOOL and program not in words):
        return False
    return not subcommand or not words.isdisjoint(spellings(subcommand))


def might_edit(glob: str | None, call: ToolCall) -> bool:
    """Whether the call can write files at all; a command must also name a part of `glob`, or run in one."""
    text = call.once(_text_if_writing)
    if call.edits or not text or not glob:
        return bool(call.edits or text)
    # Removing a folder also removes guarded files that the command does not name.
    start = 0 if not _REMOVERS.isdisjoint(call.once(command_words)) else -1
    return any(not parts or any(p in text for p in parts[start:]) for parts in literal_parts(glob))


def might_add(text: str | None, call: ToolCall) -> bool:
    if not text or any(text in edit.new for edit in call.edits):
        return True
    return text.translate(_UNQUOTE).lower() in call.once(_text_if_writing)


def might_write(call: ToolCall) -> bool:
    return bool(call.once(_text_if_writing))


def alternatives(glob: str) -> list[str]:
    """The globs that `glob` stands for once its braces are expanded."""
    if glob.startswith("!"):
        raise BrokenGuard(f"the path {glob!r} is negated; name the paths to protect instead")
    pending, expanded = [glob.strip().replace("\\", "/")], []
    while pending:
        current = pending.pop()
        head, closer, tail = current.partition("}")
        head, opener, choices = head.rpartition("{")
        if opener and closer:
            pending += [head + choice + tail for choice in choices.split(",")]
        else:
            expanded.append(current)
        if len(pending) + len(expanded) > MAX_ALTERNATIVES:
            raise BrokenGuard(f"the path {glob!r} has more than {MAX_ALTERNATIVES} alternatives; split it up")
    return expanded


@remembered
def literal_parts(glob: str) -> list[list[str]]:
    """For each alternative, the lower-case pieces of names that every matching path contains, in order."""
    found = []
    for each in alternatives(glob):
        if "[" in each:
            each = each.partition("[")[0] + "*" + each.rpartition("]")[2]
        parts = each.replace("*", "/").replace("?", "/").lower().split("/")
        found.append([part for part in parts if part not in ("", ".", "..", "~")])
    return found


def name_matches(name: str, glob: str) -> bool:
    if "{" in glob and (choices := alternatives(glob)) != [glob]:
        return any(name_matches(name, choice) for choice in choices)
    if "?" in glob or "[" in glob:
        # Equality first, for folders that really have brackets in their names, like app/[id].
        return name == glob or fnmatchcase(name, glob)
    if "*" not in glob:
        return name == glob
    first, *middle, last = glob.split("*")
    at = len(first) if name.startswith(first) else -1
    for piece in middle:
        at = name.find(piece, at) + len(piece) if at >= 0 and piece in name[at:] else -1
    return at >= 0 and name[at:].endswith(last)


def command_words(call: ToolCall) -> set[str]:
    text = (call.command or "").replace("\\\n", "").replace(" -m", " -m ").lower().translate(_SPLIT)
    words = set(text.replace("\\", "").split())
    if "\\" in text:  # It may also divide a Windows path, or begin a line break in printf's text.
        words.update(text.replace("\\", " ").split(), text.replace("\\n", " ").split())
    if call.in_powershell or not words.isdisjoint(("pwsh", "powershell")):
        words.update([CMDLET_ALIASES[word] for word in words & CMDLET_ALIASES.keys()])
    if "docker-compose" in words:
        words.add("compose")
    return words.union([_FAMILIES[word] for word in words & _FAMILIES.keys()])


@remembered
def _telling_words(command: str) -> tuple[str, str]:
    program, *arguments = command.split()
    name = program.replace("\\", "/").rpartition("/")[2].lower().translate(_SPLIT).split()
    if arguments[:1] == ["run"] and program in ("npm", "pnpm", "yarn", "bun"):  # The word is optional.
        arguments = arguments[1:]
    subcommand = arguments[0].lower() if arguments and program.lower() not in CMDLETS else ""
    return _FAMILIES.get(name[0], name[0]) if name else ANY_TOOL, subcommand if subcommand.isalnum() else ""


def _text_if_writing(call: ToolCall) -> str:
    text, words = call.command or "", call.once(command_words)
    for harmless in (">&1", ">&2", ">/dev/null", "> /dev/null"):
        text = text.replace(harmless, "")
    in_place = not words.isdisjoint(("sed", "perl")) and any(w[0] == "-" and "i" in w for w in words)
    if ">" not in text and not in_place and _WRITERS.isdisjoint(words):
        return ""
    return f"{text.translate(_UNQUOTE)} {call.cwd}".lower()
