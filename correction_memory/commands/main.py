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

from ..errors import CorrectionMemoryError
from ..store.evidence import log_fault
from ..store.layout import Layout
from ..text import files
from ..text.display import one_line
from ..workspace import home_folder, state_home

# Each is a module here with a function, or a typer.Typer, of the same name. A trailing _ is dropped.
_COMMANDS = {
    "Teach": ("audit", "log", "propose", "scan", "sweep", "import_"),
    "Review": ("reflect", "approve", "reject", "modify", "apply", "pin", "forget", "undo", "guard"),
    "Look": ("list_", "why", "stats", "preamble", "detect", "listen", "export"),
    "Set up": ("install", "doctor", "sync", "share", "trust", "mcp"),
    "": ("chat", "tracker"),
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
        command = typer.main.get_command(_build(arguments))
        _hide_python_types(command)
        status = command.main(list(arguments) or ["--help"], "correction-memory", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except CorrectionMemoryError as error:
        return _fail(str(error), 1)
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


def _build(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(context_settings={"help_option_names": _HELP_FLAGS})
    app.callback()(_options)
    known = {
        module.rstrip("_"): (module, panel) for panel, modules in _COMMANDS.items() for module in modules
    }
    # Only the command that was asked for is imported, which halves the start-up time.
    words = arguments[2:] if arguments[:1] == ["--workspace"] else arguments
    for name in [words[0]] if words and words[0] in known else known:
        module, panel = known[name]
        command = getattr(importlib.import_module(f"{__package__}.{module}"), module)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel, hidden=not panel)
        else:
            app.command(name, rich_help_panel=panel, hidden=not panel)(command)
    return app


def _hide_python_types(command: Any) -> None:
    """Newer versions of typer put `<bool>` or `<list[str]>` beside each parameter in the help."""
    for parameter in command.get_params(typer.Context(command, help_option_names=_HELP_FLAGS)):
        takes_value = parameter.param_type_name == "option" and not parameter.is_flag
        label = (parameter.metavar or parameter.name.upper()) if takes_value else None
        parameter.display_type_rich = lambda ctx, label=label: label
    for subcommand in getattr(command, "commands", {}).values():
        _hide_python_types(subcommand)


def _options(
    call: typer.Context,
    workspace: Annotated[Optional[str], typer.Option(metavar="DIR", help="Use this workspace.")] = None,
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
