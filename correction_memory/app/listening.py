"""The listener, as a bridge drives it: `questions` or `questions_before`, the model, `heeding.conclude`.

Each question has a ticket, which the bridge hands back unread with the reply. Whatever goes wrong, the
detector's decision stands.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..errors import CorrectionMemoryError
from ..listen import usage
from ..listen.privacy import is_ignored
from ..listen.question import MOST_LIVE_RULES, Exchange, question
from ..match.rule_search import Search
from ..model.scope import holds_in
from . import earmarks
from .context import Context
from .talk import Said

Question = dict[str, Any]  # `prompt` and `ticket`.

_MAX_TOKENS = 2000
_TIMEOUT_SECONDS = 30


def exchange_of(context: Context, said: Said, refused: str = "") -> Exchange:
    index, now = context.store.index(), context.store.now()
    live = [rule for rule in index.rules() if rule["until"] > now and holds_in(rule, context.project)]
    if len(live) > MOST_LIVE_RULES:
        bare, search = Exchange.of(*said, refused), Search(context.store.layout, index)
        by_user, by_agent = search.scores(bare.user), search.scores(bare.agents_text())
        live.sort(
            key=lambda r: (2 * by_user.get(r["id"], 0) + by_agent.get(r["id"], 0), r["said"]), reverse=True
        )
    return Exchange.of(*said, refused, [(rule["id"], rule["correction"]) for rule in live])


def questions(context: Context, talk: Sequence[Said]) -> list[Question]:
    """About those of the messages that a hook has earmarked."""
    found = []
    for said in talk:
        key = earmarks.checksum(said.text)
        if facts := earmarks.take_due(context, key):
            found.append(_about(context, said, {**facts, "key": key}))
    return found


def questions_before(context: Context, command: str, arguments: str, talk: Sequence[Said]) -> list[Question]:
    """What `/keep` or `/reflect` would like to know. The command itself reports any mistake in it."""
    if not context.is_listening:
        return []
    with suppress(CorrectionMemoryError):
        if command == "keep":
            return _before_keep(context, arguments, talk)
        from .review_listening import before_review

        return before_review(context, arguments)
    return []


def dispatch(context: Context, wanted: Sequence[Question]) -> dict[str, Any]:
    """What the bridge is to send: as many as the daily cap allows."""
    granted = 0
    with suppress(CorrectionMemoryError, ImportError):
        granted = usage.reserve(context.store, len(wanted)) if wanted else 0
    for unasked in wanted[granted:]:
        if key := unasked["ticket"].get("key"):
            context.messages += filter(None, [earmarks.release(context, key)])
    model = context.store.settings.listener_model
    return {
        "questions": wanted[:granted],
        "model": model if isinstance(model, str) else model.get(context.host or "", ""),
        "maxTokens": _MAX_TOKENS,
        "timeoutMs": _TIMEOUT_SECONDS * 1000,
    }


def _before_keep(context: Context, arguments: str, talk: Sequence[Said]) -> list[Question]:
    from ..review.keep import unworded
    from .keeping import read_request

    request, last = read_request(context, arguments), context.session.get(earmarks.LAST_TYPED) or {}
    said = next((said for said in talk if earmarks.checksum(said.text) == last.get("key")), None)
    if request.wording or request.id or not said or is_ignored(context.store, said.text):
        return []
    from .reviewing import reviewer_for

    if (captures := unworded(reviewer_for(context), context.session)) is None:
        return []
    context.session.take(earmarks.LAST_TYPED)  # A second /keep is no reason to ask again.
    return [_about(context, said, {**last, "captures": captures, "to_keep": True})]


def _about(context: Context, said: Said, facts: dict[str, Any]) -> Question:
    exchange = exchange_of(context, said, facts.get("refused", ""))
    prompt = question(exchange, to_keep="to_keep" in facts)
    return {"prompt": prompt, "ticket": {**facts, "kind": "prompt", "exchange": exchange.data()}}
