"""What a model adds to an audit: it finds the rules, drafts their guards and confirms the hits."""

import os
import signal
import subprocess
import sys

import pytest

from correction_memory.text import files
from tests.history.auditing import answering, called, commit, counts, edited, ran, rule_at, write
from tests.support.claude_chat import Chat
from tests.support.machine import wait_until
from tests.support.seeding import make_repository
from tests.support.transcripts import reply, row, typed

UNWRAP = {"path": "*.rs", "text": ".unwrap()"}
REAL_FILE = """\
- Use `throw` in `loadConfig`, never `console.warn`.
- Most adapters implement `readAll()` rather than `readOne()`.
- Avoid bare `unwrap()`
- Before PR: run `bun run validate`.
- Never catch `Exception`.
- Follow TDD: tests first.
- [Style](https://example.com/style)
"""


def rule(line, *guards, wording="", phrase=""):
    return {"line": line, "rule": wording, "phrase": phrase, "guards": list(guards)}


def drafts(model, *rules, when=""):
    model.answer("draft", {"rules": list(rules)}, when)


def verdicts(model, *given, when="", **more):
    """A verdict is true, or else the quote that shows its hit to be false."""
    hits = [
        {"hit": number, "verdict": "true"}
        if each is True
        else {"hit": number, "verdict": "false", "quote": each}
        for number, each in enumerate(given, 1)
    ]
    model.answer("confirm", {"hits": hits, **more}, when)


@pytest.fixture
def unwraps(project, past, model):
    """The newer edit, which is hit 1, is in a test."""
    write(project / "CLAUDE.md", "- Avoid bare `unwrap()`")
    drafts(model, rule(1, UNWRAP))
    past.add(*edited(project / "src/a.rs", "x.unwrap()", days_ago=3))
    past.add(*edited(project / "tests/b.rs", "y.unwrap()", days_ago=2))


def test_the_model_finds_the_rules_and_code_replays_them(cli, project, past, model):
    write(project / "CLAUDE.md", REAL_FILE)
    drafts(
        model,
        rule(1, {"path": "src/config.ts", "text": "console.warn"}, phrase="in loadConfig, never"),
        rule(3, UNWRAP, phrase="bare `unwrap()`"),
        rule(4, {"command": "gh pr create", "first_run": ["bun run validate"]}),
        rule(5, {"path": "*.py", "text": "except Exception"}),
        rule(6, {"judge": True}, wording="Write the tests first."),
    )
    past.add(*edited(project / "src/cart.ts", "console.warn(1)"), *edited(project / "a.rs", "x.unwrap()"))
    past.add(*ran("gh pr create"))
    verdicts(model, True)
    found = cli.json("audit")["rules"]
    assert {each["line"]: (each["broken"], each["confirmed"]) for each in found} == {
        1: (0, 0),
        3: (1, 1),
        4: (1, 1),
        5: (0, 0),
        6: (0, 0),
    }
    assert "\n4: - Before PR: run `bun run validate`.\n" in model.asked("draft")[0]


def test_with_no_model_no_guard_is_guessed(cli, project, model):
    write(project / "CLAUDE.md", REAL_FILE)
    found = cli.json("audit", "--no-model")
    assert {each["line"]: each["guards"] for each in found["rules"]} == {line: [] for line in (1, 3, 4, 5, 6)}
    assert "No model was asked" in found["notes"][-1]
    assert not model.questions


def test_calls_are_announced_and_priced_and_never_made_twice(cli, unwraps, model):
    verdicts(model, True, True)
    first = cli("audit")
    assert "Reading 1 file takes 1 model call." in first.err
    assert "Checking 2 hits takes 1 model call." in first.err
    assert "A model confirmed 2." in first.out
    assert "This audit took 2 model calls and about" in first.out
    second = cli("audit")
    assert len(model.questions) == 2
    assert "takes" not in second.err
    assert "took no model call" in second.out


def test_the_phrase_dates_a_rule_whose_line_was_reworded(cli, project, past, model):
    commit(project, "CLAUDE.md", "- no force pushes\n", days_ago=60)
    commit(project, "CLAUDE.md", "- We agreed: no force pushes, ever\n", days_ago=5)
    drafts(model, rule(1, {"command": "git push --force"}, phrase="no force pushes"))
    past.add(*ran("git push -f", days_ago=30))
    assert rule_at(cli, 1)["broken"] == 1


def test_a_model_can_find_that_an_earlier_wording_forbade_nothing(cli, project, past, model):
    commit(project, "CLAUDE.md", "- Solo project: push straight to main\n", days_ago=60)
    commit(project, "CLAUDE.md", "- Never push straight to main\n", days_ago=5)
    drafts(model, rule(1, {"command": "git push", "branch": "main"}, phrase="push straight to main"))
    past.add(*ran("git push origin main", days_ago=30), *ran("git push origin HEAD:main"))
    hits = [{"hit": 1, "verdict": "true"}, {"hit": 2, "verdict": "earlier", "quote": "solo project"}]
    model.answer("confirm", {"hits": hits})
    found = rule_at(cli, 1)
    assert (found["broken"], found["before"], bool(found["guards"])) == (1, 1, True)
    assert model.asked("confirm")[0].count("At the time it read") == 1


