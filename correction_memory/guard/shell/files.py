"""The files that a call writes and reads: by a tool, by a redirection, or by the usual programs."""

from __future__ import annotations

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from ..call import Edit, GuardError, ToolCall
from ..globs import absolute, alternatives, spellings
from . import programs
from .invocation import UNKNOWN, Invocation, resolve
from .walk import mentions, runs_before, trace

_SUBSTITUTION = r"s([/|#,@])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1"
_INSERTION = r"(?s)(?:\d+|\$|/[^/]*/)\s*[aic]\\?\s*(.+)"
_OUTPUT_TO_A_FILE = r">(?!&\d|\s*/dev/null)"
_OPENED_IN_CODE = (
    r"""(?:open|read\w*|Path|load_dotenv)\(\s*['"]([^'"\n]+)['"](?!\s*,\s*['"][wax]|\)\.write)"""
)
_PRINTED_FILE = r"""(?:\$\(|`)\s*(?:cat\s+|<\s*)['"]?([^\s'"`()<]+)"""
_WRITTEN_IN_CODE = (
    r"""(?:open|Path)\(\s*['"]([^'"\n]+)['"](?:\s*,\s*['"][wax]|\)\.write)"""
    r"""|(?:File\.write|(?:write|append)File(?:Sync)?)\(\s*['"]([^'"\n]+)['"]\s*,"""
)
_PATCHED = r"(?m)^\+\+\+ (?:b/)?(\S+)"
_READERS = programs.READERS.union(programs.INLINE_CODE_FLAGS)
_WRITERS = programs.FILE_CHANGERS.union(
    programs.INLINE_CODE_FLAGS, programs.PATCHERS, ["awk inplace", "tar", "unzip"]
)
_MOST_EXPANSIONS = 200


class Access(Edit):
    """A write or a read, with an absolute path. Text that is not plain to see is left out."""

    @cached_property
    def spellings(self) -> frozenset[str]:
        found = spellings(self.path)
        if self.removes:
            # Removing a link leaves its target alone, so only the folders above it are followed.
            folder, name = posixpath.split(self.path)
            found = frozenset(posixpath.join(each, name) for each in spellings(folder))
        if self.may_be_folder and not os.path.isfile(self.path):
            # A nameless file inside it, so that `rm -r dist` meets `dist/**`.
            found |= {f"{path}/{UNKNOWN}" for path in found}
        return found


def files_written(call: ToolCall) -> list[Access]:
    """A replay cannot ask git about hidden writes, so it goes by what inline code and patches name."""
    writes = [_access(edit, call.cwd) for edit in call.edits]
    if call.once(may_write):
        writes += [_given_text(*redirection) for redirection in call.once(trace).redirections]
        writes += [write for run in call.once(trace).invocations for write in _writes_of(run)]
    if call.is_past:
        writes += [write for run in call.once(hidden_writers) for write in _stated_writes(run)]
    return [write for write in writes if write.path != UNKNOWN and not write.path.startswith("/dev/")]


def _access(edit: Edit, cwd: str) -> Access:
    source = edit.moved_from and absolute(edit.moved_from, cwd)
    return Access(absolute(edit.path, cwd), edit.new, edit.old, edit.creates, edit.removes, moved_from=source)


def hidden_writers(call: ToolCall) -> list[Invocation]:
    """Returns the runs that may write files which the command's text does not name.

    Those are code given inline, patches, archives, and writes to names that a loop, a glob or `xargs`
    supplies. A script file or a build is not among them.
    """
    if not call.once(may_write):
        return []
    traced = call.once(trace)
    blind = {each.position - 1 for each in traced.redirections if UNKNOWN in each.path}
    return [run for run in traced.invocations if not run.route and (run.position in blind or _is_blind(run))]


def _stated_writes(run: Invocation) -> list[Access]:
    pattern = _PATCHED if run.command in programs.PATCHERS else _WRITTEN_IN_CODE
    names = [found[found.lastindex or 0] for found in re.finditer(pattern, _code_of(run))]
    return [Access(path, position=run.position + 1) for path in _resolved(names, run) if UNKNOWN not in path]


def _code_of(run: Invocation) -> str:
    return "\n".join([*run.words, run.stdin or ""])


def may_write(call: ToolCall) -> bool:
    return bool(re.search(_OUTPUT_TO_A_FILE, call.command or "")) or mentions(call, _WRITERS)


def _is_blind(run: Invocation) -> bool:
    if run.command in programs.PATCHERS:
        return not run.has_any("--check", "--stat", "--dry-run", "--cached")
    if is_inline_code(run) or _unpacks(run):
        return True
    if run.program == "awk":
        return bool(re.search(r'>\s*["(a-zA-Z]|inplace', run.source))
    if run.is_fed_operands and run.program in programs.FILE_CHANGERS:
        return run.program not in ("sed", "perl") or run.has_any("--in-place", "-i")
    return any(not {UNKNOWN, "*", "?", "{"}.isdisjoint(write.path) for write in _writes_of(run))


