"""Read a program's words into subcommands, flags, and whatever it runs in turn."""

from __future__ import annotations

import re
from typing import Any

from ..call import TooLarge
from ..globs import absolute
from . import programs
from .syntax import from_powershell

# Stands in a word for a part that is known only when the command runs.
UNKNOWN = "\uffff"
MAX_WRAPPERS = 16

_KNOWN_COMMANDS = {
    " ".join(command.split()[:length])
    for command in (*programs.VALUED, *programs.WRAPPERS, *programs.UNORDERED_OPERANDS, *programs.FLAGS)
    for length in (2, 3)
}


class Invocation:
    """One run of one program."""

    def __init__(self, program: str, words: list[str]) -> None:
        self.program = program
        self.words = words
        # The program and those of its subcommands that the tables know, as a key into them.
        self.command = "python" if program.rstrip("0123456789.") in ("python", "py", "pypy") else program
        self.operands: list[str] = []
        # Operands that may really be the value of an option that the tables lack.
        self.doubtful: set[int] = set()
        self.flags: dict[str, list[str]] = {}
        self.global_flags: dict[str, list[str]] = {}
        self.wrapped: list[Invocation] = []
        self.scripts: list[str] = []
        self.runs_stdin = False
        self.stdin: str | None = None
        self.variables: dict[str, str] = {}  # Those that the command line sets for it.

        # Its place in a command line, which the walk fills in.
        self.position = 0
        self.cwd = ""
        self.source = ""  # As typed, from the program on, with any text that is fed to it.
        self.wrapper: Invocation | None = None
        self.route: Invocation | None = None  # The project's script, or the container, that it runs in.
        self.nodes: tuple[Any, ...] = ()  # In the parsed code: its command, and those that run it.
        self.chained_from = 0  # What has started from this position on has succeeded, or it would not run.
        self.needed_by = range(0)  # The positions that its failure would cut off, as with `|| exit 1`.
        self.is_masked = False  # Its exit status is lost, as it is before a pipe or in the background.

    @property
    def subcommand_count(self) -> int:
        return self.command.count(" ")

    @property
    def folder(self) -> str:
        """The folder that it works in, which a flag such as `git -C` or a wrapper's `--directory` moves."""
        flags = self.global_flags if self.program == "git" else self.flags
        moves = [name for flag in programs.FOLDER_FLAGS.get(self.program, ()) for name in flags.get(flag, ())]
        if self.program == "git":
            git_folders = [self.variables.get("GIT_DIR", ""), *self.global_flags.get("--git-dir", ())]
            if git_folders[-1].rstrip("/").endswith("/.git"):
                moves.append(f"{git_folders[-1]}/..")
        folder = self.wrapper.folder if self.wrapper and self in self.wrapper.wrapped else self.cwd
        for name in moves:
            folder = resolve(name, folder)
        return folder

    @property
    def script(self) -> str | None:
        """The project's own command that it names, as in `pnpm test`, `pnpm run test` and `make test`."""
        if self.program in programs.RECIPE_FILES:
            return " ".join(self.operands) or None
        if self.program == "task":
            return " ".join(word for word in self.operands if "=" not in word) or "default"
        if self.program == "mise":  # Without `run`, most names are mise's own commands.
            words = self.operands[1:] if self.operands[:1] in (["run"], ["r"]) else self.operands[:1]
            names = [word for before, word in zip([":::", *words], words) if before == ":::"]
            return " ".join(names) if words != self.operands[:1] or names == ["test"] else None
        if self.command not in programs.SCRIPT_RUNNERS:
            return None
        if not self.operands:
            return next((inner.words[0] for inner in self.wrapped), None)
        if self.operands[0] == "run":
            return next(iter(self.operands[1:]), None)
        is_buns_own = self.program == "bun" and self.operands[0] == "test"
        return self.operands[0] if self.operands[0] in ("test", "start") and not is_buns_own else None

    @property
    def is_dry(self) -> bool:
        flags = ("--help", "-help", "--dry-run", "--dryrun", *programs.DRY_RUN_FLAGS.get(self.command, ()))
        given = {**self.global_flags, **self.flags}
        return any(flag in given and given[flag] not in (["false"], ["none"]) for flag in flags)

    @property
    def is_fed_operands(self) -> bool:
        return any(outer.program in ("xargs", "parallel") for outer in self.wrappers())

    def has_passed_by(self, position: int, chained_from: int) -> bool:
        """Tells whether the line gets to that position, in that chain, only if this run has succeeded."""
        return position in self.needed_by or (not self.is_masked and self.position >= chained_from)

    def innermost_first(self) -> list[Invocation]:
        """Returns itself, and the one command that it hands its last words to."""
        return [*(self.wrapped[0].innermost_first() if len(self.wrapped) == 1 else ()), self]

    def wrappers(self) -> list[Invocation]:
        """Returns the commands that it is run through."""
        return [self.wrapper, *self.wrapper.wrappers()] if self.wrapper else []

    def has_any(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)


