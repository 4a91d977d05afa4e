"""What a project's build files say: its scripts, and which commands run its tests."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from functools import cache

from .shell.programs import RECIPE_FILES
from .shell.scripts import first_text, package_scripts

# In `first_run` and `then_run`, this stands for the test commands of the repository that a call touches.
TESTS = "the tests"

_LOCKFILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_RECIPE = re.compile(r"^@?(\w[\w.-]*)[^:=\n]*:(?!=)(.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_PROSE = re.compile(r"(?:#|\becho\b).*")  # `make help` names every target, and runs none.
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
    ("mvn test", ("pom.xml",), ""),
    ("./gradlew test", ("gradlew",), ""),
    ("gradle test", ("build.gradle", "build.gradle.kts"), ""),
    ("deno test", ("deno.json", "deno.jsonc"), ""),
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
    found = {f"{manager} run {name}": body for name, body in package_scripts(root).items()}
    for runner, files in RECIPE_FILES.items():
        text = first_text(root, files)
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
    if own and not called:  # The script hides its runner, which the agent may well start by itself.
        called = re.findall(r'"(vitest|jest|mocha)":', first_text(root, ["package.json"]))
        called += ["bun test"] if own[0].startswith("bun ") else []
    implied = [command for command, files, word in _IMPLIED if _holds(root, files, word)]
    if not own and not implied and any(glob.glob(f"{glob.escape(root)}/{each}") for each in _PYTHON_TESTS):
        return ["pytest", "python -m unittest"]
    return [*own, *wider, *called, *implied]


def _holds(root: str, files: Sequence[str], word: str) -> bool:
    present = (file for file in files if os.path.isfile(os.path.join(root, file)))
    return any(word in first_text(root, [file]) for file in present)
