import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.guard.call import ToolCall
from correction_memory.guard.check import violates
from correction_memory.guard.drafting import draft_guards, spec_page, suits
from correction_memory.guard.spec import read_guards

NPM = {"command": "npm", "except": ["npm view", "npm info", "npm whoami", "npm ls", "npm --version"]}
PIP = {"command": "pip", "except": ["pip list", "pip show"]}
COMMIT = {"command": "git commit", "unless_asked": ["commit", "提交"]}
PUSH = {"command": "git push", "unless_asked": ["push", "推送"]}
NOT_IN_DOCUMENTS = {"path": "*", "except": ["*.md", "*.mdx", "*.rst"]}
ANY_CODE = {"path": "*", "except": ["*.md", "*.mdx", "*.rst", "*.txt"]}
TESTS, LINTER = ["pnpm run test", "vitest"], ["pnpm run lint", "eslint"]

COMMANDS = {
    "prefer rg over grep": ["grep"],
    "use python3, not python": ["python"],
    "use `uv pip install` rather than `pip install`": ["pip install"],
    "don't use yarn, use pnpm or bun": ["yarn"],
    "use git push --force-with-lease, not git push --force": ["git push --force"],
    "Never run `git push --force` (use `--force-with-lease`)": ["git push --force"],
    "never use --force with git push": ["git push --force"],
    "never run prisma migrate reset": ["prisma migrate reset"],
    "never run `./nuke --all`": ["./nuke --all"],
    "never run make clean": ["make clean"],
    "do not run npm run dev, it is already running": ["npm run dev"],
    "Don't start the dev server": ["pnpm run dev"],
    "never use git add -A or git add .": ["git add -A", "git add ."],
    "never run git add -A.": ["git add -A"],
    "never use `git checkout --`": ["git checkout --"],
    "never run docker compose down -v": ["docker compose down -v"],
    "don’t force push": ["git push --force"],
    "never use --no-verify": ["git commit --no-verify", "git push --no-verify"],
    "Don't use `git rebase`, `git reset --hard`, or `git clean`": [
        "git rebase",
        "git reset --hard",
        "git clean",
    ],
    "Never use grep, find or cat - there are tools for that": ["grep", "find", "cat"],
    "why are you using yarn?? we have pnpm": ["yarn"],
    "Never use yarn instead of pnpm": ["yarn"],
    "Avoid using `pip install` instead of `uv add`": ["pip install"],
    "NEVER use `--no-verify` when committing.": ["git commit --no-verify", "git push --no-verify"],
    "we moved off poetry": ["poetry"],
    "I told you not to use sed -i to edit files": ["sed -i"],
    "`git gc` is slow, don't run it": ["git gc"],
    "`sudo` is forbidden": ["sudo"],
    "Use uv for all Python package management": ["pip install", "poetry"],
    "不要运行 git reset --hard": ["git reset --hard"],
    "别用pip install，用uv add": ["pip install"],
    "禁止强制推送": ["git push --force"],
}
GUARDS = {
    **dict.fromkeys(
        [
            "use pnpm, not npm",
            "Use pnpm instead of npm.",
            "use pnpm not npm in this repo",
            "**Never use** npm",
            "_never_ use `npm`",
            "nevr use npm",
            "stop using npm",
            "用pnpm，不要用npm",
            "用 pnpm 而不是 npm",
            "用pnpm代替npm",
        ],
        (NPM,),
    ),
    "don't use npm or yarn": [NPM, {"command": "yarn"}],
    "always use pnpm": [NPM, {"command": "yarn"}],
    "Use conda only. Do not use pip.": [PIP],
    "Use `uv run pytest`, not `pytest`": [{"command": "pytest", "except_via": "uv run"}],
    "ALWAYS use `uv run` instead of `python`": [{"command": "python", "except_via": "uv run"}],
    "Run `make a` before committing to catch errors": [{"command": "git commit", "first_run": ["make a"]}],
    "We use pnpm as our package manager": [NPM, {"command": "yarn"}],
    "docker compose, not docker-compose": [{"command": "docker-compose", "regex": r"^\S*docker-compose"}],
    "never git restore, it throws away my changes": [
        {"command": "git restore", "except": ["git restore --staged"]},
        {"command": "git restore --staged --worktree"},
    ],
    "always pass --noEmit to tsc": [{"command": "tsc", "lacks": "--noEmit"}],
    "never push to main": [{"command": "git push", "branch": "main"}],
    "不要直接 push 到 main": [{"command": "git push", "branch": "main"}],
    "NEVER commit or push directly to `main`": [
        {"command": "git commit", "branch": "main"},
        {"command": "git push", "branch": "main"},
    ],
    "never git push without asking": [PUSH],
    "push 之前先问我": [PUSH],
    "Ask me before you commit or push": [COMMIT, PUSH],
    "dont comit withuot asking me": [COMMIT],
    "Ask before pushing, even when CI is green": [PUSH],
    "only push once the tests pass": [{"command": "git push", "first_run": TESTS}],
    "Builds drift - run `make a` whenever you edit Go code": [{"path": "*.go", "then_run": ["make a"]}],
    "Every change to a.ts has to be reflected in b.md": [{"path": "a.ts", "then_edit": ["b.md"]}],
    "never call drop_table on the postgres mcp": [{"tool": "mcp__*postgres*drop_table"}],
    "always reply in Chinese": [
        {"reply": True, "lacks": "[一-鿿]", "unless_asked": ["English", "英文", "英语"]}
    ],
    "Only commit when I ask you to": [COMMIT],
    "Always run the tests before committing": [{"command": "git commit", "first_run": TESTS}],
    "提交之前先跑测试": [{"command": "git commit", "first_run": TESTS}],
    "never push without running the linter first": [{"command": "git push", "first_run": LINTER}],
    "Before pushing, run `make a && make b`": [
        {"command": "git push", "first_run": ["make a"]},
        {"command": "git push", "first_run": ["make b"]},
    ],
    "Always run the linter after making changes": [{**ANY_CODE, "then_run": LINTER}],
    "dont tell me its done until you have run the tests": [{**ANY_CODE, "then_run": TESTS}],
    "If you change schema.prisma, run npx prisma generate": [
        {"path": "schema.prisma", "then_run": ["prisma generate"]}
    ],
    "Update API.md whenever you change anything in src/": [{"path": "src/**", "then_edit": ["API.md"]}],
    "Keep a.md and b.md in sync": [
        {"path": "a.md", "then_edit": ["b.md"]},
        {"path": "b.md", "then_edit": ["a.md"]},
    ],
    "don't modify files in src/generated/ by hand": [{"path": "src/generated/**"}],
    "Files in `gen/` are auto-generated - do not edit them": [{"path": "gen/**"}],
    "CHANGELOG.md is generated. Never edit it.": [{"path": "CHANGELOG.md"}],
    "do not edit the vendor directory": [{"path": "vendor/**"}],
    "never edit `.env`": [{"path": ".env"}],
    "不要修改dist/目录": [{"path": "dist/**"}],
    "no new .js files, we write TypeScript": [{"path": "*.js", "new": True}],
    "use the logger instead of console.log": [{"text": "console.log", **NOT_IN_DOCUMENTS}],
    "never add console.log in src/": [{"text": "console.log", "path": "src/**"}],
    "no debugger. it's fine in scripts/": [
        {"regex": r"\bdebugger\b", "path": "*", "except": ["*.md", "*.mdx", "*.rst", "scripts/**"]}
    ],
    "never use eval()": [{"regex": r"(?<![\w.])eval\(", **NOT_IN_DOCUMENTS}],
    "no em dashes in commit messages": [{"command": "git commit", "regex": "—"}],
    "Don't use the WebFetch tool": [{"tool": "WebFetch"}],
    "never use the Jira MCP server": [{"tool": "mcp__*jira*"}],
    'stop saying "great question"': [{"reply": True, "regex": r"(?i)\bgreat question\b"}],
}
DECLINED = [
    "use tabs, not spaces",
    "use Postgres, not MySQL",
    "use Next.js, not Vue.js",
    "use black, not white",
    "don't make assumptions",
    "never run the tests in parallel",
    "don't run the tests after every change",
    "no need to run the tests before committing",
    "you can push without asking",
    "never edit comments",
    "Never modify existing migrations",
    "don't use git for large files",
    "never use npm or yarn in the api package",
    "never use npm unless pnpm is missing",
    "On Windows, never use rm",
    "never force push; on your own branch it's fine",
    "never commit or log secrets",
    "don't forget to run npm test",
    "Run `npm test` to run the tests",
    "don't stop docker",
    "never skip pytest",
    "the problem is not npm",
    "there is no git here",
    "脚本要能识别npm",
    "no, npm",
    "no npm is fine",
    "don't change user.name",
    "不要用中文回答",
    "don't use git to store videos",
    "you don't need to run pytest",
    "be sure not to forget the tests",
    "不要忘记运行npm test",
    # Each of these would stop what it asks for.
    "use npm ci, not npm",
    "never use npm. npm ci is fine",
    "never edit src/, edit src/schema.ts",
    "use console.logger, not console.log",
    "用npm ci，不要用npm",
]


