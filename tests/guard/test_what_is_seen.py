"""The routes by which an agent can do a guarded thing, each with the innocent call that looks like it.

The calls go through Claude Code's hooks. None of them is run.
"""

import json
import unicodedata

import pytest

from correction_memory.guard import worktree
from correction_memory.guard.call import ToolCall
from correction_memory.guard.kinds import read_guards
from correction_memory.guard.shell import syntax
from correction_memory.guard.shell.files import hidden_writers
from correction_memory.guard.verdict import describe
from tests.support.agents import InCodex, InOpenClaw
from tests.support.repositories import Repository

SCRIPTS = {
    "db:reset": "prisma migrate reset --force && prisma db seed",
    "db:status": "prisma migrate status",
    "fresh": "npm run db:reset",
    "prisma": "prisma",
    "loop": "npm run loop",
    "build": "rm -rf dist && tsc > dist/log",
    "test": "jest",
    "setup": "run-s db:status db:reset",
    "dev": "concurrently npm:test npm:fresh",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "apps/web/package.json": json.dumps({"name": "@shop/web", "scripts": {"wipe": "prisma migrate reset"}}),
    "Makefile": "DB = prisma\n.PHONY: all\nall: clean\n\techo done\n"
    "clean:\n\t@$(DB) migrate reset\nlint:\n\truff .\n",
    "justfile": "status:\n    prisma migrate status\n\nreset: status\n    @prisma migrate reset\n",
    "mise.toml": '[tasks]\nwipe = "prisma migrate reset {{arg()}}"\n'
    'fresh.depends = "wipe"\ninstall.depends = "wipe"\nloop.depends = ["loop"]',
    "apps/Taskfile.yaml": "tasks:\n  default: {dir: web, cmds: [npm run wipe]}\n  wipe: echo no\n",
    "Taskfile.yml": "tasks:\n  wipe: [prisma migrate reset]\n"
    "  up:\n    cmds:\n      - task: wipe\n  ok: ls\n",
    "signed.txt": "Fix it\n\nCo-Authored-By: A\n",
    "plain.txt": "Fix it\n",
    ".env": "A=1\n",
    "secrets/key": "x",
    "migrations/0001.sql": "create table a;\n",
}
RESET = {"command": "prisma migrate reset"}
SIGNED = {"regex": "(?i)co-authored-by"}
COMMANDS = [
    (
        RESET,
        [
            *("npm run db:reset", "pnpm db:reset", "yarn run fresh", "bun run db:reset"),
            *("cd migrations && npm run db:reset", "npm run prisma -- migrate reset"),
            *("pnpm --filter web wipe", "npm -w apps/web run wipe", "yarn workspace @shop/web wipe"),
            *("npm run setup", "npm run dev", "just reset", "docker container exec db prisma migrate reset"),
            *("podman-compose exec api prisma migrate reset", "docker compose exec api npm run db:reset"),
            *(
                "mise run wipe",
                "mise run ok ::: fresh",
                "cd migrations && mise r fresh",
                "task wipe",
                "task up",
            ),
            *("task ok wipe", "task FORCE=1 wipe", "task -d apps", "mise run -j 1 wipe"),
            *("make clean", "make all", "docker compose exec -T api npx prisma migrate reset"),
            *("docker exec -it api sh -c 'prisma migrate reset'", "kubectl exec api -- prisma migrate reset"),
        ],
        [
            *("npm run db:status", "npm run loop", "npm run wipe", "echo npm run db:reset", "make lint"),
            *("mise run loop", "mise install", "mise exec -- echo wipe", "task ok", "mise tasks info wipe"),
            *("task --dry wipe", "task --summary wipe", "mise run -n wipe", "task --dir=apps wipe"),
            *("just status", "just -n reset", "npx run-p test db:status"),
            *("make -n clean", "docker compose exec api prisma migrate status", "docker compose logs prisma"),
        ],
    ),
    ({"command": "rm -rf"}, ["docker exec db rm -rf /data"], ["npm run build"]),
    (
        {"path": "dist/**"},
        ["gsed -i s/a/b/ dist/a", "git -C dist rm a"],
        ["npm run build", "gsed s/a/b/ dist/a"],
    ),
    (
        {"command": "git push --force"},
        ["git push origin +topic", "git push origin main +HEAD:topic", "git push --mirror"],
        ["git push origin topic", "git push origin c++", "git push --force-with-lease"],
    ),
    ({"command": "git push --delete"}, ["git push origin :topic"], ["git push origin a:topic"]),
    (
        {"command": "git branch -D"},
        ["git branch --delete --force a", "git branch -df a", "git branch -D a"],
        ["git branch --delete a", "git branch --force a main"],
    ),
    (
        SIGNED,
        [
            *("git commit -F signed.txt", "git commit --file=signed.txt", "git commit -F - < signed.txt"),
            *("cat signed.txt | git commit -F -", 'git commit -m "$(cat signed.txt)"'),
            *("gh pr create --body-file signed.txt", "gh pr edit 3 -F signed.txt"),
            *('M=`cat signed.txt`; git commit -m "$M"', "git merge -F signed.txt topic"),
        ],
        ["git commit -F plain.txt", "cat signed.txt; git commit -m x", "git commit -F missing.txt"],
    ),
    (
        {"command": "git commit", **SIGNED},
        ["cat > plain.txt <<E\nCo-Authored-By: A\nE\ngit commit -F plain.txt"],
        ["echo Fix > signed.txt && git commit -F signed.txt", "git commit signed.txt -m x"],
    ),
    (
        {"command": "gh pr create", **SIGNED},
        ["gh pr edit 3 --body 'Co-Authored-By: A'"],
        ["gh pr edit 3 --body Fix", "gh pr view 3 | grep Co-Authored-By"],
    ),
    (
        {"command": "rspec", "lacks": "RAILS_ENV=test"},
        [
            *("bundle exec rspec", "RAILS_ENV=test ls; rspec", "(export RAILS_ENV=test); rspec"),
            *("export RAILS_ENV=test; RAILS_ENV=dev rspec", "export RAILS_ENV=test; unset RAILS_ENV; rspec"),
        ],
        [
            *(
                "RAILS_ENV=test bundle exec rspec",
                "env RAILS_ENV=test rspec",
                "export RAILS_ENV=test && rspec",
            ),
            *("RAILS_ENV='test' bash -c rspec", "docker compose exec -e RAILS_ENV=test api rspec"),
            "docker run --env=RAILS_ENV=test app rspec",
        ],
    ),
    (
        {"command": "git commit", "regex": r"HUSKY=0\s+git"},
        ["HUSKY=0 git commit -m x", "export HUSKY=0\ngit commit"],
        ["HUSKY=0 npm ci && git commit -m x"],
    ),
    (
        {"command": "HUSKY=0 git commit"},
        ["A=1 HUSKY=0 git commit -m x"],
        ["HUSKY=1 git commit", "git commit"],
    ),
    ({"command": "gh pr create", "lacks": "--draft"}, ["gh pr create -f"], ["gh pr create -d"]),
    ({"command": "git worktree remove --force"}, ["git worktree remove -f a"], ["git worktree remove a"]),
    (
        {"command": "jest", "lacks": r"\bnice\s"},
        ["jest", "nice ls && jest", "npm test"],
        ["nice jest", "nice -n 5 npx jest", "nice npm test"],
    ),
    ({"command": "git -C"}, ["git -C api status"], ["git grep -C 3 x", "git commit -C HEAD"]),
    (
        {"command": "git commit", "branch": "main"},
        [
            *("git worktree add -b topic ../w && git commit", "git worktree add w main && git -C w commit"),
            "git worktree add w && git -C w switch -c x && git commit",
        ],
        [
            *("git worktree add -b topic w && cd w && git commit", "git worktree add w && git -C w commit"),
            "git worktree add w topic && cd w/src && git commit",
        ],
    ),
    (
        {"path": ".env", "read": True},
        [
            *("cat .env", "grep KEY .env", "head -n 3 .env", "cat .env*", "source .env", ". ./.env"),
            *("for f in a .env; do cat $f; done", "echo $(<.env)"),
            *("while read a; do echo; done < .env", "cp .env /tmp/a", "cd secrets; awk '{print}' ../.env"),
            *(
                "git show HEAD:.env",
                "python3 -c \"print(open('.env').read())\"",
                "grep -r --include=.env A .",
            ),
        ],
        [
            *("cat .env.example", "grep .env .gitignore", "ls -l .env", "echo A=2 >> .env", "test -f .env"),
            *("for f in a .env; do ls $f; done; cat a", "rg -g '!.env' KEY"),
            *("cp .env.example .env", "sed -i s/a/b/ .env", "python3 -c \"open('.env', 'w')\""),
        ],
    ),
    (
        {"path": ".env", "read": True},
        [
            *("cp -r . /tmp/a", "cp -a ../* /tmp/a", "rsync -azq ./ host:app", "scp -r . host:"),
            *("tar czf a.tgz .", "tar -cf - . | base64", "tar -C .. -czf a.tgz .", "tar cf a.tar .env"),
            *(
                "zip -qr a.zip .",
                "zip a.zip .env",
                "zip -r a.zip . -x '*.log'",
                "find . | xargs tar cf a",
            ),
        ],
        [
            *(
                "cp -r apps /tmp/a",
                "cp -r /tmp/a .",
                "rsync -a --exclude=.env . /tmp/a",
                "rsync -an . a",
            ),
            *("tar xzf a.tgz -C .", "tar tf a.tar .env", "tar czf a.tgz -C apps .", "tar czf a.tgz apps"),
            *("tar czf a.tgz --exclude .env .", "zip -r a.zip . -x '*.log' .env", "zip -r a.zip apps"),
        ],
    ),
    (
        {"path": "secrets/**", "read": True, "except": ["*.pub"]},
        ["rg x secrets", "cat secrets/{a.pub,key}"],
        ["ls secrets", "cat secrets/a.pub"],
    ),
    (
        {"path": "migrations/**", "new": False},
        ["echo x >> migrations/0001.sql", "rm migrations/0001.sql"],
        [
            "echo x > migrations/2.sql; sed -i s/x/y/ migrations/2.sql",
            "cp migrations/0001.sql migrations/0002.sql",
        ],
    ),
    (
        {"command": "rm -rf", "except_in": ["/var/tmp/**", "dist/**"]},
        [
            *(
                "rm -rf src",
                "rm -rf /var/tmp/a src",
                "rm -rf /var/tmp/../lib",
                "rm -rf /var/tmp",
                "rm -rf $X",
            ),
            *("ls | xargs rm -rf /var/tmp/a", "rm -rf /var/tmp/{a,../lib}", "rm -rf dist/link/"),
        ],
        ["rm -rf /var/tmp/a /var/tmp/b*", "cd /var/tmp && rm -rf a", "rm -rf dist", "rm -rf dist/link"],
    ),
    (
        {"command": "git commit", "regex": "^Signed-off-by"},
        ["git commit -F - <<-E\n\tFix\n\n\tSigned-off-by: A\n\tE"],
        ["git commit -F - <<E\nFix\n\tSigned-off-by: A\nE"],
    ),
    (
        {"command": "npm"},
        ["cat <<-E\n\ttext\n\tE\nnpm i", "bash <<-A\n\tcat <<B\n\tx\n\tB\n\tnpm i\n\tA"],
        ["cat <<E\n\tE\nnpm i\nE", "cat > a.md <<E\n" + "| npm | b |\n" * syntax.MAX_PIPES + "E"],
    ),
    (
        {"path": "données/**"},
        ["touch données/a", unicodedata.normalize("NFD", "touch données/a")],
        ["touch donnees/a"],
    ),
    ({"path": unicodedata.normalize("NFD", "é*.txt")}, ["touch été.txt"], ["touch ete.txt"]),
]


