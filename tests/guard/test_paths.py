import os

import pytest

from correction_memory.guard.call import Edit, ToolCall, patch_edits
from correction_memory.guard.check import violates

needs_links = pytest.mark.skipif(os.name == "nt", reason="creating links needs a privilege on Windows")


@pytest.fixture
def root(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    for folder in ("dist", "src/gen"):
        (tmp_path / "project" / folder).mkdir(parents=True)
    return tmp_path / "project"


def edit_is_stopped(glob, path, cwd, root):
    call = ToolCall(edits=[Edit(str(path))], cwd=str(cwd), root=root and str(root))
    return violates({"level": "block", "path": glob}, call)


def command_is_stopped(glob, command, cwd, root):
    return violates({"level": "block", "path": glob}, ToolCall(command, cwd=str(cwd), root=str(root)))


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("dist/**", "dist/a/b.js", True),
        ("dist/**", "src/../dist/b.js", True),
        ("dist/**", "dist/../src/b.js", False),
        ("dist/**", "src/dist/b.js", False),
        ("dist/**", "distance/b.js", False),
        ("dist/**", "../other/dist/b.js", False),
        ("dist/", "web/dist/b.js", True),
        ("dist/", "web/dist", False),
        ("dist", "web/dist/b.js", True),
        ("/dist", "dist/b.js", True),
        ("/dist", "web/dist/b.js", False),
        ("./dist/*.js", "dist/b.js", True),
        ("dist\\**", "dist/b.js", True),
        ("*.lock", "api/uv.lock", True),
        ("*.lock", "api/uv.lock.md", False),
        (".env", ".env.example", False),
        (".env*", "api/.env.local", True),
        ("src/*.ts", "src/a/b.ts", False),
        ("src/**/*.ts", "src/b.ts", True),
        ("src/**/*.{ts,tsx}", "src/a/b.tsx", True),
        ("**/migrations/0[0-4]*.py", "app/migrations/01_a.py", True),
        ("**/migrations/0[0-4]*.py", "app/migrations/09_a.py", False),
        ("app/[id]/**", "app/[id]/page.tsx", True),
        ("文档/**", "文档/说明.md", True),
        ("../shared/**", "../shared/a", True),
        ("~/.ssh/**", "../home/.ssh/config", True),
        ("~/.ssh/**", "~/.ssh/config", True),
        ("~/.ssh/**", ".ssh/config", False),
    ],
)
def test_globs(root, glob, path, expected):
    assert edit_is_stopped(glob, path, root, root) is expected


def test_a_glob_starts_at_the_root_from_any_subfolder(root):
    assert edit_is_stopped("dist/**", "../dist/a.js", root / "src", root)
    assert edit_is_stopped("dist/**", "a.js", root / "dist", root)
    assert not edit_is_stopped("dist/**", "dist/a.js", root / "src", root)
    assert edit_is_stopped("dist/**", "dist/a.js", root / "src", None)


def test_an_absolute_glob_holds_in_any_project(root, tmp_path):
    assert edit_is_stopped(f"{root}/dist/*.js", root / "dist/a.js", tmp_path / "other", None)


def test_folders_above_the_root_do_not_match(root):
    assert not edit_is_stopped("project", "a.js", root, root)


@needs_links
def test_links_are_followed(root, tmp_path):
    (root / "out").symlink_to(root / "dist")
    (tmp_path / "alias").symlink_to(root)
    assert edit_is_stopped("dist/**", "out/a.js", root, root)
    assert edit_is_stopped("dist/**", root / "dist/a.js", tmp_path / "alias", tmp_path / "alias")
    assert edit_is_stopped("dist/**", tmp_path / "alias/dist/a.js", root, root)
    assert not command_is_stopped("dist/**", "rm out; ls dist", root, root)


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("dist/**", r"c:\Work\App\Dist\a.js", True),
        ("dist/**", r"..\dist\a.js", True),
        ("dist/**", "/c/work/app/dist/a.js", True),
        ("dist/**", r"\\?\C:\work\app\dist\a.js", True),
        ("dist/**", r"D:\work\app\dist\a.js", False),
        (r"D:\secrets\*", "d:/secrets/a", True),
    ],
)
def test_windows_paths(glob, path, expected):
    assert edit_is_stopped(glob, path, r"C:\work\app\src", r"C:\work\app") is expected


