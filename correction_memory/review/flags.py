"""The flags of `/reflect`. Phones turn `--` into a dash, so that counts too."""

from __future__ import annotations

import difflib
import re
from dataclasses import replace
from typing import Any

from ..errors import InvalidInputError
from .queue import Query

_SWITCHES: dict[str, dict[str, Any]] = {
    "all": {"everything": True},
    "dedupe": {"dedupe": True},
    "project": {"place": "project"},
    "scan-history": {},  # Carried out before the list is made.
}
_NAMES = ("agent", "target", "page")
_FLAG = re.compile(
    rf"""\s*(?:--|—|–)(?:(?P<switch>{"|".join(_SWITCHES)})|(?P<name>{"|".join(_NAMES)})(?:=|\s+)"""
    r"""(?P<value>"[^"]*"|'[^']*'|[^\s-]\S*))(?!\S)"""
)
WORDS = tuple(f"--{name}" for name in (*_SWITCHES, *_NAMES))


def is_listing(arguments: str) -> bool:
    return not arguments or arguments.startswith(("-", "—", "–"))


def parse_flags(arguments: str) -> Query:
    query, position = Query(), 0
    while rest := arguments[position:].strip():
        flag = _FLAG.match(arguments, position)
        if not flag or (flag["name"] == "page" and not re.fullmatch(r"[1-9]\d{0,5}", flag["value"])):
            nearest = difflib.get_close_matches(word := rest.split()[0], WORDS, n=1, cutoff=0.7)
            hint = f"Did you mean `{nearest[0]}`? " if nearest and nearest != [word] else ""
            raise InvalidInputError(
                f"I did not follow {rest[:40]!r}. {hint}The flags are --agent NAME, --target TYPE, "
                "--project, --all, --dedupe, --page N and --scan-history."
            )
        if flag["switch"]:
            query = replace(query, **_SWITCHES[flag["switch"]])
        else:
            value: Any = int(flag["value"]) if flag["name"] == "page" else flag["value"].strip("\"'")
            query = replace(query, **{flag["name"]: value})
        position = flag.end()
    return query
