"""Scores the store's rules against a task, through a cached search index."""

from __future__ import annotations

from ..store.cache import Cache, Stale
from . import relevance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.index import Index
    from ..store.layout import Layout

_NAME = "search"


def scores_by_id(layout: Layout, index: Index, task: str) -> dict[str, float]:
    if not task:
        return {}
    cache = Cache(layout, _NAME)
    try:
        if cache.open() != index.version:
            raise Stale
        ids, searchable = cache.get("index")
    except Stale:
        ids, searchable = _rebuild(cache, index)
    return {ids[position]: score for position, score in relevance.scores(searchable, task).items()}


def _rebuild(cache: Cache, index: Index) -> tuple[list[str], relevance.Index]:
    try:
        known: dict[str, tuple[str, ...]] = cache.get("terms")
    except Stale:
        known = {}
    texts = {rule.id: f"{rule.correction}\n{rule.issue}" for rule in index.rules()}
    terms = {text: known.get(text) or relevance.rule_terms(text) for text in texts.values()}
    built = list(texts), relevance.build_index([terms[text] for text in texts.values()])
    cache.set("terms", terms)
    cache.set("index", built)
    cache.save(index.version)
    return built
