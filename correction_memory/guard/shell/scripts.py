"""The code behind a project's own commands: the scripts of its package.json, and make's or just's recipes."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .invocation import UNKNOWN, Invocation, resolve
from .programs import RECIPE_FILES, SCRIPT_LISTS, SCRIPT_RUNNERS

RUNNERS = (*SCRIPT_RUNNERS, *SCRIPT_LISTS, *RECIPE_FILES)

_MAX_BYTES = 1 << 20
_FOLDER_FLAGS = ("--prefix", "--dir", "--cwd", "--directory", "-C")
_WORKSPACE_FLAGS = ("--workspace", "-w", "--filter", "-F")
_RECIPE = r"(?m)^@?([^\s#:=][^\n#:=]*)::?(?![:=])([^\n#;=]*)(?:#.*)?\n((?:[\t ].*\n|\n|#.*\n)*)"
_MAKE_VARIABLE = r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.*)$"


class Script(NamedTuple):
    folder: str
    commands: list[str]  # Each runs in a shell of its own.


def script_behind(run: Invocation) -> Script | None:
    names = run.operands if run.program in SCRIPT_LISTS else list(filter(None, [run.script]))
    if not names or run.cwd == UNKNOWN or run.is_dry:
        return None
    folder = resolve("/".join(_values(run, _FOLDER_FLAGS)) or ".", run.cwd)
    return _recipes(run, folder) if run.program in RECIPE_FILES else _package_scripts(run, names, folder)


def _values(run: Invocation, flags: tuple[str, ...]) -> list[str]:
    return [value for flag in flags for value in run.flags.get(flag, ())]


def _package_scripts(run: Invocation, names: list[str], folder: str) -> Script | None:
    while not os.path.isfile(f"{folder}/package.json"):
        if os.path.dirname(folder) == folder or os.path.exists(f"{folder}/.git"):
            return None
        folder = os.path.dirname(folder)
    workspaces = _values(run, _WORKSPACE_FLAGS)
    if run.wrapper and run.wrapper.command == "yarn workspace":
        workspaces = run.wrapper.operands[1:]
    if workspaces:
        folder = _workspace(folder, workspaces[0])
    bodies = package_scripts(folder) if folder else {}
    passed_on = run.words[run.words.index(run.script) + 1 :] if run.script in run.words else []
    arguments = shlex.join(word for word in passed_on if word != "--")
    commands = []
    for name in (name for name in bodies if any(fnmatchcase(name, wanted) for wanted in names)):
        commands += [bodies.get(f"pre{name}"), f"{bodies[name]} {arguments}", bodies.get(f"post{name}")]
    return Script(folder, list(filter(None, commands)))


def package_scripts(folder: str) -> dict[str, str]:
    scripts = _manifest(folder).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: body for name, body in scripts.items() if isinstance(body, str)}


def _workspace(root: str, name: str) -> str:
    if os.path.isfile(f"{root}/{name}/package.json"):
        return resolve(name, root)
    tops = [top for top in glob.glob(f"{glob.escape(root)}/*/") if not top.endswith("node_modules/")]
    for folder in [*tops, *(inner for top in tops for inner in glob.glob(f"{glob.escape(top)}*/"))]:
        own_name = str(_manifest(folder).get("name"))
        if name in (own_name, own_name.rpartition("/")[2]):
            return resolve(folder, root)
    return ""


def _manifest(folder: str) -> dict[str, Any]:
    try:
        manifest = json.loads(first_text(folder, ["package.json"]))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _recipes(run: Invocation, folder: str) -> Script:
    """Follows plain rules and variables only. Whatever else make would work out stays unknown."""
    names = _values(run, ("-f", "--file")) or RECIPE_FILES[run.program]
    text = first_text(folder, names).replace("\\\n", " ") + "\n"
    variables = {"MAKE": "make", **dict(re.findall(_MAKE_VARIABLE, text))}
    rules = {target: rule for rule in re.finditer(_RECIPE, text) for target in rule[1].split()}

    def expand(reference: re.Match[str]) -> str:
        value = variables.get(reference[1], "$") if reference[1] else "$"
        return value if "$" not in value or reference[0] == "$$" else UNKNOWN

    commands = []
    pending = list(run.operands)
    while pending:
        if rule := rules.pop(pending.pop(), None):
            pending += rule[2].split()
            recipe = [line.lstrip("\t @+-") for line in rule[3].split("\n") if line[:1].isspace()]
            commands += [re.sub(r"\$\$|\$[({]([^(){}]*)[)}]", expand, line) for line in recipe]
    return Script(folder, commands)


def first_text(folder: str, names: Sequence[str]) -> str:
    """Return the text of the first of these files that can be read."""
    for path in (resolve(name, folder) for name in names):
        if os.path.isfile(path):  # Opening a named pipe would hang.
            with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MAX_BYTES)
    return ""
