"""What a session key, such as `agent:main:telegram:group:-1001`, says about its conversation."""

from __future__ import annotations


def is_subagent(session_key: str) -> bool:
    return "subagent" in _parts(session_key)


def is_scheduled(session_key: str) -> bool:
    return _parts(session_key)[:1] in (["cron"], ["hook"])


def is_group(session_key: str) -> bool:
    parts = _parts(session_key)
    return "group" in parts or "channel" in parts


def _parts(session_key: str) -> list[str]:
    """Less the agent's id, which could be any word."""
    parts = session_key.lower().split(":")
    return parts[2:] if parts[0] == "agent" else parts
