import os
import signal
import sys

import pytest
from rich.cells import cell_len

from tests.support.seeding import tracker_line, write_rules

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pty")
CHOICE = "or Enter to skip]: "


def allow_ctrl_c():
    """A suite started as a background job ignores SIGINT, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def review(*answers, flags=(), colour=False):
    """Waits for each prompt and answers it. Returns all that was on the screen."""
    env = {**os.environ, "TERM": "xterm", **({} if colour else {"NO_COLOR": "1"})}
    arguments = ["-m", "correction_memory", "reflect", *flags]
    child = pexpect.spawn(
        sys.executable,
        arguments,
        env=env,
        encoding="utf-8",
        dimensions=(50, 80),
        timeout=30,
        preexec_fn=allow_ctrl_c,
    )
    screen = ""
    for answer in answers:
        prompt, text = answer if isinstance(answer, tuple) else (CHOICE, answer)
        child.expect_exact(prompt)
        screen += child.before + child.after
        child.sendintr() if text is None else child.sendline(text)
    screen += child.read()
    child.close()
    assert child.exitstatus == 0, screen
    return screen.replace("\r\n", "\n")


def statuses(cli):
    return {record["correction"]: record["status"] for record in cli.records()}


def test_all_five_decisions(cli, project):
    for text in ("Apply me", "Skip me", "Modify me", "Reject me", "Approve me"):
        cli.propose(text)
    screen = review("7", "1", "2", ("Reason", "one-off"), "3", ("New wording", "Reworded"), "", "5")
    assert statuses(cli) == {
        "Approve me": "approved",
        "Reject me": "rejected",
        "Modify me": "rejected",
        "Reworded": "approved",
        "Skip me": "pending",
        "Apply me": "applied",
    }
    assert "Correction #2 rejected: one-off" in screen and "Apply me" in (project / "CLAUDE.md").read_text()
    assert "Processed: 5 corrections\n- Approved: 2\n- Rejected: 1\n- Applied: 1\n- Skipped: 1" in screen


def test_the_screen_aligns_wide_characters_and_has_no_escapes_without_colour(cli, workspace, snapshot):
    fields = {
        "id": "abc123",
        "status": "pending",
        "ts": "2026-03-01",
        "conflicts_with": "x",
        "confidence": 0.87,
    }
    write_rules(
        workspace, "写作", tracker_line("以后都用中文回答，" * 6, issue="[red]English[/]\x1b[2J", **fields)
    )
    screen = review("")
    assert "\x1b" not in screen
    assert {cell_len(line) for line in screen.split("#1 |")[1].splitlines() if line.startswith("│")} == {80}
    snapshot.assert_match(screen.encode(), "screen.txt")


def test_confidence_is_coloured(cli, workspace):
    lines = (tracker_line(f"Rule {c}", status="pending", confidence=c) for c in (0.85, 0.6, 0.59))
    write_rules(workspace, "a", "".join(lines))
    screen = review("", "", "", colour=True)
    assert all(part in screen for part in ("\x1b[32m0.85", "\x1b[33m0.60", "\x1b[31m0.59"))


def test_ctrl_c_keeps_the_decisions_so_far(cli):
    cli.propose("Second")
    cli.propose("First")
    assert "Processed: 1 correction" in review("1", None)
    assert statuses(cli) == {"First": "approved", "Second": "pending"}


def test_approve_all_then_retire_the_older_rule(cli):
    older = cli.log("use pip not uv")
    cli.propose("use uv not pip")
    cli.propose("use uv instead of pip")
    screen = review("1", ("Retire R1?", "y"), ("Turn the guard on?", "n"), flags=["--dedupe"])
    assert "(2 occurrences)" in screen and f'{older} "use pip not uv"' in screen
    assert cli.record(older)["status"] == "rejected"
    assert cli("preamble", "a").out.count("**Correction:**") == 1


def test_a_repeated_rule_comes_before_the_items_and_a_lapsing_one_after(cli, workspace):
    for _ in range(3):
        cli.log("Use pnpm, not npm")
    write_rules(workspace, "a", tracker_line("Soon gone", 29))
    cli.propose("Be brief")
    screen = review("")
    assert (
        screen.index("`guard R2`") < screen.index("Be brief") < screen.index("`correction-memory renew R1`")
    )


def test_options_follow_a_choice_in_a_chats_words(cli, project):
    rule = cli.propose("Be brief")
    assert "did not follow" in review("1 evrywhere", "1 everywhere agent qa")
    assert (cli.record(rule)["project"], cli.record(rule)["agent"]) == (None, "qa")
