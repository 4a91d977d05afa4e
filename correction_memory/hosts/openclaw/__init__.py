"""OpenClaw: its session keys, and its messages, which look the same in a hook and in the history."""

from __future__ import annotations

from ..payload import Json, object_at, objects_at, text_at

CHANNEL = "openclaw"
AGENTS = "AGENTS.md"
USER = "USER.md"
MEMORY = "MEMORY.md"

_SKILL_WRAPPER = "Use the following explicitly referenced skills for this request."
_RESET_PROMPT = "A new session was started via /new or /reset"
_TASK_OPENING = "[Subagent Task]\n\n"
_TASK_CLOSING = "\n\nBegin. Execute the assigned task to completion."


def is_subagent(session_key: str) -> bool:
    return "subagent" in _parts(session_key)


def is_scheduled(session_key: str) -> bool:
    return _parts(session_key)[:1] in (["cron"], ["hook"])


def is_group(session_key: str) -> bool:
    parts = _parts(session_key)
    return "group" in parts or "channel" in parts


def _parts(session_key: str) -> list[str]:
    """Splits a key such as `agent:main:telegram:group:-1001`, less the agent's id, which can be any word."""
    parts = session_key.lower().split(":")
    return parts[2:] if parts[0] == "agent" else parts


def owner_text(message: Json, session_key: str) -> str:
    """Returns the words that the owner typed, or "" if the message is anyone's or anything else."""
    if message.get("role") != "user" or object_at(message, "__openclaw").get("senderIsOwner") is not True:
        return ""
    if message.get("provenance") or is_subagent(session_key) or is_scheduled(session_key):
        return ""
    text = text_of(message)
    if text.startswith(_SKILL_WRAPPER):
        text = text.partition("\nUser request:\n")[2]
    return "" if _is_command(text) else text


def text_of(message: Json) -> str:
    parts = [text_at(part, "text") for part in objects_at(message, "content") if part.get("type") == "text"]
    return text_at(message, "content") or "\n".join(parts)


def task_in(prompt: str) -> str:
    """Returns a prompt without the words that the host wraps around a subagent's task."""
    if not prompt.startswith("[Subagent Context]"):
        return prompt
    return (prompt.partition(_TASK_OPENING)[2] or prompt).removesuffix(_TASK_CLOSING)


def channel_of(message: Json) -> str:
    """The terminal and the web interface name no channel."""
    return text_at(_transport(message), "channel") or CHANNEL


def sender_of(message: Json) -> str:
    return text_at(object_at(message, "__openclaw"), "senderId")


def received_as(message: Json) -> str:
    """Returns the id that the message had when it arrived, before the host expanded it."""
    run_id = text_at(message, "idempotencyKey").removesuffix(":user")
    return text_at(_transport(message), "messageId") or run_id


def _is_command(text: str) -> bool:
    """A path such as /etc/hosts is no command."""
    word = "".join(text[:200].split()[:1])
    return (word[:1] == "/" and "/" not in word[1:]) or text.startswith(_RESET_PROMPT)


def _transport(message: Json) -> Json:
    return object_at(object_at(message, "__openclaw"), "transport")
