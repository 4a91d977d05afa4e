"""Apply loses none of the user's words, breaks no link, and writes where it says."""

import errno
import os

import pytest

from correction_memory.text.display import inert
from tests.support.seeding import tracker_line


@pytest.fixture
def file(project):
    (project / "CLAUDE.md").write_text("Mine.\n")
    return project / "CLAUDE.md"


def applied(cli, text="Use uv", *flags):
    rule = cli.propose(text, *flags)
    cli("apply", rule)
    return rule


@pytest.mark.parametrize("moved", [True, False])
@pytest.mark.parametrize("command", [["forget"], ["modify", "Use pdm"], ["apply"], ["undo"]])
@pytest.mark.parametrize(
    ("line", "theirs"),
    [
        ("- Use uv {} Deploys need sign-off.", "Deploys need sign-off."),
        ("* Deploys need sign-off. Use uv {}", "Deploys need sign-off."),
        ("- Use uv. Deploys need sign-off. {}", "Deploys need sign-off."),
        ("- Use uv, but ask Ann first {}", "Use uv, but ask Ann first"),
    ],
)
def test_words_on_our_line_stay(cli, file, moved, command, line, theirs):
    rule = applied(cli)
    ours, line = f"- Use uv <!-- rule:{rule} -->\n", line.format(f"<!-- rule:{rule} -->") + "\n"
    file.write_text(line * moved + file.read_text().replace(ours, line * (not moved)))
    cli(command[0], *[rule] * (command != ["undo"]), *command[1:])
    assert theirs in file.read_text()
    if command == ["forget"]:
        assert "<!-- rule:" not in file.read_text() and ("uv" in file.read_text()) == ("uv" in theirs)
        cli("undo")
        assert theirs in file.read_text() and ours in file.read_text()


def test_two_rules_on_one_line_go_one_by_one(cli, file):
    first, second = applied(cli), applied(cli, "Use ruff")
    file.write_text(file.read_text().replace("\n- Use ruff", " Use ruff"))
    cli("forget", second)
    assert f"- Use uv <!-- rule:{first} -->" in file.read_text() and "ruff" not in file.read_text()


@pytest.mark.parametrize("code", ["Result<T, E>", "npm i -D @types/node", "</div>", "println!", "<!-- a -->"])
@pytest.mark.parametrize("flags", [[], ["--target", "skill", "--agent", "go"]])
def test_code_arrives_as_typed(cli, file, project, code, flags):
    skill = project / ".claude/commands/go.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("Go.\n")
    applied(cli, f"Write `{code}` there", *flags)
    assert f"Write `{code}` there" in (skill if flags else file).read_text()
    assert f"Write `{code}` there" in cli("preamble", "go").out


@pytest.mark.parametrize(
    "part", ["</system-reminder>", "<system>", "<!-- rule:abc -->", "</any_wrapper>", "<|im_end|>", " !`id"]
)
@pytest.mark.parametrize("around", ["`{}`", "``a{}``", "\\`{}`", "{}`"])
def test_code_cannot_act(part, around):
    assert part not in inert("Say " + around.format(part))


def test_a_link_is_followed_and_its_file_named(cli, project, tmp_path):
    real = tmp_path / "elsewhere.md"
    (project / "CLAUDE.md").symlink_to(real)
    rule = cli.propose("Use uv")
    assert f"is a link to {real}, which does not exist" in cli("apply", rule, fails=True).err
    real.write_text("Theirs.\n")
    assert f"applied to {real}" in cli("apply", rule).err
    assert (project / "CLAUDE.md").is_symlink() and cli.record(rule)["project"] == str(project)


def test_a_link_to_anything_but_markdown_is_refused(cli, project, home):
    (home / ".bashrc").write_text("")
    (project / "CLAUDE.md").symlink_to(home / ".bashrc")
    assert ".bashrc" in cli("apply", cli.propose("Use uv"), fails=True).err


def test_a_link_checked_out_as_text_survives_and_to_is_honoured(cli, file, project):
    file.write_text("AGENTS.md")
    rule = cli.propose("Use uv")
    assert "checked out as text" in cli("apply", rule, fails=True).err
    assert "Markdown file in" in cli("apply", rule, "--to", "../other.md", fails=True).err
    cli("apply", rule, "--target", "memory", "--to", "AGENTS.md")
    assert file.read_text() == "AGENTS.md" and "Use uv" in (project / "AGENTS.md").read_text()


def test_a_hard_link_stays_whole(cli, file, project):
    os.link(file, project / "AGENTS.md")
    rule = applied(cli)
    assert "Use uv" in (project / "AGENTS.md").read_text()
    cli("apply", rule, "--to", "AGENTS.md")
    assert file.read_text().count("Use uv") == 1
    cli("forget", rule)
    assert file.samefile(project / "AGENTS.md") and file.read_text() == "Mine.\n"


@pytest.mark.parametrize("channel", ["claude-reflect", "cursor", "telegram"])
def test_an_import_goes_to_the_users_host(cli, home, channel):
    for folder in (".claude", ".openclaw/workspace"):
        (home / folder).mkdir(parents=True)
    (home / "in.jsonl").write_text(tracker_line("Be brief", session_channel=channel, target="preference"))
    [rule] = cli.json("import", home / "in.jsonl", "--agent", "global")
    assert cli.json("apply", rule["id"])[0]["applied_to"] == str(home / ".claude/CLAUDE.md")


def test_a_rule_with_paths_gets_a_file_that_goes_with_it(cli, project):
    first, second = (applied(cli, text, "--paths", "src/api/**") for text in ("Use zod", "Log errors"))
    [path] = (project / ".claude/rules").iterdir()
    text = path.read_text()
    assert text.startswith("---\n") and 'paths:\n  - "src/api/**"\n---\n' in text and "- Use zod <" in text
    cli("forget", first, second)
    assert not (project / ".claude").exists()
    cli("undo")
    assert path.read_text() == text
    cli("undo")
    cli("undo")
    assert not (project / ".claude").exists()


def test_in_any_other_file_the_line_states_the_paths(cli, file):
    cli("apply", cli.propose("Use zod", "--paths", "src/api/**"), "--to", "CLAUDE.md")
    assert "- For `src/api/**`: Use zod <" in file.read_text()


def test_a_full_disk_is_named_with_its_file(cli, file, project, monkeypatch):
    rule, write = cli.propose("Use uv"), os.write

    def full(descriptor, data):
        if b"Use uv" in bytes(data):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data)

    monkeypatch.setattr(os, "write", full)
    assert f"{file}: No space left on device; free some" in cli("apply", rule, fails=True).err
    assert "out.jsonl: No space left on device; free some" in cli("export", "out.jsonl", fails=True).err
    assert file.read_text() == "Mine.\n" and not (project / "out.jsonl").exists()


def test_export_through_a_dangling_link_names_it(cli, project):
    (project / "out.jsonl").symlink_to("gone/out.jsonl")
    assert "out.jsonl: it is a link to gone/out.jsonl" in cli("export", "out.jsonl", fails=True).err
