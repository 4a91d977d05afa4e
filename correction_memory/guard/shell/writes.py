"""What a shell command writes: redirections, and the usual programs that change files."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from .. import globs
from ..call import Edit, ToolCall
from .invocation import UNKNOWN, Invocation
from .walk import resolve, trace

_SUBSTITUTION = re.compile(r"s([/|#,@])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1")
_INSERTION = re.compile(r"(?:\d+|\$|/[^/]*/)\s*[aic]\\?\s*(.+)", re.DOTALL)


class Write(Edit):
    """An edit by the shell, with an absolute path. Text that is not plain to see is left out."""

    may_be_folder = False

    def spellings(self) -> set[str]:
        folder, name = posixpath.split(self.path)
        # Removing a link leaves its target alone, so only the folders above it are followed.
        above = {posixpath.join(each, name) for each in globs.spellings(folder)}
        found = above if self.removes else globs.spellings(self.path)
        # A nameless file inside each possible folder, so that `rm -r dist` meets `dist/**`.
        is_folder = self.may_be_folder and not os.path.isfile(self.path)
        return found | {f"{path}/{UNKNOWN}" for path in found if is_folder}


def shell_writes(call: ToolCall) -> list[Write]:
    traced = call.once(trace)
    writes = []
    for redirection in traced.redirections:
        write = _given_text(
            resolve(redirection.target, redirection.cwd), redirection.text, redirection.appends
        )
        write.position = redirection.position
        writes.append(write)
    for invocation in traced.invocations:
        for write in () if invocation.has_any("--dry-run", "--help") else _writes_of(invocation):
            write.position = invocation.position + 1
            writes.append(write)
    return [write for write in writes if write.path != UNKNOWN and not write.path.startswith("/dev/")]


def _given_text(path: str, text: str, appends: bool) -> Write:
    write = Write(path, text.replace(UNKNOWN, ""), "" if appends else None)
    write.is_by_hand = text != UNKNOWN
    return write


def _writes_of(run: Invocation) -> Iterator[Write]:
    for path in (resolve(path, run.cwd) for path in _edited(run) if path):
        if run.program == "tee":
            yield _given_text(path, run.stdin or "", run.has_any("--append"))
        elif run.program in ("sed", "perl"):
            yield Write(path, *_replacement(run), creates=False)
        else:
            yield Write(path, creates=False if run.program == "find" else None)
    for path in _destinations(run, run.cwd):
        write = Write(path)
        write.may_be_folder = True
        yield write
    for path in (resolve(path, run.cwd) for path in _removed(run) if path):
        write = Write(path, creates=False)
        write.removes = write.may_be_folder = True
        write.is_by_hand = not run.has_any("--recursive") or run.program == "git"
        yield write


def _replacement(run: Invocation) -> tuple[str, str]:
    """The new and the old text of a sed or perl script, as far as they are literal."""
    scripts = [script for flag in ("--expression", "-e", "-E") for script in run.flags.get(flag, ())]
    script = "\n".join(scripts or [operand for operand in run.operands if operand][:1])[:4096]
    pairs = [(found[3], found[2]) for found in _SUBSTITUTION.finditer(script)]
    if not pairs and (inserted := _INSERTION.match(script)):
        pairs = [(inserted[1], "")]
    new, old = ("\n".join(pair[side] for pair in pairs) for side in (0, 1))
    return new.replace("\\n", "\n").replace("\\", ""), old.replace("\\", "")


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
    return _sources_and_target(invocation)[0] if invocation.command in ("mv", "git mv") else []


def _destinations(invocation: Invocation, cwd: str) -> list[str]:
    if invocation.program not in ("cp", "mv", "ln", "install", "rsync") and invocation.command != "git mv":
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
    operands = invocation.operands[invocation.subcommand_count :]
    if folders:
        return operands, f"{folders[-1]}/"
    return operands[:-1], "".join(operands[-1:])
