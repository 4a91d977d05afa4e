"""`check`, on real repositories."""

import json
import os

import pytest

from tests.support.repositories import Repository

TEAM = """
[rules.no-log]
rule = "No console.log"
guards = [{ path = "*.ts", regex = 'console\\.log\\(', except = ["scripts/**"], level = "block" }]

[rules.vendor]
rule = "Never edit vendor/"
guards = [{ path = "vendor/**" }]

[rules.migrations]
rule = "Never edit a merged migration"
guards = [{ path = "migrations/**", new = false }]

[rules.notes]
rule = "No new notes"
guards = [{ path = "*.md", new = true, level = "warn" }]

[rules.version]
rule = "A new version goes in the changelog"
guards = [{ path = "package.json", text = '"version"', then_edit = ["CHANGELOG.md"] }]

[rules.credit]
rule = "No co-authors"
guards = [{ command = "git commit", regex = "(?i)^co-authored-by" }]

[rules.tested]
rule = "Test before you commit"
guards = [{ command = "git commit", first_run = ["make test"] }]

[rules.lock]
rule = "Agents leave the lock file alone"
guards = [{ path = "uv.lock" }]
check = false
"""
OLD = "".join(f"const a{number} = {number};\n" for number in range(20)) + "console.log(1);\n"
SCRIPT = OLD.replace("const a", "let b").replace("log(1)", "log(9)")
FILES = {
    ".corrections.toml": TEAM,
    "a.ts": OLD,
    "vendor/lib.js": "lib\n",
    "migrations/1.sql": "one\n",
    "package.json": '{\n  "name": "a",\n  "version": "1"\n}\n',
    "CHANGELOG.md": "# Changes\n",
}


@pytest.fixture
def repository(project):
    repository = Repository(project)
    repository.commit(FILES)
    repository.git("switch", "--create", "topic")
    return repository


@pytest.fixture
def check(cli):
    def run(*arguments, status):
        result = cli("check", *arguments, fails=bool(status))
        assert result.status == status
        return result

    return run


def places(result):
    return [(each["id"], each["file"], each["line"]) for each in json.loads(result.out)["findings"]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.ts": OLD + "f();\nconsole.log(2);\n"}, [("no-log", "a.ts", 23)]),
        ({"b.ts": "console.log(2);\r\n\r\nconsole.log(3);"}, [("no-log", "b.ts", 1), ("no-log", "b.ts", 3)]),
        ({"b.ts": "console.log(1);\n"}, [("no-log", "b.ts", 1)]),
        ({'é "dir"/a b.ts': "--- a\n+++ b\nconsole.log(2)\n"}, [("no-log", 'é "dir"/a b.ts', 3)]),
        ({".gitattributes": "* -diff\n", "b.ts": "console.log(2)\n"}, [("no-log", "b.ts", 1)]),
        ({"scripts/b.ts": "console.log(2);\n", "b.js": "console.log(2);\n"}, []),
        ({"a.ts": OLD.replace("log(1)", "log(2)")}, []),
        ({"a.ts": None, "src/b.ts": OLD}, []),
        ({"a.ts": OLD.replace("console.log(1);\n", ""), "b.ts": "if (x) {\n  console.log(1);\n}\n"}, []),
        ({"a.ts": None, "src/b.ts": OLD + "console.log(2);\n"}, [("no-log", "src/b.ts", 22)]),
        ({"vendor/lib.js": None}, [("vendor", "vendor/lib.js", 1)]),
        ({"vendor/lib.js": None, "lib.js": "lib\n"}, [("vendor", "lib.js", 1)]),
        ({"vendor/logo.png": b"\x89PNG\0\0\xff"}, [("vendor", "vendor/logo.png", 1)]),
        ({"migrations/1.sql": "one\ntwo\n"}, [("migrations", "migrations/1.sql", 2)]),
        ({"migrations/2.sql": "two\n", "uv.lock": "x\n"}, []),
        ({"CHANGELOG.md": None, "NEWS.md": "# Changes\n"}, []),
        ({"package.json": FILES["package.json"].replace("1", "2")}, [("version", "package.json", 3)]),
        ({"package.json": FILES["package.json"].replace("1", "2"), "CHANGELOG.md": "# 2\n"}, []),
        ({"package.json": FILES["package.json"].replace('"a"', '"b"')}, []),
    ],
)
def test_what_a_change_is_found_to_break(repository, check, files, expected):
    status = 1 if expected else 0
    repository.stage(files)
    assert places(check("--team", "--staged", "--format", "json", status=status)) == expected
    repository.commit({})
    assert places(check("--team", "main...HEAD", "--format", "json", status=status)) == expected


