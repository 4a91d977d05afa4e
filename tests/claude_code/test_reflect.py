"""`/reflect` in Claude Code: the prompt hook answers, and another hook carries out the model's batches."""

import json
import re
import time

import pytest

from correction_memory.store import evidence
from correction_memory.store.store import Store
from correction_memory.text.times import DAY
from tests.support.claude_chat import Chat
from tests.support.claude_hooks import REPOSITORY
from tests.support.seeding import add, tracker_line, write_rules


@pytest.fixture
def chat(hooks):
    return Chat(hooks)


@pytest.fixture
def store(workspace):
    return Store(str(workspace), time.time)


def queue(workspace, count, wording="Rule {}.", **fields):
    lines = (tracker_line(wording.format(n), n / 100, status="pending", **fields) for n in range(count))
    write_rules(workspace, "global", "".join(lines))


def statuses(cli):
    return {record["correction"]: record["status"] for record in cli.records()}


def test_numbers_keep_their_meaning_when_a_capture_arrives(chat, cli):
    older, newer = cli.propose("Use uv"), cli.propose("Sign commits")
    chat.reflect()
    late = cli.propose("Came later")
    assert "Correction #1 approved." in chat.reflect("approve 1, reject the rest")
    assert [cli.record(key)["status"] for key in (newer, older, late)] == ["approved", "rejected", "pending"]


def test_numbers_mean_nothing_before_a_list_was_shown(chat, cli):
    cli.propose("Use uv")
    assert "no item 1" in chat.reflect("approve 1") and cli.json("stats")["pending"] == 1


def test_more_skips_nothing_after_decisions(chat, workspace):
    queue(workspace, 45)
    chat.reflect()
    chat.reflect("reject 1-5")
    assert '"Rule 20."' in chat.reflect("more")
    assert '"Rule 25."' in chat.reflect("more")


def test_a_handful_gets_the_dashboard_and_twenty_a_line_each(chat, workspace):
    queue(workspace, 3)
    assert "**Pattern:**" in chat.type("/reflect").context
    queue(workspace, 20)
    assert len(chat.reflect().splitlines()) == 22
    assert len(chat.reflect("approve 1-12, reject the rest").splitlines()) == 3
    assert "Pattern:" in chat.reflect("--all")


@pytest.mark.parametrize("arguments", ["", "--all", "list"])
def test_long_texts_stay_within_what_a_hook_may_say(chat, hooks, workspace, store, arguments):
    queue(workspace, 60, "Rule {} " + "long " * 300, issue="bad " * 300, context="said " * 380)
    for number in range(40):
        add(store, f"Live {number} " + "long " * 300, days_ago=29)
    hooks.start()
    reply = chat.type(f"/reflect {arguments}")
    assert 2000 < len(reply.message) < 10_000 and len(reply.context) <= 10_000
    assert "does not fit" not in reply.message + reply.context


def test_the_model_gets_instructions_only_where_it_has_a_task(chat, cli):
    cli.propose("Use uv")
    assert "Your task" in chat.type("/reflect").context
    assert all(
        "Your task" not in chat.type(f"/reflect {each}").context for each in ("list", "help", "skip 1")
    )


def test_this_project_comes_first_and_the_rest_is_counted(chat, cli, store):
    cli.propose("Said here")
    add(store, "Said elsewhere", status="pending", project="/code/web")
    first = chat.reflect()
    assert "Said elsewhere" not in first and "1 pending in other projects" in first
    assert "Said elsewhere" not in chat.reflect("more")
    assert "other projects" not in chat.reflect("--project")
    assert re.findall('Corrected:.*"(.*)"', cli("reflect").out) == ["Said here", "Said elsewhere"]
    assert [len(cli.json("reflect", *flag)["corrections"]) for flag in ([], ["--project"])] == [2, 1]


def test_one_batch_words_pins_retires_and_is_undone_as_one(chat, cli):
    older = cli.log("use npm, not pnpm")
    cli.propose("make it blue")
    cli.propose("use pnpm, not npm")
    before = cli.records()
    chat.reflect()
    batch = "approve 1 pinned replacing: Use pnpm instead of npm.\nreject 2"
    assert f"Retired {older}" in chat.send(batch).message
    [rule] = cli.records("--status", "approved")
    assert (rule["correction"], rule["expires_at"]) == ("Use pnpm instead of npm.", None)
    assert "Undid" in chat.reflect("undo")
    assert cli.records() == before


def test_a_batch_counts_only_in_the_turn_that_the_user_began(chat, cli):
    approve = f"approve {cli.propose('Use uv')}"
    assert "only in a turn" in chat.send(approve).message
    chat.reflect("list")
    assert "only in a turn" in chat.send(approve).message
    chat.reflect()
    assert "only in a turn" in chat.send(approve, agent_id="a1").message
    assert chat.send(approve, response="Permission to use Bash has been denied.").message == ""
    cli("chat", "say", stdin=approve)
    chat.type("fix the bug")
    assert "only in a turn" in chat.send(approve).message
    assert statuses(cli) == {"Use uv": "pending"}


def test_a_near_match_can_be_counted_as_a_repeat(chat, cli):
    rule = cli.log("use uv not pip")
    cli.propose("stop using pip, we're on uv")
    assert "Repeats or amends this rule?" in chat.reflect()
    chat.reflect("repeat 1")
    assert (cli.record(rule)["count"], cli.json("stats")["pending"]) == (2, 0)