def resolve(path: str, cwd: str) -> str:
    """Makes `path` absolute, or UNKNOWN if where it starts depends on something unknown."""
    is_relative = not path.startswith(("/", "~")) and path[1:2] != ":"
    if path.startswith(UNKNOWN) or (is_relative and cwd == UNKNOWN):
        return UNKNOWN
    return absolute(path, cwd)


def assignments(words: list[str]) -> dict[str, str]:
    """Returns the variables that these words set."""
    pairs = (word.removeprefix("--env=").partition("=") for word in words)
    return {name: value for name, equals, value in pairs if equals and name.isidentifier()}


def read_invocation(words: list[str], depth: int = 0) -> Invocation:
    """Read `words`, of which the first is the program."""
    if depth > MAX_WRAPPERS:
        raise TooLarge(f"the command has more than {MAX_WRAPPERS} wrappers, too many to check")
    words, text = _from_cmdlet(words)
    program, *implied = programs.program_words(words[0])
    invocation = Invocation(program, words)
    invocation.stdin = text
    arguments = implied + words[1:]
    markers = programs.COMMAND_MARKERS.get(program, ())
    marker = next((at for at, word in enumerate(arguments) if word.lower() in markers), None)
    if program == "find":
        arguments, commands = _split_find(arguments)
        _read_arguments(invocation, arguments)
    elif marker is not None:
        _read_arguments(invocation, arguments[:marker])
        commands = [_unwrap_marked(invocation, arguments[marker + 1 :])]
    else:
        commands = [_unwrap(invocation, _read_arguments(invocation, arguments))]
    invocation.wrapped = [read_invocation(command, depth + 1) for command in commands if command]
    if invocation.command == "git push":
        _read_refspecs(invocation)
    return invocation


def _from_cmdlet(words: list[str]) -> tuple[list[str], str | None]:
    """Returns the words of the program that does the same, and the text that it was given to write."""
    cmdlet = words[0].lower()
    if cmdlet not in programs.CMDLETS:
        return words, None
    flags = ["-a"] if cmdlet == "add-content" else []
    operands: list[str] = []
    named = {}
    arguments = iter(words[1:])
    for word in arguments:
        name = word[1:].lower().partition(":")[0]
        if not word.startswith("-") or not name:
            is_list = programs.CMDLETS[cmdlet] in ("rm", "cat")
            operands += filter(None, word.split(",")) if is_list else [word]
        elif name in programs.CMDLET_VALUED:
            named[name] = next(arguments, "")
        else:
            short = [flag for full, flag in programs.CMDLET_FLAGS.items() if full.startswith(name)]
            flags += short or ([word] if set(name) <= set("rf") else [])
    program = programs.CMDLETS[cmdlet]
    text = named.get("value", named.get("inputobject"))
    if program == "tee" and operands[1:]:
        text = operands[1]
        operands = operands[:1]
    if "pattern" in named:
        flags += ["-e", named["pattern"]]
    return [program, *flags, *operands, *filter(None, [named.get("destination")])], text