def test_the_text_names_each_place_and_what_was_not_checked(repository, check, monkeypatch):
    repository.stage({"b.ts": "console.log(2)\n", "c.ts": b"\0console.log(", "plan.md": "x\n"})
    monkeypatch.chdir(repository.folder / "vendor")
    assert check("--team", status=1).out.splitlines() == [
        'b.ts:1: block: "No console.log" (no-log). This line is added: console.log(2)',
        'plan.md:1: warn: "No new notes" (notes). This file is created.',
        'Not checked: "No console.log". Its text was not looked for in 1 binary file, such as c.ts.',
        """Not checked: "No co-authors". It is about the commit's message; add --message FILE.""",
        'Not checked: "Test before you commit". A commit does not show what was run.',
        'Not checked: "Agents leave the lock file alone". '
        ".corrections.toml leaves it out, with `check = false`.",
        "2 findings from 5 guards.",
    ]


def test_a_warning_does_not_fail_and_what_is_not_staged_is_not_seen(repository, check):
    repository.stage({"plan.md": "x\n"})
    (repository.folder / "a.ts").write_text("console.log(5)\nconsole.log(6)\n")
    assert places(check("--team", "--format", "json", status=0)) == [("notes", "plan.md", 1)]


def test_messages(repository, check, tmp_path):
    message = tmp_path / "MESSAGE"
    message.write_text("Fix\n\nCo-Authored-By: B\n")
    found = places(check("--team", "--message", message, "--format", "json", status=1))
    assert found == [("credit", str(message), 3)]
    message.write_text("Fix\n# ------------------------ >8 ------------------------\nCo-Authored-By: B\n")
    check("--team", "--message", message, status=0)
    repository.commit({}, "Fix\n\nCo-Authored-By: B")
    commit = repository.git("rev-parse", "HEAD")[:10]
    repository.commit({}, "Fix more")
    assert f"commit {commit}: ask:" in check("--team", "main..topic", status=1).out


@pytest.mark.parametrize(
    ("lacks", "message", "status"),
    [
        (r"^(feat|fix): ", "fix: it", 0),
        (r"""-m ["'](feat|fix): """, "fix: it", 0),
        (r"^(feat|fix): ", "It", 1),
        (r"[A-Z]+-\d+", "It", 1),
        (r"^(feat|fix): ", "Merge branch 'a'", 0),
        (r"--signoff|\s-s\b", "It", 0),
    ],
)
@pytest.mark.parametrize("command", ["git commit", "git commit -m"])
def test_the_users_own_rule_on_what_a_message_must_have(
    repository, cli, check, tmp_path, command, lacks, message, status
):
    (tmp_path / "MESSAGE").write_text(message)
    cli("guard", "add", cli.log("Word commits as we do"), "--command", command, "--lacks", lacks)
    check("--message", tmp_path / "MESSAGE", status=status)


def test_without_team_only_rules_that_hold_for_the_user_count(repository, cli, check):
    repository.stage({"b.ts": "console.log(2)\n", "uv.lock": "x\n"})
    check(status=0)
    cli("trust", "--yes")
    assert [file for _, file, _ in places(check("--format", "json", status=1))] == ["b.ts"]


@pytest.mark.parametrize("team_file", [None, "", TEAM.replace("block", "off"), "not TOML"])
def test_a_change_cannot_switch_off_its_own_check(repository, check, workspace, team_file):
    repository.stage({".corrections.toml": team_file, "b.ts": "console.log(2)\n"})
    check("--team", status=1)
    repository.commit({})
    check("--team", "main...HEAD", status=1)
    assert not workspace.exists()


