"""Notices that the team's file has changed. Every hook runs this, and it only stats that file."""

from __future__ import annotations

import os
import zlib

from ..context import Context
from ..errors import StoreError
from ..store.layout import TEAM_FILE
from ..text import files


def keep_up(context: Context, *, can_tell: bool = False) -> None:
    """A checkout's note has the file's stamp and, until a hook `can_tell` the user, what was withdrawn."""
    if not (project := context.project):
        return
    path, layout = os.path.join(project.checkout, TEAM_FILE), context.store.layout
    stamp = files.stamp(path) or os.path.islink(path)
    note = os.path.join(layout.state, "team", f"{zlib.crc32(os.fsencode(path)):08x}")
    try:
        old = files.read(note).decode(errors="replace").splitlines()
        if not (stamp or old):
            return
        current, is_untold = ascii((path, stamp)), len(old) > 1
        if old[:1] == [current] and not (is_untold and can_tell):
            return
        from .team_news import follow_file

        withdrawn, news = follow_file(context, project, old[2:], can_tell=can_tell)
        context.messages += [f"correction-memory: {line}" for line in news]
        layout.prepare(os.path.dirname(note))
        lines = [current] if can_tell else [current, "untold", *withdrawn]
        files.replace(note, "\n".join(lines).encode(), durable=False)
    except (ImportError, OSError, StoreError):
        pass  # What was trusted keeps holding, and the next hook tries again.
