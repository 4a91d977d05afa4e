import pytest

HOOKIFY = """\
---
name: no-rm
enabled: true
event: bash
pattern: "^rm\\s+-rf"
action: block
---

**Dangerous!** Use `trash` instead.
"""


def imported(cli, path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return cli.json("import", path)


def test_an_instruction_file_comes_in_as_pending_rules_of_its_project(cli, project):
    (project / "more.md").write_text("Prefer small commits.")
    text = "We sell shoes.\n\n@more.md\n\nNever:\n- Use npm\n\n## Corrections\n- Use uv <!-- rule:abc1 -->"
    records = imported(cli, project / "CLAUDE.md", text)
    assert [(r["correction"], r["status"], r["project"]) for r in records] == [
        ("Never use npm", "pending", str(project)),
        ("Prefer small commits.", "pending", str(project)),
    ]
    assert "2 already here" in cli("import", "CLAUDE.md").err


def test_the_users_own_file_holds_everywhere(cli, project, home):
    [record] = imported(cli, home / ".claude/CLAUDE.md", "Use uv.")
    assert record["project"] is None


def test_a_file_without_rules_is_said_to_have_none(cli, project):
    (project / "README.md").write_text("We sell shoes.")
    assert "no rule" in cli("import", "README.md").err


def test_a_cursor_rule_keeps_its_globs(cli, project):
    [record] = imported(cli, project / ".cursor/rules/ts.mdc", "---\nglobs: *.ts,*.tsx\n---\n- Avoid enums")
    assert record["paths"] == ["*.ts", "*.tsx"]


def test_a_hookify_rule_brings_its_guard_switched_off(cli, project, hooks):
    [record] = imported(cli, project / ".claude/hookify.rm.local.md", HOOKIFY)
    assert record["correction"] == "Dangerous! Use `trash` instead."
    cli("approve", record["id"])
    assert not hooks.bash("rm -rf a").output
    cli("guard", "add", record["id"], "--yes")
    assert hooks.bash("rm -rf a").output["permissionDecision"] in ("ask", "deny")
    assert not hooks.bash("echo rm -rf").output


@pytest.mark.parametrize(
    ("change", "count", "said"),
    [(("enabled: true", "enabled: false"), 0, "no rule"), (("bash", "stop"), 1, "without a guard")],
)
def test_a_hookify_rule_that_is_off_or_cannot_be_checked(cli, project, change, count, said):
    (project / "hookify.a.local.md").write_text(HOOKIFY.replace(*change))
    assert said in cli("import", "hookify.a.local.md").err
    assert len(cli.records()) == count


def test_forgetting_a_rule_leaves_the_users_line(cli, project):
    [record] = imported(cli, project / "CLAUDE.md", "- Use pnpm\n")
    cli("approve", record["id"])
    cli("forget", record["id"])
    assert (project / "CLAUDE.md").read_text() == "- Use pnpm\n"


def test_already_written_follows_imports_and_headings(cli, project):
    (project / "CLAUDE.md").write_text("@style.md")
    (project / "style.md").write_text("## Never\n- Use emojis\n")
    cli.propose("Use emojis", "--project")
    assert "already holds" not in " ".join(cli("reflect").out.split())
    cli.propose("Never use emojis", "--project")
    assert "already holds" in " ".join(cli("reflect").out.split())
