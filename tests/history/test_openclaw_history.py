from correction_memory.commands import behind_chat
from correction_memory.commands.chat import run_chat
from correction_memory.context import Context
from correction_memory.hosts import HOSTS
from tests.support.machine import wait_until
from tests.support.seeding import write_settings
from tests.support.transcripts import chat_message, typed

UV, PUSH = "No, use uv instead of pip.", "Never force-push to main."


def test_only_the_owners_words_are_scanned_from_every_page(openclaw, cli):
    openclaw.add(chat_message(UV), *(chat_message("go on") for _ in range(9)), chat_message(UV))
    openclaw.add(chat_message(PUSH, owner=False), chat_message(PUSH, provenance={"kind": "inter_session"}))
    openclaw.add(chat_message(PUSH), session="agent:main:subagent:1")

    [record] = cli.json("scan")

    assert (record["count"], record["session_channel"], record["project"]) == (2, "telegram", None)


def test_only_new_pages_are_fetched(openclaw, cli, workspace):
    write_settings(workspace, "sweep = false")
    openclaw.add(*(chat_message("go on") for _ in range(20)), chat_message(UV))
    cli("scan")
    openclaw.take_calls()
    cli("scan")
    assert openclaw.take_calls() == ["sessions"]

    openclaw.add(chat_message(UV))

    assert cli.json("scan")[0]["count"] == 2
    assert openclaw.take_calls() == ["sessions", "gateway"]


def test_a_stopped_gateway_is_asked_once_and_loses_nothing(openclaw, past, cli):
    past.add(typed(PUSH))
    openclaw.add(chat_message(UV))
    openclaw.add(chat_message("hello"), session="agent:main:telegram:group:1")
    (openclaw.folder / "down").touch()

    assert cli("scan").err.count("Gateway does not answer") == 1
    assert openclaw.take_calls() == ["sessions", "gateway"]
    (openclaw.folder / "down").unlink()
    assert [record["context"] for record in cli.json("scan")] == [UV]


def test_a_scan_that_can_read_nothing_fails(openclaw, cli):
    openclaw.add(chat_message(UV))
    (openclaw.folder / "down").touch()
    assert "Gateway does not answer" in cli("scan", fails=True).err


def test_a_scan_asks_about_the_owners_words_alone(openclaw, cli, model):
    openclaw.add(chat_message("why is the staging box down again?"), chat_message(PUSH, owner=False))
    model.answer("listen", {"1": {"rules": [{"quote": "the staging box", "correction": "Keep staging up."}]}})

    cli("scan")

    assert "force-push" not in model.asked("listen")[0]
    assert [(r["status"], r["session_channel"]) for r in cli.records()] == [("pending", "telegram")]


def in_chat(arguments):
    return run_chat(Context(HOSTS), "reflect", arguments, is_private=True).text


def test_a_chat_command_waits_for_a_quick_scan(openclaw, workspace, monkeypatch):
    write_settings(workspace, "sweep = false")
    monkeypatch.setattr(behind_chat, "_CHAT_SECONDS", 120)
    openclaw.add(chat_message(UV))
    report, review = in_chat("—scan-history --all").split("\n\n", 1)
    assert report == "Scanned 1 prompt in 1 session: 1 new correction."
    assert "use uv instead of pip" in review


def test_a_slow_scan_goes_on_after_the_chat_command(openclaw, store, cli, monkeypatch):
    monkeypatch.setattr(behind_chat, "_CHAT_SECONDS", 0)
    openclaw.add(chat_message(UV))
    (openclaw.folder / "busy").touch()
    try:
        assert "in the background" in in_chat("--scan-history")
    finally:
        (openclaw.folder / "busy").unlink()
    wait_until(cli.records, "the detached scan")
    monkeypatch.setattr(behind_chat, "_CHAT_SECONDS", 120)
    assert in_chat("--scan-history").startswith("Scanned 1 prompt in 1 session: 1 new correction.")


def test_a_reason_that_names_the_flag_starts_no_scan(openclaw, store, cli):
    rule = cli.propose("Use tabs")
    assert "rejected" in in_chat(f"reject {rule} because --scan-history")
    assert not (openclaw.folder / "calls").exists()
