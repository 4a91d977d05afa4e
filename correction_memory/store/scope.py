"""Who gets a rule, and where. Every comparison of two scopes is here."""

from __future__ import annotations

from ..project import Project, same_name, usual_name
from .records import Record, agent_key


def scope_of(project: Project | None) -> dict[str, str | None]:
    """Returns the keys that tie a record to a project, or (None) make it hold everywhere."""
    return {
        "project": project.path if project else None,
        "repository": project.repository if project else None,
    }


def holds_everywhere(record: Record) -> bool:
    return not record["project"] and not record["repository"]


def holds_in(record: Record, here: Project | None) -> bool:
    project = record["project"]
    repository = record["repository"]
    if not (project or repository):
        return True
    if here is None or (record["checkouts"] and here.checkout not in record["checkouts"]):
        return False
    return here.matches(project, repository)


def same_agent(first: Record, second: Record) -> bool:
    return agent_key(first["agent"]) == agent_key(second["agent"])


def covers(wider: Record, other: Record) -> bool:
    """Tells whether everyone who would get `other` gets `wider`."""
    covers_paths = not wider["paths"] or (bool(other["paths"]) and set(other["paths"]) <= set(wider["paths"]))
    return covers_paths and _covers_agent(wider, other) and _covers_place(wider, other)


def same_audience(first: Record, second: Record) -> bool:
    return covers(first, second) and covers(second, first)


def can_meet(first: Record, second: Record) -> bool:
    """Tells whether some agent, somewhere, would get both."""
    tests = (_covers_agent, _covers_place, _reaches_paths)
    return all(test(first, second) or test(second, first) for test in tests)


def _reaches_paths(wider: Record, other: Record) -> bool:
    """Tells whether one of its globs starts at or above the start of one of the other's."""
    ours = [_start_of(glob) for glob in wider["paths"]] or [""]
    theirs = [_start_of(glob) for glob in other["paths"]] or [""]
    return any(start.startswith(above) for above in ours for start in theirs)


def _start_of(glob: str) -> str:
    fixed = min((glob.partition(sign)[0] for sign in "*?[{"), key=len)
    return fixed.lstrip("/").rpartition("/")[0]


def _covers_agent(wider: Record, other: Record) -> bool:
    return not wider["agent"] or same_agent(wider, other)


def _covers_place(wider: Record, other: Record) -> bool:
    if wider["repository"] and other["repository"]:
        if usual_name(wider["repository"]) == usual_name(other["repository"]):
            return True
        if not same_name(wider["repository"], other["repository"]):
            return False
    return holds_everywhere(wider) or (bool(wider["project"]) and wider["project"] == other["project"])