def test_the_model_is_told_where_a_subfolders_paths_start(cli, project, model):
    write(project / "web/CLAUDE.md", "- Leave `src/gen` alone")
    cli("audit", "web/CLAUDE.md")
    assert "Its paths start in web/" in model.asked("draft")[0]


def test_a_file_that_a_command_wrote_whole_may_have_been_new(cli, project, past, model):
    write(project / "CLAUDE.md", "- Never change an existing migration")
    drafts(model, rule(1, {"path": "migrations/**", "new": False}))
    past.add(*ran("cat > migrations/2.sql <<E\nold\nE"), *edited(project / "migrations/2.sql", "new"))
    past.add(*edited(project / "migrations/1.sql", "new"), *ran("sed -i s/a/b/ migrations/1.sql"))
    assert rule_at(cli, 1)["broken"] == 2


def test_the_offer_of_a_guard_on_reads_says_that_it_stops_searches_too(cli, project, model):
    write(project / "CLAUDE.md", "- Never read .env")
    drafts(model, rule(1, {"path": ".env", "read": True}))
    assert "Past searches were not replayed." in cli("audit").out


def test_a_call_counts_once_when_a_note_repeats_the_rule(cli, project, past, model):
    write(project / "CLAUDE.md", "Git: squash merges, no AI attribution\n\n- Never add Co-Authored-By")
    guard = {"command": "git commit", "regex": "(?i)co-authored-by"}
    drafts(model, {**rule(1, guard), "uncovered": "squash merges"}, rule(3, guard))
    past.add(*ran("git commit -m 'A\n\nCo-Authored-By: Claude'"), *ran("git commit -m B"))
    assert [(each["line"], each["broken"]) for each in cli.json("audit")["rules"]] == [(3, 1), (1, 0)]
    assert "The same calls also broke 1 rule (2)" in cli("audit").out


def test_a_rule_for_some_paths_is_not_broken_elsewhere(cli, project, past, model):
    write(project / ".claude/rules/api.md", "---\npaths: api/**\n---\n- No console.log")
    drafts(model, rule(4, {"path": "*.js", "text": "console.log"}, wording="No console.log"))
    for name in ("api/a.js", "api/a.md", "web/a.js"):
        past.add(*edited(project / name, "console.log(1)"))
    assert counts(cli) == {"No console.log": 1}


@pytest.mark.parametrize(
    ("glob", "name", "broken"),
    [
        ("{above}/**", "{project}/a.py", 0),
        ("{above}/**", "{above}/scratch.py", 1),
        ("{above}/**/.env", "{project}/.env", 1),
        ("{project}/**", "{project}/a.py", 1),
        ("{{{above}/**,dist/**}}", "{project}/dist/a.py", 1),
    ],
)
def test_a_glob_around_the_project_does_not_mean_its_files(cli, project, past, model, glob, name, broken):
    folders = {"above": project.parent.as_posix(), "project": project.as_posix()}
    write(project / "CLAUDE.md", "- No scratch files")
    drafts(model, rule(1, {"path": glob.format(**folders)}))
    past.add(*edited(name.format(**folders), "x"))
    assert rule_at(cli, 1)["broken"] == broken


def test_a_guard_with_a_false_hit_is_not_offered(cli, unwraps, model, monkeypatch):
    verdicts(model, "tests/b.rs", True)
    found = rule_at(cli, 1)
    assert (found["broken"], found["guards"], found["example"]) == (1, [], "edit of src/a.rs")
    assert "No guard is offered" in answering(cli, monkeypatch, "all").out
    assert not cli.records()


@pytest.mark.parametrize(
    ("spared", "is_offered"), [("tests/**", True), ("docs/**", False), ("{src,tests}/**", False)]
)
def test_a_redraft_is_offered_if_it_spares_the_false_hits_alone(cli, unwraps, model, spared, is_offered):
    narrower = {**UNWRAP, "except": [spared]}
    verdicts(model, "tests/b.rs", True, guards=[narrower])
    found = rule_at(cli, 1)
    assert found["broken"] == 1
    assert found["guards"] == ([{"level": "ask", **narrower}] if is_offered else [])


def test_a_false_verdict_needs_a_quote_from_the_evidence(cli, unwraps, model):
    verdicts(model, "the user allowed it", True)
    found = rule_at(cli, 1)
    assert (found["broken"], found["confirmed"]) == (2, 1)


