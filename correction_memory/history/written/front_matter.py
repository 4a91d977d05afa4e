"""The YAML at the top of a rule file."""

from __future__ import annotations

import json
import re
from typing import Any

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)", re.DOTALL)
# Cursor and hookify write these unquoted, where YAML would take `*.ts` for an alias and `[a-z]+` for a list.
_VERBATIM = re.compile(
    r"^([ \t]*(?:- +)?(?:globs|paths|pattern|description):[ \t]+|[ \t]*- +(?=[*{]))(\S.*?)[ \t]*$", re.M
)
_YAML_OWN = re.compile(r"""\[\s*(?:["'].*)?\]?|[|>][+-]?|'.*'|null""")


def split(text: str) -> tuple[dict[str, Any], str]:
    """The keys, and the body with its line numbers kept. Raises ValueError for YAML that cannot be read."""
    block = _BLOCK.match(text)
    if not block or not re.match(
        r"(?:\s*#.*\n)*\s*(?:[\w-]+:|$)", block[1] or ""
    ):  # Or it is a ruled-off section.
        return {}, text
    import yaml  # Reviews run inside hooks, and most files have no front matter.

    try:
        keys = yaml.load(_VERBATIM.sub(_quoted, block[1] or ""), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 2}" if mark else ""
        raise ValueError(
            f"its front matter is not YAML{place}: {getattr(error, 'problem', 'unreadable')}"
        ) from None
    return keys if isinstance(keys, dict) else {}, "\n" * block[0].count("\n") + text[block.end() :]


def globs_of(keys: dict[str, Any]) -> list[str]:
    """Claude Code's `paths` or Cursor's `globs`, as a list or with commas between them."""
    given = keys.get("paths") or (keys.get("alwaysApply") != "true" and keys.get("globs")) or []
    items = [item for item in (given if isinstance(given, list) else [given]) if isinstance(item, str)]
    if isinstance(given, str) and given.startswith("[") and given.endswith("]"):
        items = [given[1:-1]]
    globs = (glob.strip(" \"'") for item in items for glob in re.split(r",(?![^{]*\})", item))
    return [glob for glob in globs if glob not in ("", "null")]


def _quoted(found: re.Match[str]) -> str:
    value = found[2]
    if _YAML_OWN.fullmatch(value) and not ("pattern:" in found[1] and value[0] == "["):
        return found[0]
    is_quoted = len(value) > 1 and value[0] == value[-1] == '"'
    return found[1] + json.dumps(value[1:-1] if is_quoted else value, ensure_ascii=False)
