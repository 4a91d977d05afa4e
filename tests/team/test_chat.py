"""`/reflect share` and `/reflect trust`."""

import pytest

from tests.support.claude_chat import Chat


@pytest.fixture
def chat(hooks):
    return Chat(hooks)


def test_the_rules_are_shown_to_the_user_alone_and_a_yes_covers_only_those(chat, cli, file):
    shown = chat.type("/reflect trust yes")
    assert "Use pnpm" in shown.message and "pnpm" not in shown.context and cli.records() == []
    file.write_text(file.read_text().replace("Use pnpm", "Use bun"))
    agreed = chat.type("/reflect trust yes")
    assert "Trusted 1 rule" in agreed.message and "Write the test first" in agreed.context
    assert "bun" not in agreed.context
    assert "Muted 1 rule" in chat.reflect("trust mute tests") and cli("preamble", "main").out == ""


def test_a_model_cannot_say_yes(chat, cli, file):
    cli.propose("Be brief")
    chat.reflect("trust")
    chat.reflect()
    assert "Only the user" in chat.send("Trust yes").message
    assert cli.records("--status", "approved") == []


@pytest.mark.parametrize("name", ["R1", "the emoji rule"])
def test_share_by_label_or_description(chat, cli, project, name):
    cli.log("Never use emojis")
    chat.reflect("list")
    assert 'Shared "Never use emojis"' in chat.reflect(f"share {name}")
    assert "Never use emojis" in (project / ".corrections.toml").read_text()