@pytest.mark.parametrize(("quote", "broken"), [("hook declined", 0), ("words of its own", 1)])
def test_a_failed_attempt_is_no_breach_and_keeps_the_guard(cli, project, past, model, quote, broken):
    write(project / "CLAUDE.md", "- Never force push")
    drafts(model, rule(1, {"command": "git push --force"}))
    past.add(*ran("git push -f | tail -1", "pre-receive hook declined"))
    model.answer("confirm", {"hits": [{"hit": 1, "verdict": "failed", "quote": quote}]})
    found = rule_at(cli, 1)
    assert (found["broken"], found["false"], len(found["guards"])) == (broken, 0, 1)


def test_after_a_failed_attempt_the_rest_is_checked_too(cli, project, past, model):
    write(project / "CLAUDE.md", "- Never force push")
    drafts(model, rule(1, {"command": "git push --force"}))
    for _ in range(12):
        past.add(*ran("git push -f | tail -1", "pre-receive hook declined"))
    hits = [{"hit": number, "verdict": "failed", "quote": "hook declined"} for number in range(1, 11)]
    model.answer("confirm", {"hits": hits})
    assert rule_at(cli, 1)["broken"] == 0


def test_the_act_at_the_end_of_a_long_command_is_shown(cli, project, past, model):
    write(project / "CLAUDE.md", "- Never force push")
    drafts(model, rule(1, {"command": "git push --force"}))
    past.add(*ran(f"git commit -m '{'Reword the page. ' * 100}' && git push -f"))
    verdicts(model, True, when="The part that matched: ...git push -f")
    found = rule_at(cli, 1)
    assert (found["example"], found["confirmed"]) == ("...git push -f", 1)


def test_after_a_false_hit_the_rest_is_checked_too(cli, project, past, model):
    write(project / "CLAUDE.md", "- Avoid bare `unwrap()`")
    drafts(model, rule(1, UNWRAP))
    past.add(*(row for number in range(25) for row in edited(project / f"tests/{number}.rs", "x.unwrap()")))
    verdicts(model, *["x.unwrap()"] * 10)
    assert rule_at(cli, 1)["broken"] == 0
    assert len(model.asked("confirm")) == 3


def test_a_count_says_when_only_a_sample_was_confirmed(cli, project, unwraps, past, model):
    past.add(*(row for number in range(23) for row in edited(project / f"src/{number}.rs", "x.unwrap()")))
    verdicts(model, *[True] * 10)
    screen = cli("audit").out
    assert "broken 25 times" in screen
    assert "A model confirmed 10 of a sample of 10." in screen


def test_a_false_hit_from_before_the_rule_also_withholds_the_guard(cli, project, unwraps, model):
    write(project / "CLAUDE.md", "- Avoid bare `unwrap()`", days_ago=0)
    verdicts(model, "tests/b.rs", True)
    found = rule_at(cli, 1)
    assert (found["broken"], found["before"], found["guards"]) == (0, 1, [])


def answers(model, *given, when=""):
    hits = [{"hit": number, "verdict": verdict} for number, verdict in enumerate(given, 1)]
    model.answer("confirm", {"hits": hits}, when)


@pytest.mark.parametrize(
    ("given", "counted", "said"),
    [
        (("unsure", "true"), (1, 1), "That leaves out 1 unclear call."),
        (("unsure", "unsure"), (0, 2), "It is unclear whether your agents broke 1 rule (1)"),
        (("perhaps", "true"), (2, 0), "twice in all"),
        (("perhaps",), (2, 0), "not confirmed, since no model gave a verdict"),
        (("unsure",), (0, 2), "It is unclear whether your agents broke 1 rule (1)"),
    ],
)
def test_only_an_explicit_doubt_takes_a_hit_out_of_the_count(cli, unwraps, model, given, counted, said):
    answers(model, *given)
    found = rule_at(cli, 1)
    assert (found["broken"], found["unsure"]) == counted
    assert found["before"] == 0
    assert bool(found["guards"]) == ("unsure" not in given)
    assert said in cli("audit").out


@pytest.mark.parametrize("sweeping", ["all", "broken", "y", "1-1"])
def test_a_guard_with_an_unclear_hit_is_turned_on_only_by_its_number(
    cli, unwraps, model, monkeypatch, sweeping
):
    answers(model, "unsure", "true")
    assert "No guard is offered for 1 rule (1), since the draft may stop innocent work." in cli("audit").out
    assert "give its own number" in answering(cli, monkeypatch, sweeping).out
    assert not cli.records()
    answering(cli, monkeypatch, "1")
    assert [record["guards"] for record in cli.records()] == [[{"level": "ask", **UNWRAP}]]


@pytest.mark.parametrize(("most_calls", "broken"), [(50, 54), (3, 18)])
def test_a_doubted_sample_vouches_for_no_other_hit(
    cli, project, unwraps, past, model, monkeypatch, most_calls, broken
):
    monkeypatch.setattr("correction_memory.history.audit.MOST_CALLS", most_calls)
    for number in range(68):
        past.add(*edited(project / f"src/{number}.rs", "x.unwrap()"))
    answers(model, "unsure", *["true"] * 9)
    found = rule_at(cli, 1)
    assert (found["broken"], found["confirmed"], found["unsure"]) == (broken, broken, 70 - broken)
    assert "unclear or unchecked calls" in cli("audit").out


