import pytest

from tests.support.claude_chat import Chat
from tests.support.seeding import make_repository
from tests.support.transcripts import bash, chat_call, tool_use

RULES = """\
# Shop

- Never force push
- Use pnpm, not npm
- Never run `terraform destroy`
- Keep functions small
"""


@pytest.fixture
def written(project, past):
    (project / "CLAUDE.md").write_text(RULES)
    past.add(bash("npm install", days_ago=20), bash("npm test"), bash("git push -f"), bash("pnpm test"))
    return project / "CLAUDE.md"


@pytest.fixture
def answering(cli, monkeypatch):
    monkeypatch.setattr("correction_memory.commands.audit.is_interactive", lambda: True)
    return lambda *answers: cli("audit", stdin="\n".join(answers))


def counts(cli, *arguments):
    return [(rule["text"], rule["broken"]) for rule in cli.json("audit", *arguments)["rules"]]


def test_the_most_broken_come_first_and_nothing_is_stored(cli, written, workspace):
    rules = cli.json("audit")["rules"]
    assert [(rule["line"], rule["broken"], bool(rule["guards"])) for rule in rules] == [
        (4, 2, True),
        (3, 1, True),
        (5, 0, True),
        (6, 0, False),
    ]
    assert (rules[0]["file"], rules[0]["example"]) == (str(written), "npm test")
    assert "Your agents broke 2, 3 times" in cli("audit", stdin="all\n").out
    assert not workspace.exists()


def test_days_leave_out_older_calls(cli, written):
    assert ("Use pnpm, not npm", 1) in counts(cli, "--days", 7)


def test_only_the_users_own_rules_count_in_other_projects(cli, written, past, home, tmp_path):
    (home / ".claude" / "CLAUDE.md").write_text("Never use sudo.")
    past.add(bash("sudo npm ci", cwd=str(make_repository(tmp_path / "web"))))
    assert {("Never use sudo.", 1), ("Use pnpm, not npm", 2)} <= {*counts(cli)}


def test_it_reads_the_files_that_are_loaded(cli, project):
    (project / "AGENTS.md").write_text("Use a.")
    assert counts(cli) == [("Use a.", 0)]
    (project / ".claude/rules").mkdir(parents=True)
    for name, text in {"CLAUDE.md": "@c.md", "c.md": "Use c.", "CLAUDE.local.md": "Use d."}.items():
        (project / name).write_text(text)
    (project / ".claude/rules/e.md").write_text("Use e.")
    assert [text for text, _ in counts(cli)] == ["Use c.", "Use d.", "Use e."]
    assert counts(cli, "AGENTS.md") == [("Use a.", 0)]


def test_a_hosts_rules_are_held_against_its_own_sessions(cli, home, past, openclaw):
    (home / ".openclaw/workspace").mkdir(parents=True)
    (home / ".openclaw/workspace/AGENTS.md").write_text("- Never use sudo")
    past.add(bash("sudo ls"), bash("sudo pwd"))
    openclaw.add(chat_call("exec", {"command": "sudo id"}))
    assert counts(cli) == [("Never use sudo", 1)]


def test_a_rule_for_some_paths_is_not_broken_elsewhere(cli, project, past):
    (project / ".claude/rules").mkdir(parents=True)
    (project / ".claude/rules/api.md").write_text("---\npaths: api/**\n---\n- No console.log")
    for name in ("api/a.js", "web/a.js"):
        past.add(tool_use("Write", {"file_path": str(project / name), "content": "console.log(1)"}))
    assert counts(cli) == [("No console.log", 1)]


def test_contradictions_and_what_has_gone(cli, project):
    (project / "src/cart").mkdir(parents=True)
    (project / "package.json").write_text('{"scripts": {"test": "jest"}}')
    (project / "CLAUDE.md").write_text(
        "- Use tabs, not spaces\n- Use spaces, not tabs\n- See `src/old/`, `cart/`, `dist/a.js`, `and/or`\n"
        "- Never create `tmp2/`\n\n@gone.md\n\n```\nnpm run test\nnpm run e2e # slow\n```\n"
    )
    found = cli.json("audit")
    assert [[rule["line"] for rule in pair] for pair in found["contradictions"]] == [[1, 2]]
    assert {(item["line"], item["name"]) for item in found["missing"]} == {
        (3, "src/old/"),
        (6, "@gone.md"),
        (10, "npm run e2e"),
    }


def test_one_answer_turns_guards_on_and_undo_takes_it_back(cli, written, answering, hooks):
    assert "not on the list" in answering("9", "broken block").err
    assert hooks.bash("npm ci").output["permissionDecision"] == "deny"
    assert not hooks.bash("terraform destroy").output
    assert "Guard is on" in cli("audit").out
    assert written.read_text() == RULES
    cli("undo")
    assert not hooks.bash("npm ci").output


def test_no_answer_changes_nothing(cli, written, answering):
    answering("")
    assert not cli.records()


def test_a_rule_that_was_imported_is_not_stored_twice(cli, written, answering):
    cli("import", written)
    answering("all")
    assert sorted(record["status"] for record in cli.records()) == ["approved"] * 3 + ["pending"]


@pytest.mark.parametrize(("named", "cause"), [([], "No instruction file"), (["a.md"], "a.md does not exist")])
def test_with_no_file_it_says_so(cli, project, named, cause):
    assert cause in cli("audit", *named, fails=True).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [("audit on 1", "audit` first"), ("audit --days x", "--days"), ("audit a.md", "not exist")],
)
def test_a_chat_says_what_it_cannot_follow(written, hooks, words, cause):
    assert cause in Chat(hooks).reflect(words)


def test_the_review_says_when_a_rules_line_changes(cli, written, answering, hooks):
    answering("1")
    chat = Chat(hooks)
    written.write_text(f"# New title\n{RULES}")
    assert "changed or gone" not in chat.reflect()
    written.write_text(RULES.replace("pnpm, not npm", "npm"))
    assert "has changed or gone" in chat.reflect()
    chat.reflect("renew R1")
    assert "changed or gone" not in chat.reflect()
