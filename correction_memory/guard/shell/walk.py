"""Follow shell code without running it, to learn what it would run and where it would redirect."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Union

from ..call import TooLarge, ToolCall
from ..globs import absolute, folder_holding
from . import programs, syntax
from .invocation import UNKNOWN, Invocation, assignments, launched, read_invocation, resolve
from .scripts import Script, script_behind
from .syntax import MAX_CHARACTERS, Budget, parse

if TYPE_CHECKING:
    from tree_sitter import Node

Commands = Union[tuple[str, ...], frozenset[str]]

MAX_DEPTH = 48
MAX_WORDS = 10_000

_WORD = r"[a-z]+|(?<![^\s;&(])\.(?!\S)"  # A dot by itself is the shell's other name for `source`.
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SEQUENCES = ("list", "pipeline", "negated_command")
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_EXIT = r"(?s)exit( [1-9]\d*| \$\?)?|\{(.*[;\n])?\s*exit [1-9]\d*[;\s]*\}"
_WRITING_OPERATORS = (">", ">>", ">|", "&>", "&>>", ">&")
# An error around one of these means that plain text may have been read as code.
_TEXT_OPENERS = ("heredoc_start", "<<", "<<-", "<", '"')


class Redirection(NamedTuple):
    path: str
    text: str  # What is written, or UNKNOWN.
    appends: bool
    position: int


class Trace:
    """What a command line does, in order."""

    def __init__(self) -> None:
        self.invocations: list[Invocation] = []
        self.redirections: list[Redirection] = []
        self.inputs: list[str] = []  # The files after a `<`.
        self.looped_over: list[str] = []  # The words of `for` loops, taken as paths.
        # If the whole line succeeds, so has all that started from this position on and is not masked.
        self.chained_from = 0

    @cached_property
    def by_program(self) -> dict[str, list[Invocation]]:
        runs: dict[str, list[Invocation]] = {}
        for run in self.invocations:
            runs.setdefault(run.program, []).append(run)
        return runs

    def surely_ran(self, position: int, *, has_failed: bool) -> bool:
        """Tells whether the line, which has ended, must have got to the run at that position."""
        run = self.invocations[position]
        # A success vouches for the last chain alone.
        doubtful = ("||", "&&") if has_failed or position < self.chained_from else ("||",)
        for node in (*run.nodes, *(run.route.nodes if run.route else ())):
            while parent := node.parent:
                before = [each.type for each in parent.children if each.end_byte <= node.start_byte]
                if "then" in before or node.type == "case_item" or (before and before[-1] in doubtful):
                    return False
                node = parent
        return True


def mentions(call: ToolCall, commands: Commands) -> bool:
    """Tells whether all the words of one of the commands occur in the call's command line.

    Loading the parser costs a hook more than all the rest, so a line that fails this test is not parsed.
    """
    if not call.command:
        return False
    words = call.once(_words_in)
    if call.in_powershell or "pwsh" in words or "powershell" in words:
        return True
    by_first_word = _words_of(commands)
    firsts = words.intersection(by_first_word)
    return bool(firsts) and any(words >= needed for first in firsts for needed in by_first_word[first])


@cache
def _words_of(commands: Commands) -> dict[str, list[set[str]]]:
    by_first_word: dict[str, list[set[str]]] = {}
    for command in commands:
        words = re.findall(_WORD, command.lower()) or [""]
        by_first_word.setdefault(words[0], []).append(set(words))
    return by_first_word


def _words_in(call: ToolCall) -> set[str]:
    text = re.sub(r"""\\\n|['"]""", "", call.command or "").lower()
    # A backslash may quote a letter, divide a Windows path or begin an escape, and `-m` may touch its value.
    readings = {text.replace("\\", ""), text, re.sub(r"\\[nt]| -m", " ", text)}
    pieces = {piece for reading in readings for piece in reading.split()}
    words = {"", *re.findall(_WORD, " ".join(pieces))}  # A command with no letter needs only the empty word.
    for aliases in (programs.PROGRAM_ALIASES, *programs.SUBCOMMANDS.values()):
        words.update([aliases[alias] for alias in aliases.keys() & words])
    return words


def trace(call: ToolCall) -> Trace:
    code = syntax.from_powershell(call.command or "") if call.in_powershell else call.command or ""
    follow = _follow_past if call.is_past else _follow
    return follow(code, absolute(call.cwd, ""), tuple(call.launchers))


def runs_before(call: ToolCall, position: int) -> list[Invocation]:
    """Nothing is parsed for the first position, which is also that of a call with no command."""
    return call.once(trace).invocations[:position] if position else []


def _follow(code: str, cwd: str, launchers: Sequence[str]) -> Trace:
    shell = _Shell(cwd, launchers)
    shell.run(code)
    shell.trace.chained_from = shell.chained_from
    return shell.trace


_follow_past = lru_cache(256)(_follow)  # Agents repeat the lines that cost most, such as `npm test`.


class _Shell:
    """The state that passes from one command to the next."""

    def __init__(self, cwd: str, launchers: Sequence[str]) -> None:
        self.trace = Trace()
        self.launchers = launchers
        self.joint = "&&"  # The operator between the last command and the next.
        self.chained_from = 0
        self.last_start = 0  # The position at which the last command, or group of commands, began.
        self.group_starts: list[int] = []
        self.masks_next = False
        self.has_pipefail = False
        self.budget = Budget()
        self.cwd = cwd
        self.pushed_folders: list[str] = []
        self.variables = {"HOME": "~"}
        self.exported: dict[str, str] = {}
        # The runs of a project's scripts and of containers that we are inside, outermost first.
        self.routes: list[Invocation] = []
        self.functions: dict[str, tuple[_Script, Node]] = {}
        # The functions that are running, innermost last, each with its arguments.
        self.active_functions: dict[str, list[str]] = {}
        # What the last command printed, and what the next one reads, where that is plain to see.
        self.output = self.piped = UNKNOWN
        self.depth = 0
        self.nodes: list[Node] = []  # The commands that are running, outermost first.

    @contextmanager
    def nested(self, *, keeps_cwd: bool = False) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooLarge(f"the command is nested more than {MAX_DEPTH} deep, too deep to check")
        self.budget.check()
        cwd = self.cwd
        exported = self.exported
        yield
        self.depth -= 1
        if not keeps_cwd:
            self.cwd = cwd
            self.exported = exported

    def run(self, code: str, parent: Invocation | None = None) -> None:
        """`parent` is the program that runs the code, and hands its variables down."""
        root, source = parse(code, self.budget)
        with self.nested():
            self.exported = parent.variables if parent else self.exported
            self.joint = "&&"
            _Script(self, source).run(root, is_whole_line=self.depth == 1)

    def follow_joint(self) -> None:
        """Called as each command begins."""
        joint = self.joint
        self.joint = "&&"
        if joint not in ("&&", "|", "|&"):
            self.chained_from = len(self.trace.invocations)

    def follow_token(self, token: str) -> None:
        """Notes whose exit status an operator or a keyword hides."""
        if token in ("(", "{", "do", "if"):
            self.group_starts.append(len(self.trace.invocations))
        elif token in (")", "}", "done", "fi") and self.group_starts:
            self.last_start = self.group_starts.pop()
        if token in ("done", "fi") or (token in ("|", "|&") and not self.has_pipefail):
            self.mask_from(self.last_start)
        elif token == "&":
            self.mask_from(min(self.chained_from, self.last_start))
        elif token in ("!", "||"):
            self.masks_next = True

    def mask_from(self, start: int, end: int | None = None) -> None:
        for invocation in self.trace.invocations[start:end]:
            invocation.is_masked = True

    def execute(self, words: list[str], stdin: str, typed: Sequence[str], variables: dict[str, str]) -> None:
        """`typed` has the source text of each word, and `variables` are those set in front of them."""
        if len(words) > MAX_WORDS:
            raise TooLarge(f"a command has more than {MAX_WORDS:,} words, too many to check")
        if words[0] not in self.functions or words[0] in self.active_functions:
            invocation = read_invocation(words)
            invocation.variables = {**self.exported, **variables}
            self._invoke(invocation, stdin, typed or words)
            self.output = self._printed_by(invocation.words, stdin)
            return
        script, body = self.functions[words[0]]
        self.active_functions[words[0]] = words[1:]
        script.visit(body)
        del self.active_functions[words[0]]

    def assign(self, name: str, value: str) -> None:
        # Branches are not followed, so a name that is given two values could hold either.
        is_certain = self.variables.get(name, value) == value and len(value) <= MAX_CHARACTERS
        self.variables[name] = value if is_certain else UNKNOWN

    def _invoke(self, invocation: Invocation, stdin: str, typed: Sequence[str]) -> None:
        invocation.position = len(self.trace.invocations)
        invocation.chained_from = self.chained_from
        invocation.cwd = self.cwd
        invocation.nodes = tuple(self.nodes)
        invocation.stdin = stdin if invocation.stdin is None else invocation.stdin
        own = typed[-len(invocation.words) :] if invocation.wrapper else typed
        invocation.source = " ".join(own) + ("" if stdin == UNKNOWN else f"\n{stdin}")
        if self.routes:
            invocation.route = self.routes[0]
            invocation.wrapper = invocation.wrapper or self.routes[-1]
        self.trace.invocations.append(invocation)
        self._change_folder(invocation)
        if invocation.program == "set" and "pipefail" in invocation.words:
            self.has_pipefail = "+o" not in invocation.words
        for launcher in () if invocation.wrapped else self.launchers:
            invocation.wrapped += map(read_invocation, launched(invocation.words, launcher))
        for code in [*invocation.scripts, stdin if invocation.runs_stdin else ""]:
            if code.strip(UNKNOWN):
                self.run(code, invocation)
        for wrapped in invocation.wrapped:
            self._invoke_wrapped(invocation, wrapped, stdin, typed)
        if not any((outer.words, outer.cwd) == (invocation.words, invocation.cwd) for outer in self.routes):
            if script := script_behind(invocation):
                self._run_script(invocation, script)

    def _invoke_wrapped(
        self, outer: Invocation, wrapped: Invocation, stdin: str, typed: Sequence[str]
    ) -> None:
        if outer.program == "time" and wrapped.program in self.functions:
            self.execute([wrapped.program, *wrapped.operands], stdin, (), {})
            return
        wrapped.wrapper = outer
        # As in `env A=1 make`, and `docker exec -e A=1 api make`.
        wrapped.variables = {**outer.variables, **assignments(outer.words[: -len(wrapped.words)])}
        routes = self.routes
        if outer.command in programs.CONTAINERS or outer.program == "kubectl":
            self.routes = [*routes, outer]
        with self.nested(keeps_cwd=True):
            self._invoke(wrapped, UNKNOWN if outer.program == "xargs" else stdin, typed)
        self.routes = routes

    def _run_script(self, invocation: Invocation, script: Script) -> None:
        """The script runs in shells of its own, which leave the state of this one as it was."""
        inner = _Shell(script.folder, self.launchers)
        inner.trace.invocations = self.trace.invocations
        inner.routes = [*self.routes, invocation]
        inner.budget = self.budget
        inner.depth = self.depth
        inner.chained_from = self.chained_from
        for command in script.commands:
            start = len(self.trace.invocations)
            inner.run(command, invocation)
            self.mask_from(start, inner.chained_from)

    def _change_folder(self, invocation: Invocation) -> None:
        if invocation.program == "pushd":
            self.pushed_folders.append(self.cwd)
        if invocation.program in ("cd", "pushd"):
            target = invocation.operands[0] if invocation.operands else "~"
            self.cwd = UNKNOWN if target == "-" else resolve(target, self.cwd)
        elif invocation.program == "popd":
            self.cwd = self.pushed_folders.pop() if self.pushed_folders else UNKNOWN

    def _printed_by(self, words: list[str], stdin: str) -> str:
        if words == ["cat"]:
            return stdin
        if words in (["mktemp"], ["mktemp", "-d"]):
            return f"/tmp/{UNKNOWN}"
        if words == ["pwd"]:
            return self.cwd
        if words == ["git", "rev-parse", "--show-toplevel"] and UNKNOWN not in self.cwd:
            return folder_holding(self.cwd, ".git") or UNKNOWN
        if words[:-1] in (["which"], ["command", "-v"]):
            return words[-1]
        if words[0] == "echo":
            return " ".join(words[1:])
        if words[0] == "printf" and words[1:]:
            return "\n".join(words[2:]) if words[2:] and "%s" in words[1] else syntax.unescape_c(words[1])
        return UNKNOWN


class _Script:
    """Walks one parsed piece of code, in the order in which it would run."""

    def __init__(self, shell: _Shell, source: bytes) -> None:
        self.shell = shell
        self.source = source
        self.is_lost = False

    def run(self, root: Node, *, is_whole_line: bool) -> None:
        """Visits each statement, and notes the runs whose failure ends the script.

        `set -e` does that only in a shell of its own. Claude Code evaluates a line where it has no effect.
        """
        runs = self.shell.trace.invocations
        needed = []
        has_errexit = False
        for node in root.children if root.type == "program" else [root]:
            start = len(runs)
            *first, last = node.children if self._exits_on_failure(node) else [node]
            for part in first:
                self.visit(part)
            chain = runs[max(start, self.shell.chained_from) :]
            self.visit(last)
            if has_errexit and _is_simple(node):
                chain = runs[max(start, self.shell.chained_from) :]
            needed += [(run, len(runs)) for run in chain]
            if re.match(r"set (-[a-z]*e|-o errexit)", self._text(node)):
                has_errexit = not is_whole_line
            if any(
                run.program == "set" and re.search(r"\+[a-z]*e|\+o errexit", run.source)
                for run in runs[start:]
            ):
                has_errexit = False
        for run, after in needed:
            if not run.is_masked:
                run.needed_by = range(after, sys.maxsize if is_whole_line else len(runs))

    def _exits_on_failure(self, node: Node) -> bool:
        if node.type != "list" or (node.next_sibling and node.next_sibling.type == "&"):
            return False
        return node.children[1].type == "||" and bool(re.fullmatch(_EXIT, self._text(node.children[-1])))

    def visit(self, root: Node) -> None:
        # The grammar nests a chain once for each link, so chains are walked without recursion.
        pending: list[tuple[Node, list[Node]]] = [(root, [])]
        with self.shell.nested(keeps_cwd=root.type not in ("subshell", "process_substitution")):
            while pending and not self.is_lost:
                node, redirects = pending.pop()
                pending += reversed(self._step(node, redirects, is_root=node is root))

    def _step(self, node: Node, redirects: list[Node], *, is_root: bool) -> list[tuple[Node, list[Node]]]:
        """Handle `node`, and return the nodes that come next, each with its redirections."""
        children = node.children
        if node.type == "redirected_statement" and children[0].type not in _REDIRECTS:
            return [(children[0], children[1:] + redirects)]
        if node.type in _SEQUENCES:
            # A redirection after a chain is hung on the whole chain, but belongs to its last command.
            return [*((child, []) for child in children[:-1]), (children[-1], redirects)]
        if node.type in ("command", "redirected_statement"):
            self._command(children + redirects)
        elif redirects:
            self._command(redirects)
            return [(node, []), *_after_heredoc(redirects)]
        elif node.type in ("subshell", "process_substitution") and not is_root:
            self.visit(node)
        else:
            return [(child, []) for child in self._statement(node)]
        return _after_heredoc(children + redirects)

    def _statement(self, node: Node) -> Sequence[Node]:
        """Handle anything but a command, and return the children that remain to be visited."""
        name = node.child_by_field_name("variable" if node.type == "for_statement" else "name")
        value = node.child_by_field_name("body" if node.type == "function_definition" else "value")
        self.shell.follow_token(node.type)
        if node.type in ("&&", "||", "|", "|&", "&"):
            self.shell.joint = node.type
        if node.type in ("|", "|&"):
            self.shell.piped = self.shell.output
        elif node.type == "ERROR":
            self.is_lost = self._hides_text(node)
        elif node.type == "if_statement":
            return self._if(node.children)
        elif node.type == "for_statement" and name:
            self.shell.assign(self._text(name), UNKNOWN)
            words = (self._text(word).strip("'\"") for word in node.children_by_field_name("value"))
            self.shell.trace.looped_over += [resolve(word, self.shell.cwd) for word in words]
        elif node.type == "file_redirect":  # As in `$(<file)`.
            self._redirect(node, [])
            return ()
        elif node.type == "function_definition" and name and value:
            self.shell.functions[self._text(name)] = (self, value)
            return ()
        elif node.type == "variable_assignment" and name:
            self.shell.assign(self._text(name), self._value(value) if value else "")
            return ()
        elif node.type in ("declaration_command", "unset_command"):
            self._declare(node)
            return ()
        elif node.type == "command_substitution":
            self._substitute(node)
            return ()
        return node.children

    def _if(self, parts: list[Node]) -> list[Node]:
        """Visits the condition and the branch that needs it to succeed. Returns the other branches."""
        runs = self.shell.trace.invocations
        start = body = len(runs)
        chain: list[Invocation] = []
        for at, part in enumerate(parts):
            if part.type in ("elif_clause", "else_clause", "fi"):
                for run in chain:
                    run.needed_by = range(body, len(runs))
                return parts[at:]
            # A test in brackets is no run, so the chain does not show where one has the last word.
            if part.type == "then" and not any("[ " in self._text(each) for each in parts[:at]):
                chain = [run for run in runs[max(start, self.shell.chained_from) :] if not run.is_masked]
                body = len(runs)
            self.visit(part)
        return []

    def _declare(self, node: Node) -> None:
        shell = self.shell
        for part in node.named_children:
            self.visit(part)
            name = self._text(part).partition("=")[0]
            if node.type == "unset_command":
                shell.exported = {key: value for key, value in shell.exported.items() if key != name}
            elif node.children[0].type == "export":
                # `assign` forgets a value that is set twice, while the last export is the one that holds.
                value = shell.variables.get(name, UNKNOWN)
                if value == UNKNOWN:
                    value = self._text(part).partition("=")[2].strip("\"'")
                shell.exported = {**shell.exported, name: value}

    def _hides_text(self, error: Node) -> bool:
        return self._text(error).startswith("'") or any(
            child.type in _TEXT_OPENERS for child in error.children
        )

    def _command(self, parts: list[Node]) -> None:
        self.shell.budget.check()
        self.shell.follow_joint()
        stdin = self.shell.piped
        self.shell.piped = UNKNOWN
        variables: dict[str, str] = {}
        targets: list[tuple[str, bool]] = []
        word_nodes: list[Node] = []
        pending = parts[::-1]
        while pending:
            part = pending.pop()
            if part.type == "file_redirect":
                word_nodes += self._redirect(part, targets)
            elif part.type == "heredoc_redirect":
                stdin = self._heredoc(part)
                pending += part.children_by_field_name("redirect")[::-1]
                word_nodes += part.children_by_field_name("argument")
            elif part.type == "herestring_redirect":
                stdin = self._value(part.children[-1])
            elif part.type == "variable_assignment":
                value = part.child_by_field_name("value")
                variables[self._text(part).partition("=")[0]] = self._value(value) if value else ""
            elif part.type in ("subshell", "ERROR"):
                self.visit(part)
            elif part.type != "comment":
                word_nodes += part.children if part.type == "command_name" else [part]
        shell = self.shell
        cwd = shell.cwd
        start = len(shell.trace.invocations)
        chained_from = shell.chained_from
        is_masked = shell.masks_next
        shell.masks_next = False
        words, typed = self._words(word_nodes)
        shell.chained_from = chained_from  # Substitutions are chains of their own.
        if words:
            shell.nodes.append(parts[0])
            shell.execute(words, stdin, typed, variables)
            shell.nodes.pop()
        shell.last_start = start
        if is_masked:
            shell.mask_from(start)
        text = shell.output if words else UNKNOWN
        for target, appends in targets if not shell.routes else ():
            position = len(shell.trace.invocations)
            shell.trace.redirections.append(Redirection(resolve(target, cwd), text, appends, position))
        shell.joint = ";"

    def _redirect(self, node: Node, targets: list[tuple[str, bool]]) -> list[Node]:
        """Note the target. Return the words after it, which are really the command's arguments."""
        destinations = node.children_by_field_name("destination")
        operator = next((child.type for child in node.children if not child.is_named), "")
        if not destinations or operator.endswith("-"):
            return destinations
        target = self._value(destinations[0])
        if operator in _WRITING_OPERATORS and not (operator == ">&" and target.isdigit()):
            targets.append((target, operator.endswith(">>")))
        elif operator == "<" and not self.shell.routes:
            self.shell.trace.inputs.append(resolve(target, self.shell.cwd))
        return destinations[1:]

    def _heredoc(self, node: Node) -> str:
        parts = {child.type: self._text(child) for child in node.children if child.type.startswith("heredoc")}
        body = parts.get("heredoc_body", "")
        if any(child.type == "<<-" for child in node.children):
            body = re.sub(r"(?m)^\t+", "", body)
        if any(quote in parts.get("heredoc_start", "") for quote in "'\"\\"):
            return body
        self._run_substitutions(body)
        return syntax.unescape_heredoc(body)

    def _words(self, nodes: list[Node]) -> tuple[list[str], list[str]]:
        """The words, and each as it was typed. A plain variable stands for its value."""
        words: list[str] = []
        typed: list[str] = []
        end = 0
        for node in nodes:
            value = self._value(node)
            text = self._text(node)
            if "$" in text and text.strip('"${}') in self.shell.variables and UNKNOWN not in value:
                text = value
            if self.shell.active_functions and self._text(node) in ('"$@"', "$@"):
                words += list(self.shell.active_functions.values())[-1]
            elif words and self.source[end : node.start_byte] in (b"", b"\\\n") and end <= node.start_byte:
                words[-1] += value
                typed[-1] += text
            else:
                words += value.split() if node.type in _EXPANSIONS else [value]
            typed += [text] if len(words) == len(typed) + 1 else words[len(typed) :]
            end = node.end_byte
        return words, typed

    def _value(self, node: Node) -> str:
        """The text that a word expands to. Substitutions inside it are followed on the way."""
        text = self._text(node)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string":
            return syntax.unescape_c(text[2:-1])
        if node.type == "command_substitution":
            return self._substitute(node)
        if node.type in ("simple_expansion", "expansion"):
            return self._expand(node)
        if not node.children:
            return syntax.unescape_bare(text)
        if node.type == "process_substitution":
            self.visit(node)
            return UNKNOWN
        with self.shell.nested():
            if node.type == "string":
                return self._quoted(node)
            joined = "".join(self._value(child) for child in node.children)
        return joined if node.type == "concatenation" else UNKNOWN

    def _quoted(self, node: Node) -> str:
        pieces = []
        start = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts the blanks before an expansion as part of it.
                blanks = len(self._text(child)) - len(self._text(child).lstrip())
                pieces += [self._quoted_text(start, child.start_byte + blanks), self._value(child)]
                start = child.end_byte
        return "".join(pieces) + self._quoted_text(start, node.end_byte - 1)

    def _quoted_text(self, start: int, end: int) -> str:
        return syntax.unescape_quoted(self.source[start:end].decode("utf-8", "replace"))

    def _expand(self, node: Node) -> str:
        name = self._text(node).strip().strip("${}")
        self._run_substitutions(self._text(node))
        return self.shell.cwd if name == "PWD" else self.shell.variables.get(name, UNKNOWN)

    def _substitute(self, node: Node) -> str:
        before = len(self.shell.trace.invocations)
        if self._text(node).lstrip().startswith("`"):
            # The grammar joins neighbouring backtick pairs into one.
            self._run_substitutions(self._text(node))
        else:
            with self.shell.nested():
                for child in node.named_children:
                    self.visit(child)
        self.shell.mask_from(before)
        ran_one_command = len(self.shell.trace.invocations) == before + 1
        return self.shell.output.rstrip("\n") if ran_one_command else UNKNOWN

    def _run_substitutions(self, text: str) -> None:
        for code in syntax.substitutions(text):
            self.shell.run(code)

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")


def _is_simple(statement: Node) -> bool:
    """`set -e` overlooks a failure within a chain or a condition."""
    node = statement.children[0] if statement.type == "redirected_statement" else statement
    return node.type in ("command", "pipeline") and not _after_heredoc(statement.children)


def _after_heredoc(parts: list[Node]) -> list[tuple[Node, list[Node]]]:
    """The rest of a line after `<<EOF`, which the grammar files under the redirection."""
    return [
        (child, [])
        for part in parts
        if part.type == "heredoc_redirect"
        for child in part.children
        if child.type in ("pipeline", "ERROR", "&&", "||") or child == part.child_by_field_name("right")
    ]
