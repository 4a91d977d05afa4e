"""What "the tests" or "the linter" is in a project, by its own build files."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ...store.jsonl import decode

_MAX_BYTES = 500_000
# A job, and the names that its script or target goes by.
_SCRIPT_NAMES = {
    "test": r"tests?(?:[:_-]\w+)?",
    "e2e": r"(?:test[:_-])?e2e",
    "lint": r"lint(?:[:_-]\w+)?",
    "typecheck": r"type[:_-]?check|check[:_-]types|types|tsc|mypy",
    "format": r"(?:format|fmt|prettier)(?:[:_-]\w+)?",
    "build": r"build",
    "serve": r"dev|serve",
    "deploy": r"deploy(?:[:_-]\w+)?",
    "migrate": r"(?:db[:_-])?migrate(?:[:_-]\w+)?",
}
_PYTHON_SETTINGS = "pyproject.toml setup.cfg tox.ini requirements-dev.txt requirements.txt"
# Files, a word that one of them must hold, and the jobs that this shows.
_TOOLS = (
    (_PYTHON_SETTINGS, "pytest", {"test": "pytest"}),
    ("pytest.ini conftest.py tests/conftest.py", "", {"test": "pytest"}),
    ("tox.ini", "testenv", {"test": "tox"}),
    ("manage.py", "django", {"test": "python manage.py test", "migrate": "python manage.py migrate"}),
    (_PYTHON_SETTINGS, "ruff", {"lint": "ruff check", "format": "ruff format"}),
    ("ruff.toml .ruff.toml", "", {"lint": "ruff check", "format": "ruff format"}),
    (_PYTHON_SETTINGS, "flake8", {"lint": "flake8"}),
    (_PYTHON_SETTINGS, "pylint", {"lint": "pylint"}),
    (_PYTHON_SETTINGS, "black", {"format": "black"}),
    (f"{_PYTHON_SETTINGS} mypy.ini", "mypy", {"typecheck": "mypy"}),
    (_PYTHON_SETTINGS, "pyright", {"typecheck": "pyright"}),
    ("alembic.ini", "", {"migrate": "alembic upgrade"}),
    ("tsconfig.json", "", {"typecheck": "tsc"}),
    ("Cargo.toml", "", {"test": "cargo test", "lint": "cargo clippy", "format": "cargo fmt"}),
    ("Cargo.toml", "", {"build": "cargo build", "typecheck": "cargo check"}),
    ("go.mod", "", {"test": "go test", "lint": "go vet", "format": "go fmt", "build": "go build"}),
    ("go.mod", "", {"lint": "golangci-lint run", "format": "gofmt"}),
    ("Gemfile", "rspec", {"test": "rspec"}),
    ("Gemfile", "rubocop", {"lint": "rubocop"}),
    ("composer.json", "phpunit", {"test": "phpunit"}),
    ("pom.xml", "", {"test": "mvn test", "build": "mvn package"}),
    ("gradlew", "", {"test": "./gradlew test", "build": "./gradlew build"}),
    ("mix.exs", "", {"test": "mix test", "format": "mix format"}),
    ("Package.swift", "", {"test": "swift test", "build": "swift build"}),
)
_LOCKFILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_RECIPE_FILES = {"make": "Makefile makefile GNUmakefile", "just": "justfile Justfile"}
_RECIPE = re.compile(r"^@?(\w[^:=\n]*):(?!=)(.*)", re.MULTILINE)
_OPEN_ENDED = re.compile(r"^(?:-?include|import|mod) |^[^\s#][^:=\n]*[%$][^=\n]*:|^%", re.MULTILINE)
ANY_SCRIPT = "*"  # Among the names, if the file may define more than it shows.
# What a script may call that does the same job when it is run directly.
_RUNNERS = {
    "test": "vitest|jest|mocha|ava|playwright test|pytest|go test|cargo test",
    "lint": "eslint|biome (?:check|lint)|oxlint|ruff check|flake8",
    "typecheck": "vue-tsc|tsc|mypy|pyright",
    "format": "prettier|biome format|ruff format|black",
}


class Toolchain:
    """Reads nothing until it is asked. A file that is missing or broken shows nothing."""

    def __init__(self, root: str | None) -> None:
        self._root = root

    @cached_property
    def jobs(self) -> dict[str, list[str]]:
        """The commands that do each job, the project's own first."""
        found: dict[str, list[str]] = {}
        for job, command in (*self._scripted(), *self._implied()):
            if command not in found.setdefault(job, []):
                found[job].append(command)
        return found

    @cached_property
    def scripts(self) -> dict[str, dict[str, str]]:
        """By runner, each script's name and what it calls. A runner without a file is left out."""
        found = {}
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            listed = json.loads(self._read("package.json") or "")["scripts"].items()
            manager = next((name for file, name in _LOCKFILES.items() if self._read(file) is not None), "npm")
            found[f"{manager} run"] = {name: str(body) for name, body in listed}
        for runner, files in _RECIPE_FILES.items():
            if text := next(filter(None, map(self._read, files.split())), ""):
                found[runner] = {
                    name: needs for names, needs in _RECIPE.findall(text) for name in names.split()
                }
                found[runner] |= {ANY_SCRIPT: ""} if _OPEN_ENDED.search(text) else {}
        return found

    def _scripted(self) -> Iterator[tuple[str, str]]:
        for job, names in _SCRIPT_NAMES.items():
            for runner, scripts in self.scripts.items():
                own = sorted(name for name in scripts if re.fullmatch(names, name))
                # `make check` runs the tests if it depends on them.
                wider = [
                    name for name, body in scripts.items() if job in _RUNNERS and {*own} & {*body.split()}
                ]
                yield from (
                    (job, f"{runner} {name}") for name in own + wider if re.fullmatch(r"[\w:.-]+", name)
                )
                for name in own if job in _RUNNERS else ():
                    yield from (
                        (job, called) for called in re.findall(rf"\b(?:{_RUNNERS[job]})\b", scripts[name])
                    )

    def _implied(self) -> Iterator[tuple[str, str]]:
        for files, word, jobs in _TOOLS:
            if any(text is not None and word in text for text in map(self._read, files.split())):
                yield from jobs.items()

    def _read(self, name: str) -> str | None:
        if self._root and os.path.isfile(path := os.path.join(self._root, name)):
            with suppress(OSError, ValueError), open(path, "rb") as file:
                return decode(file.read(_MAX_BYTES))
        return None
