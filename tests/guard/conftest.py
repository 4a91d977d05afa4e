import os
import shutil
import sys

import pytest

from tests.support.agents import AGENTS
from tests.support.repositories import Repository
from tests.support.seeding import tracker_line, write_rules

FILES = {
    "app.py": "x = 1\n",
    "README.md": "Shop\n",
    "vendor/lib.js": "let a = 1\n",
    ".gitignore": "*.log\nbuild/\n",
}
PYTEST = """#!/bin/sh
case "$*" in
*red*) printf '..F..\\n\\nFAILED test_a.py::test_b\\n=== 1 failed, 4 passed in 0.12s ===\\n'; exit 1;;
*none*) echo '=== no tests ran in 0.01s ==='; exit 5;;
*) printf 'test_a.py::handles 404 errors PASSED\\n\\n=== 5 passed in 0.12s ===\\n';;
esac
"""


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A repository to copy, and a `pytest` that fails if it is given `red` or `none`."""
    folder = tmp_path_factory.mktemp("template")
    repository = Repository(folder / "shop")
    repository.git("config", "user.name", "A")
    repository.git("config", "user.email", "a@example.com")
    repository.commit(FILES)
    (folder / "bin").mkdir()
    for name, script in {"pytest": PYTEST, "python3": f'#!/bin/sh\nexec "{sys.executable}" -S "$@"'}.items():
        (folder / "bin" / name).write_text(script)
        (folder / "bin" / name).chmod(0o755)
    return folder


@pytest.fixture
def shop(template, tmp_path, monkeypatch):
    if os.name == "nt":
        pytest.skip("The agent's commands are for a POSIX shell")
    monkeypatch.setenv("PATH", str(template / "bin"), prepend=os.pathsep)
    return shutil.copytree(template / "shop", tmp_path / "code" / "shop")


@pytest.fixture
def notes(template, shop):
    """Another repository, beside the shop."""
    return shutil.copytree(template / "shop", shop.with_name("notes"))


@pytest.fixture
def agent(request, home, shop, store):
    """It works in Claude Code, unless the test names other hosts."""
    return AGENTS[getattr(request, "param", "claude")](home, shop, store)


@pytest.fixture
def rule(workspace):
    def put(guard, wording="The rule", level="block", **fields):
        line = tracker_line(wording, id="abcd1", guards=[{"level": level, **guard}], **fields)
        write_rules(workspace, "global", line)

    return put
