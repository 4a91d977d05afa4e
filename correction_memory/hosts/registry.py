"""Every host. To add one, give it a folder that meets `Host`, and a line here."""

from __future__ import annotations

from . import claude_code, codex, openclaw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..app.context import Host

# The first that fits is the default, and those with quick histories come first.
HOSTS: dict[str, Host] = {
    "claude": claude_code,
    "codex": codex,
    "openclaw": openclaw,
}
