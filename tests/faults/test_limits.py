"""Each limit of docs/limits.md, far exceeded, in a process that is killed past a cap on memory or CPU."""

import json
import subprocess
import sys

import pytest

from tests.support.downloads import REPOSITORY

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
HUGE = object()  # Four gigabytes of zeros, which take no disk.
DEEP = "[" * 100_000
RECORD = '{"ts": "2026-01-01T00:00:00Z", "correction": "Use uv", "extra": %s}'
TEAM_RULES = "".join(f'[rules.r{n}]\ncorrection = "Use tool{n}"\n' for n in range(501))


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (700 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.truncate(4 << 30) if content is HUGE else file.write(content)
    return path


def run(command, given):
    with given.open("rb") as stdin:
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode in (0, 1), done.stderr
    assert len(done.stdout + done.stderr) < 20_000
    return done


def spec(**guard):
    return json.dumps(guard)


COMMANDS = {
    "wording": (f"log global x {'long-' * 500}", "in", "", "2,000"),
    "wording on stdin": ("propose -", "in", HUGE, "too long"),
    "agent": (f"log {'a' * 65} x Use-uv", "in", "", "64"),
    "paths": ("log global x Use-uv" + "".join(f" --paths p{n}/**" for n in range(21)), "in", "", "20 paths"),
    "import": ("import in", "in", HUGE, "64 MB"),
    "import on stdin": ("import -", "in", HUGE, "64 MB"),
    "imported record": ("import in", "in", RECORD % json.dumps("x" * 70_000), "64,000 bytes"),
    "imported nesting": ("import in", "in", RECORD % ("[" * 30 + "]" * 30), "nested"),
    "imported brackets": ("import in", "in", DEEP, "in"),
    "line of detect": ("detect --jsonl", "in", HUGE, "too long"),
    "line of listen": ("listen --jsonl", "in", HUGE, "too long"),
    "instruction file": ("audit CLAUDE.md", "CLAUDE.md", HUGE, "1 MB"),
    "audited rules": ("audit", "CLAUDE.md", "".join(f"- Never run `t{n}`\n" for n in range(2001)), "2,000"),
    "team file": ("trust --yes", ".corrections.toml", HUGE, "256 kB"),
    "team rules": ("trust --yes", ".corrections.toml", TEAM_RULES, "500 rules"),
    "team nesting": ("trust --yes", ".corrections.toml", f"a = {DEEP}", ".corrections.toml"),
    "settings": ("list", "../work space/correction-memory.toml", HUGE, "1 MB"),
    "settings' nesting": ("list", "../work space/correction-memory.toml", f"a = {DEEP}", "defaults"),
    "guard file": ("guard add ID --spec -", "in", HUGE, "1 MB"),
    "guard nesting": ("guard add ID --spec -", "in", DEEP, "JSON"),
    "guards": ("guard add ID --spec -", "in", json.dumps([{"command": "npm"}] * 51), "50 guards"),
    "guard text": ("guard add ID --spec -", "in", spec(text="x" * 2001), "2000"),
    "glob": ("guard add ID --spec -", "in", spec(path="{a,b}" * 40), "64 alternatives"),
}


@pytest.mark.parametrize("limit", COMMANDS)
def test_a_command_refuses_and_changes_nothing(cli, project, limit):
    words, name, content, message = COMMANDS[limit]
    rule = cli.log("Never use npm")
    before, given = cli.records(), write(project / name, content)
    done = run([sys.executable, "-m", "correction_memory", *words.replace("ID", rule).split()], given)
    given.unlink()
    assert message in done.stdout + done.stderr
    assert cli.records() == before


CALLS = {
    "characters": ("npm i " + "x" * 5_000_000, "2,000,000 characters"),
    "pipes": ("npm i" + " | cat" * 5000, "2,000 pipes"),
    "words": ("npm i" + " x" * 50_000, "10,000 words"),
    "nesting": ("echo " + "$(echo " * 500 + "npm i" + ")" * 500, "48 deep"),
    "wrappers": ("nice " * 500 + "npm i", "16 wrappers"),
}


def hook(event, project, payload):
    given = write(
        project / "in", payload if payload is HUGE else json.dumps({"cwd": str(project), **payload})
    )
    done = run(["sh", REPOSITORY / "hooks/launch.sh", "hook", event], given)
    assert done.returncode == 0
    return json.loads(done.stdout)


@pytest.mark.parametrize("limit", CALLS)
def test_the_user_is_asked_about_a_call_too_large_to_check(cli, hooks, project, limit):
    command, message = CALLS[limit]
    cli("guard", "add", cli.log("Never use npm"), "--command", "npm", "--yes")
    for _ in range(2):
        reply = hook("tool", project, {"tool_name": "Bash", "tool_input": {"command": command}})
        assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"
        assert message in reply["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_hook_refuses_what_is_too_long(hooks, project, cli):
    assert "64 MB" in hook("prompt", project, HUGE)["systemMessage"]
    for limit, prompt in [
        ("2,000", "remember: " + "never do x, " * 100_000),
        ("4,000", "/reflect approve " + "1 " * 100_000),
    ]:
        assert limit in hook("prompt", project, {"prompt": prompt})["systemMessage"]
    assert cli.records() == []
