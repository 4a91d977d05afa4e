"""`/reflect share` and `/reflect trust`, in any host. Untrusted rules are shown to the user alone."""

from __future__ import annotations

import re

from ..context import Context
from ..errors import InvalidInputError
from ..review.conversation import Conversation
from ..share import trust
from ..share.sharing import share
from ..text.display import inert
from .chat_reply import Reply

_SHOWN = "team-shown"
_MOST_CHARACTERS = 8000  # Hosts cut a longer message, and what is cut was not shown.
_ASK = "`/reflect trust yes` makes the rules shown live for you. `/reflect trust mute NAME` turns one off."


def answer_share(context: Context, conversation: Conversation, words: str) -> Reply:

    if not words:
        raise InvalidInputError('Say which rule, as in "share R2" or "share the pnpm rule".')
    names = words.replace(",", " ").split()
    are_labels = all(re.search(r"\d", name) for name in names)
    _, report = share(context, [conversation.find(name)["id"] for name in (names if are_labels else [words])])
    return Reply("\n".join(map(inert, report.splitlines())))


def answer_trust(context: Context, conversation: Conversation, words: str) -> Reply:
    """A yes covers only what this session has shown."""
    items, given = trust.survey(context), words.split()
    first = given[0].lower().strip("-.!") if given else ""
    if first == "mute" and given[1:]:
        return Reply(trust.decide(context, trust.chosen(items, given[1:]), mute=True))
    if first in ("yes", "y") and not given[1:]:
        seen = context.session.take(_SHOWN) or []
        if agreed := [item for item in items if item.rule.content() in seen]:
            return Reply(trust.decide(context, agreed))
        given = []
    wanted = items if first == "all" else trust.chosen(items, given)
    if not wanted:
        return Reply(trust.overview(items))
    shown, room = [], _MOST_CHARACTERS
    for item in wanted:
        if (room := room - len(item.describe()) - 1) >= 0:
            shown.append(item)
    offered = [item for item in shown if item.record and (item.state != "muted" or first != "all")]
    context.session.set(_SHOWN, [item.rule.content() for item in offered])
    more = f" {len(wanted) - len(shown)} more do not fit here." if len(shown) < len(wanted) else ""
    rules = "\n".join(item.describe() for item in shown)
    return Reply(f"{_ASK}{more} In a terminal: `correction-memory trust`.", for_user_alone=rules)