@pytest.mark.parametrize(
    "command",
    [
        "echo x > dist/a.js",
        'echo x >>"dist/a b.js"',
        "make &> dist/log",
        "> dist/a.js",
        "{ echo a; echo b; } > dist/a.js",
        "cat <<EOF > dist/a.js\nx\nEOF",
        "echo x | sudo tee -a dist/a.js",
        "sed -i 's/a/b/' dist/a.js",
        "sed -i '' -e 's/a/b/' dist/a.js",
        "sed -Ei.bak 's/a/b/' src/a.js dist/a.js",
        "perl -pi -e 's/a/b/' dist/a.js",
        "cp a.js dist",
        "cp -t dist a.js b.js",
        "cp -r ../backup/dist .",
        "mv a.js dist/b.js",
        "mv dist/a.js b.js",
        "rm -rf dist",
        "rm dist/*",
        "git rm dist/a.js",
        "touch dist/$name.js",
        "dd if=a of=dist/a",
        "find dist -name '*.map' -delete",
        "find dist -name '*.js' -exec sed -i s/a/b/ {} +",
        "cd dist && echo x > a.js",
        "cd src; touch ../dist/a.js",
        "bash -c 'cd dist; touch a.js'",
        'out=dist; touch "$out/a.js"',
        'touch "$PWD/dist/a.js"',
    ],
)
def test_shell_writes_are_caught(root, command):
    assert command_is_stopped("dist/**", command, root, root)


@pytest.mark.parametrize(
    "command",
    [
        "cat dist/a.js > out.js",
        "wc -l < dist/a.js > count",
        "echo 'x > dist/a.js'",
        "echo dist/ >> .gitignore",
        "sed 's/a/b/' dist/a.js",
        "sed -i 'dist/d' notes",
        "cp dist/a.js src/",
        "cp -r dist backup",
        "cp -t src dist/a.js",
        "touch -r dist/a.js stamp",
        "git rm --cached dist/a.js",
        "cd src && touch dist/a.js",
        "(cd dist && ls); touch a.js",
        "pushd dist; popd; touch a.js",
        "cd dist && ls >&2 && cd .. && touch a.js",
        'cd "$somewhere" && touch dist/a.js',
        'touch "$somewhere/dist/a.js"',
        "[[ a > dist/a.js ]]",
    ],
)
def test_other_shell_commands_pass(root, command):
    assert not command_is_stopped("dist/**", command, root, root)


def test_a_shell_write_from_inside_the_guarded_folder(root):
    assert command_is_stopped("dist/**", "touch a.js", root / "dist", root)


def test_removing_a_folder_above_the_guarded_one(root):
    assert command_is_stopped("src/gen/**", "rm -r src", root, root)
    assert not command_is_stopped("src/gen/**", "rm -r src/old", root, root)


def test_home_in_a_shell_write(root):
    assert command_is_stopped("~/.bashrc", 'echo x >> "$HOME/.bashrc"', root, root)


