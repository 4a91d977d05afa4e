import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.guard.check import validate
from correction_memory.guard.draft import draft

COMMANDS = {
    "use pnpm, not npm": "npm",
    "Use pnpm instead of npm.": "npm",
    "use pnpm not npm in this repo": "npm",
    "prefer rg over grep": "grep",
    "use python3, not python": "python",
    "use `uv pip install` rather than `pip install`": "pip install",
    "use uv instead of pip for Python packages": "pip",
    "don't use yarn, use pnpm": "yarn",
    "use git push --force-with-lease, not git push --force": "git push --force",
    "Never run terraform apply": "terraform apply",
    "never run prisma migrate reset": "prisma migrate reset",
    "never run `./nuke --all`": "./nuke --all",
    "never run rm -rf": "rm -rf",
    "never run make clean": "make clean",
    "do not run npm run dev, it is already running": "npm run dev",
    "never use git add .": "git add .",
    "never run git add -A.": "git add -A",
    "never run docker compose down -v": "docker compose down -v",
    "never run git push --force without asking": "git push --force",
    "don’t force push": "git push --force",
    "never force-push to main": "git push --force main",
    "never push directly to main": "git push main",
    "never use npm or yarn!": "npm",
    "stop using npm": "npm",
    "never use --no-verify": "git commit --no-verify",
    "用pnpm，不要用npm": "npm",
    "用 pnpm 而不是 npm": "npm",
    "用pnpm代替npm": "npm",
    "不要运行 git reset --hard": "git reset --hard",
    "别用pip install，用uv add": "pip install",
    "禁止强制推送": "git push --force",
}
OTHERS = {
    "never edit dist/": {"path": "dist/**"},
    "don't modify files in src/generated/ by hand": {"path": "src/generated/**"},
    "never touch package-lock.json": {"path": "package-lock.json"},
    "do not edit the vendor directory": {"path": "vendor/**"},
    "never edit `.env`": {"path": ".env"},
    "不要修改dist/目录": {"path": "dist/**"},
    "no console.log": {"text": "console.log"},
    "use the logger instead of console.log": {"text": "console.log"},
    "no console.log statements": {"text": "console.log"},
    "never add console.log in src/": {"text": "console.log", "path": "src/**"},
    "don't use `@ts-ignore`": {"text": "@ts-ignore"},
    "never use eval()": {"regex": r"(?<![\w.])eval\("},
    "no !important": {"text": "!important"},
    "不要用console.log": {"text": "console.log"},
}
UNCLEAR = [
    "use const instead of var",
    "use `const`, not `var`",
    "use tabs, not spaces",
    "use Postgres, not MySQL",
    "use Next.js, not Vue.js",
    "use black, not white",
    "don't make assumptions",
    "never run the tests in parallel",
    "never edit comments",
    "don't use git for large files",
    "never use npm in the api package",
    "never use npm unless pnpm is missing",
    "don't forget to run npm test",
    "don't stop docker",
    "never skip pytest",
    "the problem is not npm",
    "stop docker",
    "there is no git here",
    "脚本要能识别npm",
    "no, npm",
    "no npm is fine",
    "don't change user.name",
    "no console.log in tests",
    "always use pnpm",
    "用中文回答，不要用英文",
    "不要忘记运行npm test",
    "",
]
SELF_DEFEATING = [
    "use npm ci, not npm",
    "never edit src/, edit src/schema.ts",
    "use console.logger, not console.log",
    "用npm ci，不要用npm",
]


@pytest.mark.parametrize("rule", COMMANDS)
def test_a_forbidden_command(rule):
    assert draft(rule) == {"level": "ask", "command": COMMANDS[rule]}


@pytest.mark.parametrize("rule", OTHERS)
def test_a_forbidden_path_or_text(rule):
    assert draft(rule) == {"level": "ask", **OTHERS[rule]}


@pytest.mark.parametrize("rule", UNCLEAR)
def test_no_guard_when_the_rule_is_not_clear(rule):
    assert draft(rule) is None


@pytest.mark.parametrize("rule", SELF_DEFEATING)
def test_no_guard_that_would_stop_what_the_rule_asks_for(rule):
    assert draft(rule) is None


def test_the_issue_can_name_what_is_replaced():
    assert draft("use pnpm", "used npm") == {"level": "ask", "command": "npm"}
    assert draft("use npm ci", "npm") is None
    assert draft("write shorter messages", "git") is None


WORDS = " ".join([*COMMANDS, *OTHERS]).split() + list("`'\"|(\\")


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_any_draft_is_a_sound_guard(words):
    guard = draft(f"never {words}")
    if guard is not None:
        validate(guard)
