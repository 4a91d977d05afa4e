"""What a project's build files say: its scripts, and which commands run its tests."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from functools import cache

# In `first_run` and `then_run`, this stands for the test commands of the repository that a call touches.
TESTS = "the tests"

_MAX_BYTES = 500_000
_LOCKFILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_RECIPE_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_RECIPE = re.compile(r"^@?(\w[\w.-]*)[^:=\n]*:(?!=)(.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_PROSE = re.compile(r"(?:#|\becho\b).*")  # `make help` names every target, and runs none.
_TEST_SCRIPT = re.compile(r"tests?(?:[:_-]\w+)?")
_RUNNER = re.compile(r"\b(?:vitest|jest|mocha|ava|playwright test|pytest|(?:go|cargo|bun|deno) test)\b")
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
    ("mvn test", ("pom.xml",), ""),
    ("./gradlew test", ("gradlew",), ""),
    ("mix test", ("mix.exs",), ""),
    ("swift test", ("Package.swift",), ""),
    ("dotnet test", ("global.json", "Directory.Build.props"), ""),
)


def resolve_runs(wanted: Sequence[str], root: str | None) -> list[str]:
    """Return a guard's required runs, with "the tests" replaced by the commands of the project at `root`."""
    commands: list[str] = []
    for command in wanted:
        if command != TESTS:
            commands.append(command)
        elif root:
            commands += _test_commands(root)
    return list(dict.fromkeys(commands))


def scripts(root: str) -> dict[str, str]:
    """Map each script's command, such as `pnpm run lint`, to what it calls."""
    locked = (name for file, name in _LOCKFILES.items() if os.path.isfile(os.path.join(root, file)))
    manager = next(locked, "npm")
    try:
        listed = json.loads(_read(root, "package.json") or "")["scripts"]
        found = {f"{manager} run {name}": str(body) for name, body in listed.items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        found = {}
    for runner, files in _RECIPE_FILES.items():
        text = next(filter(None, (_read(root, file) for file in files)), "")
        for name, body in _RECIPE.findall(_PROSE.sub("", text)):
            found[f"{runner} {name}"] = " ".join(body.split())
    return found


@cache
def _test_commands(root: str) -> list[str]:
    listed = scripts(root)
    own = sorted(command for command in listed if _TEST_SCRIPT.fullmatch(command.split()[-1]))
    names = {command.split()[-1] for command in own}
    # `make check` runs the tests if it depends on them.
    wider = [command for command, body in listed.items() if names.intersection(body.split())]
    called = [runner for command in own for runner in _RUNNER.findall(listed[command])]
    implied = [command for command, files, word in _IMPLIED if _holds(root, files, word)]
    return [*own, *wider, *called, *implied]


def _holds(root: str, files: Sequence[str], word: str) -> bool:
    texts = (_read(root, file) for file in files)
    return any(text is not None and word in text for text in texts)


def _read(root: str, name: str) -> str | None:
    path = os.path.join(root, name)
    if not os.path.isfile(path):  # Opening a named pipe would hang.
        return None
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return None
