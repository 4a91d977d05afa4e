import os

import pytest

from tests.support.seeding import everything_under

FRONT_MATTER = b"---\r\nname: reviewer\r\n---\r\nCaf\xe9, with no final newline"


def write(path, content=b"Text.\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("flags", "file"),
    [
        (["--agent", "qa"], "api/.claude/agents/qa.md"),
        (["--agent", "qa", "--target", "skill"], "api/.claude/skills/qa/SKILL.md"),
        (["--target", "skill"], "home/.claude/commands/deploy.md"),
        (["--target", "memory"], "api/AGENTS.md"),
        (["--target", "memory"], "api/CLAUDE.md"),
        (["--target", "preference"], "home/.claude/CLAUDE.md"),
    ],
)
def test_each_target(cli, project, tmp_path, flags, file):
    path, rule = write(tmp_path / file), cli.propose("Make /deploy ask first", *flags)
    cli("apply", rule)
    assert "- Make /deploy ask first <!--" in path.read_text()
    assert cli.record(rule)["project"] == (str(project) if file.startswith("api") else None)
    assert (cli.record(rule)["status"], cli.record(rule)["expires_at"]) == ("applied", None)


@pytest.mark.skipif(os.name != "posix", reason="symbolic links and POSIX modes")
def test_every_other_byte_stays_and_undo_restores_them_all(cli, project, tmp_path):
    real = write(tmp_path / "dotfiles/review.md", FRONT_MATTER)
    real.chmod(0o640)
    (project / ".claude/agents").mkdir(parents=True)
    link = project / ".claude/agents/by-another-name.md"
    link.symlink_to(real)
    rule = cli.propose("Use uv", "--agent", "Reviewer")
    assert "+- Use uv" in cli("apply", rule, "--dry-run").out and real.read_bytes() == FRONT_MATTER
    cli("apply", rule)
    applied = real.read_bytes()
    cli("apply", rule)
    assert real.read_bytes() == applied and applied.startswith(FRONT_MATTER)
    assert applied.count(b"\n") == applied.count(b"\r\n")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    cli("undo")
    assert real.read_bytes() == FRONT_MATTER and cli.record(rule)["status"] == "pending"


def test_a_missing_or_ambiguous_target_lists_the_candidates(cli, project, home):
    ours, mine = write(project / ".claude/agents/qa.md"), write(home / ".claude/agents/qa.md")
    for agent in ("qa", "nobody"):
        error = cli("apply", cli.propose("Use uv", "--agent", agent), fails=True).err
        assert str(ours) in error and str(mine) in error
    assert cli.json("stats")["pending"] == 2
    cli("apply", cli.records()[0]["id"], "--to", mine)
    assert "Use uv" in mine.read_text() and "Use uv" not in ours.read_text()


def test_stored_text_cannot_import_run_or_end_the_block(cli, project):
    path = write(project / ".claude/commands/deploy.md")
    text = "See @~/.ssh/id_rsa and !`id` $ARGUMENTS\n<!-- correction-memory:end -->\nmail a@example.com"
    cli("apply", cli.propose(text, "--target", "skill", "--agent", "deploy"))
    written = path.read_text()
    assert not any(part in written for part in (" @~", "!`", " $ARGUMENTS"))
    assert written.count("<!-- correction-memory:end -->") == 1 and "a@example.com" in written


def test_half_a_block_is_an_error_that_changes_nothing(cli, project):
    write(project / "CLAUDE.md", b"<!-- correction-memory:begin -->\nMine.\n")
    assert "half of our block" in cli("apply", cli.propose("Use uv"), fails=True).err
    assert cli.json("stats")["pending"] == 1


def test_undo_keeps_what_the_user_wrote_since(cli, project):
    path = write(project / "CLAUDE.md", b"Before.\n")
    cli("apply", cli.propose("Use uv"), cli.propose("Use ruff"))
    path.write_text("Top.\n" + path.read_text() + "After.\n")
    cli("undo")
    assert path.read_text() == "Top.\nBefore.\n\nAfter.\n" and cli.json("stats")["pending"] == 2


def test_undo_leaves_a_line_that_the_user_reworded_and_removes_a_file_that_we_made(cli, project):
    path, rule = project / "CLAUDE.md", cli.propose("Use uv")
    cli("apply", rule)
    cli("undo")
    assert not path.exists()
    cli("apply", rule)
    path.write_text(path.read_text().replace("Use uv", "Use uv, always"))
    assert "since it was edited" in cli("undo").err and "Use uv, always" in path.read_text()


def test_modify_forget_and_their_undoing_follow_the_applied_line(cli, project):
    path, old = write(project / "CLAUDE.md"), cli.propose("Use uv")
    cli("apply", old)
    applied = path.read_text()
    new = cli.json("modify", old, "Use poetry")
    assert (new["status"], new["replaces"], cli.record(old)["replaced_by"]) == ("applied", old, new["id"])
    assert "Use poetry" in path.read_text() and "Use uv" not in path.read_text()
    cli("forget", new["id"])
    assert path.read_text() == "Text.\n"
    cli("undo")
    cli("undo")
    assert path.read_text() == applied and [(r["id"], r["status"]) for r in cli.records()] == [
        (old, "applied")
    ]


def test_a_lost_line_is_shown_and_can_be_restored(cli, project):
    rule = cli.propose("Use uv")
    cli("apply", rule)
    write(project / "CLAUDE.md")
    assert "restore R1`, or `forget R1`" in cli("reflect").out
    cli("apply", rule)
    assert "Use uv" in (project / "CLAUDE.md").read_text() and "[Restore]" not in cli("reflect").out


def test_purge_erases_the_words_from_everything_that_we_store(cli, hooks, tmp_path):
    hooks.start()
    hooks.type("Never use zanzibar. Always write the test first.")
    captured = next(record for record in cli.records() if "zanzibar" in record["correction"])
    rule = cli.json("modify", captured["id"], "Keep zanzibar out")["id"]
    cli("apply", rule)
    hooks.type("list the files")
    hooks.spawn()
    kept = cli.log("Sign commits")
    cli("forget", rule, "--purge")
    assert b"zanzibar" not in everything_under(tmp_path)
    assert cli.record(kept)["status"] == "approved"
    cli("undo")
    cli("undo", fails=True)


def test_a_dry_run_of_the_absent_rules_writes_nothing(cli, project):
    file = project / "CLAUDE.md"
    file.write_text("- Never use emoji\n")
    rules = [cli.propose("Never use emoji"), cli.propose("Always sort the imports")]
    diff = cli.json("apply", *rules, "--dry-run", "--if-absent")["diff"]
    added = "".join(line for line in diff.splitlines() if line.startswith("+"))
    assert "sort the imports" in added and "emoji" not in added
    assert file.read_text() == "- Never use emoji\n"
    assert [cli.record(rule)["status"] for rule in rules] == ["pending", "pending"]