def test_a_branch_from_before_a_rule_is_held_to_it_but_not_to_what_the_base_did(repository, check):
    repository.commit({"b.py": "print(1)\n"})
    repository.git("switch", "main")
    rule = '[rules.print]\nrule = "No print"\nguards = [{ text = "print(" }]\n'
    repository.commit({".corrections.toml": TEAM + rule, "vendor/lib.js": "new\n"})
    assert places(check("--team", "main...topic", "--format", "json", status=1)) == [("print", "b.py", 1)]
    repository.git("switch", "topic")
    repository.git("merge", "--no-commit", "main")
    check("--team", status=0)


def test_errors_exit_2_and_say_what_to_do(repository, check, tmp_path, monkeypatch):
    assert 'no commit "nope"' in check("--team", "nope...HEAD", status=2).err
    assert "no commit" in check("--team", "--", "--output=x", status=2).err
    assert "not both" in check("--staged", "main...HEAD", status=2).err
    assert "Cannot read" in check("--message", "missing", status=2).err
    for broken, cause in [
        ("[rules", ".corrections.toml:1"),
        (TEAM.replace("path =", "pth ="), "broken guard"),
    ]:
        repository.commit({".corrections.toml": broken})
        assert cause in check("--team", status=2).err
    url = repository.folder.as_uri()
    repository.git("clone", "--quiet", "--depth=1", "--no-single-branch", url, tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    assert "fetch-depth: 0" in check("--team", "origin/main...HEAD", status=2).err
    monkeypatch.chdir(tmp_path)
    assert "no repository" in check(status=2).err


def test_the_first_commit_and_a_file_that_becomes_a_link(project, cli, check):
    repository = Repository(project)
    cli("guard", "add", cli.log("No TODO"), "--text", "TODO")
    repository.stage({".corrections.toml": '[rules.todo]\nrule = "Leave no TODO behind"\n'})
    check(status=0)
    repository.stage({"a": "TODO\n"})
    assert "no .corrections.toml" in check("--team", status=0).err
    check(status=1)
    repository.commit({})
    (project / "a").unlink()
    (project / "a").symlink_to("b")
    repository.stage({"b": "x\nTODO more\n"})
    assert [place[1:] for place in places(check("--format", "json", status=1))] == [("b", 2)]


def test_the_index_that_git_shows_its_hook_is_the_one_checked(repository, check, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    repository.stage({"b.ts": "console.log(2)\n"})
    check("--team", status=1)
    monkeypatch.delenv("GIT_INDEX_FILE")
    check("--team", status=0)


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_text_from_a_diff_stays_text(repository, check):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    repository.stage({"a,b:\n::error::c.ts": f"console.log(100%0A\r::stop-commands::x \x1b[2J {secret})\n"})
    lines = check("--team", "--format", "github", status=1).out.splitlines()
    [annotation] = [line for line in lines if line.lstrip().startswith("::")]
    assert annotation.startswith("::error file=a%2Cb%3A%0A%3A%3Aerror%3A%3Ac.ts,line=1,title=")
    assert "100%250A" in annotation and "\x1b" not in annotation and secret not in annotation
    repository.stage({"::error::d.ts": "console.log('##[error]')\n"})
    text = check("--team", status=1).out
    assert "##[" not in text and not any(line.startswith("::") for line in text.splitlines())


def test_sarif_places_each_result(repository, check):
    repository.stage({"é b.ts": "x\nconsole.log(a[0])\n"})
    [run] = json.loads(check("--team", "--format", "sarif", status=1).out)["runs"]
    [result] = run["results"]
    assert (result["ruleId"], result["level"]) == ("no-log", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%C3%A9%20b.ts"},
        "region": {"startLine": 2},
    }


def test_the_judge_is_asked_only_on_request_and_only_about_what_is_new(repository, check, model):
    rule = '[rules.why]\nrule = "Comments say why"\nguards = [{ judge = true, path = "*.ts" }]\n'
    repository.commit({".corrections.toml": rule})
    repository.stage({"a.ts": None, "b.ts": OLD + "// add one\nn += 1;\n", "c.py": "# private\n"})
    assert "add --judge" in check("--team", status=0).out and not model.questions
    assert "no usable answer" in check("--team", "--judge", status=0).out
    breaches = [
        {"rule": 1, "quote": quote, "why": "It restates the code.", "repairable": True}
        for quote in ("// add one", "const a19 = 19;", "never written")
    ]
    model.answer("judge", {"broken": breaches})
    assert places(check("--team", "--judge", "--format", "json", status=1)) == [("why", "b.ts", 22)]
    assert "private" not in model.asked("judge")[-1]


def test_a_large_change_is_judged_in_pieces_and_its_messages_once(repository, check, model):
    repository.commit(
        {".corrections.toml": '[rules.plain]\nrule = "Be plain"\nguards = [{ judge = true }]\n'}
    )
    lines = [f"total_{number} = compute(order, {number})\n" for number in range(900)]
    repository.commit({"b.py": "".join(lines)}, "A magnificent change")
    quotes = (lines[899].strip(), "magnificent")
    model.answer("judge", {"broken": [{"rule": 1, "quote": quote, "why": "No."} for quote in quotes]})
    found = places(check("--team", "--judge", "HEAD~1...HEAD", "--format", "json", status=1))
    assert found == [("plain", "b.py", 900), ("plain", None, 1)]
    questions = model.asked("judge")
    assert len(questions) > 2 and all(any(line in each for each in questions) for line in lines[::50])
    assert sum("magnificent" in question for question in questions) == 1


def test_sharing_a_rule_again_keeps_it_out_of_check(repository, cli):
    rule = cli.log("Leave dist alone", "global", "--project")
    cli("share", rule)
    path = repository.folder / ".corrections.toml"
    path.write_text(path.read_text().replace('"Leave dist alone"', '"Leave dist alone"\ncheck = false'))
    cli("guard", "add", rule, "--path", "dist/**")
    cli("share", rule)
    assert path.read_text().count("check = false") == 2 and "dist/**" in path.read_text()


@pytest.mark.parametrize(
    "guard",
    [
        '{ path = "*.ts" }',
        '{ text = ": any" }',
        '{ then_edit = ["CHANGELOG.md"] }',
        '{ command = "git commit", text = ": any" }',
    ],
)
def test_a_rule_with_paths_is_checked_only_there(repository, check, guard):
    rule = f'[rules.any]\nrule = "No any"\npaths = ["web/**"]\nguards = [{guard}]\n'
    repository.commit({".corrections.toml": rule})
    for folder, status in [("api", 0), ("web", 1)]:
        repository.stage({f"{folder}/a.ts": "let a: any\n"})
        repository.git("commit", "--message", "Add a: any")
        assert len(places(check("--team", "HEAD~...HEAD", "--format", "json", status=status))) == status


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"scripts/s.ts": None, "src/s.ts": SCRIPT}, [("no-log", "src/s.ts", 21)]),
        ({"scripts/s.ts": None, "src/s.ts": SCRIPT + "f();\n"}, [("no-log", "src/s.ts", 21)]),
        ({"scripts/s.ts": "", "a.ts": OLD + "console.log(9);\n"}, [("no-log", "a.ts", 22)]),
        ({"scripts/s.ts": None, "scripts/t.ts": SCRIPT}, []),
        ({"a.ts": None, "scripts/a.ts": OLD}, []),
        ({"scripts/s.ts": None, "s.md": SCRIPT}, [("notes", "s.md", 1)]),
    ],
)
def test_what_is_moved_in_from_outside_a_guards_path_is_new(repository, check, files, expected):
    repository.commit({"scripts/s.ts": SCRIPT})
    repository.stage(files)
    status = 1 if expected and expected[0][0] == "no-log" else 0
    assert places(check("--team", "--staged", "--format", "json", status=status)) == expected
