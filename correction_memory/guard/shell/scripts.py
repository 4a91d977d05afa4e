"""A project's own commands: the scripts of its package.json, its recipes and tasks, and its tests."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ...text import files
from ..globs import folder_holding
from .invocation import UNKNOWN, Invocation, resolve
from .programs import RECIPE_FILES, SCRIPT_LISTS, SCRIPT_RUNNERS, TASK_FILES
from .tasks import Task, read_tasks

RUNNERS = (*SCRIPT_RUNNERS, *SCRIPT_LISTS, *RECIPE_FILES, *TASK_FILES)
# In `first_run` and `then_run`, this stands for the test commands of the repository that a call touches.
TESTS = "the tests"
AGENTS_WORKTREE = r"/(?:\.worktrees|\.claude/worktrees)/[^/]+"

_MAX_BYTES = 1 << 20
_WORKSPACE_FLAGS = ("--workspace", "-w", "--filter", "-F")
_RECIPE = r"(?m)^@?([^\s#:=][^\n#:=]*)::?(?![:=])([^\n#;=]*)(?:[#;].*)?\n((?:[\t ].*\n|\n|#.*\n)*)"
_MAKE_VARIABLE = r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.*)$"
_LOCKFILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PROSE = re.compile(r"(?:#|\becho\b).*")  # `make help` names every target, and runs none.
_NO_RUN = re.compile(r"""\becho [^&;]*|\btest +(?:-\w |[!"$])""")  # The second is the shell's own `test`.
_TEST_SCRIPT = re.compile(r"tests?(?:[:_-]\w+)?")
_RUNNER = re.compile(r"\b(?:vitest|jest|mocha|ava|playwright test|pytest|(?:go|cargo|bun|deno) test)\b")
_PYTHON_TESTS = ("test_*.py", "test*/test_*.py")
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt")
# A test command, the files that can show it, and a word that one of them must hold.
_IMPLIED = (
    ("pytest", _PYTHON_SETTINGS, "pytest"),
    ("pytest", ("pytest.ini", "conftest.py", "tests/conftest.py"), ""),
    ("tox", ("tox.ini",), "testenv"),
    ("python manage.py test", ("manage.py",), "django"),
    ("cargo test", ("Cargo.toml",), ""),
    ("go test", ("go.mod",), ""),
    ("rspec", ("Gemfile",), "rspec"),
    ("phpunit", ("composer.json",), "phpunit"),
    ("./mvnw test", ("mvnw",), ""),
    ("mvn test", ("pom.xml",), ""),
    ("./gradlew test", ("gradlew",), ""),
    ("gradle test", ("build.gradle", "build.gradle.kts"), ""),
    ("deno test", ("deno.json", "deno.jsonc"), ""),
    ("mix test", ("mix.exs",), ""),
    ("swift test", ("Package.swift",), ""),
    ("dotnet test", ("global.json", "Directory.Build.props"), ""),
)


class Script(NamedTuple):
    folder: str
    commands: list[str]  # Each runs in a shell of its own.


def script_behind(run: Invocation) -> Script | None:
    names = run.operands if run.program in SCRIPT_LISTS else list(filter(None, [run.script]))
    if not names or run.folder == UNKNOWN or run.is_dry:
        return None
    folder = _on_disk(run.folder)
    script: Script | None
    if run.program in RECIPE_FILES:
        script = _recipes(run, folder)
    elif run.program in TASK_FILES:
        script = _tasks(run, folder)
    else:
        script = _package_scripts(run, folder, names)
    return script._replace(folder=run.folder) if script and folder != run.folder else script


def _on_disk(folder: str) -> str:
    """An agent's worktree is gone when its session is replayed. The checkout around it has like scripts."""
    return folder if os.path.isdir(folder) else re.sub(AGENTS_WORKTREE, "", folder)


def working_folders(run: Invocation) -> list[str]:
    """Returns the packages that a run picks, as `npm install -w api` does, or else its own folder."""
    names = _workspace_names(run) if run.program in SCRIPT_RUNNERS else []
    if not names or UNKNOWN in run.folder or run.has_any("--workspaces", "--include-workspace-root"):
        return [run.folder]
    root = folder_holding(run.folder, "package.json", ".git")
    folders = [_workspace(root, name) for name in names] if root else []
    return folders if folders and all(folders) else [run.folder]


def _workspace_names(run: Invocation) -> list[str]:
    if run.wrapper and run.wrapper.command == "yarn workspace":
        return run.wrapper.operands[1:]
    return run.operands[1:2] if run.command == "yarn workspace" else _values(run, _WORKSPACE_FLAGS)


def _values(run: Invocation, flags: tuple[str, ...]) -> list[str]:
    return [value for flag in flags for value in run.flags.get(flag, ())]


def _package_scripts(run: Invocation, start: str, names: list[str]) -> Script | None:
    if not (folder := folder_holding(start, "package.json", ".git")):
        return None
    if workspaces := _workspace_names(run):
        folder = _workspace(folder, workspaces[0])
    bodies = _scripts_in(folder) if folder else {}
    passed_on = run.words[run.words.index(run.script) + 1 :] if run.script in run.words else []
    arguments = shlex.join(word for word in passed_on if word != "--")
    commands = []
    for name in (name for name in bodies if any(fnmatchcase(name, wanted) for wanted in names)):
        commands += [bodies.get(f"pre{name}"), f"{bodies[name]} {arguments}", bodies.get(f"post{name}")]
    return Script(folder, list(filter(None, commands)))


def _scripts_in(folder: str) -> dict[str, str]:
    scripts = _manifest(folder).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: body for name, body in scripts.items() if isinstance(body, str)}