def test_a_bad_batch_changes_nothing_and_the_models_example_works(chat, cli):
    for text in ("One", "Two", "Three"):
        cli.propose(text)
    example = re.search(r"(?s)approve 1:.*?\n\n", chat.type("/reflect").context)[0]
    assert "Nothing was changed" in chat.send("approve 1\nbless 2").message
    assert cli.json("stats")["pending"] == 3
    assert "- Approved: 1\n- Rejected: 2" in chat.send(example).message
    assert "- Rejected: 2\n" in chat.reflect()  # The wording that was replaced is not one of them.


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ("aprove 1", "Did you mean `/reflect approve 1`?"),
        ("lsit", "Did you mean `/reflect list`?"),
        ("dedupe", "Did you mean `/reflect --dedupe`?"),
        ("--projcet", "Did you mean `--project`?"),
        ("renew 1", "Did you mean `/reflect approve 1`?"),
        ("forget 1", "Did you mean `/reflect reject 1`?"),
        ("undo 3", "without '3'"),
        ("forget the last rule", "I did not follow"),
        ("forget it", "no live rule fits"),
        ("reject the lint one", "I did not follow"),
        ("forget all", "none of it is left"),
        ("approve 1-999999", "no item 2"),
        ("approve g2", "no group 2"),
        ("approve 1, guard R1", "on its own"),
    ],
)
def test_what_is_not_understood_changes_nothing(chat, cli, arguments, answer):
    cli.log("Lint it last")
    cli.propose("Use uv")
    before = cli.records()
    chat.reflect()
    assert answer in chat.reflect(arguments) and cli.records() == before


def test_renew_all_renews_rules_and_approves_no_capture(chat, cli, store):
    for number in range(12):
        add(store, f"Lapsed {number}", days_ago=31)
    cli.propose("Unreviewed")
    chat.reflect()
    chat.reflect("renew all")
    assert (cli.json("stats")["approved"], statuses(cli)["Unreviewed"]) == (12, "pending")


def test_live_rules_by_number_range_id_and_description(chat, cli):
    ids = [cli.log(text) for text in ("Never use emojis", "Sign commits", "Keep commits small", "Use uv")]
    assert 'R1 "Never use emojis"' in chat.reflect("list")
    chat.reflect("pin R3-R4")
    assert [cli.record(key)["pinned"] for key in ids] == [False, False, True, True]
    assert all(
        "Sign commits" in chat.reflect(f"why {name}") for name in ("2", "R2", ids[1], "the signing rule")
    )
    chat.reflect("reword the uv rule: Use uv, never pip")
    assert "several rules fit" in chat.reflect("forget the commit rule")
    assert "forget R2" in chat.reflect("reject 2")
    chat.reflect("forget 2")
    assert "Found 1 rule." in chat.reflect("search emoji")
    chat.reflect("forget the emoji rule")
    live = [rule["correction"] for rule in cli.records("--status", "approved")]
    assert live == ["Use uv, never pip", "Keep commits small"]


def test_a_long_list_of_rules_comes_in_pages_whose_labels_hold(chat, cli, workspace):
    write_rules(workspace, "global", "".join(tracker_line(f"Rule {n}.", n / 100) for n in range(1, 41)))
    assert "10 more" in chat.reflect("list") and 'R40 "Rule 1."' in chat.reflect("more")
    chat.reflect("forget R1 R40")
    assert {r["correction"] for r in cli.records("--status", "rejected")} == {"Rule 1.", "Rule 40."}


def test_what_has_reached_no_agent_for_90_days_is_offered(chat, store, project):
    (project / "src").mkdir()
    old = {"days_ago": 100, "kept": True, "project": str(project)}
    sent = add(store, "Was delivered", **old)
    evidence.note_delivery(store.layout, store.now() - 80 * DAY, [sent["id"]], 10)
    add(store, "Is pinned", pinned=True, **old)
    add(store, "Is guarded", guards=[{"level": "ask", "command": "npm"}], **old)
    add(store, "Awaits its files", paths=["src/**"], **old)
    add(store, "Lost its files", paths=["gone/**"], **old)
    add(store, "Was for a dead project", **{**old, "project": "/code/dead"})
    assert re.findall(r'(?m)^R\d.*"(.*)"', chat.reflect()) == ["Lost its files"]
    chat.reflect("renew the lost rule")
    assert "no agent" not in chat.reflect()


def test_live_rules_that_contradict_each_other_are_listed(chat, cli):
    ids = {cli.log("Use tabs, not spaces"), cli.log("Use spaces, not tabs")}
    assert chat.reflect().count("It contradicts the live rule") == 2
    assert [set(pair["ids"]) for pair in cli.json("reflect", "--dedupe")["conflicts"]] == [ids]
    chat.reflect("forget R2")
    assert "contradicts" not in chat.reflect()


def test_a_typed_guard_is_previewed_first(chat, cli):
    rule = cli.log("Be careful with releases")
    assert "It is not on" in chat.reflect(f"guard {rule} {json.dumps({'command': 'npm publish'})}")
    assert "is guarded" in chat.reflect(f"guard {rule} warn")
    assert cli.record(rule)["guards"] == [{"level": "warn", "command": "npm publish"}]
    assert "no longer guarded" in chat.reflect(f"unguard {rule}")


def test_no_command_runs_a_shell_line_or_is_open_to_the_model():
    for command in (REPOSITORY / "commands").iterdir():
        text = command.read_text(encoding="utf-8")
        assert "disable-model-invocation: true" in text and "!`" not in text and len(text) < 1500
