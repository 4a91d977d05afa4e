import pytest

from correction_memory.capture.detect import detect
from correction_memory.capture.ranking import Model


def test_an_uncaptured_prompt_is_still_ranked():
    near, far = detect("make sure the tests pass"), detect("why is the button blue?")

    assert near.candidates == far.candidates == []
    assert near.confidence > far.confidence > 0


def test_the_threshold_decides():
    assert detect("never use eval", threshold=0.95).candidates == []
    assert detect("make sure the tests pass", threshold=0.01).candidates


def test_a_users_pattern_captures_its_sentence():
    (found,) = detect(
        "Fix the header. HOUSE STYLE is blue", patterns=["house style"], threshold=0.9
    ).candidates

    assert (found.pattern, found.correction) == ("custom", "HOUSE STYLE is blue")


def test_a_users_pattern_does_not_reach_into_a_paste_or_as_high_as_auto_store():
    assert detect("see\n> house style is blue", patterns=["house style"]).candidates == []
    assert detect("house style is blue", patterns=["house style"], threshold=0.99).confidence < 0.95


def test_an_ignore_pattern_silences_its_sentence_alone():
    found = detect("Never use eval. Always run the linter.", patterns=["eval"], ignore=["EVAL"]).candidates

    assert [candidate.correction for candidate in found] == ["Always run the linter"]


def test_a_rule_deep_in_a_long_brief_ranks_lower():
    brief = "The page has a table of orders. " * 20

    assert detect(brief + "Never use eval.").confidence < detect("Never use eval.").confidence


def test_confidence_rises_through_the_calibrated_points():
    model = Model.of({}, queued_at=100, noticed_at=300)
    confidences = [model.confidence(score) for score in range(-2_000, 2_000, 10)]

    assert (model.confidence(100), round(model.confidence(300), 9)) == (0.5, 0.85)
    assert confidences == sorted(set(confidences))
    assert 0 < confidences[0] < confidences[-1] < 0.95


@pytest.mark.parametrize(("argument", "setting"), [("ignore", "ignore_patterns"), ("patterns", "patterns")])
def test_a_runaway_pattern_is_skipped_and_its_setting_named(argument, setting):
    text = "never use eval in any of the scripts that we ship to our customers"

    detection = detect(text, **{argument: [r"^(.|..|...)*(.|..)*\d"]})

    assert f"the setting {setting} " in detection.problem
    assert detection.candidates
    assert detection.passes_gate is (argument == "patterns")


@pytest.mark.parametrize("name", ["library7", "frob", "left_pad", "`frob`", "foo.bar"])
@pytest.mark.parametrize(
    "form", ["Never use {}", "always use {}", "don't use {}", "no, use {0} not {0}2", "stop using {}"]
)
def test_a_plain_form_earns_a_notice_whatever_it_names(form, name):
    assert detect(form.format(name)).confidence >= 0.85
