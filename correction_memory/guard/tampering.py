"""The one guard that is always on: an agent does not change the rules that bind it without the user's yes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .call import ToolCall
from .edits import paths_of
from .globs import absolute, names_below, spellings
from .shell.invocation import Invocation
from .shell.programs import INLINE_CODE_FLAGS
from .shell.walk import trace

_NAMES = ("correction-memory", "correction_memory", "correction-tracker")
_LAUNCHERS = ("launch.sh", "launch.cmd", "launch.ps1", "entry.py")
# These only read, or fill the queue. `chat` acts only in a turn that the user began with /reflect.
_HARMLESS = frozenset(
    """list search why stats preamble detect listen export doctor audit propose scan import chat
    check help""".split()
)
_HARMLESS_OF_GUARD = ("list", "test", "spec")
_CHANGING_CODE = (
    *("log_correction", "logCorrection", "correction_update", "mark_applied", "memory_store"),
    *(f"correction_memory.{part}" for part in ("commands", "guard", "store", "review", "hook", "entry")),
)
_WRITING_CODE = ("write", "remove", "unlink", "rmtree", "rename", "'w", '"w')
# Each can put words into a session as if the user had typed them.
_TYPISTS = ("claude", "codex", "openclaw", "copilot", "tmux", "screen")
_ALLOW = r"(?<![\w/.])[/$](?:correction-memory:)?allow\b"


def tampering(call: ToolCall, ours: Sequence[str]) -> str:
    """Says how the call would change the rules, if it would. `ours` are the paths that hold them."""
    # Every call comes by here, so the shell is parsed only for one that names something of ours.
    text = re.sub(r"""['"\\]""", "", call.command or "").lower()
    names = [os.path.basename(path).lower() for path in ours]
    if any(name in text for name in (*_NAMES, *_LAUNCHERS, *names, "/allow", "$allow", ":allow")):
        for run in call.once(trace).invocations:
            if how := _by_command(run, ours):
                return how
    if call.edits or any(_may_reach(absolute(path, ""), text, absolute(call.cwd, "")) for path in ours):
        return _by_edit(call, ours)
    return ""


def _may_reach(path: str, command: str, cwd: str) -> bool:
    """Tell whether the command names the path or a folder just above it, or runs above or inside it."""
    if ".." in command or any(name in command for name in path.lower().split("/")[-3:] if name):
        return True
    return names_below(path, cwd) is not None or names_below(cwd, path) is not None


def _by_edit(call: ToolCall, ours: Sequence[str]) -> str:
    guarded = [spelling for path in ours for spelling in spellings(absolute(path, ""))]
    for edit, paths in call.once(paths_of).items():
        for own in guarded:
            is_ours = any(names_below(own, path) is not None for path in paths)
            if is_ours or (edit.removes and any(names_below(path, own) for path in paths)):
                return f"would change {os.path.basename(own)}"
    return ""


def _by_command(run: Invocation, ours: Sequence[str]) -> str:
    if run.program in _TYPISTS:
        return "would send `/allow` in the user's place" if re.search(_ALLOW, run.source) else ""
    if run.command in INLINE_CODE_FLAGS and not run.wrapped:
        code = run.source
        writes = any(sign in code for sign in _WRITING_CODE)
        touches = writes and any("/".join(path.split(os.sep)[-2:]) in code for path in ours)
        calls = any(name in code for name in _NAMES) and any(name in code for name in _CHANGING_CODE)
        return "runs code that can change them" if touches or calls else ""
    words = _arguments(run)
    if not words or run.has_any("--help") or words[0] in _HARMLESS or words == ["reflect"]:
        return ""
    if words[0] == "guard" and (not words[1:] or words[1] in _HARMLESS_OF_GUARD):
        return ""
    name = " ".join(words[:2]) if words[0] == "guard" else words[0]
    return f"runs its `{name}` command" if name.replace(" ", "").isalpha() else "runs one of its commands"


def _arguments(run: Invocation) -> list[str]:
    """Returns the words after our own program, less options; none if it is some other program."""
    skipped = {at + 1 for at, word in enumerate(run.words) if word == "--workspace"}
    words = [word for at, word in enumerate(run.words) if at and at not in skipped and word[:1] != "-"]
    if run.words[0].replace("\\", "/").rpartition("/")[2] in _LAUNCHERS:
        if words[:1] == ["cli"]:
            return words[1:]
        return words if words[:1] == ["hook"] else []
    is_module = run.program == "__main__.py" and _NAMES[1] in run.words[0]
    return words if is_module or run.program.partition(".")[0] in _NAMES else []