def _read_refspecs(push: Invocation) -> None:
    """`+topic` is another way to say `--force topic`, and `:topic` to say `--delete topic`."""
    refspecs = push.operands[2:]
    if push.has_any("--mirror") or any(refspec.startswith("+") for refspec in refspecs):
        push.flags.setdefault("--force", [])
    if any(refspec.startswith(":") and refspec != ":" for refspec in refspecs):
        push.flags.setdefault("--delete", [])
    push.operands[2:] = [refspec.removeprefix("+") for refspec in refspecs]


def _read_arguments(invocation: Invocation, arguments: list[str]) -> list[str]:
    """Take the program's own arguments, and return those that it passes on."""
    pending = arguments[::-1]
    options_ended = after_option = False
    while pending:
        word = pending.pop()
        if word == "--" and not options_ended:
            options_ended = True
        elif word.startswith("-") and word != "-" and not options_ended:
            after_option = _read_option(invocation, word, pending)
            if invocation.command == "python" and invocation.has_any("-m", "-c"):
                return invocation.flags.get("-m", []) + pending[::-1]
        elif not _enter_subcommand(invocation, word):
            if _starts_wrapped_command(invocation, word):
                return [word, *reversed(pending)]
            if after_option and not word.replace("-", "").isalpha():
                invocation.doubtful.add(len(invocation.operands))
            invocation.operands.append(_subcommand_meaning(invocation, word))
            after_option = False
            options_ended |= invocation.command in programs.OPTIONS_END_AT_OPERAND
    return []


def _subcommand_meaning(invocation: Invocation, word: str) -> str:
    return word if invocation.operands else programs.SUBCOMMANDS.get(invocation.command, {}).get(word, word)


def _enter_subcommand(invocation: Invocation, word: str) -> bool:
    if len(invocation.operands) != invocation.subcommand_count:
        return False
    if invocation.command == "cargo" and word.startswith("+"):  # A toolchain.
        return True
    word = _subcommand_meaning(invocation, word)
    command = f"{invocation.command} {word}"
    if invocation.command in programs.OPTIONS_END_AT_SUBCOMMAND:
        invocation.global_flags.update(invocation.flags)
        invocation.flags = {}
    elif command not in _KNOWN_COMMANDS:
        return False
    invocation.command = command
    invocation.operands.append(word)
    return True


def _starts_wrapped_command(invocation: Invocation, word: str) -> bool:
    if invocation.command in programs.BIN_RUNNERS:
        meaning = _subcommand_meaning(invocation, word)
        return not invocation.operands and meaning not in programs.BIN_RUNNER_COMMANDS
    own_operands = programs.WRAPPERS.get(invocation.command)
    return own_operands == len(invocation.operands) - invocation.subcommand_count


def _read_option(invocation: Invocation, word: str, pending: list[str]) -> bool:
    """Record an option and its value. Return whether it was left without one."""
    valued = _valued_options(invocation)
    if word.startswith("--") or invocation.program in programs.SINGLE_DASH_OPTIONS:
        name, equals, value = word.partition("=")
        if not equals and pending and (name in valued or _takes_common_value(name, pending[-1])):
            equals = "="
            value = pending.pop()
        _record(invocation, name, value if equals else None)
        return not equals
    for position, letter in enumerate(word[1:], 2):
        name = f"-{letter}"
        attached = word[position:]
        if not letter.isalnum():
            return False
        if name in valued or name in programs.OPTIONALLY_VALUED.get(invocation.command, ()):
            takes_next = name in valued and pending and not attached
            _record(invocation, name, pending.pop() if takes_next else attached.lstrip("=") or None)
            return False
        _record(invocation, name, None)
    return True


def _takes_common_value(name: str, following: str) -> bool:
    is_text = name in ("--message", "--title", "--body", "--grep")
    return name in programs.COMMON_VALUED and (is_text or not following.startswith("-"))


def _valued_options(invocation: Invocation) -> frozenset[str]:
    inherits = invocation.program not in programs.OPTIONS_END_AT_SUBCOMMAND
    inherited = programs.VALUED.get(invocation.program) if inherits else None
    return programs.VALUED.get(invocation.command) or inherited or frozenset()


