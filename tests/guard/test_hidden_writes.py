"""Writes that a call's text does not show are found by asking git, and only where a guard needs that."""

import os
import shutil
import tarfile

import pytest

from correction_memory.guard import worktree
from tests.support.agents import Ended, in_every_host

VENDOR = {"path": "vendor/**"}
WRITE = "python3 -c \"open('vendor/lib.js', 'w').write('let a = 2')\""
READ = "python3 -c \"print(open('vendor/lib.js').read())\""
COMMIT = "git commit --allow-empty -qam x"


@pytest.fixture
def git_calls(tmp_path, shop, monkeypatch):
    """Puts a script in git's place, and returns a function that sets its body and clears its log."""
    real = shutil.which("git")
    script = tmp_path / "fake" / "git"
    log = script.with_name("log")
    script.parent.mkdir()
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)

    def become(body=f'exec "{real}" "$@"'):
        script.write_text(f'#!/bin/sh\necho "$*" >> "{log}"\n{body}\n')
        script.chmod(0o755)
        log.write_text("")
        return log

    return become


@in_every_host
def test_a_forbidden_change_is_reported_at_once(agent, rule):
    rule(VENDOR)
    assert not agent.run(READ)
    told = agent.run(WRITE)
    assert "It changed `vendor/lib.js`. Undo that change now" in told
    assert not agent.write("vendor/lib.js", "let a = 1\n")
    assert agent.write("vendor/lib.js", "let a = 3\n")


@pytest.mark.parametrize(
    "command",
    [
        "python3 - <<E\nimport glob\nfor f in glob.glob('ven*/*'): open(f, 'a').write('x')\nE",
        "python3 -c \"import os; os.remove('vendor/lib.js')\"",
        "cd vendor && python3 -c \"open('new.js', 'w')\"",
        "echo \"open('vendor/lib.js', 'w')\" | python3",
        "perl -e 'open F, \">>vendor/lib.js\"; print F 1'",
        "git apply <<E\n--- a/vendor/lib.js\n+++ b/vendor/lib.js\n@@ -1 +1 @@\n-let a = 1\n+let a = 2\nE",
        "for f in $(git ls-files); do sed -i s/let/var/ $f; done",
        'git ls-files | while read f; do echo >> "$f"; done',
        "grep -rl let . --include=*.js | xargs sed -i s/let/var/",
        "awk 'BEGIN { print 1 > \"vendor/lib.js\" }'",
        f"{WRITE} && {COMMIT}",
        f"{WRITE}; exit 1",
        "bash <<'E'\nfor f in $(git ls-files); do echo >> $f; done\nE",
        "sh -c 'git ls-files | xargs rm'",
        f"{WRITE} && pytest",
        "for f in $(git ls-files); do sed -i s/let/var/ $f; done; pytest",
    ],
)
def test_other_hidden_writes(agent, rule, command):
    rule(VENDOR)
    assert '"The rule"' in agent.run(command)


@pytest.mark.parametrize(
    "command",
    [
        "sh build.sh",
        "python3 build.py",
        f"sh build.sh && {READ}",
        "python3 -c 'print(1)' && sh build.sh",
        "for f in vendor/*; do sed -n 1p $f; done",
        "for f in *.py; do sed -i s/x/y/ $f; done",
        "git checkout -q other && python3 -c 'print(1)'",
    ],
)
def test_a_read_a_build_and_a_checkout_pass(agent, rule, command):
    agent.run(f"git checkout -qb other && echo >> vendor/lib.js && {COMMIT} && git checkout -q main")
    (agent.folder / "build.sh").write_text("echo built >> vendor/lib.js")
    (agent.folder / "build.py").write_text("open('vendor/lib.js', 'a').write('built')")
    (agent.folder / "vendor/users.js").write_text("The user's own change")
    rule(VENDOR)
    assert not agent.run(command)


def test_a_guarded_folder_that_git_ignores_is_followed_where_the_call_names_it(agent, rule):
    agent.run("mkdir build && echo let > build/a.js")
    rule({"path": "build/**"})
    assert not agent.run("for f in build/*; do sed -i s/absent/var/ $f; done")
    assert "It changed `build/a.js`" in agent.run("for f in build/*; do sed -i s/let/var/ $f; done")


def test_one_forbidden_change_among_hundreds_is_found(agent, rule):
    agent.run(f"mkdir src && for n in $(seq 300); do echo let > src/$n.js; done; git add . && {COMMIT}")
    rule({"path": "**/vendor/**"})
    assert "`vendor/lib.js`" in agent.run("git ls-files | xargs sed -i s/let/var/")


def test_a_write_in_a_submodule_is_found_where_the_call_names_it(agent, rule, notes):
    agent.run(f"git -c protocol.file.allow=always submodule add -q {notes} vendor/notes && {COMMIT}")
    rule(VENDOR)
    assert "`vendor/notes/README.md`" in agent.run("for f in vendor/notes/*.md; do echo >> $f; done")


@pytest.mark.parametrize("new", [True, False])
def test_a_hidden_write_is_to_a_new_file_or_to_one_that_existed(agent, rule, new):
    rule({**VENDOR, "new": new})
    assert bool(agent.run(WRITE.replace("lib", "other"))) == new
    assert not agent.run(WRITE.replace("lib", "other").replace("2", "3"))
    assert bool(agent.run(WRITE)) != new


def test_a_write_by_an_mcp_tool_is_reported(agent, rule):
    rule(VENDOR)
    for tool in ("mcp__files__read", "mcp__files__put"):
        agent.before(tool, tool, {"id": 7})
        if tool.endswith("put"):
            (agent.folder / "vendor/lib.js").write_text("x")
        assert bool(agent.after(tool, tool, {"id": 7}, [{"type": "text", "text": "ok"}])) == ("put" in tool)