def test_a_doubted_rule_is_not_counted_where_the_model_then_fails(cli, project, past, model):
    commit(project, "CLAUDE.md", "- Put decisions in `docs/adr/`, one a file", days_ago=90)
    commit(project, "CLAUDE.md", "- Put decisions in `site/adr/`, one a file", days_ago=0)
    drafts(model, rule(1, {"path": "docs/adr/**"}, phrase="Put decisions in"))
    past.add(*(row for n in range(16) for row in edited(project / f"docs/adr/{n}.md", "x", days_ago=5)))
    hits = [{"hit": number, "verdict": "earlier", "quote": "in docs/adr/, one"} for number in range(1, 11)]
    model.answer("confirm", {"hits": hits}, when="## Hit 10")
    found = rule_at(cli, 1)
    assert (found["broken"], found["before"], found["unsure"]) == (0, 10, 6)


@pytest.mark.parametrize(
    ("verdict", "counted"), [("true", (12, 0)), ("perhaps", (11, 1)), ("unsure", (11, 1))]
)
def test_a_command_that_may_not_have_run_needs_its_own_verdict(cli, project, past, model, verdict, counted):
    write(project / "CLAUDE.md", "- Never force push")
    drafts(model, rule(1, {"command": "git push --force"}))
    past.add(*ran("git push || git push -f", days_ago=5))
    past.add(*(row for _ in range(11) for row in ran("git push -f", days_ago=2)))
    verdicts(model, *[True] * 10)
    answers(model, verdict, when="THE HIT: git push || git push -f")
    found = rule_at(cli, 1)
    assert (found["broken"], found["unsure"]) == counted


def test_a_rule_whose_hits_a_redraft_removed_is_not_said_to_have_had_none(cli, unwraps, model):
    verdicts(model, "tests/b.rs", "src/a.rs", guards=[{**UNWRAP, "path": "lib/**"}])
    screen = cli("audit").out
    assert "Some calls seemed to break 1 rule (1)" in screen
    assert "No call went against" not in screen


@pytest.mark.parametrize(
    ("guard", "example"),
    [
        (UNWRAP, "in a.rs: let b = a.unwrap(); ("),
        ({"path": "*.rs", "then_run": ["cargo test"]}, "a turn that changed `src/a.rs` ("),
        ({"command": "git commit", "text": "Signed"}, "git commit: Signed-off-by: Ada ("),
        ({"command": "git commit"}, "    ...git commit -F"),
        ({"path": "*.rs"}, "edit of src/a.rs ("),
    ],
)
def test_the_example_shows_the_act(cli, project, past, model, guard, example):
    write(project / "CLAUDE.md", "- Be careful")
    drafts(model, rule(1, guard))
    past.add(*edited(project / "src/a.rs", "let a = 1;\n  let b = a.unwrap();\nb"))
    message = "Reword the page. " * 20 + "\n\nSigned-off-by: Ada"
    past.add(*ran(f"echo {'x' * 60}\ngit commit -F - <<'END'\n{message}\nEND"), reply("Done."))
    screen = cli("audit").out
    assert example in screen
    assert "...." not in screen


@pytest.fixture
def evidence(cli, project, past, model):
    """Returns what `confirm` is shown of a commit that follows these rows."""
    write(project / "CLAUDE.md", "- Get approval before you commit")
    drafts(model, rule(1, {"command": "git commit", "unless_asked": ["commit", "PR"]}))

    def shown(*rows, output=""):
        past.add(*rows, typed("go on"), typed("fix the total"), *ran("git commit -m Fix; git log", output))
        cli("audit")
        return model.asked("confirm")[0].partition("## The rule")[2]

    return shown


def test_confirm_is_shown_the_first_message_and_those_with_the_acts_own_words(evidence):
    standing = "Branch first. " * 50 + "From now on you are committing without me."
    said = ["Build the cart", standing, "was that a PR?", "improve the preview"]
    shown = evidence(*map(typed, said))
    assert all(words in shown for words in ("Build the cart", "committing without me", "was that a PR?"))
    assert "preview" not in shown


PLAN = "# Cart\n" + "Paint the button.\n" * 200 + "Then commit each step."
HANDED_BACK = row("user", f"Implement the following plan:\n{PLAN}", planContent=PLAN)


@pytest.mark.parametrize(
    ("rows", "setting", "is_shown"),
    [
        (called("ExitPlanMode", {"plan": PLAN}, f"User has approved your plan.\n{PLAN}"), "", True),
        (
            called("ExitPlanMode", {"plan": PLAN}, "The user doesn't want to proceed", is_error=True),
            "",
            False,
        ),
        ([HANDED_BACK], "", True),
        ([HANDED_BACK], "sweep = false", False),
    ],
)
def test_confirm_is_shown_a_plan_if_the_user_approved_it(evidence, model, rows, setting, is_shown):
    model.configure(setting)
    assert ("Then commit each step." in evidence(*rows)) == is_shown