def _workspace(root: str, name: str) -> str:
    if os.path.isfile(f"{root}/{name}/package.json"):
        return resolve(name, root)
    tops = [top for top in glob.glob(f"{glob.escape(root)}/*/") if not top.endswith("node_modules/")]
    folders = [*tops, *(inner for top in tops for inner in glob.glob(f"{glob.escape(top)}*/"))]
    by_name = {str(_manifest(folder).get("name")): folder for folder in reversed(folders)}
    by_short_name = {own.rpartition("/")[2]: folder for own, folder in by_name.items()}
    folder = by_name.get(name) or by_short_name.get(name)
    return resolve(folder, root) if folder else ""


def _manifest(folder: str) -> dict[str, Any]:
    return _parsed_manifest(folder, files.stamp(os.path.join(folder, "package.json")))


@lru_cache(maxsize=256)
def _parsed_manifest(folder: str, _stamp: object) -> dict[str, Any]:
    try:
        manifest = json.loads(first_text(folder, ["package.json"]))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _recipes(run: Invocation, folder: str) -> Script:
    """Follows plain rules and variables only. Whatever else make would work out stays unknown."""
    names = _values(run, ("-f", "--file")) or RECIPE_FILES[run.program]
    text = _recipe_text(folder, names)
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


def _recipe_text(folder: str, names: Sequence[str]) -> str:
    return first_text(folder, names).replace("\\\n", " ") + "\n"


def _tasks(run: Invocation, start: str) -> Script | None:
    names = _values(run, ("-t", "--taskfile")) or TASK_FILES[run.program]
    if not (folder := folder_holding(start, *names, ".git")):
        return None
    tasks = _tasks_in(folder, run.program, names)
    commands = []
    pending = (run.script or "").split()
    while pending:
        if task := tasks.pop(pending.pop(), None):
            pending += task.needs
            commands += task.commands
    return Script(folder, commands)


def _tasks_in(folder: str, runner: str, names: Sequence[str]) -> dict[str, Task]:
    text = first_text(folder, names)
    return dict(read_tasks(text, runner)) if text else {}


def resolve_runs(wanted: Sequence[str], root: str | None) -> list[str]:
    """Returns a guard's required runs, with "the tests" replaced by the commands of the project at `root`."""
    tests = _test_commands(root) if root and TESTS in wanted else []
    resolved = (tests if command == TESTS else [command] for command in wanted)
    return list(dict.fromkeys(command for commands in resolved for command in commands))


def project_commands(root: str) -> dict[str, str]:
    """Maps each script's command, such as `pnpm run lint`, to what it calls."""
    locked = (name for file, name in _LOCKFILES.items() if os.path.isfile(os.path.join(root, file)))
    manager = next(locked, "npm")
    found = {f"{manager} run {name}": body for name, body in _scripts_in(root).items()}
    for runner, names in RECIPE_FILES.items():
        for targets, needed, recipe in re.findall(_RECIPE, _PROSE.sub("", _recipe_text(root, names))):
            if name := re.match(r"\w[\w.-]*", targets):
                found[f"{runner} {name[0]}"] = " ".join(f"{needed} {recipe}".split())
    for runner, prefix in (("mise", "mise run"), ("task", "task")):
        for task_name, task in _tasks_in(root, runner, TASK_FILES[runner]).items():
            found[f"{prefix} {task_name}"] = " && ".join([*task.needs, *task.commands])
    return found


@cache
def _test_commands(root: str) -> list[str]:
    root = _on_disk(root)
    listed = project_commands(root)
    own = sorted(command for command in listed if _TEST_SCRIPT.fullmatch(command.split()[-1]))
    names = {command.split()[-1] for command in own}
    # `make check` runs the tests if it depends on them.
    wider = [command for command, body in listed.items() if names.intersection(_NO_RUN.sub("", body).split())]
    called = [runner for command in own for runner in _RUNNER.findall(listed[command])]
    if own and not called:  # The script hides its runner, which the agent may well start by itself.
        called = re.findall(r'"(vitest|jest|mocha)":', first_text(root, ["package.json"]))
        called += ["bun test"] if own[0].startswith("bun ") else []
    implied = [command for command, signs, word in _IMPLIED if _holds(root, signs, word)]
    if not own and not implied and any(glob.glob(f"{glob.escape(root)}/{each}") for each in _PYTHON_TESTS):
        return ["pytest", "python -m unittest"]
    return [*own, *wider, *called, *implied]


def _holds(root: str, names: Sequence[str], word: str) -> bool:
    present = (file for file in names if os.path.isfile(os.path.join(root, file)))
    return any(word in first_text(root, [file]) for file in present)


def first_text(folder: str, names: Sequence[str]) -> str:
    """Return the text of the first of these files that can be read."""
    for path in (resolve(name, folder) for name in names):
        if os.path.isfile(path):  # Opening a named pipe would hang.
            with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MAX_BYTES)
    return ""
