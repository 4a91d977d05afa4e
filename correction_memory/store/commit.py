"""Gets a change to several files onto the disk whole.

New content is staged first, so that a full disk or a read-only file changes nothing. Then the change is
written down as the intent: from there on it counts, readers show it, and if the process dies the next
writer carries it out again. Every step can be repeated.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from ..errors import StoreError
from ..text import files
from . import blocks, journal, jsonl, records
from .layout import Layout
from .snapshot import RecordFile

Step = Callable[[], object]


@dataclass
class Intent:
    files: dict[str, dict[str, dict[str, Any] | None]] = field(default_factory=dict)
    contexts: dict[str, str] = field(default_factory=dict)
    lines: dict[str, dict[str, str | None]] = field(default_factory=dict)
    spared: dict[str, dict[str, str]] = field(default_factory=dict)
    openings: dict[str, str] = field(default_factory=dict)
    created: list[str] = field(default_factory=list)
    unpark: list[str] = field(default_factory=list)
    batch: journal.Batch | None = None
    undone: str | None = None
    # (file, id) of lines known to be new to their file. Not written down: after a crash nothing is known.
    arrivals: set[tuple[str, str]] = field(default_factory=set)


def commit(layout: Layout, intent: Intent) -> None:
    with ExitStack() as staging:
        _note_folders(staging, layout, intent.lines)
        steps = [_line_step(staging, intent, path) for path in intent.lines]
        steps += _store_steps(staging, layout, intent)
        if len(steps) == 1:
            _append_contexts(layout, intent)
            steps[0]()
            return
        written = {key: value for key, value in asdict(intent).items() if key != "arrivals"}
        files.replace(layout.intent, jsonl.dump_lines([written]))
        with suppress(OSError):  # The change already counts. The next writer finishes it, or says why not.
            _finish(layout, intent, steps)


def recover(layout: Layout) -> None:
    for folder in (layout.rules, layout.state):
        files.remove_temporaries(folder)
    for note in jsonl.read_objects(layout.staging):
        with suppress(OSError):
            files.remove_temporaries(note["folder"])
    files.remove(layout.staging)
    for written in jsonl.read_objects(layout.intent):
        intent = Intent(**written)
        with ExitStack() as staging:
            _note_folders(staging, layout, intent.lines)
            steps = []
            for path in intent.lines:
                # A file that has become unwritable must not jam the store. The review shows the lost line.
                with suppress(OSError, StoreError):
                    steps.append(_line_step(staging, intent, path))
            _finish(layout, intent, steps + _store_steps(staging, layout, intent))


def replace_users_file(layout: Layout, path: str, data: bytes) -> None:
    """Replaces a file that is no part of an intent. The caller holds the lock."""
    with ExitStack() as staging:
        _note_folders(staging, layout, [path])
        files.replace(path, data, mode=files.SHARED)


def _note_folders(staging: ExitStack, layout: Layout, paths: Iterable[str]) -> None:
    """Notes where we stage among the user's files, so that the next writer can clear up after a kill."""
    if folders := {os.path.dirname(os.path.realpath(path)) for path in paths}:
        staging.callback(files.remove, layout.staging)
        files.append(layout.staging, jsonl.dump_lines({"folder": name} for name in folders), durable=False)


def _finish(layout: Layout, intent: Intent, steps: list[Step]) -> None:
    _append_contexts(layout, intent)
    for step in steps:
        step()
    files.remove(layout.intent)
    files.sync_folder(layout.state)


def _append_contexts(layout: Layout, intent: Intent) -> None:
    if intent.contexts:
        lines = ({"id": key, "context": text} for key, text in intent.contexts.items())
        files.append(layout.contexts, jsonl.dump_lines(lines))


def _store_steps(staging: ExitStack, layout: Layout, intent: Intent) -> list[Step]:
    # Arrivals before departures, so that even `cat` never finds a rule in neither file.
    names = sorted(intent.files, key=lambda name: None in intent.files[name].values())
    steps = [_record_step(staging, layout, intent, name) for name in names]
    steps += [partial(files.remove, os.path.join(layout.parked, name)) for name in intent.unpark]
    if intent.batch:
        steps.append(partial(journal.add, layout, intent.batch))
    if intent.undone:
        steps.append(partial(journal.drop, layout, intent.undone))
    return steps


def _record_step(staging: ExitStack, layout: Layout, intent: Intent, name: str) -> Step:
    file = RecordFile(layout, name)
    lines = intent.files[name]
    mode = files.SHARED if file.holds_rules else files.PRIVATE
    only_adds = all((name, record_id) in intent.arrivals for record_id in lines)
    # A long write can be torn by a kill, so only short ones are appended.
    if only_adds and len(lines) <= 4 and file.takes_appends():
        files.check_writable(file.path)
        return partial(files.append, file.path, jsonl.dump_lines(lines.values()), mode=mode)
    try:
        data = file.rewritten({key: records.from_line(line) if line else None for key, line in lines.items()})
    except ValueError as error:
        raise StoreError(f"Cannot change {file.path}: {error}; save it as UTF-8.") from None
    if not data and file.holds_rules and not os.path.islink(file.path):
        files.check_writable(file.path)
        files.check_writable(layout.rules)
        return partial(files.remove, file.path)
    return _staged(staging, file.path, data, mode).publish


def _line_step(staging: ExitStack, intent: Intent, path: str) -> Step:
    old = files.read(path)
    try:
        new = blocks.edited(old, intent.lines[path], intent.spared.get(path), intent.openings.get(path, ""))
    except ValueError as error:
        raise StoreError(f"Cannot edit {path}: {error}.") from None
    if new == old:
        return lambda: None
    if not new and not os.path.islink(path):
        if blocks.opening_of(jsonl.decode(old)):
            return partial(_remove_with_folders, path)
        if path in intent.created:
            return partial(files.remove, path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return _staged(staging, path, new, files.SHARED).publish_to_all_links


def _remove_with_folders(path: str) -> None:
    files.remove(path)
    with suppress(OSError):  # They hold something else.
        os.rmdir(folder := os.path.dirname(path))
        os.rmdir(os.path.dirname(folder))


def _staged(staging: ExitStack, path: str, data: bytes, mode: int) -> files.Staged:
    staged = files.Staged(path, data, mode=mode)
    staging.callback(staged.discard)
    return staged
