"""Giving an agent the rules that belong to paths, when it first reads or edits such a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from ..context import Context
from ..guard import globs
from ..guard.call import GuardError, ToolCall
from ..guard.globs import Glob
from ..project import checkout_holding, find_repository
from ..store.records import Rule
from .audience import Audience
from .briefing import fit
from .main_agent import PathRules

_COMMAND_READ = 4000
_MOST_FILES = 50
_WORD_BREAKS = str.maketrans({**dict.fromkeys("\"'`;|&()<=", " "), ">": " > "})


def files_in(call: ToolCall) -> list[str]:
    """The files that a call edits or names: agents also read and edit through the shell."""
    found = [globs.absolute(edit.path, call.cwd) for edit in call.edits]
    folder, words = call.cwd, (call.command or "")[:_COMMAND_READ].translate(_WORD_BREAKS).split()
    for before, word in zip(words, words[1:]):
        path = globs.absolute(word, folder)
        if before == "cd":
            folder = path
        elif before in (">", "tee") or os.path.isfile(path):
            found.append(path)
    return found


def brief_on_files(
    context: Context,
    files: Sequence[str],
    cwd: str,
    caller: Callable[[], Audience],
    reader: str,
    room: int,
    host_adds: Callable[[str], bool] | None = None,
) -> str:
    """`host_adds` says whether the host itself adds an instruction file of this name to the call."""
    store, told = context.store, PathRules(context.session, reader)
    new: list[Rule] = []
    audience = None
    for file in list(dict.fromkeys(files))[:_MOST_FILES]:
        # A host that knows of no project may still work on one.
        project = context.project or find_repository(os.path.dirname(file), context.home)
        root = checkout_holding(file, project, context.home) if project else cwd
        if matching := list(_matching(store.index().with_paths(), file, root)):
            audience = audience or caller()
            audience.project = project
            for rule in filter(told.claim, audience.select(matching, store.now())):
                # To a host, the brackets of a folder such as app/[id] are a class of characters.
                is_plain = "[" not in "".join(rule["paths"])
                is_added = host_adds and is_plain and audience.finds_in_file(rule, host_adds)
                if not is_added and not audience.has_from_file(rule):
                    new.append(rule)
    if not new or not audience:
        return ""
    briefing = fit(store, audience, new, min(store.settings.budget, room), dict)
    briefing.count(store)
    if briefing.left_out:  # They come with the next such file.
        for rule_id in {rule["id"] for rule in new}.difference(rule["id"] for rule in briefing.rules):
            told.release(rule_id)
    return briefing.text


def _matching(rules: Sequence[Rule], file: str, root: str) -> Iterator[Rule]:
    place, spellings = ToolCall(root=root), globs.spellings(file)
    verdicts: dict[str, bool] = {}
    for glob in {glob for rule in rules for glob in rule["paths"]}:
        try:
            verdicts[glob] = any(map(Glob(glob, place).matches, spellings))
        except GuardError:  # Spoilt by hand. When unsure, send it.
            verdicts[glob] = True
    return (rule for rule in rules if any(map(verdicts.get, rule["paths"])))
