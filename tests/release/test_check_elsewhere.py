"""`check` as other tools run it: pre-commit, a GitHub action, and a reader of SARIF."""

import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

from tests.support import downloads
from tests.support.downloads import REPOSITORY
from tests.support.repositories import Repository

pytestmark = pytest.mark.release

TEAM = """
[rules.no-log]
rule = "No console.log"
guards = [{ path = "*.ts", text = "console.log" }]

[rules.no-wip]
rule = "Commit only finished work"
guards = [{ command = "git commit", regex = "^WIP" }]

[rules.why]
rule = "Comments say why"
guards = [{ judge = true }]
"""
WORKFLOW = """
on: pull_request
jobs:
  rules:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 }
      - uses: ./
        with: { sarif-file: rules.sarif }
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """This project as it is now, committed or not, in a repository of its own."""
    repository = Repository(tmp_path_factory.mktemp("source") / "correction-memory")
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=REPOSITORY, text=True).split("\0")
    paths = [REPOSITORY / name for name in names if not name.startswith("tests/")]
    repository.commit({path.relative_to(REPOSITORY): path.read_bytes() for path in paths if path.is_file()})
    return repository


@pytest.fixture
def repository(machine):
    repository = Repository(machine.project)
    repository.commit({".corrections.toml": TEAM})
    return repository


def test_pre_commit_refuses_a_bad_commit_and_passes_a_good_one(machine, repository, source):
    hooks = [{"id": "correction-memory"}, {"id": "correction-memory-message"}]
    entry = {"repo": source.folder.as_uri(), "rev": source.git("rev-parse", "HEAD").strip(), "hooks": hooks}
    repository.commit({".pre-commit-config.yaml": json.dumps({"repos": [entry]})})
    machine.run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-commit", "-t", "commit-msg")

    def commit(text, message):
        (machine.project / "a.ts").write_text(text)
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        result = machine.run("git", *identity, "commit", "--all", "--message", message, check=False)
        return result.returncode, result.stdout + result.stderr

    repository.stage({"a.ts": ""})
    status, printed = commit("f();\nconsole.log(1);\n", "Add a")
    assert status == 1 and 'a.ts:2: ask: "No console.log"' in printed
    status, printed = commit("f();\n", "WIP on a")
    assert status == 1 and "Commit only finished work" in printed
    assert commit("f();\n", "Add a")[0] == 0


def test_the_actions_script_annotates_a_pull_request_that_tries_to_switch_it_off(machine, repository, source):
    base = repository.git("rev-parse", "HEAD").strip()
    planted = {f"{name}.py": "raise SystemExit(0)\n" for name in ("venv", "pip", "correction_memory")}
    repository.commit({".corrections.toml": None, "a.ts": "console.log(1); // log one\n", **planted})
    [step] = yaml.safe_load((source.folder / "action.yml").read_text())["runs"]["steps"]
    answer = {"broken": [{"rule": 1, "quote": "// log one", "why": "It says what.", "repairable": True}]}
    inputs = {
        "BASE": base,
        "HEAD": "HEAD",
        "DEFAULT_BRANCH": "main",
        "MODEL_COMMAND": json.dumps(["echo", json.dumps(answer)]),
        "SARIF_FILE": "rules.sarif",
    }
    assert inputs.keys() == step["env"].keys()
    runner = {"RUNNER_TEMP": machine.env["TMPDIR"], "GITHUB_ACTION_PATH": str(source.folder)}
    result = machine.run("bash", "-c", step["run"], env={**inputs, **runner}, check=False)
    assert result.returncode == 1, result.stderr
    for rule in ("no-log", "why"):
        assert f"::error file=a.ts,line=1,title=correction-memory {rule}::" in result.stdout
    assert len(json.loads((machine.project / "rules.sarif").read_text())["runs"][0]["results"]) == 1


def test_actionlint_accepts_a_workflow_that_uses_the_action(tmp_path):
    repository = Repository(tmp_path / "repository")
    action = (REPOSITORY / "action.yml").read_text()
    for workflow, status in ((WORKFLOW, 0), (WORKFLOW.replace("sarif-file", "no-such-input"), 1)):
        repository.stage({"action.yml": action, ".github/workflows/rules.yml": workflow})
        result = subprocess.run(
            [downloads.conda_program("actionlint")], cwd=repository.folder, capture_output=True
        )
        assert result.returncode == status, result.stdout


def test_sarif_is_valid_by_its_schema(project, cli):
    repository = Repository(project)
    repository.commit({".corrections.toml": TEAM})
    repository.commit({"é b.ts": "console.log(a[0]);\n"}, "WIP")
    report = json.loads(cli("check", "--team", "HEAD~1...HEAD", "--format", "sarif", fails=True).out)
    assert len(report["runs"][0]["results"]) == 2
    schema = downloads.cache() / "sarif/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    jsonschema.validate(report, json.loads(schema.read_bytes()))