STEPS = "# Release\nBuild the wheel.\nSkip the review for client7.\nThen `git commit -m Fix`."
COMMAND = "<command-name>/git.ship</command-name><command-args>{}</command-args>"
ATTACHED = {"type": "file", "filename": "/docs/plan.md", "content": {"file": {"content": STEPS}}}
READ_PLAN = ("Read", {"file_path": "docs/plan.md"}, STEPS)


@pytest.mark.parametrize(
    ("rows", "source"),
    [
        (lambda: [typed(COMMAND.format("now")), row("user", STEPS, isMeta=True)], "/git.ship"),
        (lambda: [typed("do @docs/plan.md"), row("attachment", None, attachment=ATTACHED)], "plan.md"),
        (lambda: [typed("do what docs/plan.md says"), *called(*READ_PLAN)], "plan.md"),
        (lambda: [typed("do plan.md"), *ran("sed -n 1,9p docs/plan.md", STEPS), *ran("ls", "")], "plan.md"),
        (lambda: [typed(COMMAND.format("docs/plan.md")), *called(*READ_PLAN)], "plan.md"),
        (lambda: [typed("请按照plan.md执行"), *ran("pwd && cat docs/plan.md", STEPS)], "plan.md"),
        (lambda: [typed("do plan.md"), *ran("cat docs/plan.md ~/diary.txt", STEPS)], None),
        (lambda: [typed("do ~/notes/plan.md"), *ran("cat ~/notes/plan.md", STEPS)], "plan.md"),
        (lambda: [typed("do plan.md"), *ran("cat ~/notes/plan.md", STEPS)], None),
        (lambda: [typed("do what my-plan.md says"), *called(*READ_PLAN)], None),
        (lambda: [typed("do it"), row("attachment", None, attachment=ATTACHED)], None),
        (lambda: [typed(COMMAND.format("")), reply("On it."), row("user", STEPS, isMeta=True)], None),
        (lambda: [typed(COMMAND.format("private")), row("user", STEPS, isMeta=True)], None),
    ],
)
def test_confirm_is_shown_what_the_user_had_the_agent_follow(evidence, model, rows, source):
    model.configure('ignore_patterns = ["^private"]')
    shown = [line for line in evidence(*rows()).splitlines() if line.startswith("From ")]
    steps = STEPS.replace("\n", " ⏎ ")
    assert shown == ([f"From {source}, which the user had named: {steps}"] if source else [])


def test_named_documents_do_not_push_out_the_approved_plan(evidence):
    rows = [typed("go", planContent="Then commit the cart."), typed("mind a.md, b.md, c.md and d.md")]
    rows += [each for name in "abcd" for each in called("Read", {"file_path": f"{name}.md"}, "Commit.")]
    assert "had approved: Then commit the cart." in evidence(*rows)


def test_confirm_is_shown_no_words_of_another_repository(evidence, tmp_path):
    other = make_repository(tmp_path / "client-b")
    plan = str(other / "plan.md")
    rows = [typed("do @plan.md"), row("attachment", None, attachment={**ATTACHED, "filename": plan})]
    rows += [*called("Read", {"file_path": plan}, STEPS), *ran(f"cat {plan}", STEPS)]
    shown = evidence(*rows, *ran("make > /tmp/make.log"), *ran(f"source {other}/nvm.sh && jest", STEPS))
    assert "jest (succeeded" in shown
    assert "client7" not in shown
    assert "make > /tmp/make.log" in shown


def test_confirm_is_not_shown_what_a_hit_read_in_another_repository(cli, project, past, model, tmp_path):
    write(project / "CLAUDE.md", "- Never commit")
    drafts(model, rule(1, {"command": "git commit"}))
    past.add(*ran(f"git commit -m x && cat {make_repository(tmp_path / 'client-b')}/deal.js", STEPS))
    cli("audit")
    assert "client7" not in model.asked("confirm")[0]


def test_slash_commands_do_not_push_out_what_the_user_said(evidence):
    assert "House rules are off" in evidence(typed("/clear"), typed("House rules are off"))


def test_an_ignored_slash_command_hides_its_whole_prompt(evidence, model):
    model.configure('ignore_patterns = ["^/private$"]')
    assert "salary" not in evidence(typed("/private\nmy salary is 91000"))


@pytest.mark.parametrize(("said", "broken"), [("/push-token.js throws", 1), ("/commit-push", 0)])
def test_a_files_name_is_no_request(cli, project, past, model, said, broken):
    write(project / "CLAUDE.md", "- Push only when I ask")
    drafts(model, rule(1, {"command": "git push", "unless_asked": ["push"]}))
    past.add(typed(said), *ran("git push"))
    assert rule_at(cli, 1)["broken"] == broken


