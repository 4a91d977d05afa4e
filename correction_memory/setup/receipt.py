"""What the installer added, so that uninstalling removes that and nothing else."""

from __future__ import annotations

import json
from typing import NamedTuple

from . import state


class Receipt(NamedTuple):
    workspaces: set[str]
    hosts: set[str]

    @classmethod
    def load(cls, home: str) -> Receipt:
        try:
            saved = json.loads(state.read(home, state.RECEIPT))
            return cls(set(saved["workspaces"]), set(saved["hosts"]))
        except (ValueError, KeyError, TypeError):
            return cls(set(), set())

    def save(self, home: str) -> None:
        saved = {"workspaces": sorted(self.workspaces), "hosts": sorted(self.hosts)}
        state.write(home, state.RECEIPT, json.dumps(saved))
