"""From a rule to a check on a tool call."""

from collections.abc import Mapping, Sequence
from typing import Any

LEVELS = ("warn", "ask", "block")  # The mildest first.
OFF = "off"  # A guard at this level keeps its keys, and stops nothing.
HOW_A_RUN_COUNTS = (
    "A required run counts only if it is seen to pass after your last edit: run it with no pipe and nothing "
    "after `;`, or begin the line with `set -o pipefail;`."
)


def is_on(guard: object) -> bool:
    """Files are edited by hand, so what is listed as a guard may be anything."""
    return isinstance(guard, dict) and guard.get("level", OFF) != OFF


def required_by(guard: Mapping[str, Any]) -> Sequence[str]:
    """Returns the commands of which one must pass, whether before the call or after it."""
    return guard.get("first_run") or guard.get("then_run") or ()
