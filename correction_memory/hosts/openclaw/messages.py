"""OpenClaw's transcript messages, which look the same in a hook and in the history."""

from __future__ import annotations

from typing import Any

from ..payload import object_at, text_at
from .session_keys import is_scheduled, is_subagent

CHANNEL = "openclaw"
_SKILL_WRAPPER = "Use the following explicitly referenced skills for this request."
_RESET_PROMPT = "A new session was started via /new or /reset"


def owner_text(message: dict[str, Any], session_key: str) -> str:
    """The words that the owner typed, or "" if the message is anyone's or anything else."""
    if message.get("role") != "user" or object_at(message, "__openclaw").get("senderIsOwner") is not True:
        return ""
    if message.get("provenance") or is_subagent(session_key) or is_scheduled(session_key):
        return ""
    text = text_of(message)
    if text.startswith(_SKILL_WRAPPER):
        text = text.partition("\nUser request:\n")[2]
    return "" if _is_command(text) else text


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content")
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text")
    return "\n".join(text for text in texts if isinstance(text, str))


def channel_of(message: dict[str, Any]) -> str:
    """The terminal and the web interface name no channel."""
    return text_at(_transport(message), "channel") or CHANNEL


def sender_of(message: dict[str, Any]) -> str:
    return text_at(object_at(message, "__openclaw"), "senderId")


def received_as(message: dict[str, Any]) -> str:
    """The id that the message had when it arrived, before the host expanded it."""
    run_id = text_at(message, "idempotencyKey").removesuffix(":user")
    return text_at(_transport(message), "messageId") or run_id


def _is_command(text: str) -> bool:
    """A path such as /etc/hosts is no command."""
    word = "".join(text[:200].split()[:1])
    return (word[:1] == "/" and "/" not in word[1:]) or text.startswith(_RESET_PROMPT)


def _transport(message: dict[str, Any]) -> dict[str, Any]:
    return object_at(object_at(message, "__openclaw"), "transport")
