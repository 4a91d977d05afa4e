"""Every host. To add one, give it a folder that meets `Host`, and a line here."""

from __future__ import annotations

from ..context import Host
from . import claude_code, codex, openclaw

# The first that fits is the default, and those with quick histories come first.
HOSTS: dict[str, Host] = {
    "claude": claude_code,
    "codex": codex,
    "openclaw": openclaw,
}