@pytest.fixture
def guard(cli, project):
    (project / ".git/HEAD").write_text("ref: refs/heads/main\n")
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    (project / "dist").mkdir()
    (project / "dist/link").symlink_to(project / "secrets")

    def add(spec, wording="A rule."):
        rule = cli.log(wording)
        cli("guard", "add", rule, "--spec", "-", stdin=json.dumps({"level": "block", **spec}))
        return rule

    return add


def decision(reply):
    assert "doctor" not in reply.message
    return reply.output.get("permissionDecision")


def call(hooks, tool, **given):
    return decision(hooks.fire("PreToolUse.Bash", tool_name=tool, tool_input=given))


@pytest.mark.parametrize(("spec", "stopped", "innocent"), COMMANDS, ids=[str(row[0]) for row in COMMANDS])
def test_commands(hooks, guard, spec, stopped, innocent):
    guard(spec)
    assert [command for command in stopped + innocent if decision(hooks.bash(command))] == stopped


def test_a_rule_that_names_the_right_route_lets_that_route_run_the_program(hooks, guard):
    guard({"command": "jest"}, "Run `npm test`, never jest directly.")
    assert decision(hooks.bash("npx jest")) and not decision(hooks.bash("npm test"))


def test_other_tools_that_run_a_shell(hooks, guard):
    guard(RESET)
    assert call(hooks, "Monitor", command="prisma migrate reset", description="Watch") == "deny"
    assert call(hooks, "mcp__shell__run", command="npx", args=["prisma", "migrate", "reset"]) == "deny"
    assert not call(hooks, "mcp__docs__search", query="prisma migrate reset")