def test_a_text_guard_sees_only_what_the_hidden_write_added(agent, rule):
    rule({"text": "TODO"})
    (agent.folder / "app.py").write_text("x = 1  # TODO: the user's\n")
    assert not agent.run("python3 -c \"open('app.py', 'a').write('y = 1\\n')\"")
    assert agent.run("python3 -c \"open('app.py', 'a').write('# TO' + 'DO\\n')\"")


def test_git_is_left_as_it_was(agent, rule, shop):
    def state():
        files = (path for path in (shop / ".git").rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    agent.run("echo 1 >> app.py && git stash -q && echo 2 >> README.md && git add README.md && touch app.py")
    before = state()
    rule(VENDOR)
    assert agent.run(WRITE)
    assert state() == before


@pytest.mark.parametrize(
    ("guard", "command"),
    [
        ({"command": "npm"}, WRITE),
        (VENDOR, "ls && cat app.py && sh -c pytest"),
        (VENDOR, "echo 1 >> app.py"),
        ({"command": "git commit", "first_run": ["pytest"]}, "pytest | tail"),
    ],
)
def test_git_is_asked_only_when_a_guard_needs_it(agent, rule, git_calls, guard, command):
    rule(guard)
    log = git_calls()
    agent.run(command)
    assert not log.read_text()


@pytest.mark.parametrize("body", ["exit 128", "echo nonsense", "sleep 30", None])
def test_without_git_the_calls_text_has_to_do(agent, rule, git_calls, monkeypatch, body):
    monkeypatch.setattr(worktree, "GIT_SECONDS", 0.1)
    log = git_calls(body)
    if not body:
        shutil.rmtree(agent.folder / ".git")
    rule(VENDOR)
    assert agent.run("echo x > vendor/lib.js")
    assert not agent.run(READ)
    assert agent.run(WRITE)
    rule({"command": "git commit", "first_run": ["pytest"]})
    agent.run("pytest")
    assert not agent.run(COMMIT, Ended(0))
    agent.run("echo 1 >> app.py")
    assert agent.run(COMMIT, Ended(0))
    if body in ("sleep 30", None):
        assert len(log.read_text().splitlines()) == bool(body)


@pytest.mark.parametrize("agent", ["replay"], indirect=True)
def test_a_replay_does_not_count_a_whole_file_whose_old_text_is_unknown(agent, rule):
    rule({"text": "TODO"})
    assert not agent.run("cat > app.py <<E\n# TODO\nE")
    agent.before_write("w", str(agent.folder / "app.py"), "# TODO", None)
    agent._after("w", "The file has been updated.")
    assert not agent.hits(sure_only=True)
    assert agent.run("echo '# TODO' >> app.py")


@pytest.mark.parametrize("agent", ["replay"], indirect=True)
def test_a_replay_goes_by_what_inline_code_and_patches_plainly_write(agent, rule):
    rule(VENDOR)
    assert not agent.run(READ)
    assert agent.run(WRITE)
    assert agent.run("node -e \"require('fs').writeFileSync('vendor/a.js', '')\"")
    assert agent.run("patch -p1 <<E\n--- a/vendor/lib.js\n+++ b/vendor/lib.js\nE")


@pytest.mark.parametrize(
    "command",
    [
        "sort -o TO/lib.js README.md",
        "sort --output=TO/new.js README.md && sh -c true",
        "sort -oTO/lib.js README.md",
        "tar cf - README.md | tar xf - -C TO",
        "cd TO && split ../README.md",
        "cp README.md a.txt && env LANG=C uniq a.txt TO/lib.js",
        "gzip TO/*.js || true",
    ],
)
def test_any_program_that_is_given_a_guarded_path_is_followed(agent, rule, command):
    rule(VENDOR)
    assert not agent.run(f"mkdir -p vendored && touch vendored/a.js && {command.replace('TO', 'vendored')}")
    assert "It changed `vendor/" in agent.run(command.replace("TO", "vendor"))


@pytest.mark.parametrize("command", ["tar xf ../a.tar", "tar -xf ../a.tar", "cat ../a.tar | tar --extract"])
def test_an_archive_that_is_unpacked_at_the_root_is_followed(agent, rule, command):
    rule(VENDOR)
    with tarfile.open(agent.folder.with_name("a.tar"), "w") as archive:
        archive.add(agent.folder / "app.py", "vendor/lib.js")
    assert not agent.run("tar tf ../a.tar")
    assert "It changed `vendor/lib.js`" in agent.run(command)


@pytest.mark.parametrize(
    "command",
    [
        "sort vendor/lib.js && tar cf a.tar vendor",
        "sh build.sh vendor",
        "something && du -s vendor",
        "./build.sh vendor",
        "protoc --js_out=vendor",
        "npx something vendor",
        "something generate -o vendor/lib.js",
        "git checkout -- vendor",
    ],
)
def test_a_read_or_a_build_that_is_given_a_guarded_path_passes(agent, rule, command):
    rule(VENDOR)
    change = (agent.folder / "vendor/lib.js").write_text
    assert not agent.run(command, Ended(0), meanwhile=None if "tar" in command else lambda: change("built"))


def test_a_server_of_a_guarded_folder_is_not_blamed_for_what_is_built_meanwhile(agent, rule):
    rule(VENDOR)
    agent.run("serve vendor", Ended(None))
    (agent.folder / "vendor/lib.js").write_text("built")
    agent.ends_in_background(agent.last_id, 0)
    assert "vendor/lib.js" not in agent.last_reply.message + agent.last_reply.context
