import pytest

from correction_memory.capture.detect import detect
from correction_memory.capture.extract import MAX_CANDIDATES


def best(text, **options):
    return detect(text, **options).candidates[0]


@pytest.mark.parametrize(
    ("text", "issue", "correction"),
    [
        ("no, use pnpm not npm", "use npm", "use pnpm not npm"),
        ("Actually, please never use eval.", "", "never use eval"),
        ("no emojis", "", "no emojis"),
        ("No, no emojis", "", "no emojis"),
        ("- never commit .env", "", "never commit .env"),
        ("Correction: .env files stay local", "", ".env files stay local"),
        ("never run git add .", "", "never run git add ."),
        (
            "Correction: use tabs, not spaces, in Makefiles",
            "use spaces in Makefiles",
            "use tabs in Makefiles",
        ),
        ("Correction: use uv but not in CI", "", "use uv but not in CI"),
        ("Don't use pip. Use uv.", "use pip", "Don't use pip. Use uv"),
        ("Never push to main. Unless I say so.", "", "Never push to main. Unless I say so"),
        ("never push, unless I ask", "", "never push, unless I ask"),
        ("in this repo, always use uv", "", "in this repo, always use uv"),
        ("when CI is red, never merge", "", "when CI is red, never merge"),
        ("you used pip again. we use uv here", "you used pip again", "we use uv here"),
        ("you used var again. use const", "you used var again", "use const"),
        ("I told you not to commit secrets", "", "do not commit secrets"),
        ("you keep adding comments to the code", "", "stop adding comments to the code"),
        ("you forgot to run the linter again", "", "remember to run the linter"),
        ("add a login page, and never use inline styles", "", "never use inline styles"),
        ("add a login page, never use inline styles", "", "never use inline styles"),
        ("never use eval, and add the export button", "", "never use eval"),
        ("always use uv, now fix the build", "", "always use uv"),
        ("always lint before you push, now fix the build", "", "always lint before you push"),
        ("never use eval, continue", "", "never use eval"),
        ("never use eval, now can you add a button", "", "never use eval"),
        ("以后都用 uv，现在帮我修一下构建", "", "以后都用 uv"),
        (
            "always write the test first and then fix the bug",
            "",
            "always write the test first and then fix the bug",
        ),
        (
            "You pushed to main. Never do that again",
            "You pushed to main",
            "Never do that again (You pushed to main)",
        ),
        ("One thing: never log tokens", "", "never log tokens"),
        ("Critical paths must always have tests", "", "Critical paths must always have tests"),
        ("Can you stop putting emojis in commit messages?", "", "stop putting emojis in commit messages"),
        ("Didn't I tell you to use pnpm?", "", "use pnpm"),
        ("You keep forgetting to update the changelog", "", "remember to update the changelog"),
        ("Wrong package manager. It's yarn.", "", "Wrong package manager. It's yarn"),
        ("That's not how we name files. Use kebab-case.", "That's not how we name files", "Use kebab-case"),
        ("fix the import, i'll restart the server myself", "", "i'll restart the server myself"),
        ("not jest, but vitest", "", "not jest, but vitest"),
        (
            "That's wrong, the default branch is trunk, not main",
            "",
            "the default branch is trunk, not main",
        ),
        ("不对，数据库是 MySQL，不是 Postgres", "", "数据库是 MySQL，不是 Postgres"),
        (
            "CoderAgent keeps using var. It should use const.",
            "CoderAgent keeps using var",
            "CoderAgent should use const",
        ),
        (
            "CoderAgent keeps using var, it should use const",
            "CoderAgent keeps using var",
            "CoderAgent should use const",
        ),
        ("好的，请不要用 npm，用 pnpm。", "用 npm", "不要用 npm，用 pnpm"),
        ("帮我加一个登录页面，另外以后不要用 var", "", "以后不要用 var"),
    ],
)
def test_the_correction_stands_alone(text, issue, correction):
    found = best(text)

    assert (found.issue, found.correction) == (issue, correction)


@pytest.mark.parametrize(
    ("rule", "retraction"),
    [
        ("I said never push to main, ", "now you can"),
        ("I said never use mocks, ", "but now they're fine"),
        ("I told you to always use npm, ", "now that's no longer true"),
        ("I said always use npm, ", "now switch to pnpm"),
        ("I said always use npm, ", "now let's move to pnpm"),
        ("我们以前总是用 yarn，", "现在不用了"),
        ("以前都要写注释，", "现在不需要了"),
        ("以前总是用 npm，", "现在改成 pnpm 了"),
        ("之前一直用 yarn，", "目前已经不用了"),
    ],
)
def test_a_rule_is_not_cut_off_from_the_words_that_take_it_back(rule, retraction):
    assert best(rule + retraction).correction.endswith(retraction)


