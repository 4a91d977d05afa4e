"""The questions about what the user has just said: in the background, or before a bare `/keep`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...context import Context
from ...match.relevance import Search
from ..live_rules import rules_here
from . import handover
from .conversation import Said
from .question import MOST_LIVE_RULES, Exchange, question

Question = dict[str, Any]  # `prompt` and `ticket`.


def exchange_of(context: Context, said: Said, refused: str = "") -> Exchange:
    """With the live rules that are nearest to it."""
    live = rules_here(context)
    if len(live) > MOST_LIVE_RULES:
        bare, search = Exchange.of(*said, refused), Search(context.store.layout, context.store.index())
        by_user, by_agent = search.scores(bare.user), search.scores(bare.agents_text())
        live.sort(
            key=lambda r: (2 * by_user.get(r["id"], 0) + by_agent.get(r["id"], 0), r["said"]), reverse=True
        )
    return Exchange.of(*said, refused, [(rule["id"], rule["correction"]) for rule in live])


def about_messages(context: Context, messages: Sequence[Said]) -> list[Question]:
    """Only those that a hook has handed over."""
    found = []
    for said in messages:
        key = handover.key_of(said.text)
        if facts := handover.take_facts(context, key):
            found.append(_about(context, said, {**facts, "key": key}))
    return found


def before_command(context: Context, name: str, arguments: str, messages: Sequence[Said]) -> list[Question]:
    """What `/keep` or `/reflect` would like to know. The command itself reports any mistake in it."""
    return []


def _about(context: Context, said: Said, facts: dict[str, Any]) -> Question:
    exchange = exchange_of(context, said, facts.get("refused", ""))
    prompt = question(exchange, to_keep="to_keep" in facts)
    return {"prompt": prompt, "ticket": {**facts, "kind": "prompt", "exchange": exchange.data()}}