def _unpacks(run: Invocation) -> bool:
    """Tells whether it unpacks an archive where it runs. Another folder is named, and so is seen."""
    if run.program == "tar":
        flags = {*run.flags, *(f"-{letter}" for letter in _letters_of_tar(run))}
        writes = not flags.isdisjoint(("-x", "--extract")) and flags.isdisjoint(("-O", "--to-stdout"))
    else:
        writes = run.program == "unzip" and not run.has_any("-c", "-l", "-p", "-t", "-v", "-z", "-Z")
    targets = (name for flag in ("-C", "--directory", "-d") for name in run.flags.get(flag, ()))
    return writes and all(resolve(name, run.folder) == run.folder for name in targets)


def is_inline_code(run: Invocation) -> bool:
    flags = programs.INLINE_CODE_FLAGS.get(run.command)
    if flags is None or run.has_any("-i"):
        return False
    if run.has_any(*flags) or run.operands[:1] == ["eval"] or "-" in run.words:
        return True
    return not run.wrapped and not run.operands and not run.has_any("--version", "-V", "-v", "--test")


def _given_text(path: str, text: str, appends: bool, position: int) -> Access:
    old = "" if appends else None
    return Access(path, text.replace(UNKNOWN, ""), old, position=position, is_by_hand=text != UNKNOWN)


def _writes_of(run: Invocation) -> Iterator[Access]:
    # What a project's script or a container writes is no edit of the agent's.
    if run.route or run.has_any("--dry-run", "--help"):
        return
    at = run.position + 1
    for path in _resolved(_edited(run), run):
        if run.program == "tee":
            yield _given_text(path, run.stdin or "", run.has_any("--append"), at)
        elif run.program in ("sed", "perl"):
            yield Access(path, *_replacement(run), creates=False, position=at)
        else:
            yield Access(path, creates=False if run.program == "find" else None, position=at)
    for path, name in zip(_destinations(run), _sources_and_target(run)[0]):
        source = resolve(name, run.folder) if run.command in ("mv", "git mv") else ""
        yield Access(path, position=at, may_be_folder=True, moved_from=source)
    by_hand = not run.has_any("--recursive") or run.program == "git"
    for path in _resolved(_removed(run), run):
        yield Access(path, creates=False, removes=True, position=at, is_by_hand=by_hand, may_be_folder=True)


def _resolved(names: Sequence[str], run: Invocation) -> list[str]:
    return [resolve(name, run.folder) for name in names if name]


def _replacement(run: Invocation) -> tuple[str, str]:
    """Returns the new and the old text of a sed or perl script, as far as they are literal."""
    scripts = [script for flag in ("--expression", "-e", "-E") for script in run.flags.get(flag, ())]
    script = "\n".join(scripts or [operand for operand in run.operands if operand][:1])[:4096]
    substitutions = list(re.finditer(_SUBSTITUTION, script))
    new = "\n".join(found[3] for found in substitutions)
    old = "\n".join(found[2] for found in substitutions)
    if not substitutions and (inserted := re.match(_INSERTION, script)):
        new = inserted[1]
    return new.replace("\\n", "\n").replace("\\", ""), old.replace("\\", "")


def file_operands(run: Invocation) -> list[str]:
    operands = [operand for operand in run.operands[run.subcommand_count :] if operand]
    flags = programs.FIRST_OPERAND_IS_NO_FILE.get(run.command)
    return operands if flags is None or run.has_any(*flags) else operands[1:]


def _edited(run: Invocation) -> list[str]:
    is_in_place = run.program in ("sed", "perl") and run.has_any("--in-place", "-i")
    if is_in_place or run.program in ("tee", "touch", "truncate"):
        return file_operands(run)
    if run.program == "dd":
        return [operand[3:] for operand in run.operands if operand.startswith("of=")]
    if run.program == "find" and run.has_any("-delete"):
        return [f"{folder}/{UNKNOWN}" for folder in run.operands[:1]]
    return []


def _removed(run: Invocation) -> list[str]:
    if run.program in ("rm", "rmdir", "unlink"):
        return run.operands
    if run.command == "git rm" and not run.has_any("--cached", "-n"):
        return run.operands[1:]
    return _sources_and_target(run)[0] if run.command in ("mv", "git mv") else []


def _destinations(run: Invocation) -> list[str]:
    if run.command not in ("cp", "mv", "ln", "install", "rsync", "git mv"):
        return []
    sources, target = _sources_and_target(run)
    if not sources:
        return []
    destination = resolve(target, run.folder)
    if destination != UNKNOWN and (target.endswith(("/", ".")) or sources[1:] or os.path.isdir(destination)):
        return [resolve(f"./{posixpath.basename(source)}", destination) for source in sources]
    return [destination]


def _sources_and_target(run: Invocation) -> tuple[list[str], str]:
    folders = run.flags.get("--target-directory")
    operands = run.operands[run.subcommand_count :]
    if folders:
        return operands, f"{folders[-1]}/"
    return operands[:-1], "".join(operands[-1:])


