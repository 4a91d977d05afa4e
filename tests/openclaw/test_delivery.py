import pytest

from tests.support.openclaw_hooks import DIRECT, GROUP

AGENTS = ("global", "main", "general", "CoderAgent", "AuthorAgent", "coder", "Reviewer")


@pytest.fixture
def rules_in(cli):
    """Gives each agent one rule. Tells whose rules a text holds."""
    for agent in AGENTS:
        cli.log(f"Rule for {agent}.", agent)
    return lambda text: {agent for agent in AGENTS if f"Rule for {agent}." in text}


def test_nothing_is_added_without_rules(gateway):
    assert gateway.fire("before_prompt_build.owner-dm") == {}


def test_the_main_agent_gets_its_rules_on_every_run(gateway, rules_in):
    for kind in ("owner-dm", "owner-dm", "tui", "heartbeat", "cron", "subagent-announce"):
        assert rules_in(gateway.run(kind=kind, prompt="Debug the code")) == {"global", "main"}
    assert rules_in(gateway.run("agent:coder:main")) == {"global", "main", "coder", "CoderAgent"}


def test_a_subagents_type_comes_from_its_id_label_and_task(gateway, rules_in):
    assert rules_in(gateway.spawn("List the files")) == {"global", "general"}
    assert rules_in(gateway.spawn("Write chapter two")) == {"global", "AuthorAgent"}
    assert rules_in(gateway.spawn(label="Debugger")) == {"global", "CoderAgent"}
    assert rules_in(gateway.spawn(label="reviewer")) == {"global", "general", "Reviewer"}
    assert rules_in(gateway.spawn(agent="coder")) == {"global", "CoderAgent", "coder"}
    assert rules_in(gateway.spawn(label="main")) == {"global", "general"}


def test_the_hosts_own_words_do_not_set_the_type(gateway, rules_in, workspace):
    (workspace / "correction-memory.toml").write_text('[agent_types]\nReviewer = ["background", "execute"]\n')
    assert rules_in(gateway.spawn("List the files")) == {"global", "general"}
    assert rules_in(gateway.spawn("Execute the plan")) == {"global", "Reviewer"}


def test_a_subagent_keeps_its_type_on_a_later_run(gateway, rules_in):
    child = gateway.subagent()
    gateway.spawn("Debug the parser", child)
    assert rules_in(gateway.run(child, "subagent", "Now write it up")) == {"global", "CoderAgent"}


def test_the_preamble_is_followed_by_the_separator_and_is_counted(gateway, cli):
    rule = cli.log("Use const", "CoderAgent")
    assert gateway.spawn("Debug it") + "\n\n" == cli("preamble", "CoderAgent").out + "\n\n---\n\n"
    assert "Delivered:  1 time" in cli("why", rule).out


def test_a_task_that_has_the_preamble_gets_no_second(gateway, cli):
    cli.log("Use const", "CoderAgent")
    assert gateway.spawn(cli("preamble", "CoderAgent").out + "\n\n---\n\nDebug it") == ""


def test_project_rules_stay_in_their_project(gateway, cli, project):
    cli.log("Use tabs", "global", "--project")
    assert gateway.run() == gateway.spawn() == ""


def test_lessons_stay_out_of_groups_and_of_what_groups_spawn(gateway, cli):
    cli("approve", cli.propose("Lesson one", "--target", "memory"))
    cli("approve", cli.propose("Be brief", "--target", "preference"))
    assert "Lesson one" in gateway.run() and "Lesson one" in gateway.spawn()
    gateway.sessions["agent:main:room"] = {"chatType": "channel"}
    nested = gateway.spawn(parent=gateway.subagent(GROUP))
    for text in (gateway.run(GROUP), gateway.run("agent:main:room"), gateway.spawn(parent=GROUP), nested):
        assert "Be brief" in text and "Lesson one" not in text


@pytest.mark.parametrize("known_by", ["the setting", "the message"])
def test_lessons_stay_out_of_a_guests_direct_chat_and_of_what_it_spawns(gateway, cli, known_by):
    cli("approve", cli.propose("Lesson one", "--target", "memory"))
    cli("approve", cli.propose("Be brief", "--target", "preference"))
    run = gateway.payload("before_prompt_build.owner-dm", context={"senderId": "222"})
    if known_by == "the setting":
        run["owners"] = ["telegram:111"]
    else:
        gateway.say("hello", __openclaw={"senderId": "222", "transport": {"channel": "telegram"}})
    guests = gateway.send(run)["result"]["prependContext"]
    for text in (guests, gateway.spawn(), gateway.run(kind="subagent-announce")):
        assert "Be brief" in text and "Lesson one" not in text
    for kind in ("heartbeat", "tui", "owner-dm"):
        assert "Lesson one" in gateway.run(kind=kind)
    assert "Lesson one" in gateway.spawn()


def test_an_applied_rule_is_withheld_only_where_its_file_is_loaded(gateway, cli):
    rule = cli.propose("Be brief", "--target", "preference")
    gateway.command(f"/reflect apply {rule}")
    assert gateway.run() == gateway.run(GROUP) == ""
    for text in (gateway.spawn(), gateway.run("agent:coder:main"), gateway.run(kind="heartbeat")):
        assert "Be brief" in text
    gateway.agent_settings = {"contextInjection": "never"}
    assert "Be brief" in gateway.run()


def test_an_applied_rule_is_sent_when_the_host_would_cut_its_file_short(gateway, cli):
    (gateway.workspace() / "USER.md").write_text("About me.\n" * 400)
    gateway.command(f"/reflect apply {cli.propose('Be brief', '--target', 'preference')}")
    assert "Be brief" in gateway.run()


def test_what_was_said_once_is_known_in_that_session_alone(gateway, cli):
    gateway.reset()
    gateway.say("No, use pnpm instead of npm.")
    for text in (gateway.run(), gateway.spawn(), gateway.spawn(parent=gateway.subagent(), agent="coder")):
        assert "(unreviewed" in text and "pnpm" in text
    assert gateway.run(GROUP) == gateway.spawn(parent=GROUP) == gateway.run("agent:coder:main") == ""
    cli("reject", cli.records()[0]["id"])
    assert gateway.run() == gateway.spawn() == ""


def test_a_reset_ends_the_session(gateway):
    gateway.reset()
    gateway.say("No, use pnpm instead of npm.")
    earlier = gateway.subagent(DIRECT)
    gateway.spawn(session=earlier)
    gateway.reset()
    assert gateway.run() == gateway.spawn() == ""
    gateway.say("No, use pytest instead of unittest.")
    assert "pytest" in gateway.run() and "pytest" not in gateway.run(earlier, "subagent")
