"""`/keep`, and prompts that speak of a live rule."""

import pytest

from correction_memory.match.similarity import broken_by
from correction_memory.review.wording import stands_alone
from correction_memory.store.records import new_record

RULES = [
    "use pnpm not npm",
    "Never use emojis in commit messages",
    "Always run the tests before you commit",
    "Never push to main",
    "不要用 yarn",
]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("everwhere", "`/keep everywhere`"),
        ("it gaurded", "`/keep it guarded`"),
        ("--pined", "`/keep pinned`"),
        ("2", "no item 2"),
        ("for nobody", "`for src/api`"),
        ("banana", "after a colon"),
        ("evrywhere pinned", "`/keep everywhere`"),
        *((text, "did not follow") for text in ("for python files", "for 30 days", "for other agents")),
        *((text, "did not follow") for text in ("not pinned", "everywhere except docs")),
    ],
)
def test_a_word_that_is_not_understood_gets_the_nearest_that_would_work(hooks, cli, text, hint):
    assert hint in hooks.type(f"/keep {text}").message and cli.records() == []


def test_options_change_the_reach_and_never_the_words(hooks, cli):
    hooks.type("no, use pnpm not npm")
    assert "Nothing was kept" in hooks.type("/keep everwhere").message
    assert "for every agent, everywhere, with no end" in hooks.type("/keep everywhere").message
    assert (
        "for Explore, in the project api, on src/**" in hooks.type("/keep here for Explore for src/").message
    )
    [rule] = cli.records()
    assert (rule["correction"], rule["status"]) == ("use pnpm not npm", "approved")


def test_a_few_bare_words_are_no_rule(hooks):
    hooks.type("no, always use ruff instead of flake8")
    assert "Nothing was kept" in hooks.type("/keep sounds good").message
    assert "It replaces" in hooks.type("/keep ruff over flake8").message


def test_a_wording_about_something_else_is_a_second_rule(hooks, cli):
    hooks.type("no, use pnpm not npm")
    answer = hooks.type("/keep write commit messages in German").message
    second, first = cli.records()
    assert (first["status"], second["status"], second["issue"]) == ("pending", "approved", "")
    assert f"`/keep {first['id']}` keeps it too" in answer
    hooks.type("never commit to main")
    assert "It replaces" not in hooks.type("/keep sign every commit").message


def test_a_rule_for_all_agents_reaches_one(hooks):
    hooks.type("Never use eval")
    assert "for every agent" in hooks.type("/keep for all agents").message
    assert "Never use eval" in hooks.other("later").start().context


def test_a_guard_is_offered_and_one_word_turns_it_on(hooks):
    hooks.type("no, use pnpm not npm")
    offer = hooks.type("/keep").message
    assert "`npm`" in offer and "`/keep guarded`" in offer
    assert hooks.bash("npm ci") == {}
    assert "Guard: " in hooks.type("/keep guarded").message
    assert hooks.bash("npm ci").output["permissionDecision"] == "ask"
    assert "No literal guard follows" in hooks.type("/keep guarded: Be kind to readers").message


@pytest.mark.parametrize(
    "since",
    [
        ("fix the bug", "now the docs", "ugh, any again"),
        ("fix the bug", "yes"),
        ("ugh, that again",),
    ],
)
def test_once_the_talk_has_moved_on_a_capture_is_only_offered(hooks, cli, since):
    for prompt in ("don't push", *since):
        hooks.type(prompt)
    [old] = cli.records()
    assert f'`/keep {old["id"]}` keeps "don\'t push"' in hooks.type("/keep").message
    assert cli.record(old["id"])["status"] == "pending"
    assert "Kept" in hooks.type(f"/keep {old['id']}").message


def test_one_plain_request_and_any_reports_leave_a_notice_standing(hooks):
    hooks.type("Never use eval")
    hooks.fire("UserPromptSubmit.task-notification-agent")
    hooks.type("fix the bug")
    hooks.fire("UserPromptSubmit.task-notification-bash")
    assert 'Kept "Never use eval"' in hooks.type("/keep").message


def test_a_bare_keep_takes_only_what_this_session_proposed(hooks, cli, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CODE_SESSION_ID", "other")
        rule = cli.propose("Never start the dev server")
    assert f"/keep {rule}" in hooks.type("/keep").message and cli.record(rule)["status"] == "pending"
    assert "Kept" in hooks.other("other").type("/keep").message and cli.record(rule)["status"] == "approved"


@pytest.mark.parametrize(
    "words",
    [
        "stop doing that",
        "never do this again",
        "Always do it this way",
        "don't touch that file",
        "no",
        "别这样做",
    ],
)
def test_words_that_cannot_stand_alone(words):
    assert not stands_alone(words)


@pytest.mark.parametrize(
    "words",
    ["never use any", "don't push", "keep it simple", "Never commit to this repo", "be concise", "不要用npm"],
)
def test_words_that_can(words):
    assert stands_alone(words)


def test_no_route_makes_them_live(hooks, cli):
    assert "fuller words" in hooks.type("never do that again").message
    assert "that again" not in hooks.spawn().task
    assert "would mean nothing" in hooks.type("/keep").message
    assert "would mean nothing" in cli("approve", cli.records()[0]["id"], fails=True).err
    assert "It replaces" in hooks.type("/keep Never reformat untouched lines").message
    hooks.type("remember: never do that")
    assert [rule["correction"] for rule in cli.records("--status", "approved")] == [
        "Never reformat untouched lines"
    ]


def found(search, text):
    rule = search([new_record(wording, 0) for wording in RULES], text)
    return RULES.index(rule["correction"]) if rule else None


@pytest.mark.parametrize(
    ("complaint", "rule"),
    [
        ("you used npm again", 0),
        ("why are you using npm again?", 0),
        ("you ran npm install again", 0),
        ("you added emojis again", 1),
        ("you forgot the tests again", 2),
        ("you pushed to main again", 3),
        ("你又用了yarn", 4),
        ("you used pnpm again", None),
        ("you pushed to dev again", None),
        ("you broke the tests again", None),
    ],
)
def test_the_rule_that_a_complaint_is_about(complaint, rule):
    assert found(broken_by, complaint) == rule


def test_a_complaint_counts_as_a_repeat_and_offers_the_guard(hooks, cli):
    hooks.type("remember: use pnpm not npm")
    notice = hooks.type("you used npm again").message
    assert "Counted as a repeat" in notice and "/keep guarded" in notice and "conflict" not in notice
    hooks.type("/keep guarded")
    [rule] = cli.records()
    assert (rule["count"], len(rule["repeats"]), len(rule["guards"])) == (2, 1, 1)


def test_context_shows_what_surrounds_the_rule(hooks, cli):
    hooks.type("The export page is slow today. " * 12 + "Never use eval in this codebase. Then look at it.")
    [context] = [line for line in cli("reflect").out.splitlines() if line.startswith("**Context:**")]
    assert "today. Never use eval in this codebase. Then" in context