@pytest.fixture
def root(tmp_path):
    scripts = {"test": "vitest run", "lint": "eslint .", "dev": "vite"}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    (tmp_path / "pnpm-lock.yaml").touch()
    return str(tmp_path)


@pytest.mark.parametrize("rule", COMMANDS)
def test_forbidden_commands(rule, root):
    assert draft_guards(rule, root=root) == ([{"command": command} for command in COMMANDS[rule]], [])


@pytest.mark.parametrize("rule", GUARDS)
def test_every_kind_of_guard(rule, root):
    assert draft_guards(rule, root=root) == (list(GUARDS[rule]), [])


@pytest.mark.parametrize("rule", DECLINED)
def test_it_declines_rather_than_guesses(rule, root):
    assert draft_guards(rule, root=root) == ([], [rule])


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("Never commit or deploy without my approval", ["deploy"]),
        ("never use sudo, and always explain your changes", ["and always explain your changes"]),
        ("run the linter and the smoke suite before committing", ["the smoke suite"]),
    ],
)
def test_a_draft_says_what_it_leaves(rule, left, root):
    draft = draft_guards(rule, root=root)
    assert draft.guards
    assert draft.uncovered == left


def test_the_issue_can_name_what_is_replaced():
    assert draft_guards("use pnpm", "used npm").guards == [NPM]
    assert not draft_guards("use pnpm").guards
    assert not draft_guards("use npm ci", "npm").guards
    assert not draft_guards("write shorter messages", "git").guards


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (
            {"Makefile": "test:\n\tgo test\ncheck: lint test\n", "go.mod": ""},
            ["make test", "make check", "go test"],
        ),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, ["pytest"]),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, ["npm run test", "jest"]),
        ({"package.json": '{"scripts": [', "Cargo.toml": ""}, ["cargo test"]),
        ({"package.json": "[]"}, None),
        ({}, None),
    ],
)
def test_the_tests_are_the_projects_own(tmp_path, files, commands):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    guards = draft_guards("run the tests before you commit", root=str(tmp_path)).guards
    assert guards == ([{"command": "git commit", "first_run": commands}] if commands else [])


