"""Checking a tool call against the guards that are on."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..deliver.audience import Audience
    from ..guard.call import ToolCall
    from ..guard.enforce import Verdict
    from .context import Context


def check_call(
    context: Context,
    read_call: Callable[[], ToolCall | None],
    caller: Callable[[], Audience],
    caller_name: Callable[[], str],
) -> Verdict | None:
    """None unless a guard objects. The call is read, and the caller worked out, only if that is needed."""
    guarded = context.store.index().guarded()
    if not guarded or not (call := read_call()):
        return None
    from ..guard.enforce import judge

    verdict = judge(guarded, call, lambda rule: caller().is_meant(rule))
    for fault in verdict.faults:
        context.fault(fault)
    if not verdict.level:
        return None
    verdict.count(context.store, caller_name())
    return verdict
