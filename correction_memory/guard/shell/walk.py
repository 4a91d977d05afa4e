"""Follow shell code without running it, to learn what it would run and where it would redirect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ..call import GuardError, ToolCall
from ..globs import absolute
from . import powershell, syntax
from .invocation import UNKNOWN, Invocation, launched, read_invocation
from .syntax import MAX_CHARACTERS, Budget, parse

if TYPE_CHECKING:
    from tree_sitter import Node


MAX_DEPTH = 48
MAX_WORDS = 10_000

_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SEQUENCES = ("list", "pipeline", "negated_command")
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_WRITING_OPERATORS = (">", ">>", ">|", "&>", "&>>", ">&")
# An error around one of these means that plain text may have been read as code.
_TEXT_OPENERS = ("heredoc_start", "<<", "<<-", "<", '"')


class Redirection(NamedTuple):
    target: str
    cwd: str
    appends: bool
    text: str  # What is written, or UNKNOWN.
    position: int


class Trace:
    """What a command line does, in order."""

    def __init__(self) -> None:
        self.invocations: list[Invocation] = []
        self.redirections: list[Redirection] = []
        # If the whole line succeeds, so has all that started from this position on.
        self.decisive_from = 0


def trace(call: ToolCall) -> Trace:
    shell = _Shell(absolute(call.cwd or call.root or ".", ""), call.launchers)
    shell.run(powershell.as_bash(call.command or "") if call.in_powershell else call.command or "")
    return shell.trace


class _Shell:
    """The state that passes from one command to the next."""

    def __init__(self, cwd: str, launchers: Sequence[str]) -> None:
        self.trace = Trace()
        self.launchers = launchers
        self.joint = "&&"  # The operator between the last command and the next.
        self.chained_from = 0
        self.budget = Budget()
        self.cwd = cwd
        self.pushed_folders: list[str] = []
        self.variables = {"HOME": "~"}
        self.functions: dict[str, tuple[_Script, Node]] = {}
        # The functions that are running, innermost last, each with its arguments.
        self.active_functions: dict[str, list[str]] = {}
        # What the last command printed, and what the next one reads, where that is plain to see.
        self.output = self.piped = UNKNOWN
        self.depth = 0

    @contextmanager
    def nested(self, *, keeps_cwd: bool = False) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise GuardError(f"the command is nested more than {MAX_DEPTH} deep, too deep to check")
        self.budget.check()
        cwd = self.cwd
        yield
        self.depth -= 1
        if not keeps_cwd:
            self.cwd = cwd

    def run(self, code: str) -> None:
        root, source = parse(code, self.budget)
        with self.nested():
            self.joint = "&&"
            _Script(self, source).visit(root)

    def follow_joint(self) -> None:
        """Called as each command begins."""
        joint, self.joint = self.joint, "&&"
        if joint != "&&":
            self.trace.decisive_from = len(self.trace.invocations)
        if joint not in ("&&", "|", "|&"):
            self.chained_from = len(self.trace.invocations)

    def execute(self, words: list[str], stdin: str, typed: Sequence[str] = ()) -> None:
        """`typed` has the source text of each word."""
        if len(words) > MAX_WORDS:
            raise GuardError(f"a command has more than {MAX_WORDS:,} words, too many to check")
        if words[0] not in self.functions or words[0] in self.active_functions:
            invocation = read_invocation(words)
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
        invocation.position, invocation.chained_from = len(self.trace.invocations), self.chained_from
        invocation.cwd = self.cwd
        invocation.stdin = stdin if invocation.stdin is None else invocation.stdin
        own = typed[-len(invocation.words) :] if invocation.wrapper else typed
        invocation.source = " ".join(own) + ("" if stdin == UNKNOWN else f"\n{stdin}")
        self.trace.invocations.append(invocation)
        self._change_folder(invocation)
        for launcher in () if invocation.wrapped else self.launchers:
            invocation.wrapped += map(read_invocation, launched(invocation.words, launcher))
        for code in [*invocation.scripts, stdin if invocation.runs_stdin else ""]:
            if code.strip(UNKNOWN):
                self.run(code)
        for wrapped in invocation.wrapped:
            if invocation.program == "time" and wrapped.program in self.functions:
                self.execute([wrapped.program, *wrapped.operands], stdin)
            else:
                wrapped.wrapper = invocation
                with self.nested(keeps_cwd=True):
                    self._invoke(wrapped, UNKNOWN if invocation.program == "xargs" else stdin, typed)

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
        if words == ["pwd"]:
            return self.cwd
        if words[:-1] in (["which"], ["command", "-v"]):
            return words[-1]
        if words[0] == "echo":
            return " ".join(words[1:])
        if words[0] == "printf" and words[1:]:
            return "\n".join(words[2:]) if words[2:] and "%s" in words[1] else syntax.unescape_c(words[1])
        return UNKNOWN


def resolve(path: str, cwd: str) -> str:
    """Make `path` absolute, or UNKNOWN if where it starts depends on something unknown."""
    is_relative = not path.startswith(("/", "~")) and path[1:2] != ":"
    if UNKNOWN in path.partition("/")[0][:1] or (is_relative and cwd == UNKNOWN):
        return UNKNOWN
    return absolute(path, cwd)


class _Script:
    """Walks one parsed piece of code, in the order in which it would run."""

    def __init__(self, shell: _Shell, source: bytes) -> None:
        self.shell = shell
        self.source = source
        self.is_lost = False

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
        if node.type in ("&&", "||", "|", "|&", "&"):
            self.shell.joint = node.type
        if node.type in ("|", "|&"):
            self.shell.piped = self.shell.output
        elif node.type == "ERROR":
            self.is_lost = self._hides_text(node)
        elif node.type == "for_statement" and name:
            self.shell.assign(self._text(name), UNKNOWN)
        elif node.type == "function_definition" and name and value:
            self.shell.functions[self._text(name)] = (self, value)
            return ()
        elif node.type == "variable_assignment" and name:
            self.shell.assign(self._text(name), self._value(value) if value else "")
            return ()
        elif node.type == "command_substitution":
            self._substitute(node)
            return ()
        return node.children

    def _hides_text(self, error: Node) -> bool:
        return self._text(error).startswith("'") or any(
            child.type in _TEXT_OPENERS for child in error.children
        )

    def _command(self, parts: list[Node]) -> None:
        self.shell.budget.check()
        self.shell.follow_joint()
        stdin, self.shell.piped = self.shell.piped, UNKNOWN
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
                self._value(part)
            elif part.type in ("subshell", "ERROR"):
                self.visit(part)
            elif part.type != "comment":
                word_nodes += part.children if part.type == "command_name" else [part]
        shell, cwd = self.shell, self.shell.cwd
        before = shell.chained_from, shell.trace.decisive_from
        words, typed = self._words(word_nodes)
        shell.chained_from, shell.trace.decisive_from = before  # Substitutions are chains of their own.
        if words:
            shell.execute(words, stdin, typed)
        text, position = shell.output if words else UNKNOWN, len(shell.trace.invocations)
        shell.trace.redirections += [Redirection(to, cwd, appends, text, position) for to, appends in targets]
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
        return destinations[1:]

    def _heredoc(self, node: Node) -> str:
        parts = {child.type: self._text(child) for child in node.children if child.type.startswith("heredoc")}
        body = parts.get("heredoc_body", "")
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
            if text.strip('"${}') in self.shell.variables and "$" in text and UNKNOWN not in value:
                text = value
            if self._text(node) in ('"$@"', "$@") and self.shell.active_functions:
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
        ran_one_command = len(self.shell.trace.invocations) == before + 1
        return self.shell.output.rstrip("\n") if ran_one_command else UNKNOWN

    def _run_substitutions(self, text: str) -> None:
        for code in syntax.substitutions(text):
            self.shell.run(code)

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")


def _after_heredoc(parts: list[Node]) -> list[tuple[Node, list[Node]]]:
    """The rest of a line after `<<EOF`, which the grammar files under the redirection."""
    return [
        (child, [])
        for part in parts
        if part.type == "heredoc_redirect"
        for child in part.children
        if child.type in ("pipeline", "ERROR", "&&", "||") or child == part.child_by_field_name("right")
    ]