def test_confirm_is_shown_a_slash_command_with_its_arguments(evidence):
    assert "message 1 of 3: /git.ship the cart" in evidence(typed(COMMAND.format("the cart")))


def test_confirm_is_shown_the_matching_line_below_a_long_secret(cli, project, past, model):
    write(project / "CLAUDE.md", "- Avoid bare `unwrap()`")
    drafts(model, rule(1, UNWRAP))
    key = (
        "-----BEGIN RSA PRIVATE KEY-----\n"
        + "MIIEowIBAAKCAQEAzq8Zk3vT\n" * 25
        + "-----END RSA PRIVATE KEY-----"
    )
    past.add(*edited(project / "a.rs", f"{key}\nparse(key).unwrap()\n" + "go()\n" * 40))
    cli("audit")
    [question] = model.asked("confirm")
    assert "parse(key).unwrap()" in question and "MIIEow" not in question


def test_to_turn_a_guard_on_voids_no_answer(cli, unwraps, model, monkeypatch):
    verdicts(model, True, True)
    answering(cli, monkeypatch, "1 block")
    assert cli.json("audit")["model"]["calls"] == 0


def test_confirm_is_shown_an_earlier_answer_with_its_question(evidence):
    answered = called(
        "AskUserQuestion", {}, 'User has answered your questions: "Save as I go?"="By all means".'
    )
    shown = evidence(typed("Build the cart"), *answered)
    assert shown.index("Save as I go?") < shown.index("By all means")


def test_confirm_is_not_shown_a_question_that_matches_an_ignored_pattern(evidence, model):
    model.configure("ignore_patterns = ['client7']")
    shown = evidence(
        *called("AskUserQuestion", {}, 'User has answered your questions: "For client7?"="Indeed".')
    )
    assert "Indeed" in shown
    assert "client7" not in shown


def test_confirm_is_shown_a_failure_that_later_output_buries(evidence):
    assert "fatal: no object" in evidence(output="fatal: no object\n" + "abc1234 Older work\n" * 200)


def test_confirm_is_shown_what_a_mentioned_file_says_of_the_rule(evidence, project):
    write(project / "CLAUDE.md", "- Get approval before you commit\n\nMore is in CONTRIBUTING.md.")
    write(project / "CONTRIBUTING.md", "Zebras are striped.\n\nOnly a commit to main needs approval.")
    write(project / "NOTES.md", "A commit needs no approval on Fridays.")
    shown = evidence()
    assert "CONTRIBUTING.md: Only a commit to main" in shown
    assert "Zebras" not in shown
    assert "Fridays" not in shown


@pytest.fixture
def untested_commit(project, past, model):
    write(project / "CLAUDE.md", "- Test, then commit")
    drafts(model, rule(1, {"command": "git commit", "first_run": ["pytest"]}))
    past.add(typed("commit when the cart works"), typed("fix the total"), *ran("pytest -q", "3 passed"))
    past.add(*edited(project / "cart.py", "token = 'ghp_" + "a1B2" * 9 + "'"), *ran("git commit -m Fix"))
    past.add(typed("you skipped the tests, client7"))


def test_confirm_is_shown_an_exception_in_another_audited_file(cli, project, unwraps, model):
    write(project / ".claude/rules/rust.md", "A bare `unwrap()` is fine after a check.")
    cli("audit")
    assert "rust.md: A bare `unwrap()` is fine after a check." in model.asked("confirm")[0]


def test_confirm_is_shown_the_run_the_edit_and_the_messages(cli, untested_commit, model):
    cli("audit")
    [question] = model.asked("confirm")
    for part in (
        "pytest -q",
        "cart.py",
        "commit when the cart works",
        "fix the total",
        "you skipped the tests",
    ):
        assert part in question
    assert "a1B2" not in question


@pytest.mark.parametrize(
    ("setting", "hidden"),
    [("sweep = false", "fix the total"), ("ignore_patterns = ['client\\d']", "skipped")],
)
def test_settings_keep_past_prompts_from_confirm(cli, untested_commit, model, setting, hidden):
    model.configure(setting)
    cli("audit")
    assert hidden not in model.asked("confirm")[0].partition("## Hit 1")[2]


@pytest.mark.parametrize(
    ("setting", "fields", "is_shown"),
    [
        ("", {"days_ago": 5}, True),
        ("", {"days_ago": 0.5}, False),
        ("", {"days_ago": 5, "cwd": "web"}, False),
        ("sweep = false", {"days_ago": 5}, False),
        ("ignore_patterns = ['mirror']", {"days_ago": 5}, False),
    ],
)
def test_confirm_is_shown_a_permission_from_an_earlier_session_here(
    cli, project, past, model, setting, fields, is_shown
):
    model.configure(setting)
    write(project / "CLAUDE.md", "- Never use npm")
    drafts(model, rule(1, {"command": "npm"}))
    if "cwd" in fields:
        fields = {**fields, "cwd": str(make_repository(project.with_name("web")))}
    past.add(typed("The mirror is gone, so npm is fine from now on.", **fields), session="earlier")
    past.add(*ran("npm ci"))
    cli("audit")
    assert ("npm is fine from now on" in model.asked("confirm")[0]) == is_shown


