"""Whether the user typed a prompt. The host fires one hook for everybody's text, and seldom says whose."""

from __future__ import annotations

from ...text import files
from .event import Event
from .scheduled import is_scheduled

_AGENTS_SHELL = "CORRECTION_MEMORY_AGENT_SESSION"
_PRINT_MODE = "sdk-cli"
_DRIVEN_BY_PROGRAMS = ("sdk-", "mcp", "claude-code-github-action")


def is_typed(event: Event) -> bool:
    """By the host's signals. Whose text is wrapped inside the prompt is for `own_words` to say."""
    if not has_user(event) or event.text("agent_id") or event.text("source") not in ("", "user", "sdk"):
        return False

    return not is_scheduled(event, event.text("prompt"))


def has_user(event: Event) -> bool:
    """False in a session that a program or another agent drives. `claude -p` is the user's own."""
    environ = event.context.environ
    if environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1":
        return True
    if event.context.is_under_other_host or environ.get(_AGENTS_SHELL, _mark(event)) != _mark(event):
        return False
    return not is_program(environ.get("CLAUDE_CODE_ENTRYPOINT"))


def is_program(entrypoint: object) -> bool:
    return entrypoint != _PRINT_MODE and str(entrypoint).startswith(_DRIVEN_BY_PROGRAMS)


def mark_agents_shell(event: Event) -> None:
    """Nothing else tells a `claude -p` that this session's agent runs from one that the user runs."""
    if path := event.context.environ.get("CLAUDE_ENV_FILE"):
        try:
            files.append(path, f"export {_AGENTS_SHELL}={_mark(event)}\n".encode(), durable=False)
        except OSError:
            pass


def _mark(event: Event) -> str:
    return "".join(filter(str.isalnum, event.text("session_id")))
