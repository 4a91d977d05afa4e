"""OpenClaw's transcript messages, which look the same in a hook and in the history."""

from __future__ import annotations

from .session_keys import is_scheduled, is_subagent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CHANNEL = "openclaw"
_SKILL_WRAPPER = "Use the following explicitly referenced skills for this request."
# What the host sends in the owner's name for a command or a skill.
_EXPANSIONS = ('Use the "', "A new session was started via ", "[Subagent Context]")


def owner_text(message: dict[str, Any], session_key: str) -> str:
    """The words that the owner typed, or "" if the message is anyone's or anything else."""
    if message.get("role") != "user" or _field(message, "__openclaw").get("senderIsOwner") is not True:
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
    channel = _field(_field(message, "__openclaw"), "transport").get("channel")
    return channel if channel and isinstance(channel, str) else CHANNEL


def _is_command(text: str) -> bool:
    word = "".join(text[:200].split()[:1])
    is_slash_command = word[:1] == "/" and "/" not in word[1:]
    first_line = text[:200].partition("\n")[0]
    is_skill = first_line.startswith(_EXPANSIONS[0]) and first_line.endswith(" skill for this request.")
    return is_slash_command or is_skill or text.startswith(_EXPANSIONS[1:])


def _field(fields: dict[str, Any], key: str) -> dict[str, Any]:
    value = fields.get(key)
    return value if isinstance(value, dict) else {}