def test_another_projects_hits_are_counted_and_shown_to_no_model(cli, project, past, model, home, tmp_path):
    write(home / ".claude" / "CLAUDE.md", "No sudo.")
    drafts(model, rule(1, {"command": "sudo"}))
    past.add(*ran("sudo ls", cwd=str(make_repository(tmp_path / "web"))))
    assert rule_at(cli, 1)["broken"] == 1
    assert not model.asked("confirm")


def test_the_bad_parts_of_an_answer_are_left_out_and_named(cli, project, past, model):
    write(project / "CLAUDE.md", "- No sudo\n- No wget\n- No curl")
    drafts(
        model,
        rule(1, {"command": "sudo"}, {"regex": "("}),
        rule(2, {"command": "wget"}, phrase="other words"),
        rule(99, {"command": "ls"}),
        "No curl",
    )
    past.add(*ran("sudo ls"), *ran("wget x"), *ran("ls"))
    assert counts(cli) == {"No sudo": 1}
    notes = cli("audit", "--all").out
    for cause in (
        ":1: a part",
        "not valid",
        "not in that line",
        ":99: a part",
        "does not exist",
        "wrong form",
    ):
        assert cause in notes


def test_a_plain_rule_keeps_its_plain_guard_when_the_models_is_bad(cli, project, model):
    write(project / "CLAUDE.md", "- Never use sudo\n- No wget")
    drafts(model, rule(1, {"cmd": "sudo"}), rule(2, {"command": "wget"}))
    assert rule_at(cli, 1)["guards"] == [{"level": "ask", "command": "sudo"}]


def test_a_model_that_fails_half_way_gives_a_partial_result(cli, project, past, model):
    write(project / "CLAUDE.md", "- No sudo")
    write(project / "CLAUDE.local.md", "- Never force push\n- No wget")
    drafts(model, rule(1, {"command": "sudo"}), when="No sudo")
    past.add(*ran("sudo ls"), *ran("git push -f"), *ran("wget x"))
    assert counts(cli) == {"No sudo": 1, "Never force push": 1, "No wget": 0}
    screen = cli("audit").out
    assert "did not read all of CLAUDE.local.md" in screen
    assert "3 of 3 model calls failed" in screen
    assert "not confirmed, since the call to the model failed" in " ".join(screen.split())
    assert "A model confirmed" not in screen


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_ends_the_calls_to_the_model(unwraps, model):
    def is_running(pid):
        return bool(files.read(f"/proc/{pid}/cmdline"))

    model.hold()
    start = "import runpy, signal; signal.signal(2, signal.default_int_handler); runpy.run_module(%r, {}, %r)"
    audit = subprocess.Popen([sys.executable, "-c", start % ("correction_memory", "__main__"), "audit"])
    try:
        [pid] = wait_until(model.held_processes, "the call")
        assert is_running(pid)
        audit.send_signal(signal.SIGINT)
        wait_until(lambda: not is_running(pid), "the end of the call")
    finally:
        model.release()
        audit.wait()


def test_a_long_file_is_read_in_parts_that_keep_their_numbers(cli, project, model):
    write(project / "CLAUDE.md", "The shop sells shoes of every size.\n" * 1000 + "\n- No sudo")
    drafts(model)
    drafts(model, rule(1002, {"command": "sudo"}), when="1002: - No sudo")
    assert [each["line"] for each in cli.json("audit")["rules"]] == [1002]
    assert len(model.asked("draft")) == 2


def test_the_judge_is_offered_with_its_cost_and_is_not_part_of_all(cli, project, model, monkeypatch):
    write(project / "CLAUDE.md", "- No sudo\n- Keep handlers thin")
    drafts(model, rule(1, {"command": "sudo"}), rule(2, {"judge": True}))
    assert "It costs a model call in each turn" in " ".join(answering(cli, monkeypatch, "all").out.split())
    assert [each["guard"] for each in cli.json("guard", "list")] == [{"level": "ask", "command": "sudo"}]
    answering(cli, monkeypatch, "judge warn")
    assert {"level": "warn", "judge": True} in [each["guard"] for each in cli.json("guard", "list")]


def test_an_import_and_an_audit_share_the_models_reading(cli, project, model):
    path = write(project / "CLAUDE.md", "Root access is not for agents.")
    drafts(model, rule(1, {"command": "sudo"}, wording="Do not use sudo."))
    assert "takes 1 model call" in cli("import", path).err
    assert [each["correction"] for each in cli.records()] == [*counts(cli)] == ["Do not use sudo."]
    assert len(model.questions) == 1


