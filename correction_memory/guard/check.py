"""One guard by itself: what it objects to, and how to say so. watch.py adds what the session excuses."""

from __future__ import annotations

from collections.abc import Sequence

from .branches import touches_branch
from .call import Guard, GuardError, ToolCall
from .kinds import Kind, Match, either, kind_of


def matches(kind: Kind, guard: Guard, call: ToolCall) -> Sequence[Match]:
    found = kind.find(guard, call)
    if not found or not guard.get("branch"):
        return found

    return [match for match in found if touches_branch(guard["branch"], match, call)]


def violates(guard: Guard, call: ToolCall) -> bool:
    """Whether `call` is what `guard` watches for. Raises `GuardError` if that cannot be told."""
    return bool(matches(kind_of(guard), guard, call))


def validate(guard: Guard) -> None:
    """Raise `GuardError`, saying what to change, unless `guard` can be enforced."""
    from .spec import refuse_unsound

    refuse_unsound(kind_of(guard), guard)


def describe(guard: Guard) -> str:
    """What the guard stops, as a phrase such as "running `npm`". Never raises."""
    try:
        phrase = kind_of(guard).phrase(guard)
    except GuardError as error:
        return f"a broken guard ({error})"
    if guard.get("branch"):
        is_push = "push" in (guard.get("command") or "")
        phrase += f" {'to' if is_push else 'on'} the branch `{guard['branch']}`"
    if guard.get("except"):
        phrase += f", except {either(guard['except'])}"
    if guard.get("except_via"):
        phrase += f", except through `{guard['except_via']}`"
    excuses = []
    if guard.get("first_run"):
        files = f" of `{guard['path']}`" if guard.get("path") else ""
        excuses.append(f"{either(guard['first_run'])} has succeeded since the last edit{files}")
    if guard.get("unless_asked"):
        excuses.append(f"you ask for it with {either(guard['unless_asked'])}")
    return phrase + (f", unless {' or '.join(excuses)}" if excuses else "")
