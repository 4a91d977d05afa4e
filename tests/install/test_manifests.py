"""Facts that have to be written in more than one file."""

import json

import pytest
import tomli

from correction_memory import entry
from correction_memory.setup import bundle, environment
from correction_memory.store.cache import RELEASE
from tests.support.downloads import REPOSITORY, REQUIREMENTS

PYPROJECT = tomli.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))


def manifest(name):
    return json.loads((REPOSITORY / name).read_bytes())


def test_one_version_everywhere():
    manifests = [*REPOSITORY.glob("*.json"), *REPOSITORY.glob(".*plugin/plugin.json")]
    versions = {json.loads(file.read_bytes())["version"] for file in manifests}
    assert len(manifests) >= 5 and versions == {PYPROJECT["project"]["version"]} == {RELEASE}


def test_the_two_plugin_manifests_are_equal():
    assert manifest("plugin.json") == manifest(".claude-plugin/plugin.json")


def test_openclaw_manifests_name_files_that_exist():
    named = manifest("package.json")["openclaw"]["extensions"] + manifest("openclaw.plugin.json")["skills"]
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("requirements.txt", PYPROJECT["project"]["dependencies"]),
        ("requirements-mcp.txt", PYPROJECT["project"]["optional-dependencies"]["mcp"]),
    ],
)
def test_requirements_equal_pyproject(name, expected):
    lines = (REQUIREMENTS / name).read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == expected


def test_the_wheel_is_told_to_carry_the_whole_bundle():
    included = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert included == {name: f"correction_memory/_bundle/{name}" for name in bundle.HOST_FILES}


def test_a_hook_can_find_every_dependency():
    """Hook tests run in this process, where all of them are found anyway."""
    assert entry._DEPENDENCIES.issuperset(environment.required_modules(str(REPOSITORY)))