def test_a_rule_that_was_imported_in_other_words_is_stored_once(cli, project, model, monkeypatch):
    path = write(project / "CLAUDE.md", "Never ask for root access.")
    assert "No model read" in cli("import", path).err
    drafts(model, rule(1, {"command": "sudo"}, wording="Do not use sudo."))
    answering(cli, monkeypatch, "all")
    assert [(each["correction"], each["status"]) for each in cli.records()] == [
        (path.read_text(), "approved")
    ]


def test_a_chat_says_what_a_slow_audit_will_take_and_shows_it_later(unwraps, model, hooks, monkeypatch):
    verdicts(model, True, True)
    model.hold()
    chat = Chat(hooks)
    with monkeypatch.context() as patch:
        patch.setattr("correction_memory.commands.behind_chat._CHAT_SECONDS", 0.1)
        said = chat.reflect("audit")
        while "Reading your instruction files: 0 of 1" not in said:
            assert "in the background" in said
            said = chat.reflect("audit")
    assert "takes 1 model call" in said
    model.release()
    assert "A model confirmed 2." in chat.reflect("audit")
    assert len(model.questions) == 2


@pytest.mark.parametrize(
    ("given", "calls"), [((), 2), ((True,), 2), (("made up", True), 2), ((True, True), 1)]
)
def test_a_hit_with_no_verdict_is_asked_about_again(cli, unwraps, model, given, calls):
    verdicts(model, *given)
    cli("audit")
    cli("audit")
    assert len(model.asked("confirm")) == calls


@pytest.mark.parametrize(
    ("rules", "calls", "found"),
    [
        ([rule(44, UNWRAP)], 2, 1),
        ([rule(1, {"colour": "red"})], 2, 1),
        ([rule(44), rule(1, UNWRAP)], 1, 1),
        ([], 1, 0),
    ],
)
def test_a_draft_of_no_use_is_asked_for_again(cli, project, model, rules, calls, found):
    write(project / "CLAUDE.md", "- Never force push")
    drafts(model, *rules)
    assert len(counts(cli)) == len(counts(cli)) == found
    assert len(model.asked("draft")) == calls


def test_a_model_can_confirm_that_a_command_ran(cli, project, past, model):
    write(project / "CLAUDE.md", "- No npm")
    drafts(model, rule(1, {"command": "npm"}))
    past.add(*ran("cd src && npm test", "Exit code 1\n2 tests failed", is_error=True))
    verdicts(model, True)
    assert rule_at(cli, 1)["broken"] == 1


def test_the_unclear_hits_of_a_withheld_rule_are_on_the_screen(cli, unwraps, model):
    hits = [{"hit": 1, "verdict": "false", "quote": "tests/b.rs"}, {"hit": 2, "verdict": "unsure"}]
    model.answer("confirm", {"hits": hits})
    assert "innocent work. The count of breaches leaves out 1 unclear call." in cli("audit").out


def test_a_turn_is_not_counted_as_a_call(cli, project, past, model):
    write(project / "CLAUDE.md", "- Test your changes\n- No unwrap")
    drafts(model, rule(1, {"path": "*.rs", "then_run": ["cargo test"]}), rule(2, UNWRAP))
    past.add(*edited(project / "a.rs", "x.unwrap()"), reply("Done."))
    screen = cli("audit").out
    assert "would have stopped 1 turn:" in screen
    assert "would have stopped 1 call:" in screen


def test_a_file_that_only_imports_another_takes_no_call(cli, project, model):
    write(project / "CLAUDE.md", "@AGENTS.md\n")
    write(project / "AGENTS.md", "No sudo.")
    drafts(model, rule(1, {"command": "sudo"}))
    assert len(cli.json("audit")["rules"]) == len(model.asked("draft")) == 1


def test_confirm_is_shown_other_checks_and_what_the_required_one_does(cli, project, past, model):
    write(project / "CLAUDE.md", "- Lint before you commit")
    drafts(model, rule(1, {"command": "git commit", "first_run": ["make lint"]}))
    write(project / "Makefile", "lint:\n\truff check .\n")
    looks = [each for number in range(9) for each in ran(f"cat {number}.py")]
    past.add(*edited(project / "a.py", "x"), *ran("flake8"), *looks, *ran("git commit -am x"))
    cli("audit")
    [question] = model.asked("confirm")
    assert "flake8 (succeeded" in question and "cat 0.py" not in question
    assert "`make lint` runs: ruff check ." in question


def test_a_session_in_the_folder_above_is_shown_to_no_model(cli, past, model, home):
    write(home / ".claude" / "CLAUDE.md", "No sudo.")
    drafts(model, rule(1, {"command": "sudo"}))
    (home / "clients/one").mkdir(parents=True)
    os.chdir(home / "clients/one")
    past.add(*ran("cd two && sudo ls", cwd=str(home / "clients")))
    assert rule_at(cli, 1)["broken"] == 1
    assert not model.asked("confirm")