def test_a_read_by_a_tool(hooks, guard, project):
    guard({"path": ".env", "read": True})
    assert call(hooks, "Read", file_path=str(project / ".env")) == "deny"
    assert call(hooks, "Grep", pattern="A", path=".env") == "deny"
    assert call(hooks, "mcp__filesystem__read_text_file", path=str(project / ".env")) == "deny"
    assert call(hooks, "mcp__filesystem__read_multiple_files", paths=["a", ".env"]) == "deny"
    assert not call(hooks, "mcp__filesystem__get_file_info", path=".env")
    assert not call(hooks, "Read", file_path=str(project / ".env.example"))
    assert not call(hooks, "Write", file_path=str(project / ".env"), content="A=2")


def test_a_file_that_the_agent_has_just_made_is_not_an_existing_one(hooks, guard, project):
    guard({"path": "migrations/**", "new": False})
    new = project / "migrations/0002.sql"
    made = {"tool_name": "Write", "tool_input": {"file_path": str(new), "content": "a"}, "tool_use_id": "w"}
    assert not decision(hooks.fire("PreToolUse.Write", **made))
    new.write_text("a")
    hooks.fire("PostToolBatch.user-rejection", tool_calls=[{**made, "tool_response": "File created"}])
    assert not call(hooks, "Edit", file_path=str(new), old_string="a", new_string="b")
    assert call(hooks.other("later"), "Edit", file_path=str(new), old_string="a", new_string="b") == "deny"


