"""The command line, and its one error boundary: a failure is one line on stderr and a non-zero exit."""

import gc
import importlib
import io
import os
import sys
import time
import traceback
from collections.abc import Sequence
from typing import Annotated, Any, Optional

import typer
from typer.core import TyperGroup

from ..errors import CorrectionMemoryError, InvalidInputError
from ..review.grammar import SPELLINGS
from ..store.cache import RELEASE
from ..store.evidence import log_fault
from ..store.layout import Layout
from ..text import files
from ..text.display import one_line
from ..workspace import home_folder, state_home
from .reply import respelt

# By the help's heading. Each is a function or a typer.Typer, named for its command, in a module here.
_COMMANDS = {
    "Everyday": (
        "verbs.keep verbs.list_ verbs.search verbs.why verbs.reword guard_commands.guard verbs.forget "
        "verbs.share verbs.undo verbs.stats"
    ),
    "Review": "reflect.reflect verbs.approve verbs.reject verbs.modify verbs.apply verbs.pin",
    "Teams and other machines": "team.trust verbs.unshare transfer.sync transfer.import_ transfer.export",
    "Past sessions and changes": "audit.audit scan.scan check.check",
    "Set up": "setup.install setup.doctor setup.mcp",
    "For scripts": "scripts.log scripts.propose scripts.preamble scripts.detect listen.listen",
    "": "scripts.tracker reflect.chat_",
}
_GUARD_COMMANDS = ("add", "list", "test", "spec", "remove", "-h", "--help")
_NO_COMMANDS = {
    "allow": "Type /allow in the chat where the call was stopped. A terminal has no such command, since an "
    "agent could run it.",
    "sweep": "`correction-memory scan` has taken the place of `sweep`.",
}
_HELP_FLAGS = ["-h", "--help"]
# typer has click as a dependency in some versions and inside it in others.
_UsageError = next(base for base in typer.BadParameter.__mro__ if base.__name__ == "ClickException")


def main(arguments: Optional[Sequence[str]] = None) -> None:
    # A large store is many small objects with no cycles, which the default setting scans over and over.
    gc.set_threshold(200_000)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    sys.exit(run(sys.argv[1:] if arguments is None else arguments))


def run(arguments: Sequence[str]) -> int:
    try:
        arguments = _spelt_out(arguments)
        command = typer.main.get_command(_build(arguments))
        _hide_python_types(command)
        status = command.main(list(arguments), "correction-memory", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except CorrectionMemoryError as error:
        return _fail(respelt(str(error)), 1)
    except OSError as error:
        return _fail(files.explained(error, "The output"), 1)
    except ModuleNotFoundError as error:  # A host updates the plugin, but not its packages.
        return _fail(f"The Python package {error.name} is missing; run `correction-memory install`.", 1)
    except Exception as error:
        if isinstance(error, _UsageError):
            usage = getattr(getattr(error, "ctx", None), "command_path", "correction-memory")
            return _fail(f"{error.format_message()} See `{usage} --help`.", 2)  # type: ignore[attr-defined]
        return _fail(f"Internal error ({type(error).__name__}). {_logged(error)}", 3)
    return status if isinstance(status, int) else 0


def _commands() -> dict[str, tuple[str, str]]:
    """Returns each command's place and heading."""
    return {
        place.partition(".")[2].rstrip("_"): (place, heading)
        for heading, places in _COMMANDS.items()
        for place in places.split()
    }


def _start_of_command(arguments: Sequence[str]) -> int:
    if arguments and arguments[0].startswith("--workspace"):
        return 1 if "=" in arguments[0] else 2
    return 0


def _spelt_out(arguments: Sequence[str]) -> list[str]:
    """Makes whatever a chat understands work here: `renew R3` or `guard R3 off` goes to `reflect`."""
    at = _start_of_command(arguments)
    options = arguments[:at]
    verb, *rest = arguments[at:] or ["help"]
    if verb in _NO_COMMANDS:
        raise InvalidInputError(_NO_COMMANDS[verb])
    if verb == "help":
        return [*options, *rest, "--help"]
    is_sentence = verb in SPELLINGS and verb[:1].isalpha() and verb not in _commands()
    if verb == "guard" and not any(word in _GUARD_COMMANDS for word in rest[:1]):
        if any(word.startswith("--") and word != "--json" for word in rest):
            return [*options, "guard", "add", *rest]
        is_sentence = True
    return [*options, "reflect", verb, *rest] if is_sentence else list(arguments)


def _build(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(cls=_InOrder, context_settings={"help_option_names": _HELP_FLAGS})
    app.callback()(_options)
    known = _commands()
    # Only the command that was asked for is imported, which halves the start-up time.
    asked = [name for name in arguments[_start_of_command(arguments) :][:1] if name in known]
    for name in asked or known:
        place, heading = known[name]
        module, function = place.split(".")
        command = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading, hidden=not heading)
        else:
            # A sentence may hold flags that only its grammar knows.
            settings = {"ignore_unknown_options": name == "reflect"}
            app.command(name, rich_help_panel=heading, hidden=not heading, context_settings=settings)(command)
    return app


class _InOrder(TyperGroup):
    """typer would list `guard`, which has commands of its own, after all the others."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in _commands() if name in self.commands]


def _hide_python_types(command: Any) -> None:
    """Newer versions of typer put `<bool>` or `<list[str]>` beside each parameter in the help."""
    for parameter in command.get_params(typer.Context(command, help_option_names=_HELP_FLAGS)):
        takes_value = parameter.param_type_name == "option" and not parameter.is_flag
        label = (parameter.metavar or parameter.name.upper()) if takes_value else None
        parameter.display_type_rich = lambda ctx, label=label: label
    for subcommand in getattr(command, "commands", {}).values():
        _hide_python_types(subcommand)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"correction-memory {RELEASE}")
        raise typer.Exit


def _options(
    call: typer.Context,
    workspace: Annotated[Optional[str], typer.Option(metavar="DIR", help="Use this workspace.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Correct a coding agent once, and it stays corrected."""
    call.obj = workspace


def _fail(message: str, status: int) -> int:
    print(f"correction-memory: {one_line(message)}", file=sys.stderr)
    return status


def _logged(error: Exception) -> str:
    layout = Layout(state_home(home_folder()))
    try:
        log_fault(
            layout, time.time(), "command", repr(error), "".join(traceback.format_tb(error.__traceback__))
        )
    except OSError:
        return "Please report it."
    return f"Please report it, with the details in {layout.faults}."