@pytest.mark.parametrize(
    ("text", "corrections"),
    [
        ("why did you use npm instead of pnpm?", []),
        ("why did you use npm instead of pnpm", []),
        ("你为什么用 npm 而不是 pnpm？", []),
        ("why do you keep using npm instead of pnpm?", ["stop using npm instead of pnpm"]),
        ("you used npm instead of pnpm", ["do not repeat this: you used npm instead of pnpm"]),
        ("you never run the tests", ["do not repeat this: you never run the tests"]),
        ("from now on you always ask first", ["you always ask first"]),
        ("CoderAgent always uses var", ["do not repeat this: CoderAgent always uses var"]),
        ("you keep ignoring the linter, fix it", ["stop ignoring the linter, fix it"]),
        ("wrong to use npm here", ["wrong to use npm here"]),
        ("No use of eval anywhere", ["No use of eval anywhere"]),
        ("Under no circumstances edit the lockfile", ["Under no circumstances edit the lockfile"]),
        ("I told you to not commit secrets", ["do not commit secrets"]),
        ("can you not use npm?", ["do not use npm"]),
        ("Correction: use pnpm, not npm, and never yarn", ["use pnpm, not npm, and never yarn"]),
        ("Correction: run tests whether or not it is slow", ["run tests whether or not it is slow"]),
        ("Never:\n1. push to main\n2. use eval", ["Never: push to main", "Never: use eval"]),
        ("Avoid:\n- use var\nDo:\n- always use const", ["Avoid: use var", "always use const"]),
        ("Avoid:\n- .env files", ["Avoid: .env files"]),
        ("Never:\n- don't push to main", ["don't push to main"]),
        ("Never use eval:\n```\neval(x)\n```", ["Never use eval"]),
    ],
)
def test_no_wording_turns_the_meaning_round(text, corrections):
    assert sorted(candidate.correction for candidate in detect(text).candidates) == corrections


def test_a_bare_complaint_is_not_stored_as_if_it_were_the_rule():
    found = best("you used npm again", patterns=["again"])

    assert (found.issue, found.correction) == ("you used npm again", "do not repeat this: you used npm again")


def test_a_prompt_may_hold_several():
    found = detect("Fix the header. Never use eval. Always run the linter. Never use eval.").candidates

    assert {candidate.correction for candidate in found} == {"Never use eval", "Always run the linter"}
    assert found[0].confidence >= found[1].confidence


def test_but_only_a_few():
    text = " ".join(
        f"Never use {name}."
        for name in "eval var pip npm sudo yarn gulp grunt bower mocha karma chai".split()
    )

    assert len(detect(text).candidates) == MAX_CANDIDATES


@pytest.mark.parametrize(
    ("text", "agent"),
    [
        ("CoderAgent should never use var", "CoderAgent"),
        ("CoderAgent: never use var", "CoderAgent"),
        ("@agent-qa always run the linter", "qa"),
        ("tell the code-reviewer to never run the tests", "code-reviewer"),
        ("the Explore agent must not use grep", "Explore"),
        ("Explore should never run the tests", "Explore"),
        ("CoderAgent used var again. It should never use var", "CoderAgent"),
        ("CoderAgent keeps using var. It should use const.", "CoderAgent"),
        ("CoderAgent keeps using var", "CoderAgent"),
        ("from now on, the docs agent should always use British spelling", "docs"),
        ("让写作代理以后不要用表情", "写作"),
        ("always use the Explore agent for searches", None),
        ("never edit CoderAgent's prompt", None),
        ("CoderAgent finished. Never use eval", None),
        ("the agent should never use eval", None),
        ("Plan first, never commit directly to main", None),
        ("main is protected, never push to it directly", None),
    ],
)
def test_the_agent_is_the_one_corrected(text, agent):
    found = best(text)

    assert found.agent == agent
    assert (found.target == "agent") is (agent is not None)


def test_a_listed_agent_is_recognised():
    assert best("scout, never use grep", agents=["Scout"]).agent == "Scout"


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("the /deploy command should never skip the tests", "deploy"),
        ("the pdf skill should always use pdftotext", "pdf"),
        ("when running /review, always run the linter", "review"),
        ("never use emojis in the changelog skill", "changelog"),
        ("always use the pdf skill", None),
        ("never write files in /tmp", None),
        ("never put tests in /src/app", None),
    ],
)
def test_the_skill_is_the_one_corrected(text, skill):
    found = best(text)

    assert found.skill == skill
    assert (found.target == "skill") is (skill is not None)


@pytest.mark.parametrize(
    ("text", "target", "personal"),
    [
        ("I prefer tabs over spaces", "preference", True),
        ("I prefer tabs over spaces in this repo", "preference", False),
        ("以后都用中文回答", "preference", True),
        ("stop apologizing", "preference", True),
        ("always write commit messages in English", "memory", False),
        ("we use uv here", "memory", False),
    ],
)
def test_personal_preferences_hold_everywhere(text, target, personal):
    found = best(text)

    assert (found.target, found.personal) == (target, personal)
