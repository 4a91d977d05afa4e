import pytest

from correction_memory.capture.detect import detect


@pytest.mark.parametrize(
    "text",
    [
        "stop doing that",
        "don't do that",
        "you used npm again",
        "ugh, any again",
        "emojis are fine now",
        "actually npm is ok after all",
        "you can use mocks now",
        "forget the rule about emojis",
        "I changed my mind about semicolons",
        "别再这样了",
        "不要这样做",
        "你又用 npm 了",
        "现在可以用表情了",
        "忘掉关于表情的规则",
        "can we agree that every PR gets a changelog entry?",
        "add this to AGENTS.md",
        "never use eval",
    ],
)
def test_what_may_concern_a_rule_passes(text):
    assert detect(text).passes_gate


@pytest.mark.parametrize(
    "text",
    [
        "",
        "yes",
        "continue",
        "why is the button blue?",
        "add a login page",
        "帮我加一个登录页面",
        "/reflect stop doing that",
        '<agent-message from="a">stop doing that</agent-message>',
        "remember: never use eval",
    ],
)
def test_the_days_work_others_words_and_orders_do_not(text):
    assert not detect(text, threshold=0.5).passes_gate


def test_one_ignored_sentence_keeps_the_whole_prompt_from_the_model():
    detection = detect("Never use eval. Project Falcon ships in May.", ignore=["falcon"])

    assert detection.candidates
    assert not detection.passes_gate


BRIEF = "The orders page has a table with a filter. It should load fast and show the totals. " * 6


@pytest.mark.parametrize(
    "second",
    [
        "Always run the linter before you commit",
        "We use pnpm here",
        "Keep commit messages short",
        "No emojis",
    ],
)
def test_a_long_prompt_with_two_rules_yields_both(second):
    found = detect(f"{BRIEF}Never push to main. {BRIEF}{second}. {BRIEF}").candidates

    assert {candidate.correction for candidate in found} == {"Never push to main", second}
