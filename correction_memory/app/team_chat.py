"""`/reflect trust`, in any host. The rules are shown to the user alone, and only their typed yes counts."""

from __future__ import annotations

from . import trusting
from .context import Context

_SHOWN = "team-shown"
_MOST_CHARACTERS = 8000  # Hosts cut a longer message, and what is cut was not shown.
_ASK = "`/reflect trust yes` makes the rules shown live for you. `/reflect trust mute NAME` turns one off."


def answer_trust(context: Context, words: str) -> tuple[str, str]:
    """An answer that anyone may read, and text that must reach no model. Raises CorrectionMemoryError."""
    items, given = trusting.survey(context), words.split()
    first = given[0].lower().strip("-.!") if given else ""
    if first == "mute" and given[1:]:
        return trusting.decide(context, trusting.chosen(items, given[1:]), mute=True), ""
    if first in ("yes", "y") and not given[1:]:
        seen = context.session.take(_SHOWN) or []
        if agreed := [item for item in items if item.rule.content() in seen]:
            return trusting.decide(context, agreed), ""
        given = []
    wanted = items if first == "all" else trusting.chosen(items, given)
    if not wanted:
        return trusting.overview(items), ""
    shown, room = [], _MOST_CHARACTERS
    for item in wanted:
        if (room := room - len(item.describe()) - 1) >= 0:
            shown.append(item)
    offered = [item for item in shown if item.record and (item.state != "muted" or first != "all")]
    context.session.set(_SHOWN, [item.rule.content() for item in offered])
    more = f" {len(wanted) - len(shown)} more do not fit here." if len(shown) < len(wanted) else ""
    return f"{_ASK}{more} In a terminal: `correction-memory trust`.", "\n".join(
        item.describe() for item in shown
    )
