"""The manual is true: its commands run, its links lead somewhere, and its tables match the code."""

import inspect
import json
import re
import shlex

import pytest
import tomli
import yaml

import correction_memory
from correction_memory.guard.kinds import KEYS as GUARD_KEYS
from correction_memory.hosts import HOSTS
from correction_memory.share import team_file
from correction_memory.store import records, settings_file
from correction_memory.store.settings import Settings
from tests.support import install_hosts
from tests.support.downloads import REPOSITORY
from tests.support.repositories import Repository

PAGES = {
    path.relative_to(REPOSITORY).as_posix(): path.read_text(encoding="utf-8")
    for path in [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}
STAND_INS = {
    "RULE": "R1",
    "TEXT": '"Always sort the imports"',
    "WORDS": "emoji",
    "AGENT": "coder",
    "ISSUE": '"Used var"',
    "CORRECTION": '"Use const"',
    "FILE": "rules.jsonl",
    "git@github.com:me/rules.git": "../remote.git",
}
# These change the machine or never end. tests/install, tests/doctor and tests/mcp run them.
RUN_ELSEWHERE = ("install", "doctor", "mcp")
GONE = ("sweep",)
FAILURE = re.compile(r"Nothing was|did not follow|Did you mean|hook failed|No guard has|No rule|There is no")


def blocks(language):
    return [block for page in PAGES.values() for block in re.findall(rf"(?s)```{language}\n(.*?)```", page)]


def spans(text):
    return re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text))


def table_rows(page, heading):
    """The rows of the tables under a heading, as lists of cells."""
    section = re.split(r"(?m)^#+ ", PAGES[page].partition(f"# {heading}\n")[2])[0]
    bodies = re.findall(r"\|---.*\n((?:\|.*\n)+)", section)
    assert bodies, f"{page} has no table under {heading}"
    return [[cell.strip() for cell in row[1:-1].split("|")] for body in bodies for row in body.splitlines()]


def first_column(page, heading):
    return [name for row in table_rows(page, heading) for name in spans(row[0])]


VERBS = first_column("docs/commands.md", "Commands")
SHOWN = [span for page in PAGES.values() for span in spans(page)]
SHOWN += [line for block in blocks("sh") for line in block.splitlines()]
SHOWN += [line[2:] for block in blocks("text") for line in block.splitlines() if line.startswith("> ")]
IN_TERMINAL = {
    *(line.partition(" ")[2] for line in SHOWN if line.startswith("correction-memory ")),
    *VERBS,
    *first_column("docs/commands.md", "In a terminal"),
}
IN_CHAT = {
    *(line for line in SHOWN if re.match(r"/(keep|reflect|allow)\b", line)),
    *(f"/reflect {verb}" for verb in VERBS),
}


@pytest.fixture
def user(cli, hooks, model, project):
    """Someone with a guarded rule R1, a second rule, two pending corrections, and one just noted."""
    model.configure("listener = false")
    model.answer("draft", {"rules": []})
    rule = {"line": 1, "rule": "Never run yarn", "phrase": "Never run", "guards": [{"command": "yarn"}]}
    model.answer("draft", {"rules": [rule]}, when="Never run `yarn`")
    repository = Repository(project)
    repository.commit({"CLAUDE.md": "- Never run `yarn`.\n", "src/api/app.py": ""})
    repository.git("init", "--bare", "../remote.git")
    (project / "guards.json").write_text('{"command": "yarn"}')
    hooks.start()
    cli("keep", "Use pnpm, not npm")
    cli("guard", "add", "R1", "--command", "npm", "--level", "block")
    cli("keep", "Never use emoji")
    cli("sync", "../remote.git")
    cli("export", "rules.jsonl")
    cli.propose("Write commit messages in German")
    pending = cli.propose("Keep functions short")
    hooks.type("no, use uv not pip")
    return {**STAND_INS, "ID": pending}


def filled_in(command, stand_ins):
    return " ".join(stand_ins.get(word, word) for word in command.split(" "))


@pytest.mark.parametrize("command", sorted(IN_TERMINAL))
def test_a_command_for_the_terminal_runs(cli, user, command):
    words = shlex.split(filled_in(command, user))
    if words[0] == "unshare":
        cli("share", "R1")
    if words[0] in RUN_ELSEWHERE:
        assert all(flag in cli(words[0], "--help").out for flag in words[1:])
    else:
        cli(*words, fails=words[0] in GONE)


