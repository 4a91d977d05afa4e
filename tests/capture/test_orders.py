import pytest

from correction_memory.capture.detect import detect


def order(text, **options):
    return next((candidate for candidate in detect(text, **options).candidates if candidate.ordered), None)


def parts(text, **options):
    found = order(text, **options)
    return found.agent, found.issue, found.correction


@pytest.mark.parametrize("colon", [": ", ":", " : ", "：", " - ", " — "])
@pytest.mark.parametrize("dash", [" — ", "—", "——", " – ", "–", " - ", " -- ", "--", " -> ", ": "])
def test_any_dash_or_colon(colon, dash):
    text = f"Note that CoderAgent{colon}used var{dash}use const"

    assert parts(text) == ("CoderAgent", "used var", "use const")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        *[(name, name) for name in "plugin:reviewer code-reviewer Explore Plan general-purpose".split()],
        *[(name, name) for name in "general main 写作 Scout scout qa my-helper".split()],
        ("@agent-qa", "qa"),
        ("[CoderAgent]", "CoderAgent"),
        ("the docs agent", "docs"),
        ("global", None),
    ],
)
def test_agent_names(typed, stored):
    assert parts(f"NOTE THAT {typed}: skipped the tests — run them") == (
        stored,
        "skipped the tests",
        "run them",
    )


def test_a_listed_name_counts_even_if_it_is_an_ordinary_word():
    text = "note that python: used pip — use uv"

    assert order(text) is None
    assert order(text, agents=["Python"]).agent == "Python"


@pytest.mark.parametrize(
    ("issue", "correction"),
    [
        ("used date-fns", "use day-js"),
        ("ran git push --force", "use --force-with-lease"),
        ("ran rm -rf", "ask first - always"),
        ("ran npm test -- --watch", "run it once"),
        ("wrote `a — b`", "write `a, b`"),
        ("read lines 1–5", "read it all"),
    ],
)
def test_hyphens_and_flags_do_not_separate(issue, correction):
    assert parts(f"Note that CoderAgent: {issue} — {correction}")[1:] == (issue, correction)


def test_flags_do_not_separate_when_the_dash_is_a_hyphen():
    assert parts("note that main: ran npm test -- -u - never update snapshots")[1] == "ran npm test -- -u"


@pytest.mark.parametrize("opening", ["注意 ", "注意", "请注意，", "记住：", "Note that "])
def test_chinese(opening):
    assert parts(f"{opening}写作：用了被动语态——用主动语态") == ("写作", "用了被动语态", "用主动语态")


def test_a_note_holds_everywhere():
    found = order("Note that CoderAgent: used var — use const")

    assert (found.personal, found.target, found.pattern) == (True, "agent", "explicit_correction")
    assert found.confidence >= 0.95


@pytest.mark.parametrize("opening", ["remember: ", "REMEMBER:", "Please remember:\n", "记住：", "請記住: "])
def test_remember_keeps_the_words_as_typed(opening):
    found = order(f"{opening}no eval - ever, not even in tests")

    assert (found.correction, found.agent, found.personal) == (
        "no eval - ever, not even in tests",
        None,
        False,
    )


def test_a_remembered_preference_is_personal():
    found = order("remember: reply in French")

    assert (found.target, found.personal) == ("preference", True)


@pytest.mark.parametrize(
    "text",
    [
        "note that the build is slow: see the log",
        "note that however: the cache is cold — wait for it",
        "note that python: 3.9 is old — use 3.12",
        "Note that Kubernetes: restarts pods — be careful",
        "note that unfortunately: tests failed — look again",
        "note that 10:30: is taken — pick another",
        "note that main.py: imports os — remove it",
        "note that https://example.com: is down — wait",
        "note that user-agent: is missing — add it",
        "Note that CoderAgent: used var — ",
        f"Note that {'x' * 70}Agent: used var — use const",
        "注意：这个页面很慢——看看日志",
        "注意安全：先备份——再删除",
        "remember:",
        "remember: ...",
        "remember: what was the port?",
        "do you remember: use uv",
        "remember to use uv",
        "remember: " + "use uv " * 400,
    ],
)
def test_not_an_order(text):
    assert order(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "> remember: never use eval",
        '"remember: never use eval"',
        "fix the build. remember: never use eval",
        "remember: never use eval. Now fix the build",
        "remember: never use eval\n\nadd a login page",
        'remember: never use eval\n<pasted_content id="1">log</pasted_content id="1">',
        'remember: <pasted_content id="1">never use eval</pasted_content id="1">',
        "```\nlog\n```\nNote that CoderAgent: used var — use const",
    ],
)
def test_an_order_must_be_the_whole_message(text):
    assert order(text) is None


@pytest.mark.parametrize(
    "text", ["Note that CoderAgent: always use const", "> log\nNote that CoderAgent: used var — use const"]
)
def test_a_note_that_falls_short_waits_for_review(text):
    (found,) = detect(text).candidates

    assert (found.ordered, found.agent) == (False, "CoderAgent")
    assert found.confidence < 0.95


def test_settings_do_not_silence_an_order():
    assert order("remember: use uv", threshold=1, ignore=["uv"])


@pytest.mark.parametrize(
    "rule",
    [
        "never push to main — you pushed to main",
        "don't use ESM — we are on Node 12",
        "use const — not var",
        "不要用 var——会有作用域问题",
    ],
)
def test_a_rule_that_comes_before_its_reason_is_kept_whole(rule):
    [order] = detect(f"Note that CoderAgent: {rule}").candidates
    assert (order.issue, order.correction, order.ordered) == ("", rule, True)


@pytest.mark.parametrize("wrong", ["always too wordy", "never runs tests"])
def test_a_complaint_that_sounds_like_a_rule_is_still_the_issue(wrong):
    assert detect(f"Note that CoderAgent: {wrong} — be careful").candidates[0].issue == wrong


@pytest.mark.parametrize(
    ("rule", "agent", "everywhere"),
    [
        ("when CoderAgent finishes, run the tests yourself", None, False),
        ("the Explore agent is read-only, so don't ask it to edit", None, False),
        ("CoderAgent, run the tests yourself", "CoderAgent", False),
        ("in every project, sign your commits", None, True),
        ("所有项目都用 uv", None, True),
    ],
)
def test_whom_and_where_a_remembered_rule_is_for(rule, agent, everywhere):
    [order] = detect(f"remember: {rule}").candidates
    assert (order.agent, order.personal) == (agent, everywhere)


@pytest.mark.parametrize("opening", ["remember: ", "记住：", "Note that CoderAgent: pushed — "])
@pytest.mark.parametrize("filler", ["or to a branch ", ". Be careful", "\n\nBe careful."])
@pytest.mark.parametrize("length", [3_000, 30_000])
def test_no_part_of_an_overlong_order_is_captured(opening, filler, length):
    detection = detect(f"{opening}never push to main {filler * (length // len(filler))}, except for hotfixes")

    assert (detection.candidates, detection.passes_gate) == ([], False)


def test_a_sentence_too_long_for_a_record_is_not_cut_to_fit():
    assert detect("Correction: never push to main " + "or to a branch " * 200 + "except x").candidates == []
