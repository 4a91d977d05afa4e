"""What the user is told as a session starts."""

from __future__ import annotations

from ..store.project import in_scope
from ..store.text import counted, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.index import Index
    from ..store.project import Project
    from ..store.rule import Rule
    from ..store.store import Store

_NAMED = 3


def reminder(store: Store, index: Index, project: Project | None) -> str:
    now = store.now()
    soon = now + store.settings.warning_seconds
    ending = [r for r in index.rules() if r.until < soon and not r.merged_into]
    # Rules of this project are named first; the others are named too, as nothing lapses unannounced.
    ending.sort(key=lambda rule: (not in_scope(rule.project, rule.repository, project), rule.until))
    parts = []
    if waiting := index.waiting(now):
        parts.append(f"{counted(waiting, 'correction')} waiting for review.")
    if lapsing := [rule for rule in ending if rule.until > now]:
        parts.append(f"About to lapse: {_named(lapsing)}.")
    if lapsed := [rule for rule in ending if rule.until <= now]:
        parts.append(f"Just lapsed: {_named(lapsed)}.")
    return " ".join([*parts, "Run /reflect."]) if parts else ""


def _named(rules: list[Rule]) -> str:
    names = ", ".join(f'"{shorten(rule.correction, 60)}"' for rule in rules[:_NAMED])
    return names + (f" and {len(rules) - _NAMED} more" if len(rules) > _NAMED else "")
