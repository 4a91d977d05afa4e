"""The everyday verbs mean the same in a chat and in a terminal, and so do a rule's names."""

import re
import shlex
import time

import pytest

from correction_memory.store.cache import RELEASE
from correction_memory.store.store import Store
from tests.support.claude_chat import Chat
from tests.support.seeding import add

TEAM = "".join(
    f'# About {name}\n[rules.{name}]\nrule = "Always {name} first"\n\n' for name in ("lint", "build", "test")
)


@pytest.fixture
def chat(hooks):
    return Chat(hooks)


@pytest.fixture
def store(workspace):
    return Store(str(workspace), time.time)


@pytest.fixture(params=["chat", "terminal"])
def say(request, chat, cli):
    def in_terminal(sentence):
        result = cli(*shlex.split(sentence))
        return result.out + result.err

    return chat.reflect if request.param == "chat" else in_terminal


def numbers(text):
    return {wording: int(number) for number, wording in re.findall(r'(?m)^R(\d+)[ |][^"]*"(.*?)"', text)}


def test_the_ten_everyday_verbs(say, cli, project):
    assert "as R1" in say('keep "sort imports"')
    assert "as R2" in say("keep never use emojis")
    assert re.search("R1.*sort imports", say("list")) and "emojis" not in say("search import")
    assert "sort imports" in say("why R1")
    say('reword the import rule: "use pnpm, not npm"')
    say("guard R1 block")
    assert "is guarded" in say("guard the pnpm rule")
    say("share R1")
    say("forget the emoji rule")
    assert "1 live rule. 1 guarded." in say("stats")
    say("undo")
    rules = {rule["correction"]: rule for rule in cli.json("list") if not rule["team"]}
    assert sorted(rules) == ["never use emojis", "use pnpm, not npm"]
    assert all(rule["project"] == str(project) and rule["expires_at"] is None for rule in rules.values())
    assert "pnpm" in (project / ".corrections.toml").read_text()


def test_a_list_takes_filters(say, cli):
    for wording in ("Sign commits", "Use uv"):
        cli.log(wording)
    say("pin R2")
    assert "Use uv" in say("list pinned") and "Sign commits" not in say("list pinned")


def test_a_rule_keeps_its_number(chat, cli, hooks, store):
    add(store, "Sign commits", 3, kept=True)
    add(store, "Use uv", 2, kept=True)
    add(store, "Soon gone", 29)
    first = numbers(chat.reflect("list"))
    assert numbers(chat.reflect()) == {"Soon gone": first["Soon gone"]}
    chat.reflect("forget the signing rule")
    chat.reflect("reword the uv rule: Use uv, never pip")
    add(store, "Came with an older date", 9, kept=True)
    later = {
        "Soon gone": first["Soon gone"],
        "Use uv, never pip": first["Use uv"],
        "Came with an older date": 4,
    }
    assert numbers(Chat(hooks.other("later")).reflect("list")) == later
    assert "never pip" in cli("why", f"R{first['Use uv']}").out
    assert "forgotten" in cli("why", f"R{first['Sign commits']}").out


def test_every_screen_gives_one_total(chat, cli):
    for wording in ("Sign commits", "Use uv", "Quote paths"):
        chat.type(f"/keep {wording}")
    chat.reflect("reword R1 Sign every commit")
    chat.reflect("share all")
    cli.propose("Be brief")
    assert all(
        "3 live rules." in text for text in (chat.reflect("list"), chat.reflect("stats"), cli("stats").out)
    )
    assert "1 pending, 3 approved, 0 rejected" in chat.reflect()
    assert cli("list").out.count("\tapproved\t") == 3


def test_a_terminal_decides_by_the_numbers_of_its_last_review(cli, project):
    older, newer = cli.propose("Use uv"), cli.propose("Sign commits")
    cli("reflect")
    cli("reflect", "approve 1, reject the rest")
    assert [cli.record(key)["status"] for key in (newer, older)] == ["approved", "rejected"]
    assert "renewed" in cli("renew", "R1").err


