"""A scan's questions to a model."""

import pytest

from correction_memory.history import scan_listener
from tests.support.seeding import make_repository
from tests.support.transcripts import typed

PNPM, CHANGELOG = "no, use pnpm not npm", "why is the changelog missing again?"
WORDED = {"correction": "Install packages with pnpm, never npm", "quote": "use pnpm not npm"}
MISSED = {"correction": "Update the changelog", "quote": "the changelog missing"}


def stored(cli):
    return sorted((record["status"], record["correction"]) for record in cli.records())


def test_the_model_words_what_was_caught_and_finds_what_was_missed(past, cli, model):
    past.add(typed(PNPM), typed(PNPM), typed(CHANGELOG), typed("thanks"))
    model.answer("listen", {"1": {"rules": [WORDED]}, "2": {"rules": [MISSED]}})

    result = cli("scan")

    assert "about 2 prompts of this project, redacted, in 1 call" in result.err
    assert '2×  "Install packages' in result.out and '"use pnpm not npm"' not in result.out
    assert stored(cli) == [("pending", WORDED["correction"]), ("pending", MISSED["correction"])]
    past.add(typed(PNPM))
    cli("scan")
    assert len(model.questions) == 1 and len(cli.records()) == 2


def test_what_the_model_finds_no_rule_is_set_aside(past, cli, model):
    past.add(typed("stop adding tests"))
    model.answer("listen", {"1": {"rules": []}})
    assert cli.json("scan") == []
    assert stored(cli) == [("rejected", "stop adding tests")]


def test_another_project_is_scanned_but_sent_only_from_there(past, cli, model, tmp_path, monkeypatch):
    other = make_repository(tmp_path / "other")
    past.add(typed(PNPM), typed("Never name the zebra merger.", cwd=str(other)))
    model.answer("listen", {})
    assert len(cli.json("scan")) == 2
    monkeypatch.chdir(other)
    cli("scan")
    assert [("pnpm" in text, "zebra" in text) for text in model.asked("listen")] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ("sweep = false", []),
        ("listener = false", []),
        ("capture = false", []),
        ('ignore_patterns = ["pnpm"]', []),
        ("swep = false", []),
        ("", ["--no-model"]),
    ],
)
def test_what_keeps_past_prompts_from_the_model(past, cli, model, settings, flags):
    model.configure(settings)
    past.add(typed(PNPM))
    cli("scan", *flags)
    assert model.questions == []


@pytest.mark.parametrize("decision", [["reject"], ["modify", "Use bun."], ["forget", "--purge"]])
def test_a_prompt_that_was_decided_is_not_sent(past, cli, model, decision):
    past.add(typed(PNPM))
    [record] = cli.json("scan", "--no-model")
    cli(decision[0], record["id"], *decision[1:])
    cli("scan")
    assert model.asked("listen") == []


def test_a_failure_is_named_and_the_next_scan_asks_again(past, cli, model):
    past.add(typed(PNPM))
    assert "no answer is scripted" in cli("scan").err
    assert stored(cli) == [("pending", "use pnpm not npm")]
    model.answer("listen", {"1": {"rules": [WORDED]}})
    cli("scan")
    assert stored(cli) == [("pending", WORDED["correction"])]


def test_the_cap_is_stated_and_the_rest_waits(past, cli, model, monkeypatch):
    monkeypatch.setattr(scan_listener, "MOST_CALLS", 1)
    monkeypatch.setattr(scan_listener, "_MOST_IN_BATCH", 1)
    past.add(typed(PNPM), typed(CHANGELOG))
    model.answer("listen", {"1": {"rules": []}})
    assert "Run it again for 1 prompt more" in cli("scan").err
    cli("scan")
    assert ["changelog missing" in text for text in model.asked("listen")] == [False, True]


def test_a_chat_scans_in_the_same_way(past, hooks, model):
    past.add(typed(PNPM))
    model.answer("listen", {"1": {"rules": [WORDED]}})
    answer = hooks.type("/reflect --scan-history").message
    assert "in 1 call" in answer and WORDED["correction"] in answer
