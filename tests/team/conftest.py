import subprocess

import pytest

TWO_RULES = """\
[rules.pnpm]
rule = "Use pnpm"
guards = [{command = "npm", level = "block"}]

[rules.tests]
rule = "Write the test first"
"""


@pytest.fixture
def file(project):
    path = project / ".corrections.toml"
    path.write_text(TWO_RULES)
    return path


@pytest.fixture
def trusted(cli, file):
    cli("trust", "--yes")
    return file


@pytest.fixture
def git(home):
    def git(folder, *arguments, check=True):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *map(str, arguments)]
        return subprocess.run(command, cwd=folder, check=check, capture_output=True).returncode

    return git
