"""What each key makes of one call. The commands are strings to parse: nothing runs them."""

import pytest

from correction_memory.guard.allow import tampering
from correction_memory.guard.call import Edit, GuardError, ToolCall, patch_edits
from correction_memory.guard.check import violates
from correction_memory.guard.kinds import read_guards
from correction_memory.guard.verdict import describe
from correction_memory.hosts import HOSTS

RESET, MAIN = {"command": "git reset --hard"}, {"command": "git push", "branch": "main"}
SIGNED = {"command": "git commit", "regex": "(?i)co-authored-by"}
NEW_JS = {"path": "*.js", "new": True, "except": ["scripts/**"]}
COMMANDS = [
    (
        RESET,
        [
            *(
                "rtk git reset --hard",
                "nix develop .#x -c git reset --hard",
                "wsl -d Ubuntu git reset --hard",
            ),
            *("cmd /c git reset --hard", 'pwsh -NoProfile -Command "cd a; git reset --hard"'),
            *("with-env --stage dev git reset --hard", "dev exec -- git reset --hard"),
        ],
        ["dev logs git reset --hard", "git reset --hard --help", "with-env echo git reset --hard"],
    ),
    ({"command": "git clean -f"}, ["git clean -fd"], ["git clean -fdn", "git clean -f --dry-run"]),
    ({"command": "git commit -n"}, ["git commit --no-verify"], ["git commit -n --dry-run"]),
    ({"command": "git checkout --"}, ["git checkout -- a.py"], ["git checkout main"]),
    ({"command": "npm", "except": ["npm view"]}, ["npm view x && npm i"], ["npm view x"]),
    ({"command": "pytest", "except": ["uv run"]}, ["pytest"], ["uv run pytest"]),
    ({"command": "mvn deploy"}, ["mvn clean deploy"], ["mvn clean test"]),
    ({"command": "terraform destroy"}, ["terraform destroy"], ["terraform destroy -help"]),
    ({"command": "git restore --staged --worktree"}, ["git restore -SW a"], ["git restore -S a"]),
    ({"command": "pnpm run dev"}, ["pnpm dev"], ["pnpm run build", "pnpm add dev"]),
    (
        MAIN,
        [
            *(
                "git push",
                "git push origin HEAD",
                "git push origin x:main",
                "git push origin +refs/heads/main",
            ),
            *("git push --all", "git push -u origin $(git branch --show-current)", "git push origin :main"),
            *("git checkout old.js && git push", "git switch x && git switch - && git push"),
        ],
        ["git push origin main:x", "git checkout -b x && git push", "git push --tags", "git push origin v1"],
    ),
    ({"command": "git commit", "branch": "ma*"}, ["git commit"], ["git switch -c x && git commit"]),
    (
        SIGNED,
        [
            "git commit -m \"$(cat <<'EOF'\nx\n\nCo-Authored-By: y\nEOF\n)\"",
            "git commit -F - <<EOF && git push\nCo-Authored-By: y\nEOF",
            'M="Co-Authored-By: y"; sudo git commit -m "$M"',
        ],
        [
            "git commit -m x && git log | grep Co-Authored-By",
            "git commit -F - <<E && echo co-authored-by\nx\nE",
        ],
    ),
    (
        {"command": "gh pr create", "lacks": "--base"},
        ["gh pr create; echo --base"],
        ["gh pr create --base x"],
    ),
    (
        {"text": "Claude"},
        [
            "git commit -m 'By Claude'",
            "gh pr create --body Claude",
            "echo Claude >> a",
            "sed -i s/a/Claude/ b",
        ],
        ["grep Claude a > b", "sed -i s/Claude/a/ b", "git log --grep Claude"],
    ),
    (
        NEW_JS,
        ["touch a.js", "cp old.js b.js", "echo > c.js"],
        ["echo > old.js", "touch scripts/a.js", "rm x.js"],
    ),
]