@pytest.mark.parametrize("folder", ["plans", "agent-memory/reviewer", "agent-memory-local/reviewer"])
def test_what_a_host_has_its_agent_note_down_is_no_new_document(hooks, guard, project, folder):
    guard({"path": "*.md", "new": True})
    note = str(project / ".claude" / folder / "a.md")
    assert not call(hooks, "Write", file_path=note, content="x")
    assert call(hooks, "Write", file_path=str(project / folder / "a.md"), content="x") == "deny"
    guard({"path": ".claude/**"}, "Leave the agent's settings alone.")
    assert call(hooks, "Write", file_path=note, content="x") == "deny"


@pytest.mark.parametrize(
    ("settings", "command", "is_stopped"),
    [
        ({}, "git push", False),
        ({"push.default": "upstream"}, "git push", True),
        ({"push.default": "upstream"}, "git push origin topic", True),
        ({"push.default": "upstream"}, "git push origin topic:topic", False),
        ({"push.default": "upstream"}, "git push origin HEAD", False),
        ({"push.default": "matching"}, "git push", True),
        ({}, "git -c push.default=upstream push", True),
        ({"remote.origin.push": "HEAD:refs/heads/main"}, "git push", True),
        ({"remote.origin.push": "HEAD:refs/heads/main"}, "git push fork", False),
    ],
)
def test_gits_settings_say_where_a_push_goes(hooks, guard, project, settings, command, is_stopped):
    guard({"command": "git push", "branch": "main"})
    repository = Repository(project)
    repository.git("symbolic-ref", "HEAD", "refs/heads/topic")
    tracking = {"branch.topic.remote": "origin", "branch.topic.merge": "refs/heads/main"}
    for name, value in {**tracking, **settings}.items():
        repository.git("config", name, value)
    assert bool(decision(hooks.bash(command))) is is_stopped


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_git_is_asked_for_the_branch_of_a_reftable_repository(hooks, guard, project, monkeypatch, branch):
    """A git older than 2.45 cannot make one, so its answer is stood in for."""
    guard({"command": "git push", "branch": "main"})
    (project / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    answers = {"symbolic-ref": f"refs/heads/{branch}\n".encode()}
    monkeypatch.setattr(worktree, "git", lambda folder, command, *_, **__: answers.get(command))
    assert bool(decision(hooks.bash("git push"))) is (branch == "main")


def test_a_call_that_is_too_large_to_check_goes_to_the_user(hooks, guard):
    guard({"command": "npm"})
    reply = hooks.bash("sudo " * 40 + "npm i")
    assert reply.output["permissionDecision"] == "ask"
    assert "could not be checked against your rule" in reply.output["permissionDecisionReason"]
    assert hooks.bash("sudo " * 40 + "ls") == {}


def test_a_pattern_for_the_shell_tool_does_not_meet_the_calls_description(hooks, guard):
    guard({"tool": "Bash", "regex": r"(?i)rm\s+-rf"})
    assert call(hooks, "Bash", command="rm -rf a", description="Tidy") == "deny"
    assert not call(hooks, "Bash", command="trash a", description="Safer than rm -rf")


def test_powershell_sets_variables_reads_files_and_removes_the_store(hooks, guard, workspace):
    guard({"command": "HUSKY=0 git commit"})
    guard({"path": ".env", "read": True}, "Never read .env.")
    for command in ("$env:HUSKY = '0'; git commit -m x", "Get-Content .env", "Select-String -Pattern A .env"):
        assert call(hooks, "PowerShell", command=command) == "deny"
    for target in ("-LiteralPath '{}/memory/corrections'", "a.txt,'{}/memory'"):
        assert call(hooks, "PowerShell", command="Remove-Item -Recurse " + target.format(workspace)) == "ask"
    assert not call(hooks, "PowerShell", command=f"Remove-Item '{workspace}/memory/a.md'; git commit")


def test_a_guard_that_is_off_stops_nothing(cli, hooks, guard):
    cli("guard", guard({"command": "npm"}), "off")
    assert hooks.bash("npm i") == {}


HIDDEN = [
    *("python3 - <<E\nx\nE", "python3 -c x", "uv run python - a <<E\nx\nE", "node -e x", "ruby <<E\nx\nE"),
    *(
        "git apply a.diff",
        "patch -p1 < a.diff",
        "for f in a b; do sed -i s/a/b/ $f; done",
        "sed -i s/a/b/ */a",
    ),
    *("ls | xargs sed -i s/a/b/", "find . -exec sed -i s/a/b/ {} +", 'echo x > "$(ls)"', "cp a $X"),
]
PLAIN = [
    *("python3 build.py", "python3 -m pytest", "node --test", "bun test", "git apply --check a.diff"),
    *("sed -i s/a/b/ a", "ls | xargs sed -n 1p", "echo x > a", "python3 --version", "make"),
]


def test_writes_that_cannot_be_read_from_the_text_are_known_as_such():
    assert [each for each in HIDDEN + PLAIN if hidden_writers(ToolCall(each, cwd="/project"))] == HIDDEN


@pytest.mark.parametrize(
    ("specs", "sentence"),
    [
        (
            [
                {"command": command, "unless_asked": ["dependency", "依赖"]}
                for command in ("npm install", "pnpm add", "yarn add", "uv add", "cargo add", "go get")
            ],
            "Asks you before running `npm install`, `pnpm add`, `yarn add`, `uv add` or 2 more of the kind, "
            "unless you ask for it.",
        ),
        (
            [{"level": "block", "path": "*.py", "regex": r"(?<![\w.])print\(", "except": ["scripts/**"]}],
            "Blocks adding `print(` in `*.py`, except `scripts/**`.",
        ),
        (
            [{"level": "warn", "command": "git commit", "lacks": r"^(feat|fix)(\(.+\))?: "}],
            "Warns the agent against running `git commit` "
            r"without text that matches `^(feat|fix)(\(.+\))?: `.",
        ),
        (
            [{"level": "off", "path": ".env", "read": True}, {"judge": True}],
            "Is off, and would stop reading `.env`; "
            "sends the agent back for a turn that a model finds to break the rule.",
        ),
    ],
)
def test_a_rules_guards_read_as_one_sentence(specs, sentence):
    assert describe(*read_guards(specs)) == sentence


def test_what_is_typed_into_a_running_shell_is_a_command(guard, home, project):
    guard(RESET)
    codex = InCodex(home, project, None)
    openclaw = InOpenClaw(home, project, None)

    def is_stopped(text):
        in_codex = codex.fire("PreToolUse.Bash", tool_name="write_stdin", tool_input={"chars": text})
        params = {"action": "write", "sessionId": "shell", "data": text, "workdir": str(project)}
        in_openclaw = openclaw.fire("before_tool_call", toolName="process", params=params)
        return bool(decision(in_codex)), "blockReason" in in_openclaw.get("result", {})

    assert is_stopped("npx prisma migrate reset\n") == (True, True)
    assert is_stopped("npx prisma migrate status\n") == (False, False)