def files_read(call: ToolCall) -> list[Access]:
    """Returns the files and folders whose content the call takes, by a tool or by a program."""
    paths = [absolute(path, call.cwd) for path in call.reads if path]
    if "<" in (call.command or "") or mentions(call, _READERS):
        for run in call.once(trace).invocations:
            if not (run.route and run.route.script):
                names = [name for word in names_read(run) for name in _without_braces(word)]
                # The unknown folder of `$ROOT/.env` may well be this one.
                paths += _resolved([*names, *(name[2:] for name in names if name[:2] == f"{UNKNOWN}/")], run)
        if any(UNKNOWN in path for path in paths):
            paths += call.once(trace).looped_over
        paths += call.once(trace).inputs
    for pattern in [path for path in paths if "*" in path or "?" in path]:
        paths += [absolute(path, "") for path in islice(glob.iglob(pattern), _MOST_EXPANSIONS)]
    return [Access(path, may_be_folder=os.path.isdir(path)) for path in paths if path != UNKNOWN]


def names_read(run: Invocation) -> list[str]:
    if is_inline_code(run):
        return re.findall(_OPENED_IN_CODE, _code_of(run))
    if run.command not in programs.READERS or run.has_any("--in-place", "--help"):
        return []
    if run.program == "tar":
        return _packed_by_tar(run)
    if run.program == "zip":
        excluded = set(zip_exclusions(run))
        return [name for name in run.operands[1:] if name not in excluded]
    if run.program in programs.COPIERS:
        return _sources_and_target(run)[0]
    if run.program in ("source", "."):
        return run.words[1:2]
    if run.program == "dd":
        return [operand[3:] for operand in run.operands if operand.startswith("if=")]
    if run.program == "git":  # As in `git show HEAD:.env`.
        return [operand.rpartition(":")[2] for operand in file_operands(run)]
    return [*file_operands(run), *run.flags.get("--include", ()), *run.flags.get("--glob", ())]


def _letters_of_tar(run: Invocation) -> str:
    """Returns the options that have no dash, as in `tar czf`."""
    return "".join(word for word in run.words[1:2] if word.isalpha())


def _packed_by_tar(run: Invocation) -> list[str]:
    letters = _letters_of_tar(run)
    names = run.operands[2 if "f" in letters else 1 :] if letters else run.operands
    is_packing = "c" in letters or "r" in letters or run.has_any("-c", "-r", "--create", "--append")
    folder = "/".join([*run.flags.get("-C", ()), *run.flags.get("--directory", ())])
    return [posixpath.join(folder, name) for name in names if is_packing]


def zip_exclusions(run: Invocation) -> list[str]:
    """All the names after zip's `-x` are left out."""
    return run.words[run.words.index("-x") + 1 :] if run.program == "zip" and "-x" in run.words else []


def files_named(run: Invocation, own_words: Sequence[str]) -> list[str]:
    """Returns the real paths of the files that a run acts on, with UNKNOWN for any that cannot be told.

    `own_words` are operands that name no file, such as a subcommand.
    """
    if run.is_fed_operands:
        return [UNKNOWN]
    operands = [word for word in file_operands(run) if word not in own_words]
    paths = []
    for name in (name for word in operands for name in _without_braces(word)):
        path = resolve(name, run.folder)
        folder, last = (path, "") if name.endswith("/") else posixpath.split(path)
        is_local = path != UNKNOWN and os.path.isabs(folder)
        paths.append(absolute(last or ".", os.path.realpath(folder)) if is_local else path)
    return paths


def words_as_paths(run: Invocation) -> list[str]:
    """Returns all that a program which we do not know could take for a path, such as `a` in `--to=a`."""
    words = [re.sub(r"^[\w-]+=|^-\w", "", word) for word in run.words[1:_MOST_EXPANSIONS]]
    return _resolved([name for word in words for name in _without_braces(word)], run)


def _without_braces(word: str) -> list[str]:
    try:
        return alternatives(word) if "," in word else [word]
    except GuardError:
        return [UNKNOWN]


def message_files(run: Invocation, call: ToolCall) -> list[str]:
    """Returns the files from which a commit, a tag or a pull request takes its text."""
    if run.command not in ("git commit", "git merge", "git tag") and run.program not in ("gh", "glab"):
        return []
    names = [name for flag in programs.MESSAGE_FILE_FLAGS for name in run.flags.get(flag, ())]
    paths = []
    if UNKNOWN in "".join([*run.words, run.stdin or ""]):
        # The shell prints the file, perhaps into a variable, before `git -C` changes the folder.
        paths += [resolve(name, run.cwd) for name in re.findall(_PRINTED_FILE, call.command or "")]
    if "-" in names:
        paths += call.once(trace).inputs
        for before in runs_before(call, run.position)[-1:]:
            paths += _resolved(before.operands, before) if before.program == "cat" else []
    return paths + _resolved([name for name in names if name != "-"], run)