SEARCHES = {
    ".env": (
        [
            *("grep -rn KEY .", "grep -R KEY", "egrep -r KEY ..", "cd vendor && grep -r KEY .."),
            *("grep -r --include='.e*' KEY .", "grep -r --exclude-dir vendor KEY .", "rg -uu KEY"),
            *("rg --hidden --no-ignore KEY .", "git grep --no-index KEY", "find . -name .env | xargs cat"),
            *("find . -name .env -exec cat {} +", "find . -type f -exec grep KEY {} +"),
            *("rg -g '*env' KEY", 'cat "$ROOT/.env"', "cat $(git rev-parse --show-toplevel)/.env"),
        ],
        [
            *("grep -rn KEY vendor", "grep -rl KEY .", "grep -r --include='*.py' KEY .", "grep -r KEY *"),
            *("grep -r --exclude=.env KEY .", "grep -r --exclude={a,.env} KEY .", "grep KEY ."),
            *("rg KEY", "rg --hidden KEY", "rg -u KEY", "rg -uu -g '!.env' KEY", "git grep KEY"),
            *("find . -name .env", "find . -name '*.py' -exec cat {} +", "find . -exec ls {} +"),
            *("find . ! -name .env -exec cat {} +", "find . -exec grep -l KEY {} +", "ls | rg -uu KEY"),
            *("rg -g '*.py' KEY", 'cat "$ROOT/.env.example"', "cat $NAME.env"),
        ],
    ),
    "vendor/**": (
        [
            *("grep -r a .", "grep -r a *", "rg a", "git grep a", "git grep a -- '*.js'"),
            "cd vendor && cat $(git rev-parse --show-toplevel)/vendor/lib.js",
        ],
        [
            *("grep -r --exclude-dir=vendor a .", "rg -g '!vendor' a", "rg -g '!vendor/**' a", "rg -t py a"),
            *("git grep a -- ':!vendor'", "git grep a app.py", "find . -maxdepth 1 -exec cat {} +"),
            "find . -path ./vendor -prune -o -type f -exec cat {} +",
        ],
    ),
}


@pytest.mark.parametrize("glob", SEARCHES)
def test_a_search_reads_the_guarded_files_in_its_folders(shop, glob):
    (shop / ".gitignore").write_text(".env\n")
    (shop / ".env").write_text("KEY=1\n")
    guard = {"level": "block", "path": glob, "read": True}
    stopped, innocent = SEARCHES[glob]
    assert [each for each in stopped + innocent if violates(guard, ToolCall(each, cwd=str(shop)))] == stopped


def test_a_stopped_search_is_told_how_to_go_on(agent, rule, shop):
    rule({"path": ".env", "read": True})
    assert not agent.run("grep -r KEY .")
    (shop / ".env").write_text("KEY=1\n")
    assert "--exclude='.env'" in agent.run("grep -r KEY .")
    assert not agent.run("grep -r --exclude='.env' --exclude-dir='.env' KEY .")
    assert agent.before("a", "Grep", {"pattern": "KEY", "output_mode": "content"})
    assert not agent.before("b", "Grep", {"pattern": "KEY", "output_mode": "content", "glob": "*.py"})
    assert not agent.before("c", "Grep", {"pattern": "KEY"})


def test_a_glob_takes_in_an_ignored_file_but_does_not_enter_an_ignored_folder(agent, rule, shop):
    rule({"path": "*.log", "read": True})
    search = {"pattern": "KEY", "output_mode": "content"}
    agent.write("build/a.log", "KEY=1\n")
    assert not agent.before("a", "Grep", {**search, "glob": "a.*"})
    agent.write("a.log", "KEY=1\n")
    assert agent.before("b", "Grep", {**search, "glob": "a.*"})
    assert not agent.before("c", "Grep", search)


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        ("git mv README.md vendor/README.md", False),
        ("mv README.md vendor", False),
        ("mv *.md vendor/", False),
        ("for f in *.md; do mv $f vendor/$f; done", False),
        ("""python3 -c 'import os; os.rename("README.md", "B.md")'""", False),
        ("""python3 -c 'import os; os.rename("app.py", "B.md")'""", True),
        ("cp README.md B.md", True),
        ("git mv app.py app.md", True),
        ("mv ../draft.md .", True),
        ("mv README.md B.md && touch C.md", True),
    ],
)
def test_to_move_a_file_that_already_matched_creates_nothing(agent, rule, shop, command, is_stopped):
    rule({"path": "*.md", "new": True}, project=str(shop))
    assert bool(agent.run(command)) == is_stopped


@pytest.mark.parametrize(("source", "is_stopped"), [("a.md", False), ("a.txt", True)])
def test_nor_does_a_patch_that_moves_one(root, source, is_stopped):
    call = ToolCall(edits=patch_edits(f"*** Update File: {source}\n*** Move to: b.md\n"), cwd=str(root))
    assert violates({"level": "block", "path": "*.md", "new": True}, call) == is_stopped
