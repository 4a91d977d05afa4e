"""PowerShell, respelt as the shell code that runs the same programs and writes the same files."""

from __future__ import annotations

import re
import shlex

from .programs import CMDLET_ALIASES, CMDLETS

_TOKEN = re.compile(
    r"""(?P<skip><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*|`\r?\n)
    |@(?P<quote>['"])\r?\n(?P<here>.*?)(?:\r?\n(?P=quote)@|\Z)
    |'(?P<single>(?:[^']|'')*)'?
    |"(?P<double>(?:[^"`]|`.|"")*)"?
    |(?P<operator>&&|\|\||\||[\d*]?>>?(?:&\d)?)
    |(?P<end>[;\n{}()&]|[$@][({]|\$[\w:]+[ \t]*\+?=)
    |(?P<bare>(?:`.|[^\s'"`;{}()&|>])+)""",
    re.VERBOSE | re.DOTALL,
)
_FLAGS = {"recurse": "-r", "force": "-f", "append": "-a", "whatif": "--dry-run"}
_VALUED = ("value", "inputobject", "destination", "encoding", "itemtype", "erroraction", "filter", "exclude")


def as_bash(script: str) -> str:
    """Blocks and brackets become separators: every command in them counts as run."""
    pieces: list[str] = []
    starts, end = True, -1
    for token in _TOKEN.finditer(script):
        kind, text = token.lastgroup, token[token.lastgroup or 0]
        if kind == "end":
            pieces += [] if starts else [" ;"]
            starts = True
        elif kind == "operator":
            pieces.append(" " + text.lstrip("*"))
            starts = ">" not in text
        elif kind != "skip":
            word = text.replace("`", "").replace("\\", "/") if kind == "bare" else text
            if starts and kind == "bare":
                word = CMDLET_ALIASES.get(word.lower(), word if "/" in word else word.lower())
            quoted = shlex.quote(word.replace("`n", "\n") if kind == "double" else word)
            # A string by itself is printed, unless the call operator stands before it.
            is_printed = starts and kind != "bare" and not script[max(0, token.start() - 2) :][:2].count("&")
            opening = " echo " if is_printed else "" if token.start() == end else " "
            pieces.append(opening + (f"'{word}'" if starts and quoted == word else quoted))
            starts, end = False, token.end()
    return "".join(pieces)


def from_cmdlet(words: list[str]) -> tuple[list[str], str | None]:
    """The words of the program that does the same, and the text that the command was given to write."""
    cmdlet = words[0].lower()
    if cmdlet not in CMDLETS:
        return words, None
    flags, operands, named = ["-a"] if cmdlet == "add-content" else [], [], {}
    arguments = iter(words[1:])
    for word in arguments:
        name = word[1:].lower().partition(":")[0]
        if not word.startswith("-") or not name:
            operands.append(word)
        elif name in _VALUED:
            named[name] = next(arguments, "")
        else:
            short = [flag for full, flag in _FLAGS.items() if full.startswith(name)]
            flags += short or ([word] if set(name) <= set("rf") else [])
    program, text = CMDLETS[cmdlet], named.get("value", named.get("inputobject"))
    if program == "tee" and operands[1:]:
        operands, text = operands[:1], operands[1]
    return [program, *flags, *operands, *filter(None, [named.get("destination")])], text
