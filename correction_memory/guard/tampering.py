"""The one guard that is always on: an agent does not change the rules that bind it without the user's yes."""

from __future__ import annotations

import os
from collections.abc import Sequence

from . import globs, screen
from .call import ToolCall
from .edits import paths_of
from .shell.invocation import Invocation
from .shell.walk import trace

_NAMES = ("correction-memory", "correction_memory", "correction-tracker")
_LAUNCHERS = ("launch.sh", "entry.py")
# These only read, or fill the queue. `chat` acts only in a turn that the user began with /reflect.
_HARMLESS = frozenset(
    """list why stats preamble detect listen export doctor audit reflect propose scan sweep import chat
    help""".split()
)
_HARMLESS_OF_GUARD = ("list", "test", "spec")
_INTERPRETERS = ("python", "node", "perl", "ruby")
_CHANGING_CODE = (
    *("log_correction", "logCorrection", "correction_update", "mark_applied", "memory_store"),
    *(f"correction_memory.{part}" for part in ("cli", "app", "store", "review", "hook", "entry")),
)


def tampering(call: ToolCall, ours: Sequence[str]) -> str:
    """How the call would change the rules, if it would. `ours` are the folders and files that hold them."""
    text = (call.command or "").replace("'", "").replace('"', "").replace("\\", "")
    names = [os.path.basename(path) for path in ours]
    if any(name in text for name in (*_NAMES, *_LAUNCHERS, *names)):
        if how := next(filter(None, (_command(run, ours) for run in call.once(trace).invocations)), ""):
            return how
    seen = " ".join([text, call.cwd, *(os.path.realpath(edit.path.replace("\0", "")) for edit in call.edits)])
    removes = not call.once(screen.command_words).isdisjoint(("rm", "mv"))
    above = [os.path.basename(folder) for path in ours for folder in _holders(path)] if removes else []
    if screen.might_edit(None, call) and any(name in seen for name in (*names, *above) if name):
        guarded = [spelling for path in ours for spelling in globs.spellings(globs.absolute(path, ""))]
        for edit, spellings in call.once(paths_of).items():
            for path, own in ((path, own) for path in spellings for own in guarded):
                if f"{path}/".startswith(f"{own}/") or (edit.removes and own.startswith(f"{path}/")):
                    return f"would change {os.path.basename(own)}"
    return ""


def _holders(path: str) -> tuple[str, str]:
    return os.path.dirname(path), os.path.dirname(os.path.dirname(path))


def _command(run: Invocation, ours: Sequence[str]) -> str:
    if run.command in _INTERPRETERS and not run.wrapped:
        writes = any(
            sign in run.source for sign in ("write", "remove", "unlink", "rmtree", "rename", "'w", '"w')
        )
        touches = writes and any("/".join(path.split(os.sep)[-2:]) in run.source for path in ours)
        calls = any(name in run.source for name in _NAMES) and any(c in run.source for c in _CHANGING_CODE)
        return "runs code that can change them" if touches or calls else ""
    words = _arguments(run)
    if not words or run.has_any("--help") or words[0] in _HARMLESS:
        return ""
    if words[0] == "guard" and (not words[1:] or words[1] in _HARMLESS_OF_GUARD):
        return ""
    name = " ".join(words[: 2 if words[0] == "guard" else 1])
    return f"runs its `{name}` command" if name.replace(" ", "").isalpha() else "runs one of its commands"


def _arguments(run: Invocation) -> list[str]:
    """The words after our own program, less options; none if it is some other program."""
    skipped = {at + 1 for at, word in enumerate(run.words) if word == "--workspace"}
    words = [w for at, w in enumerate(run.words) if at and at not in skipped and not w.startswith("-")]
    if run.program in _LAUNCHERS:
        return words[1:] if words[:1] == ["cli"] else words if words[:1] == ["hook"] else []
    is_module = run.program == "__main__.py" and _NAMES[1] in run.words[0]
    return words if is_module or run.program.partition(".")[0] in _NAMES else []
