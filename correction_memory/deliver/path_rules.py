"""Which rules that belong to paths an agent has been given. A note each, since its calls run in parallel."""

from __future__ import annotations

from ..model.agents import MAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..model.record import Rule
    from ..store.sessions import Session

_PREFIX = "path-"


class PathRules:
    def __init__(self, session: Session, reader: str = MAIN) -> None:
        """`reader` tells apart the contexts that share a session."""
        self._session = session
        self._prefix = f"{_PREFIX}{reader}-"

    def claim(self, rule: Rule) -> bool:
        """True for the first call that meets the rule in this wording."""
        name, note = self._prefix + rule["id"], {rule["id"]: rule["correction"]}
        is_new = self._session.claim(name) or self._session.get(name) not in (None, note)
        if is_new:
            self._session.set(name, note)
        return is_new

    def release(self, rule_id: str) -> None:
        self._session.take(self._prefix + rule_id)

    def told(self) -> dict[str, str]:
        """Id and wording of each."""
        notes = filter(None, map(self._session.get, self._session.names(self._prefix)))
        return {key: wording for note in notes for key, wording in note.items()}

    def take_outdated(self, stands: Callable[[str, str], bool]) -> dict[str, str]:
        outdated = {key: wording for key, wording in self.told().items() if not stands(key, wording)}
        for key in outdated:
            self.release(key)
        return outdated

    def forget_standing(self, stands: Callable[[str, str], bool]) -> None:
        self.take_outdated(lambda key, wording: not stands(key, wording))

    def forget_all(self) -> None:
        """Every reader's, since a host may not say whose context it has compacted."""
        for name in self._session.names(_PREFIX):
            self._session.take(name)
