import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.guard.call import ToolCall
from correction_memory.guard.check import violates
from correction_memory.guard.drafting import literal_guards, spec_page, stops_recommended
from correction_memory.guard.kinds import read_guards
from correction_memory.guard.shell.scripts import TESTS, resolve_runs

NPM = {"command": "npm", "except": ["npm view", "npm info", "npm whoami", "npm ls", "npm --version"]}
TESTS_FIRST = [{"command": "git commit", "first_run": [TESTS]}]

COMMANDS = {
    "use python3, not python": ["python"],
    "use `uv pip install` rather than `pip install`": ["pip install"],
    "don't use yarn, use pnpm": ["yarn"],
    "use git push --force-with-lease, not git push --force": ["git push --force"],
    "Never run `git push --force` (use `--force-with-lease`)": ["git push --force"],
    "never run prisma migrate reset": ["prisma migrate reset"],
    "never run `./nuke --all`": ["./nuke --all"],
    "never run make clean": ["make clean"],
    "do not run npm run dev": ["npm run dev"],
    "never use git add -A or git add .": ["git add -A", "git add ."],
    "never run git add -A.": ["git add -A"],
    "don’t force push": ["git push --force"],
    "Don't use `git rebase`, `git gc`, or `git clean`": ["git rebase", "git gc", "git clean"],
    "不要运行 git reset --hard": ["git reset --hard"],
    "别用pip install，用uv add": ["pip install"],
}
GUARDS = {
    "use pnpm, not npm": [NPM],
    "Use pnpm instead of npm.": [NPM],
    "use pnpm not npm in this repo": [NPM],
    "**Never use** npm": [NPM],
    "stop using npm": [NPM],
    "用pnpm，不要用npm": [NPM],
    "don't use npm or yarn": [NPM, {"command": "yarn"}],
    "Use `uv run pytest`, not `pytest`": [{"command": "pytest", "except_via": "uv run"}],
    "never push to main": [{"command": "git push", "branch": "main"}],
    "Always run the tests before committing": TESTS_FIRST,
    "always run the tests before you commit": TESTS_FIRST,
    "提交之前先跑测试": TESTS_FIRST,
    "Run `go vet ./...` before every push.": [{"command": "git push", "first_run": ["go vet"]}],
    "Before pushing, run `make a && make b`": [
        {"command": "git push", "first_run": ["make a"]},
        {"command": "git push", "first_run": ["make b"]},
    ],
    "don't modify files in src/generated/ by hand": [{"path": "src/generated/**"}],
    "never edit `.env`": [{"path": ".env"}],
    "不要修改dist/目录": [{"path": "dist/**"}],
}
DECLINED = [
    "use tabs, not spaces",
    "use black, not white",
    "don't make assumptions",
    "never run the tests in parallel",
    "no need to run the tests before committing",
    "never edit comments",
    "don't change user.name",
    "don't use git for large files",
    "never use npm or yarn in the api package",
    "never use npm unless pnpm is missing",
    "On Windows, never use rm",
    "never force push; on your own branch it's fine",
    "never edit `vendor/`, except its README",
    "Run the tests before you commit, if you changed code",
    "Common mistakes: use npm instead of pnpm",
    "Use `throw` in `loadConfig`, never `console.warn`.",
    "Use `readAll()` rather than `readOne()`.",
    "Never use `any`",
    "Don't change Next.js",
    "Never touch `.length`",
    "Never modify `req.params.*`",
    "Never run `DROP TABLE`",
    "Never run `git reset --hard ...`",
    "Never run `ls | wc`",
    # Each of these would stop what it asks for.
    "use npm ci, not npm",
    "never use npm. npm ci is fine",
]


@pytest.fixture
def root(project):
    scripts = {"test": "vitest run", "lint": "eslint ."}
    (project / "package.json").write_text(json.dumps({"scripts": scripts}))
    (project / "pnpm-lock.yaml").touch()
    return str(project)


@pytest.mark.parametrize("rule", COMMANDS)
def test_banned_commands(rule):
    assert literal_guards(rule, None) == [{"command": command} for command in COMMANDS[rule]]


@pytest.mark.parametrize("rule", GUARDS)
def test_every_literal_form(rule):
    assert literal_guards(rule, None) == GUARDS[rule]


@pytest.mark.parametrize("rule", DECLINED)
def test_it_declines_rather_than_guesses(rule):
    assert literal_guards(rule, None) == []


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (
            {"Makefile": "test:\n\tgo test\ncheck: lint test\nhelp:\n\t@echo make test\n"},
            ["make test", "make check", "go test"],
        ),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, ["pytest"]),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, ["npm run test", "jest"]),
        ({"package.json": '{"scripts": [', "Cargo.toml": ""}, ["cargo test"]),
        ({"package.json": "[]"}, []),
        (
            {"mise.toml": '[tasks]\ntest = "go test ./..."\nci = { depends = ["lint", "test"] }'},
            ["mise run test", "mise run ci", "go test"],
        ),
        ({"Taskfile.yml": "tasks:\n  test:\n    cmds: [pytest -q]"}, ["task test", "pytest"]),
        (
            {"Taskfile.yml": "tasks:\n  test: tox\n  help: echo Try task test\n  env: test -f .env"},
            ["task test"],
        ),
        ({"mise.toml": "[tasks", "Taskfile.yml": "tasks: [a"}, []),
        ({"mise.toml": "tasks = 1", "Taskfile.yml": "- tasks"}, []),
    ],
)
def test_the_tests_are_the_projects_own(tmp_path, files, commands):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert resolve_runs([TESTS], str(tmp_path)) == commands
    assert literal_guards("run the tests before you commit", str(tmp_path)) == (
        TESTS_FIRST if commands else []
    )


