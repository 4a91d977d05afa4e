"""Agent names: how they compare, and how they become file names."""

from __future__ import annotations

GLOBAL = "global"
MAIN = "main"
GENERAL = "general"
MAX_NAME = 64

_UNSAFE = frozenset('%/\\:*?"<>|')
_DEVICES = frozenset(["con", "prn", "aux", "nul"] + [p + d for p in ("com", "lpt") for d in "123456789"])
_MAX_STEM_BYTES = 200


def plain_name(name: str | None) -> str | None:
    """The name as it is stored: no `@agent-`, and None for every agent."""
    name = (name or "").strip()
    if name[:7].lower() == "@agent-":
        name = name[7:]
    return name if name and name.casefold() != GLOBAL else None


def agent_key(name: str | None) -> str:
    """Equal for two spellings of one name."""
    key = (plain_name(name) or GLOBAL).casefold()
    if key.isascii():
        return key
    import unicodedata

    return unicodedata.normalize("NFC", key)  # macOS may hand file names back decomposed.


def file_stem(name: str | None) -> str:
    """Percent-encodes only what some file system would refuse or misread."""
    name = plain_name(name) or GLOBAL
    parts = [_encoded(c) if c in _UNSAFE or not c.isprintable() else c for c in name]
    if name[0] in ".-" or name.split(".")[0].strip().lower() in _DEVICES:
        parts[0] = _encoded(name[0])
    stem = "".join(parts)
    if len(stem.encode()) > _MAX_STEM_BYTES:
        from ..text.normalising import digest

        return f"{''.join(parts[:15])}~{digest(agent_key(name))}"
    return stem


def name_of_stem(stem: str) -> str | None:
    if "%" in stem:
        from urllib.parse import unquote

        stem = unquote(stem)
    return plain_name(stem)


def _encoded(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode("utf-8", "replace"))