def test_a_guard_does_not_suit_a_rule_that_asks_for_what_it_stops():
    assert suits({"command": "npm"}, "use pnpm, not npm")
    assert not suits({"command": "npm"}, "use npm, not pnpm")


def test_the_page_for_a_model_ends_with_the_projects_commands(root):
    assert "- test: `pnpm run test`, `vitest`" in spec_page(root)
    assert "None was found" in spec_page(None)


OPENINGS = ["Never run", "**DO NOT** run", "dont run", "- please stop running", "不要运行"]
WORDS = " ".join([*COMMANDS, *GUARDS, *DECLINED]).split() + list("`'\"|(\\{")


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_no_draft_stops_a_command_that_its_rule_never_names(words):
    guards = draft_guards(f"never {words}").guards
    assert not any(
        violates({"level": "ask", **guard}, ToolCall("ls -l && pwd", cwd="/p")) for guard in guards
    )


@given(st.sampled_from([c for commands in COMMANDS.values() for c in commands]), st.sampled_from(OPENINGS))
def test_a_draft_stops_the_command_that_its_rule_forbids(command, opening):
    guards = draft_guards(f"{opening} `{command}`").guards
    assert any(
        violates({"level": "ask", **guard}, ToolCall(f"cd a && {command}", cwd="/p")) for guard in guards
    )


def test_the_examples_on_the_page_are_sound():
    examples = re.findall(r"`(\[\{.*\}\])`", spec_page(None))
    assert len(examples) > 10
    for example in examples:
        read_guards(json.loads(example))


def test_a_mistake_is_not_read_as_an_order():
    assert draft_guards("Common mistakes: using `pip install` instead of `uv add`").guards == []