def _record(invocation: Invocation, name: str, value: str | None) -> None:
    if invocation.program in programs.SINGLE_DASH_OPTIONS:
        name = "-" + name.lstrip("-")
    meanings = programs.FLAGS.get(invocation.command) or programs.FLAGS.get(invocation.program, {})
    for flag in meanings[name].split() if name in meanings else [name]:
        values = invocation.flags.setdefault(flag, [])
        if value is not None:
            values.append(value)


def _unwrap(invocation: Invocation, rest: list[str]) -> list[str]:
    """Note the shell code that the program runs, and return the command that it runs."""
    command = invocation.command
    if invocation.has_any(*programs.INERT_FLAGS.get(command, ())):
        return []
    for option in programs.SCRIPT_OPTIONS.get(command, ()):
        invocation.scripts += invocation.flags.get(option, [])
    if command in programs.SHELLS:
        return _unwrap_shell(invocation, rest)
    if command in programs.JOINERS or (command == "parallel" and rest and " " in rest[0]):
        invocation.scripts.append(" ".join(rest))
        return []
    if command == "trap":
        invocation.scripts += invocation.operands[:-1][:1]
    elif command == "concurrently":
        invocation.scripts += [
            re.sub(r"^(npm|pnpm|yarn|bun):", r"\1 run ", each) for each in invocation.operands
        ]
    elif command == "flock" and rest[:1] == ["-c"]:
        invocation.scripts += rest[1:2]
    elif command == "yarn workspace" and rest:
        return ["yarn", *rest]
    return _without_assignments(rest)


def _unwrap_marked(invocation: Invocation, rest: list[str]) -> list[str]:
    if invocation.program in ("nix", "mise", "kubectl"):
        return rest
    code = " ".join(rest)
    invocation.scripts.append(code if invocation.program == "cmd" else from_powershell(code))
    return []


def launched(words: list[str], launcher: str) -> list[list[str]]:
    """The commands that one of the user's own launchers may be running. Its options are not known."""
    name, *own = launcher.split()
    if programs.program_words(words[0]) != programs.program_words(name) or words[1 : len(own) + 1] != own:
        return []
    rest = _without_assignments(words[len(own) + 1 :])
    starts = [rest.index("--") + 1] if "--" in rest else []
    for at, word in enumerate([] if starts else rest[:MAX_WRAPPERS]):
        if not word.startswith("-"):
            starts.append(at)
            if not at or not rest[at - 1].startswith("-"):  # Else it may be that option's value.
                break
    return [["eval", *rest[at:]] if " " in rest[at] else rest[at:] for at in starts if rest[at:]]


def _unwrap_shell(invocation: Invocation, rest: list[str]) -> list[str]:
    if rest[:1] in (["+e"], ["+u"], ["+x"]):
        rest = _read_arguments(invocation, rest[1:])
    if "-c" in invocation.flags:
        invocation.scripts += rest[:1]
        return []
    invocation.runs_stdin = "-s" in invocation.flags or rest[:1] in ([], ["-"], ["/dev/stdin"])
    return [] if invocation.runs_stdin else rest


def _without_assignments(words: list[str]) -> list[str]:
    for position, word in enumerate(words):
        name, equals, _ = word.partition("=")
        # `time { ...; }` and `time ! ...` reach here as plain words; `env -` is `env -i`.
        if not (equals and name.isidentifier()) and word not in ("{", "!", "-"):
            return words[position:]
    return []


def _split_find(arguments: list[str]) -> tuple[list[str], list[list[str]]]:
    """Separate find's own arguments from the commands of its -exec actions."""
    own: list[str] = []
    commands: list[list[str]] = []
    found = f"{arguments[0]}/{UNKNOWN}" if arguments else UNKNOWN
    current = own
    for word in arguments:
        if current is not own and word in (";", "+"):
            current = own
            continue
        current.append(found if word == "{}" else word)
        if current is own and word in ("-exec", "-execdir", "-ok", "-okdir"):
            current = []
            commands.append(current)
    return own, commands