def test_a_guard_may_not_stop_what_its_rule_recommends():
    assert not stops_recommended({"command": "npm"}, "use pnpm, not npm")
    assert stops_recommended({"command": "npm"}, "use npm, not pnpm")


WORDS = " ".join([*COMMANDS, *GUARDS, *DECLINED]).split() + list("`'\"|(\\{")


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_no_draft_stops_a_command_that_its_rule_never_names(words):
    guards = literal_guards(f"never {words}", None)
    assert not any(
        violates({"level": "ask", **guard}, ToolCall("du -s && pwd", cwd="/p")) for guard in guards
    )


def test_the_examples_on_the_page_are_sound():
    examples = re.findall(r"`(\[\{.*\}\])`", spec_page(None))
    assert len(examples) > 10
    for example in examples:
        read_guards(json.loads(example))


def drafted(cli, wording, *scope, fails=False):
    rule_id = cli.propose(wording, *scope)
    cli("approve", rule_id)
    return cli("guard", "add", rule_id, "--yes", fails=fails).err


def answer(guards, **fields):
    return {"rules": [{"line": 1, "rule": "", "phrase": "", "guards": guards, **fields}]}


def test_a_model_drafts_from_the_rule_and_the_projects_scripts(cli, root, model, hooks):
    model.answer("draft", answer([{"command": "docker push", "level": "block"}]))
    drafted(cli, "Keep the registry out of it", "--project")
    [question] = model.asked("draft")
    assert question.rstrip().endswith("1: Keep the registry out of it")
    assert "`pnpm run lint`: eslint ." in question
    assert cli.json("guard", "list")[0]["guard"] == {"level": "ask", "command": "docker push"}


def test_a_rule_for_everywhere_is_drafted_without_this_projects_scripts(cli, root, model):
    model.answer("draft", answer([{"command": "docker push"}]))
    drafted(cli, "Keep the registry out of it", "--everywhere")
    assert "pnpm run lint" not in model.asked("draft")[0]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (answer([{"comand": "docker"}]), "not valid"),
        (answer([{"command": "docker"}], phrase="words from elsewhere"), "not in that line"),
        (answer([{"command": "podman"}]), "what the rule recommends"),
        ("I cannot help with that.", "no usable answer"),
        ({"rules": ["x", 1]}, "wrong form"),
    ],
)
def test_a_bad_draft_is_refused_with_its_cause(cli, project, model, given, cause):
    model.answer("draft", given)
    assert cause in drafted(cli, "Use podman for every image", fails=True)


def test_a_rule_with_no_literal_guard_is_offered_to_the_judge(cli, project, model):
    model.answer("draft", answer([]))
    assert "costs a model call for each turn" in drafted(cli, "Use podman for every image")


def test_with_no_model_an_exception_is_declined_with_the_flags_to_give(cli, project):
    assert "--except" in drafted(cli, "never use npm, except in the docs folder", fails=True)


def test_a_project_with_no_test_command_is_told_so(cli, project):
    assert "No command that runs" in drafted(cli, "always run the tests before you commit", fails=True)


def test_a_rule_with_ignored_words_gets_only_a_literal_guard(cli, project, model):
    model.configure("ignore_patterns = ['zebra']")
    drafted(cli, "Never run `deploy zebra`")
    assert cli.json("guard", "list")[0]["guard"]["command"] == "deploy zebra"
    assert "ignore_patterns" in drafted(cli, "Keep zebra out of the registry", fails=True)
    assert not model.questions


@pytest.mark.parametrize(
    ("wording", "stopped", "wanted"),
    [
        ("Use uv, not python", "sudo python x.py", "uv run python x.py"),
        ("Always use uv, never pip or python", "uv run pip install x", "uv run python x.py"),
        ("Use Poetry instead of pytest", "uv run pytest", "poetry run pytest"),
        ("Never use pytest, use hatch", "pytest", "hatch run pytest"),
        ("Use npx, not prisma", "prisma format", "npx prisma format"),
        ("Use pnpm instead of jest", "npx jest", "pnpm jest"),
        ("Never run prisma migrate reset, use pnpm", "pnpm prisma migrate reset", "pnpm prisma format"),
        ("Use `pnpm unit`, not jest", "pnpm jest", "pnpm unit"),
        ("Use rg instead of grep", "make help | grep a", "make help"),
        ("Never run `scp`", "make deploy", "make help"),
    ],
)
def test_a_literal_guard_lets_the_wanted_tool_and_the_projects_scripts_work(
    cli, project, hooks, wording, stopped, wanted
):
    (project / "Makefile").write_text("help:\n\t@grep : Makefile\ndeploy:\n\tscp a b:\n")
    drafted(cli, wording)
    assert hooks.bash(stopped).output["permissionDecision"] == "ask"
    assert "permissionDecision" not in hooks.bash(wanted).output