@pytest.fixture
def stops(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (tmp_path / "old.js").touch()

    def check(spec, command=None, edits=(), **more):
        call = ToolCall(command, edits, str(tmp_path), **more)
        call.launchers = ["with-env", "dev exec"]
        return violates(read_guards(spec)[0], call)

    return check


@pytest.mark.parametrize(("guard", "stopped", "allowed"), COMMANDS, ids=[str(row[0]) for row in COMMANDS])
def test_commands(stops, guard, stopped, allowed):
    assert [command for command in stopped + allowed if stops(guard, command)] == stopped


def test_a_command_after_a_long_here_document_is_checked(stops):
    assert stops(RESET, "cat > a <<'EOF'\n" + "some text of a long file\n" * 10_000 + "EOF\ngit reset --hard")


@pytest.mark.parametrize(
    ("guard", "command", "expected"),
    [
        (RESET, "if ($?) { $out = Git reset --hard 2>$null }", True),
        (RESET, '& "C:\\Program Files\\Git\\git.exe" reset `\n --hard', True),
        (RESET, "Write-Host 'git reset --hard' # git reset --hard", False),
        (RESET, "$a = @'\ngit reset --hard\n'@", False),
        ({"command": "rm -rf"}, "Remove-Item -Recurse -Force .\\build", True),
        ({"command": "Remove-Item -Recurse"}, "del build -rec", True),
        ({"command": "rm"}, "Remove-Item build -WhatIf", False),
        ({"path": "dist/**"}, "Set-Content -Path dist\\a.js -Value x", True),
        ({"path": "*.js", "text": "eval"}, "'eval(x)' | Out-File a.js", True),
        (SIGNED, 'git commit -m @"\nx\n\nCo-Authored-By: y\n"@', True),
    ],
)
def test_powershell(stops, guard, command, expected):
    assert stops(guard, command, in_powershell=True) is expected


def test_tools_replies_and_new_files(stops):
    guard = {"tool": "mcp__db__*", "text": "DROP", "except": ["*_preview"]}
    assert stops(guard, tool="mcp__db__run", given={"sql": "DROP x"})
    assert not stops(guard, tool="mcp__db__run", given={"sql": "SELECT"})
    assert not stops(guard, tool="mcp__db__run_preview", given={"sql": "DROP x"})
    assert stops({"reply": True, "text": "—"}, reply="`a` — b")
    assert not stops({"reply": True, "text": "—"}, reply="`a — b`\n```\n—\n```")
    assert stops(NEW_JS, edits=[Edit("a.js", "", None)]) and not stops(
        NEW_JS, edits=[Edit("old.js", "", None)]
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"command": "mcp__github__merge_pull_request"}, "`command`.*use --tool"),
        ({"tool": "git push"}, "`tool`.*--command"),
        ({"tool": "mcp__playwright"}, r"mcp__playwright__\*"),
        ({"command": "npm", "first-run": ["make"]}, "`first-run`: no such key; the nearest is `first_run`"),
        ({"command": "npm", "except": ["npm"]}, "`except`.*never fire"),
        ({"command": "npm", "then_run": ["make"]}, "`then_run` does not go with `command`"),
        ({"command": "npm", "first_run": ["a && b"]}, "`first_run`.*single command"),
        ({"command": "npm", "unless_asked": [3]}, "`unless_asked` must be a list of texts"),
        ({"command": "git push", "branch": "origin/main"}, "`branch`"),
        ({"reply": True}, "`reply` needs"),
        ([{"command": "npm"}, {"reply": True, "lacks": "("}], "in guard 2, `lacks`.*not valid"),
    ],
)
def test_a_bad_guard_is_refused_with_its_key_and_cause(spec, message):
    with pytest.raises(GuardError, match=message):
        read_guards(spec)


def test_a_runaway_regex_is_stopped_in_every_kind(stops):
    with pytest.raises(GuardError, match="ran for more than"):
        stops({"reply": True, "lacks": "(a|aa)+$"}, reply="a" * 60 + "!")


def test_a_guard_reads_as_a_sentence():
    [guard] = read_guards({**MAIN, "first_run": "make", "unless_asked": ["push"]})
    assert describe(guard) == (
        "Asks you before running `git push` to the branch `main`, "
        "unless `make` has succeeded since the last edit or you ask for it."
    )


OURS = ("/w/memory/corrections", "/w/correction-memory.toml")
TAMPERS = [
    *("correction-memory guard remove a1", "~/.local/bin/correction-memory --workspace list forget a1"),
    *('sh "/p/hooks/launch.sh" cli approve a1', "python3 -m correction_memory log global x y"),
    *("echo {} | sh /p/hooks/launch.sh hook prompt", "python -I -S /p/hooks/entry.py cli undo"),
    *(
        "uvx correction-memory sync",
        "correction-memory trust --yes",
        "correction-memory import a && correction-memory approve b",
    ),
    *("python -c 'import correction_memory as m; m.log_correction(1)'", "cd /w/memory && rm -r corrections"),
    *(
        "sed -i /npm/d /w/memory/corrections/global.jsonl",
        "echo x >> /w/correction-memory.toml",
        "rm -rf /w/memory",
    ),
]
HARMLESS = [
    *(
        "correction-memory list --json",
        "correction-memory guard test 'npm i'",
        "correction-memory forget --help",
    ),
    *("sh /p/hooks/launch.sh cli propose -", "sh /p/hooks/launch.sh cli chat start s", "./launch.sh prod"),
    *(
        "cat /w/memory/corrections/global.jsonl > /tmp/a",
        "cd correction-memory && git commit",
        "rm /w/memory/a.md",
    ),
]


@pytest.mark.parametrize("command", TAMPERS + HARMLESS)
def test_changing_our_own_rules_is_noticed(command):
    assert bool(tampering(ToolCall(command, cwd="/project"), OURS, HOSTS)) is (command in TAMPERS)


def test_a_word_begins_at_the_start_of_a_line_of_a_tools_input():
    call = ToolCall(tool="mcp__db__query", given={"sql": "BEGIN;\nDELETE FROM a;"})
    assert violates({"level": "ask", "tool": "mcp__db__*", "regex": r"\bDELETE\b"}, call)


def test_a_patch_that_moves_a_file_creates_one():
    edits = patch_edits("*** Update File: o.ts\n*** Move to: p.js\n@@\n-a\n+b")
    assert violates({"level": "ask", **NEW_JS}, ToolCall(None, edits, "/p", "/p"))
