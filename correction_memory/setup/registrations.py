"""The hosts that an install, an uninstall or `doctor` deals with."""

from __future__ import annotations

from ..context import Registration
from ..hosts.registry import HOSTS

HOST_CHOICES = (*HOSTS, "none")


def chosen_hosts(home: str, choice: str | None = None) -> list[Registration]:
    """The host that was named, present or not; with no choice, every host that is present."""
    hosts = (host.registration(home) for host in HOSTS.values())
    return [host for host in hosts if (host.name == choice if choice else host.is_present())]


def none_found(home: str) -> str:
    *titles, last = (host.registration(home).title for host in HOSTS.values())
    return f"none of {', '.join(titles)} and {last} was found"
