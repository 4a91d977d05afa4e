"""PowerShell, respelt as the shell code that runs the same programs and writes the same files."""

from __future__ import annotations

import re
import shlex

from .programs import CMDLET_ALIASES, CMDLETS

_TOKEN = r"""(?sx)(?P<skip><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*|`\r?\n)
    |@(?P<quote>['"])\r?\n(?P<here>.*?)(?:\r?\n(?P=quote)@|\Z)
    |'(?P<single>(?:[^']|'')*)'?
    |"(?P<double>(?:[^"`]|`.|"")*)"?
    |(?P<operator>&&|\|\||\||[\d*]?>>?(?:&\d)?)
    |\$[eE]nv:(?P<variable>\w+)[ \t]*=[ \t]*
    |(?P<end>[;\n{}()&]|[$@][({]|\$[\w:]+[ \t]*\+?=)
    |(?P<bare>(?:`.|[^\s'"`;{}()&|>])+)"""
_HOME = r"(?i)^\$(?:home|env:userprofile|env:home)\b"
_FLAGS = {"recurse": "-r", "force": "-f", "append": "-a", "whatif": "--dry-run"}
_VALUED = (
    "value",
    "inputobject",
    "destination",
    "encoding",
    "itemtype",
    "erroraction",
    "filter",
    "exclude",
    "pattern",
)


def as_bash(script: str) -> str:
    """Blocks and brackets become separators: every command in them counts as run."""
    pieces: list[str] = []
    starts = True
    end = -1
    for token in re.finditer(_TOKEN, script):
        kind = token.lastgroup
        text = token[kind or 0]
        if kind == "variable":
            pieces.append(f" export {text}=" if starts else f" ; export {text}=")
            starts = False
            end = token.end()
        elif kind == "end":
            pieces += [] if starts else [" ;"]
            starts = True
        elif kind == "operator":
            pieces.append(" " + text.lstrip("*"))
            starts = ">" not in text
        elif kind != "skip":
            word = text.replace("`", "").replace("\\", "/") if kind == "bare" else text
            if kind != "single" and re.match(_HOME, word):
                word = re.sub(_HOME, "~", word).replace("\\", "/")
            if starts and kind == "bare":
                word = CMDLET_ALIASES.get(word.lower(), word if "/" in word else word.lower())
            quoted = shlex.quote(word.replace("`n", "\n") if kind == "double" else word)
            # A string by itself is printed, unless the call operator stands before it.
            is_called = "&" in script[max(0, token.start() - 2) : token.start()]
            is_printed = starts and kind != "bare" and not is_called
            opening = " echo " if is_printed else "" if token.start() == end else " "
            pieces.append(opening + (f"'{word}'" if starts and quoted == word else quoted))
            starts = False
            end = token.end()
    return "".join(pieces)


def from_cmdlet(words: list[str]) -> tuple[list[str], str | None]:
    """Returns the words of the program that does the same, and the text that it was given to write."""
    cmdlet = words[0].lower()
    if cmdlet not in CMDLETS:
        return words, None
    flags = ["-a"] if cmdlet == "add-content" else []
    operands: list[str] = []
    named = {}
    arguments = iter(words[1:])
    for word in arguments:
        name = word[1:].lower().partition(":")[0]
        if not word.startswith("-") or not name:
            is_list = CMDLETS[cmdlet] in ("rm", "cat")
            operands += filter(None, word.split(",")) if is_list else [word]
        elif name in _VALUED:
            named[name] = next(arguments, "")
        else:
            short = [flag for full, flag in _FLAGS.items() if full.startswith(name)]
            flags += short or ([word] if set(name) <= set("rf") else [])
    program = CMDLETS[cmdlet]
    text = named.get("value", named.get("inputobject"))
    if program == "tee" and operands[1:]:
        text = operands[1]
        operands = operands[:1]
    if "pattern" in named:
        flags += ["-e", named["pattern"]]
    return [program, *flags, *operands, *filter(None, [named.get("destination")])], text