def test_version_and_help(cli):
    assert cli("--version").out == f"correction-memory {RELEASE}\n"
    everyday = re.findall(r"(?m)^\W+([a-z]+)  ", cli("--help").out.partition("Everyday")[2])
    assert everyday[:10] == "keep list search why reword guard forget share undo stats".split()


def test_a_review_names_the_teams_waiting_rules_to_the_user_alone(chat, cli, project):
    (project / ".corrections.toml").write_text(TEAM)
    reply = chat.type("/reflect")
    assert (
        "3 team rules" in reply.context
        and "lint" not in reply.context
        and "Always lint first" in reply.message
    )
    assert "Trusted" not in chat.reflect("trust 1 2")  # Their guards have not been shown yet.
    assert "Trusted 2 rules" in chat.reflect("trust 1 2")
    assert sorted(rule["correction"] for rule in cli.json("list")) == [
        "Always build first",
        "Always lint first",
    ]
    assert "1 team rule." in chat.reflect()


def test_forgetting_a_shared_rule_offers_to_take_it_out_of_the_file(chat, cli, project):
    file = project / ".corrections.toml"
    file.write_text(TEAM)
    chat.type("/keep Never use emojis")
    chat.reflect("share R1")
    offer = chat.reflect("forget R1")
    assert "emojis" in file.read_text()
    chat.type(re.search("To take it out of that file: `(.*)`", offer)[1])
    assert file.read_text().split() == TEAM.split()


@pytest.mark.parametrize("name", ["lint", "build", "test"])
def test_unsharing_leaves_the_other_rules_and_their_comments(cli, project, name):
    file = project / ".corrections.toml"
    file.write_bytes(TEAM.replace("\n", "\r\n").encode())
    cli("trust", "--yes")
    cli("unshare", f"the {name} first rule" if name != "test" else "R3")
    left = TEAM.replace(f'[rules.{name}]\nrule = "Always {name} first"\n\n', "")
    assert file.read_bytes().decode() == left.replace("\n", "\r\n")


def test_undo_takes_back_a_share_and_leaves_the_rule(chat, cli, project):
    file = project / ".corrections.toml"
    chat.type("/keep Never use emojis")
    chat.reflect("share R1")
    chat.reflect("unshare R1")
    assert "emojis" not in file.read_text()
    chat.reflect("undo")
    assert "emojis" in file.read_text()
    chat.reflect("undo")
    assert not file.exists() and len(cli.records()) == 1


@pytest.mark.parametrize("flags", [[], ["--everywhere"], ["--target", "preference"]])
def test_sharing_offers_to_write_the_wording_to_agents_md(chat, cli, project, flags):
    cli("approve", cli.propose("Never use emojis", *flags))
    offer = chat.reflect("share R1")
    assert not (project / "AGENTS.md").exists()
    chat.type(re.search("other tools: `(.*)`", offer)[1])
    assert "- Never use emojis" in (project / "AGENTS.md").read_text()


def test_the_screen_gets_plain_text_and_the_model_markdown(chat, cli):
    cli.propose("Lint src/**/*.py **always**")
    reply = chat.type("/reflect")
    assert "## Correction Review" in reply.context and "| Pending | Approved |" in reply.context
    assert 'Corrected: "Lint src/**/*.py **always**"' in reply.message
    assert not re.search(r"(?m)^(#+ |\*\*|\||---)", reply.message)


def test_a_review_says_that_an_expired_correction_can_come_back(chat, cli, store):
    rule = add(store, "Use uv", 8, status="pending")
    assert "approving one brings it back" in chat.reflect()
    assert rule["id"] in chat.reflect("list expired")
    chat.reflect(f"approve {rule['id']}")
    assert cli.record(rule["id"])["status"] == "approved"