@pytest.mark.parametrize("command", sorted(IN_CHAT))
def test_a_command_for_the_chat_is_carried_out(cli, hooks, user, command):
    if command.startswith("/allow"):
        hooks.bash("npm install zod")
    if "trust" in command or "unshare" in command:
        cli("share", "R1")
    if "undo" in command:
        hooks.type("/keep")
    if command.startswith("/reflect audit on"):
        hooks.type("/reflect audit")
    elif re.search(r" 1\b", command):
        hooks.type("/reflect")
    reply = hooks.type(filled_in(command, user))
    assert "correction-memory ran" in reply.context
    assert reply.message and not FAILURE.search(reply.message)


@pytest.mark.parametrize("page", ["README.md", "docs/first-ten-minutes.md"])
def test_a_transcript_is_what_happens(hooks, project, page):
    (project / "package.json").write_text('{"scripts": {"test": "vitest"}}')
    hooks.start()
    answer = ""
    for block in re.findall(r"(?s)```text\n(.*?)```", PAGES[page]):
        for line in block.splitlines():
            if line == "> /allow":
                hooks.bash("npm install zod")
            if line.startswith("> "):
                answer = hooks.type(line[2:]).message
            elif call := re.fullmatch(r"● Bash\((.*)\)", line):
                answer = hooks.bash(call[1]).output.get("permissionDecisionReason", "")
            elif not line.endswith(":"):
                assert all(part.strip() in answer for part in line.split("…")), answer


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]*))?\)", PAGES[page]):
        file = (REPOSITORY / page).parent / target if target else REPOSITORY / page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_every_command_is_in_the_reference(cli):
    listed = set(re.findall(r"(?m)^│ (\w+) ", cli("--help").out))
    assert len(listed) > 20
    named = {command.split()[0] for command in VERBS + first_column("docs/commands.md", "In a terminal")}
    assert listed <= named


@pytest.mark.parametrize("row", table_rows("docs/commands.md", "JSON"), ids=lambda row: row[0])
def test_the_json_has_its_keys(cli, user, row):
    printed = json.dumps(cli.json(*shlex.split(filled_in(spans(row[0])[0], user))))
    assert [key for key in spans(row[1]) if f'"{key}":' not in printed] == []


def test_the_functions_have_their_signatures():
    def written(function):
        signature = inspect.signature(function)
        plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        return function.__name__ + str(inspect.Signature(plain))

    public = (getattr(correction_memory, name) for name in correction_memory.__all__)
    assert set(first_column("docs/commands.md", "Python")) == set(
        map(written, filter(inspect.isfunction, public))
    )


def test_the_settings_have_their_defaults():
    rows = table_rows("docs/settings.md", "Settings")
    written = {spans(name)[0]: spans(default) for name, default, _ in rows}
    assert set(written) == set(settings_file.TYPES) == set(Settings.__annotations__)
    for name, default in written.items():
        actual = getattr(Settings, name)
        if default:
            assert tomli.loads(f"value = {default[0]}")["value"] == (list(actual) if actual == () else actual)
        else:
            assert not actual


def test_the_examples_of_files_are_valid():
    lines = [span for span in SHOWN if re.match(r"\w+ = ", span) and span.split()[0] in settings_file.TYPES]
    for text in [*blocks("toml"), *lines]:
        if text.startswith("[rules."):
            assert team_file.parse(text)
        else:
            assert settings_file.parse("settings", text.encode())[1] == []
    assert [records.from_line(json.loads(text))["status"] for text in blocks("json")] == ["approved"]
    [configuration, _] = map(yaml.safe_load, blocks("yaml"))
    shipped = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes())
    assert configuration["repos"][0]["hooks"] == [{"id": hook["id"]} for hook in shipped]


def test_every_key_is_documented():
    assert set(GUARD_KEYS) - {"level"} - set(spans(PAGES["docs/guards.md"])) == set()
    assert set(first_column("docs/guards.md", "Keys")) <= set(GUARD_KEYS)
    shown = {*json.loads(blocks("json")[0]), *first_column("docs/data.md", "A record")}
    assert shown == set(records.KEYS)


def test_the_hosts_are_those_that_are_tested():
    rows = {row[0]: row[1:] for row in table_rows("docs/hosts.md", "What each host can do")}
    assert rows["`--host`"] == [f"`{name}`" for name in HOSTS]
    assert set(rows["Tested version"]) <= {version for _, _, version, _ in install_hosts.HOSTS}


def test_the_architecture_names_files_that_exist():
    names = [span for span in spans(PAGES["docs/architecture.md"]) if re.fullmatch(r"[\w/]+(\.py|/)", span)]
    places = (REPOSITORY, REPOSITORY / "correction_memory")
    assert len(names) > 30
    assert [name for name in names if not any((place / name).exists() for place in places)] == []
