"""What the user is told, and what is cleared away, as a session starts; and a preview of the rules."""

from __future__ import annotations

import os

from ..context import Context
from ..errors import StoreError
from ..project import Project
from ..store.contexts import shortened
from ..store.index import Index
from ..store.records import MAIN, Rule, agent_key, checked_agent
from ..store.scope import holds_in
from ..store.sessions import Session, prune
from ..store.store import Store
from ..text import files
from ..text.display import counted, shorten
from ..text.times import DAY
from .audience import Audience, detect_agent_type, is_agent_type, subagent_names
from .briefing import brief
from .preamble import split

_NAMED = 3


def erase_when_due(store: Store) -> None:
    """Erases old prompts. It looks once a day, and after the rules have changed."""
    layout = store.layout
    marker = os.path.join(layout.state, "words-checked")
    state = f"{int(store.now() // DAY)} {store.index().version}".encode()
    try:
        if os.path.exists(layout.contexts) and files.read(marker) != state:
            if shortened(store, store.read().records.values()) is not None:
                with store.transaction(wait=0) as transaction:
                    transaction.all()  # One that has read every record ends by erasing.
            files.replace(marker, state, durable=False)
    except (ImportError, OSError, StoreError):
        pass


def reminder(store: Store, index: Index, project: Project | None) -> str:
    now = store.now()
    soon = now + store.settings.warning_seconds
    rules = index.rules()
    ending = [r for r in rules if r["until"] < soon and not r["merged_into"]]
    # Rules of this project are named first; the others are named too, as nothing lapses unannounced.
    ending.sort(key=lambda rule: (not holds_in(rule, project), rule["until"]))
    parts = []
    if waiting := index.waiting(now):
        parts.append(f"{counted(waiting, 'correction')} waiting for review.")
    if lapsing := [rule for rule in ending if rule["until"] > now]:
        parts.append(f"About to lapse: {_named(lapsing)}.")
    if lapsed := [rule for rule in ending if rule["until"] <= now]:
        parts.append(f"Just lapsed: {_named(lapsed)}.")
    if parts:
        parts.append("Run /reflect.")
    if project:
        parts += _left_with_old_remote(store, rules, project)
    return " ".join(parts)


def _left_with_old_remote(store: Store, rules: list[Rule], project: Project) -> list[str]:
    """This is said once, since it is as likely that another repository has taken the path."""
    here = (rule for rule in rules if rule["project"] == project.path)
    left = [rule for rule in here if not holds_in(rule, project)]
    if not left or not Session(store.layout, "remotes").claim(f"{left[0]['id']}-{project.repository}"):
        return []
    old = shorten(left[0]["repository"] or "")
    ids = " ".join(rule["id"] for rule in left)
    return [
        f"This folder's git remote has changed, so the rules of {old} do not hold here. "
        f"If it was renamed: correction-memory approve --project {ids}"
    ]


def _named(rules: list[Rule]) -> str:
    names = ", ".join(f'"{shorten(rule["correction"], 60)}"' for rule in rules[:_NAMED])
    return names + (f" and {len(rules) - _NAMED} more" if len(rules) > _NAMED else "")


def remind(context: Context) -> str:
    """Returns what the user is told as a session starts, and clears old sessions away."""
    prune(context.store.layout, context.store.now())
    erase_when_due(context.store)
    return reminder(context.store, context.store.index(), context.project)


def preview(context: Context, agent: str | None, task: str | None = None) -> str:
    """Returns what an agent of this name, given this task, would get here. It counts as no delivery."""
    store = context.store
    name = checked_agent(agent)
    types = store.settings.agent_types
    names_a_type = task is None and is_agent_type(name or "", types)
    detected = None if names_a_type else detect_agent_type(split(task or "")[1], types)
    names = [MAIN] if agent_key(name) == MAIN else subagent_names(store.settings, [name or agent], detected)
    return brief(store, store.index(), Audience(names, context.project), task or "", with_paths=True).text
