"""The hosts that the plugin can be registered with."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from ..system.findings import Finding
from .claude_code.registration import ClaudeCode
from .openclaw.registration import OpenClaw

HOST_CHOICES = ("claude", "openclaw", "none")


class Host(Protocol):
    name: str
    title: str
    next_step: str

    def is_present(self) -> bool: ...

    def register(self, bundle: Path) -> list[Finding]:
        """Leave exactly one registration, of this bundle, and check it."""

    def unregister(self) -> bool:
        """Returns whether there was a registration."""

    def check(self) -> list[Finding]: ...


def chosen_hosts(home: str, choice: str | None = None) -> list[Host]:
    """The host that was named, present or not; with no choice, every host that is present."""
    hosts: list[Host] = [ClaudeCode(home), OpenClaw(home)]
    return [host for host in hosts if (host.name == choice if choice else host.is_present())]