def test_a_contradiction_that_is_none_can_be_dismissed(chat, cli):
    for wording in ("Use tabs, not spaces", "Use spaces, not tabs"):
        cli.log(wording)
    assert "`dismiss R1`" in chat.reflect()
    chat.reflect("dismiss R1")
    assert "contradicts" not in chat.reflect() and len(cli.json("list")) == 2
    cli.log("Prefer spaces over tabs")
    assert "contradicts" in chat.reflect()


def test_a_command_in_the_wrong_place_is_pointed_to_the_right_one(chat, cli):
    assert "Did you mean `/allow session`?" in chat.reflect("allow session")
    assert "Did you mean `/reflect undo`?" in chat.type("/keep undo").message
    assert "in the chat" in cli("allow", fails=True).err and "scan" in cli("sweep", fails=True).err


def test_an_id_of_digits_is_no_number_and_a_short_word_is_no_id(say, cli, store):
    add(store, "Use uv", id="12345abcde")
    add(store, "Sign commits", id="be0123abcd")
    add(store, "Be brief", id="cd0123abcd")
    assert "Use uv" in say("why 12345") and "Be brief" in say("why be brief")
    assert "Sign commits" in cli("why", "be").out


@pytest.mark.parametrize("verb", ["renew", "dismiss"])
def test_a_terminal_does_not_take_a_capture_for_a_rule(cli, verb):
    capture = cli.propose("Use uv")
    assert "not a rule yet" in cli(verb, capture, fails=True).err
    assert cli.record(capture)["status"] == "pending"


def test_what_only_shows_something_prints_json_too(cli):
    cli("keep", "never use npm", "--guarded")
    capture = cli.propose("Use uv")
    assert cli.json("guard", "R1")[0]["guards"][0]["command"] == "npm"
    assert [record["id"] for record in cli.json("show", capture)] == [capture]
    assert cli.json("review")["corrections"][0]["id"] == capture
    cli("list")
    assert cli.json("more") == []


def test_apply_takes_a_rule_named_in_words(chat, project):
    chat.type("/keep Never put emoji in the docs")
    chat.reflect("apply the emoji rule to AGENTS.md")
    assert "emoji" in (project / "AGENTS.md").read_text()


def test_the_project_flag_limits_a_decision(say, cli, project):
    rule = cli.log("Use uv")
    say("renew R1 --project")
    assert cli.record(rule)["project"] == str(project)


@pytest.mark.parametrize("words", ["pin R1 agent ada agent bob", "guard R1 warn block"])
def test_two_values_for_one_option_change_nothing(chat, cli, words):
    cli("keep", "Never use pip")
    before = cli.records()
    assert "not both" in chat.reflect(words) and "not both" in cli(*words.split(), fails=True).err
    assert cli.records() == before


@pytest.mark.parametrize("words", ["dismiss R1 --agent ada", "renew R1 --all", "unpin R1 --project"])
def test_a_flag_that_the_verb_does_not_take_changes_nothing(cli, project, words):
    cli.log("Use uv")
    before = cli.records()
    assert "does not take" in cli(*words.split(), fails=True).err
    assert cli.records() == before


def test_replacing_says_when_it_found_no_rule_to_retire(say, cli):
    assert "No other rule was retired" in say(f"approve {cli.propose('Sign commits')} replacing")


def test_list_all_shows_what_was_forgotten(say, cli):
    say(f"forget {cli.log('Sign commits')}")
    assert "Sign commits" in say("list --all") and "Sign commits" not in say("list")


def test_a_terminal_names_the_words_that_it_did_not_follow(cli, project):
    cli.propose("Sign commits")
    cli("reflect")
    assert "did not follow 'soonish'" in cli("approve", "1", "soonish", fails=True).err


@pytest.mark.parametrize("words", ["guard R1 block", "keep pinned"])
def test_json_is_an_empty_array_when_nothing_was_decided(cli, project, words):
    cli.log("Be polite")
    assert cli.json(*words.split()) == []
