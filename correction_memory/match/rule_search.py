"""Scores the store's rules against a task, through a cached search index."""

from __future__ import annotations

from ..store.cache import Cache, Stale
from . import relevance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..model.record import Rule
    from ..store.index import Index
    from ..store.layout import Layout

# Rules are kept here again in small pages, so that sending one with a prompt does not load them all.
_PAGE = 64


class Search:
    def __init__(self, layout: Layout, index: Index) -> None:
        self._index = index
        self._cache = Cache(layout, "search")
        self._ids: list[str]
        try:
            if self._cache.open() != index.version:
                raise Stale
            self._ids, self._searchable = self._cache.get("index")
        except Stale:
            self._ids, self._searchable = self._rebuild()

    def scores(self, task: str, at_least: float = 0.0) -> dict[str, float]:
        """By rule id."""
        found = relevance.scores(self._searchable, task)
        return {self._ids[position]: score for position, score in found.items() if score >= at_least}

    def rule(self, rule_id: str) -> Rule | None:
        page, place = divmod(self._ids.index(rule_id), _PAGE)
        try:
            rules: list[Rule] = self._cache.get(f"page-{page}")
            return rules[place]
        except Stale:
            return self._index.rule(rule_id)

    def _rebuild(self) -> tuple[list[str], relevance.Index]:
        try:
            known: dict[str, tuple[str, ...]] = self._cache.get("terms")
        except Stale:
            known = {}
        rules = self._index.rules()
        texts = {rule["id"]: f"{rule['correction']}\n{rule['issue']}" for rule in rules}
        terms = {text: known.get(text) or relevance.rule_terms(text) for text in texts.values()}
        built = list(texts), relevance.build_index([terms[text] for text in texts.values()])
        self._cache.reset()
        self._cache.set("terms", terms)
        self._cache.set("index", built)
        for start in range(0, len(rules), _PAGE):
            self._cache.set(f"page-{start // _PAGE}", rules[start : start + _PAGE])
        self._cache.save(self._index.version)
        return built
