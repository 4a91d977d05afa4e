"""Plain string tests that dismiss most calls before anything is parsed or imported."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .call import ToolCall

_SEPARATORS = ";&|()<>{}[]`$=/.,:@!"
_SPLIT = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS), "'\"")
_REMOVERS = frozenset(("rm", "rmdir", "unlink", "mv", "find"))
_WRITERS = _REMOVERS | {"tee", "sed", "perl", "cp", "ln", "install", "rsync", "touch", "truncate", "dd"}


def might_run(forbidden: str, call: ToolCall) -> bool:
    """Whether the forbidden program, and its subcommand if it has one, appear as words."""
    program, *arguments = forbidden.split(None, 2)
    name = program.replace("\\", "/").rpartition("/")[2].lower().translate(_SPLIT).split()
    words = call.once(_command_words)
    if name and _family(name[0]) not in words:
        return False
    subcommand = arguments[0].lower() if arguments else ""
    if not subcommand.isalpha() or subcommand in words:
        return True
    from .shell.aliases import spellings

    return not words.isdisjoint(spellings(subcommand))


def might_write(glob: str, call: ToolCall) -> bool:
    """Whether the command can write files at all, and names a part of `glob` or runs inside one."""
    text = call.once(_text_if_writing)
    if not text:
        return False
    parts = literal_parts(glob)
    # Removing a folder also removes guarded files that the command does not name.
    telling = parts if not _REMOVERS.isdisjoint(call.once(_command_words)) else parts[-1:]
    return not parts or any(part in text for part in telling)


def literal_parts(glob: str) -> list[str]:
    """The lower-case pieces of names that every path matching `glob` contains, in order."""
    for opener, closer in ("[]", "{}"):
        if opener in glob:
            glob = glob.partition(opener)[0] + "*" + glob.rpartition(closer)[2]
    for wildcard in "*?\\":
        glob = glob.replace(wildcard, "/")
    return [part for part in glob.strip().lower().split("/") if part not in ("", ".", "..", "~")]


def _command_words(call: ToolCall) -> set[str]:
    text = (call.command or "").replace("\\\n", "").replace(" -m", " -m ").lower().translate(_SPLIT)
    words = set(text.replace("\\", "").split())
    if "\\" in text:  # It may also divide a Windows path, or begin a line break in printf's text.
        words.update(text.replace("\\", " ").split(), text.replace("\\n", " ").split())
    if "pip3" in words:
        words.add("pip")
    if "docker-compose" in words:
        words.update(("docker", "compose"))
    return words


def _family(program: str) -> str:
    return {"pip3": "pip", "docker-compose": "docker"}.get(program, program)


def _text_if_writing(call: ToolCall) -> str:
    text = call.command or ""
    for harmless in (">&1", ">&2", ">/dev/null", "> /dev/null"):
        text = text.replace(harmless, "")
    if ">" not in text and _WRITERS.isdisjoint(call.once(_command_words)):
        return ""
    unquoted = text.replace("\\", "").replace('"', "").replace("'", "")
    return f"{unquoted} {call.cwd}".lower()
