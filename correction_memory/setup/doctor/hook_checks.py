"""What the hooks have left to say about themselves: when they ran, and what went wrong."""

from __future__ import annotations

from collections.abc import Iterator

from ...programs import REINSTALL, Finding, ok, warning
from ...store import evidence
from ...store.layout import Layout
from ...text.display import counted
from ...text.times import DAY, HOUR, to_iso

_RECENT_DAYS = 7
_FAULTS_SHOWN = 5


def check_last_runs(layout: Layout, now: float, registered: dict[str, str]) -> Iterator[Finding]:
    """`registered` maps each registered host's name to its title."""
    runs = evidence.last_runs(layout)
    for hook, moment in runs.items():
        yield ok("Hooks", f"{hook} last ran {_ago(now - moment)}")
    for name, title in registered.items():
        if not any(hook.startswith(name) for hook in runs):
            cure = f"restart {title} and send a message; failing that, see if its settings turn hooks off"
            yield warning("Hooks", f"{title} has not run any yet", cure)
    if not runs and not registered:
        yield ok("Hooks", "none has run yet")


def check_faults(layouts: list[Layout], now: float) -> Iterator[Finding]:
    """Warnings, not failures: a fault is in the past, and the other checks show whether its cause remains."""
    since = to_iso(now - _RECENT_DAYS * DAY)
    recent = sorted(
        (str(fault.get("ts")), f"{fault.get('hook')}: {fault.get('message')}", layout.faults)
        for layout in layouts
        for fault in evidence.faults(layout)
        if str(fault.get("ts")) >= since
    )
    for moment, what, log in recent[-_FAULTS_SHOWN:]:
        cure = f"fix any failure listed here, or {REINSTALL}; the details are in {log}"
        yield warning("Faults", f"{moment} in {what}", cure)
    if not recent:
        yield ok("Faults", f"none in the last {_RECENT_DAYS} days")


def _ago(seconds: float) -> str:
    for length, unit in [(DAY, "day"), (HOUR, "hour"), (60, "minute")]:
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
