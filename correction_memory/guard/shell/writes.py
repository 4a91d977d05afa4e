"""Path guards on shell commands: redirections, and the usual programs that change files."""

from __future__ import annotations

import os
import posixpath

from .. import paths
from ..call import ToolCall
from ..globs import Glob
from .invocation import UNKNOWN, Invocation
from .walk import resolve, trace


def writes_to(call: ToolCall, glob: str) -> bool:
    written, removed = call.once(_changes)
    guarded = Glob(glob, call)
    return any(map(guarded.matches, written)) or any(map(guarded.lies_within, removed))


def _changes(call: ToolCall) -> tuple[set[str], set[str]]:
    """The paths that are changed in any way, and those among them that are removed."""
    traced = call.once(trace)
    written = {resolve(target, cwd) for target, cwd in traced.redirected_to}
    removed: set[str] = set()
    for invocation, cwd in traced.invocations.items():
        written.update(resolve(path, cwd) for path in _edited(invocation) if path)
        written.update(_with_contents(_destinations(invocation, cwd)))
        removed.update(resolve(path, cwd) for path in _removed(invocation) if path)
    followed = {spelling for path in written - {UNKNOWN} for spelling in paths.spellings(path)}
    # Removing a link leaves its target alone, so only the folders above it are followed.
    removed = {
        posixpath.join(folder, posixpath.basename(path))
        for path in removed - {UNKNOWN}
        for folder in paths.spellings(posixpath.dirname(path))
    }
    return followed.union(_with_contents(list(removed))), removed


def _with_contents(targets: list[str]) -> list[str]:
    """Add a nameless file inside each possible folder, so that `rm -r dist` meets `dist/**`."""
    folders = [path for path in targets if path != UNKNOWN and not os.path.isfile(path)]
    return targets + [f"{folder}/{UNKNOWN}" for folder in folders]


def _edited(invocation: Invocation) -> list[str]:
    program, operands = invocation.program, [operand for operand in invocation.operands if operand]
    if program in ("tee", "touch", "truncate"):
        return operands
    if program == "sed" and invocation.has_any("--in-place"):
        return operands if invocation.has_any("--expression", "--file") else operands[1:]
    if program == "perl" and invocation.has_any("-i"):
        return operands if invocation.has_any("-e", "-E") else operands[1:]
    if program == "dd":
        return [operand[3:] for operand in operands if operand.startswith("of=")]
    if program == "find" and invocation.has_any("-delete"):
        return [f"{folder}/{UNKNOWN}" for folder in operands[:1]]
    return []


def _removed(invocation: Invocation) -> list[str]:
    if invocation.program in ("rm", "rmdir", "unlink"):
        return invocation.operands
    if invocation.command == "git rm" and not invocation.has_any("--cached", "-n", "--dry-run"):
        return [] if "-C" in invocation.global_flags else invocation.operands[1:]
    return _sources_and_target(invocation)[0] if invocation.program == "mv" else []


def _destinations(invocation: Invocation, cwd: str) -> list[str]:
    if invocation.program not in ("cp", "mv", "ln", "install", "rsync") or invocation.has_any("--dry-run"):
        return []
    sources, target = _sources_and_target(invocation)
    destination = resolve(target, cwd)
    if not sources or destination == UNKNOWN:
        return []
    if target.endswith(("/", ".")) or len(sources) > 1 or os.path.isdir(destination):
        return [resolve(f"./{posixpath.basename(source)}", destination) for source in sources]
    return [destination]


def _sources_and_target(invocation: Invocation) -> tuple[list[str], str]:
    folders = invocation.flags.get("--target-directory")
    if folders:
        return invocation.operands, f"{folders[-1]}/"
    return invocation.operands[:-1], "".join(invocation.operands[-1:])
