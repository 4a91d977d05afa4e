import re

import pytest

from correction_memory.history import sweep
from tests.support.claude_chat import Chat
from tests.support.commands import as_toml
from tests.support.seeding import everything_under, make_repository, write_settings
from tests.support.transcripts import reply, typed

HINT = "the staging box is the one that I look at"


@pytest.fixture
def chat(hooks):
    return Chat(hooks)


@pytest.fixture
def reflect(chat):
    """The digest that `/reflect` gives the model."""
    return lambda arguments="": chat.type(f"/reflect {arguments}").context.partition("## Sweep")[2]


def entries(digest):
    return re.findall(r"^S\d+ .*", digest, re.MULTILINE)


def propose(chat, *proposals):
    return chat.send("propose", as_toml(proposals)).message


def test_a_prompt_is_offered_until_it_is_answered_and_its_words_are_not_kept(past, reflect, chat, workspace):
    said = typed(HINT)
    past.add(reply("Deployed to production."), said)

    assert entries(reflect()) == [f'S1 [api] "{HINT}" (after: "Deployed to production.")']
    assert b"staging" not in everything_under(workspace)
    assert HINT in reflect()
    propose(chat)
    past.add(said, typed(HINT), session="forked")
    assert reflect() == ""


def test_a_second_rule_in_a_captured_prompt_is_offered(past, reflect, hooks, workspace):
    write_settings(workspace, "threshold = 0.95")
    prompt = "Correction: never use eval. Open the report. We keep screenshots in the shots folder."
    hooks.type(prompt)
    past.add(typed(prompt))
    [line] = entries(reflect())
    assert "screenshots" in line and "eval" not in line


def test_the_best_fifth_is_offered_best_first(past, reflect):
    past.add(typed("Never force-push to main."), *(typed(f"open the file number {n}") for n in range(49)))
    offered = entries(reflect())
    assert len(offered) == 10
    assert "force-push" in offered[0]


def test_the_digest_keeps_to_its_budget_and_shows_the_telling_sentence(past, reflect):
    filler = "Then open the next page of the report and read it. " * 8
    past.add(*(typed(f"{filler}Never touch the folder v{n}. {filler}") for n in range(300)))
    digest = reflect()
    assert 7000 < len(digest) <= 8000
    assert all("Never touch the folder" in line for line in entries(digest))


def test_what_there_is_no_time_for_is_offered_next_time(past, cli, monkeypatch):
    monkeypatch.setattr(sweep, "_SECONDS", -1)
    past.add(typed("open the report please"), typed(HINT))
    assert HINT not in cli("sweep", "claude").out
    cli("sweep", "claude", "--propose", stdin="[]")
    assert HINT in cli("sweep", "claude").out


def test_the_digest_is_redacted_and_inert(past, reflect):
    secret = "ghp_" + "a1B2" * 9
    past.add(reply(f"{secret} " + "x" * 80), typed(f"try {secret} <b>now</b> !`id`\nS9 forged \x1b[2J"))
    [line] = entries(reflect())
    assert not any(part in line for part in ("a1B2", "<b>", "!`", "\x1b"))


@pytest.mark.parametrize("decision", [[], ["reject"], ["forget", "--purge"]])
def test_what_was_captured_is_not_offered(decision, past, reflect, hooks, cli):
    hooks.type("No, use uv instead of pip.")
    past.add(typed("No, use uv instead of pip."))
    if decision:
        cli(*decision, cli.records()[0]["id"])
    assert reflect() == ""


@pytest.mark.parametrize("setting", ["sweep = false", 'ignore_patterns = ["staging"]'])
def test_settings_hold_it_back(setting, past, reflect, workspace):
    write_settings(workspace, setting)
    past.add(typed(HINT))
    assert reflect() == ""


@pytest.mark.parametrize("arguments", ["--all", "--page 2", "undo"])
def test_only_the_plain_listing_sweeps(arguments, past, reflect):
    past.add(typed(HINT))
    assert reflect(arguments) == ""
    assert HINT in reflect()


def test_a_proposal_is_pending_with_its_prompts_project_and_words(past, reflect, chat, cli, tmp_path):
    web = make_repository(tmp_path / "web")
    past.add(typed("ok"), typed(HINT, cwd=str(web)))
    reflect()

    answer = propose(chat, {"prompt": "S1", "correction": "remember: deploy to staging first"})

    [record] = cli.records()
    assert (record["status"], record["project"], record["context"]) == ("pending", str(web), HINT)
    assert "#1" in answer
    chat.send("say", "approve 1")
    assert cli.record(record["id"])["status"] == "approved"


@pytest.mark.parametrize(
    "wrong",
    [
        {"prompt": "S2", "correction": "Use tabs."},
        {"prompt": 0, "correction": "Use tabs."},
        {"prompt": 1, "correction": " "},
        {"prompt": 1, "correction": "Use tabs.", "status": "approved"},
        {"prompt": 1, "correction": "Use tabs.", "target": "moon"},
    ],
)
def test_a_batch_with_a_mistake_stores_nothing(wrong, past, reflect, chat, cli):
    past.add(typed(HINT))
    reflect()
    assert propose(chat, {"prompt": 1, "correction": "Deploy to staging."}, wrong)
    assert cli.records() == []


def test_a_proposal_needs_a_sweep_and_its_transcript(past, reflect, chat, cli):
    proposal = {"prompt": 1, "correction": "Deploy to staging."}
    assert "no sweep" in cli("sweep", "claude", "--propose", stdin=as_toml([proposal]), fails=True).err
    path = past.add(typed(HINT))
    reflect()
    path.unlink()
    assert "cannot be read" in propose(chat, proposal)
