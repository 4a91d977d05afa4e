"""What a session's model can read holds only its own project's words. Other projects are counted."""

import pytest

from tests.support.claude_chat import Chat
from tests.support.seeding import everything_under, make_repository
from tests.support.transcripts import Transcripts, bash, typed


@pytest.fixture
def elsewhere(hooks, tmp_path):
    return hooks.other("elsewhere", make_repository(tmp_path / "web"))


@pytest.mark.parametrize(
    "words",
    [
        "",
        "--all",
        "--dedupe",
        "more",
        "list",
        "list --all",
        "list pending",
        "search deploy",
        "stats",
        "undo",
        "why R1",
        "why the deploy rule",
        "show R1",
        "forget R1",
        "guard R1",
        "guard all",
        "why R2",
        "show 1",
    ],
)
def test_no_reply_quotes_another_project(hooks, elsewhere, words):
    elsewhere.type("remember: never deploy the zebra service on Fridays")
    elsewhere.type("remember: never deploy the zebra service on Fridays")
    elsewhere.type("no, use the zebra queue instead of cron")
    elsewhere.type("The zebra merger closes soon. Never use eval.")
    elsewhere.type("/keep everywhere")
    elsewhere.type("The zebra audit is due. I prefer tabs over spaces.")
    hooks.type("/reflect")
    reply = hooks.type(f"/reflect {words}")
    assert reply.message and "zebra" not in reply.context + reply.message


def test_other_projects_are_counted_and_a_terminal_shows_them(hooks, elsewhere, cli):
    elsewhere.type("remember: never deploy on Fridays")
    elsewhere.type("no, use the zebra queue instead of cron")
    hooks.type("remember: deploy with make")
    assert "1 pending in other projects" in hooks.type("/reflect").context
    assert "Found 1 rule, and 1 in other projects" in hooks.type("/reflect search deploy").context
    assert "2 live rules: 1 here, 1 in other projects" in hooks.type("/reflect list").context
    assert "Fridays" in cli("search", "deploy").out and "zebra" in cli("reflect").out


def test_a_preference_keeps_its_context_in_the_project_where_it_was_said(hooks):
    hooks.type("The zebra audit is due. I prefer tabs over spaces.")
    assert "zebra" in hooks.other("later").type("/reflect").context


def test_a_conflict_with_another_projects_rule_is_not_quoted(hooks, elsewhere, cli):
    elsewhere.type("remember: use zebra, not pnpm")
    reply = hooks.type("/keep everywhere: use pnpm, not zebra")
    assert "conflicts with a rule of another project" in reply.context and "use zebra" not in reply.context


@pytest.mark.parametrize("words", ["/reflect guard the npm rule", "/keep everywhere: never run `npm`"])
def test_a_rule_for_everywhere_is_replayed_over_this_project_alone(
    hooks, home, project, elsewhere, cli, words
):
    Transcripts(home, elsewhere.project).add(bash("npm run zebra"), session="far")
    Transcripts(home, project).add(bash("npm run near", days_ago=2), session="near")
    rule = cli.log("use pnpm, not npm")
    reply = hooks.type(words)
    assert "npm run near" in reply.context and "zebra" not in reply.context + reply.message
    assert "npm run zebra" in cli("guard", rule).err


def test_the_review_after_a_scan_holds_only_this_projects_finds(hooks, home, project, elsewhere, cli):
    Transcripts(home, elsewhere.project).add(typed("no, use the zebra queue instead of cron"), session="far")
    Transcripts(home, project).add(typed("no, use uv instead of pip"), session="near")
    cli("scan")
    reply = hooks.type("/reflect")
    assert "use uv" in reply.context and "zebra" not in reply.context and len(cli.records()) == 2


@pytest.mark.parametrize("same_project", [False, True])
def test_undo_takes_back_this_sessions_decision(hooks, elsewhere, cli, same_project):
    other = hooks.other("second") if same_project else elsewhere
    hooks.type("/keep Sign every commit")
    other.type("/keep Quote all paths")
    assert "Sign every commit" in hooks.type("/reflect undo").message
    assert "nothing to undo in this session" in hooks.type("/reflect undo").message
    assert [rule["correction"] for rule in cli.records()] == ["Quote all paths"]


def test_undo_in_a_terminal_takes_back_this_projects_decision(hooks, elsewhere, cli):
    hooks.type("/keep Sign every commit")
    elsewhere.type("/keep Quote all paths")
    cli("undo")
    assert "nothing to undo in this project" in cli("undo", fails=True).err
    assert [rule["correction"] for rule in cli.records()] == ["Quote all paths"]


def test_a_purge_leaves_no_searched_word_and_names_the_teams_file(hooks, cli, workspace):
    chat = Chat(hooks)
    chat.type("/keep Never run `zebractl`")
    chat.reflect("search zebractl")
    chat.reflect("share R1")
    assert ".corrections.toml" in cli("forget", "R1", "--purge").err
    assert b"zebractl" not in everything_under(workspace)


def test_a_purge_takes_the_stopped_call_along_and_names_a_repeat(hooks, cli, workspace):
    hooks.type("/keep guarded block: Never run `zebractl`")
    assert hooks.bash("zebractl now").output["permissionDecision"] == "deny"
    repeat = cli.propose("Do not ever run `zebractl`")
    assert f"forget {repeat} --purge" in cli("forget", "R1", "--purge").err
    cli("forget", repeat, "--purge")
    assert b"zebractl" not in everything_under(workspace)


@pytest.mark.parametrize(
    "words", ["list --json", "list --all", "reflect", "reflect --json", "search run", "stats", "guard list"]
)
def test_an_agents_shell_is_shown_only_its_project(hooks, elsewhere, cli, monkeypatch, words):
    elsewhere.type("/keep guarded: never run `zebra`")
    elsewhere.type("no, use the zebra queue instead of cron")
    elsewhere.type("The zebra audit is due. I prefer tabs over spaces.")
    assert words == "stats" or "zebra" in cli(*words.split()).out
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "zebra" not in "".join(cli(*words.split())[1:])


def test_undo_leaves_a_rule_that_another_session_has_reworded(hooks, cli):
    hooks.type("/keep Use uv")
    hooks.other("later").type("/reflect reword R1 Always use uv")
    answer = hooks.type("/reflect undo").message
    assert "No rule was changed back" in answer and "reworded" in answer
    assert [rule["correction"] for rule in cli.json("list")] == ["Always use uv"]
