"""What the user is told as a session starts."""

from __future__ import annotations

from ..model.scope import holds_in
from ..store.sessions import Session
from ..text.display import counted, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..model.record import Rule
    from ..store.index import Index
    from ..store.store import Store
    from ..system.project import Project

_NAMED = 3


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
    """Said once, since it is as likely that another repository has taken the path."""
    here = (rule for rule in rules if rule["project"] == project.path)
    left = [rule for rule in here if not holds_in(rule, project)]
    if not left or not Session(store.layout, "remotes").claim(f"{left[0]['id']}-{project.repository}"):
        return []
    old, ids = shorten(left[0]["repository"] or ""), " ".join(rule["id"] for rule in left)
    return [
        f"This folder's git remote has changed, so the rules of {old} do not hold here. "
        f"If it was renamed: correction-memory approve --project {ids}"
    ]


def _named(rules: list[Rule]) -> str:
    names = ", ".join(f'"{shorten(rule["correction"], 60)}"' for rule in rules[:_NAMED])
    return names + (f" and {len(rules) - _NAMED} more" if len(rules) > _NAMED else "")
