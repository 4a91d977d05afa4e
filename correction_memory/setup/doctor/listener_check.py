"""Whether the listener is on, and how its calls have gone."""

from __future__ import annotations

from collections.abc import Iterator

from ...capture.listener import usage
from ...programs import Finding, ok, warning
from ...store.store import Store

_CHECK = "Listener"


def check_listener(store: Store) -> Iterator[Finding]:
    settings = store.settings
    if not (settings.listener and settings.capture):
        yield ok(_CHECK, "off, so the detector decides alone")
    elif problem := usage.last_problem(store):
        cure = "see that the host may use `listener_model`, or set `listener = false`"
        yield warning(_CHECK, f"its last call failed ({problem}), so the detector decided alone", cure)
    elif usage.calls_today(store) >= settings.listener_daily_calls:
        yield warning(
            _CHECK, f"paused until tomorrow: {usage.describe(store)}", "raise `listener_daily_calls`"
        )
    elif usage.totals(store)["calls"]:
        yield ok(_CHECK, f"on: {usage.describe(store)}")
    else:
        yield ok(_CHECK, "on, with no call yet. It needs OpenClaw, or Claude Code 2.1.287 or later")
