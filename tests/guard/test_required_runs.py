"""A required run counts only if it was seen to pass after the agent's last change in that worktree."""

import pytest

from correction_memory.guard.asked import Offer, read_message, waives
from tests.support.agents import Ended, everywhere, in_every_host
from tests.support.openclaw_hooks import DIRECT
from tests.support.repositories import Repository

TESTED = {"command": "git commit", "first_run": ["pytest"]}
AFTERWARDS = {"path": "*.py", "then_run": ["pytest"]}
COMMIT = "git commit --allow-empty -qam x"
INLINE_EDIT = "python3 - <<E\nopen('app.py', 'a').write('y = 1')\nE"
PATCH = "git apply <<E\n--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-Shop\n+Store\nE"


@pytest.fixture
def edited(agent, rule):
    rule(TESTED)
    assert not agent.write("app.py", "x = 2\n")
    return agent


@everywhere
@pytest.mark.parametrize(("code", "advice"), [(0, ""), (1, "The latest run failed")])
def test_a_run_in_the_background_counts_once_the_host_reports_its_end(edited, agent, code, advice):
    agent.run("pytest", Ended(None))
    tests = agent.last_id
    assert "has not ended" in agent.run(COMMIT)
    agent.ends_in_background(tests, code)
    told = agent.run(COMMIT)
    assert advice in told if advice else not told


@everywhere
def test_the_latest_run_decides(edited, agent):
    agent.run("pytest test_a.py::test_one")
    agent.run("pytest red")
    assert "The latest run failed. Run `pytest` first" in agent.run(COMMIT)
    agent.run("pytest")
    assert not agent.run(COMMIT)


@everywhere
@pytest.mark.parametrize("cure", ["cd api && pytest", "pytest", "cd web && pytest ../api"])
def test_a_run_in_another_package_clears_no_failure(agent, rule, cure):
    rule(TESTED)
    agent.write("api/app.py", "x = 2\n")
    agent.write("web/app.py", "x = 2\n")
    (agent.folder / "api" / "tests").mkdir()
    agent.run("cd api && pytest tests/test_red.py")
    assert "failed in the package where you changed `api/app.py`" in agent.run(
        f"cd web && pytest && {COMMIT}"
    )
    agent.run("cd web && pytest")
    assert "failed in the package where you changed `api/app.py`" in agent.run(COMMIT)
    agent.run(cure)
    assert not agent.run(COMMIT)


@pytest.mark.parametrize(
    ("second", "is_stopped"),
    [
        ("pytest web", True),
        ("pytest ./web/test_app.py::test_one", True),
        ("cd web && pytest", True),
        ("pytest api/test_app.py", False),
        ("pytest api web", False),
        ("pytest -k web", False),
        ("pytest --cov web", False),
        ("pytest --ignore web", False),
        ("pytest .", False),
    ],
)
def test_a_run_that_names_another_package_clears_no_failure(agent, rule, second, is_stopped):
    rule(TESTED)
    agent.write("api/app.py", "x = 2\n")
    agent.write("web/app.py", "x = 2\n")
    agent.run("pytest api/test_red.py")
    agent.run(second)
    assert bool(agent.run(COMMIT)) == is_stopped


@pytest.mark.parametrize(
    ("commands", "is_stopped"),
    [
        (["git commit -q --amend -m 'Fix the shop'"], False),
        (['git commit --amend -m "$(cat <<E\nFix the shop\nE\n)"'], False),
        (["git commit --amend -am x"], True),
        (["git commit --amend -m x app.py"], True),
        (["git add app.py && git commit --amend --no-edit"], True),
        (["git add app.py", "git commit --amend --no-edit"], True),
        (['cd "$(cat place)" && git commit --amend --no-edit'], True),
    ],
)
def test_an_amend_of_the_message_alone_needs_no_run(edited, agent, commands, is_stopped):
    assert any(map(agent.run, commands)) == is_stopped


def test_a_change_within_the_exceptions_calls_for_no_run(agent, rule):
    rule({**TESTED, "except_in": ["*.md"]})
    agent.write("README.md", "Store\n")
    assert not agent.run(COMMIT)
    agent.write("cart.ts", "let a = 1\n")
    assert agent.run(COMMIT)


@pytest.mark.parametrize("command", [COMMIT, "git commit -qi README.md -m x"])
def test_code_that_others_left_to_be_committed_is_no_exception(agent, rule, command):
    rule({**TESTED, "except_in": ["*.md"]})
    (agent.folder / "app.py").write_text("x = 2\n")
    agent.write("README.md", "Store\n")
    assert agent.run(command)


@pytest.mark.parametrize(
    ("staging", "is_stopped"),
    [("git add -A", True), ("git add '*.py'", True), ("git add README.md", False), ("git add -u", False)],
)
def test_a_new_file_that_others_left_counts_if_the_line_adds_it(agent, rule, staging, is_stopped):
    rule({**TESTED, "except_in": ["*.md"]})
    (agent.folder / "cart.py").write_text("x = 2\n")
    agent.write("README.md", "Store\n")
    assert bool(agent.run(f"{staging} && {COMMIT}")) == is_stopped


@pytest.mark.parametrize(
    ("before", "command"),
    [("git stash", f"git stash pop && {COMMIT}"), ("git checkout -q --orphan first", COMMIT)],
)
def test_changes_that_git_cannot_list_are_no_exception(agent, rule, before, command):
    rule({**TESTED, "except_in": ["*.md"]})
    (agent.folder / "app.py").write_text("x = 2\n")
    agent.run(before)
    assert agent.run(command)


def test_a_failure_in_a_folder_that_the_agent_left_alone_is_cleared(agent, rule):
    rule(TESTED)
    agent.write("api/app.py", "x = 2\n")
    agent.run("cd vendor && pytest none")
    agent.run("cd api && pytest")
    assert not agent.run(COMMIT)


@pytest.mark.parametrize(
    ("commands", "is_stopped"),
    [
        (["git checkout -q old", "pytest", "git checkout -q -"], True),
        (["pytest red", "git checkout -q old && pytest; git checkout -q -"], True),
        (["pytest", "git checkout -q old", "pytest red", "git checkout -q -"], False),
        (["pytest", "git checkout -qb new"], False),
        (["git checkout -qb new", "pytest"], False),
        (["git checkout -qb new", "pytest", "git checkout -q -"], False),
        (["git checkout -q old", "pytest", COMMIT, "git checkout -q -"], False),
        (["git checkout -qb fix-$(date +%s) && pytest"], False),
        (["pytest", "git checkout -qb fix-$(date +%s) && pytest red"], True),
        (["pytest", "git checkout -q nope; pytest red"], True),
        (["pytest", "git checkout -qb new", "pytest red", "git checkout -qb newer"], True),
        (["git checkout -qb new", "git switch -q old", "pytest", "git switch -q new"], True),
    ],
)
def test_a_run_on_another_branch_says_nothing_of_this_one(edited, agent, commands, is_stopped):
    for command in ["git branch old", *commands]:
        agent.run(command)
    assert bool(agent.run(COMMIT)) == is_stopped


def test_a_run_on_another_branch_does_not_count_in_the_same_line(edited, agent):
    agent.run("git branch old")
    assert "another branch" in agent.run(f"git checkout -q old && pytest && git checkout -q - && {COMMIT}")


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        ("tar xf a.tar", True),
        ("tar xf a.tar -C ../o", False),
        ("tar -xOf a.tar", False),
        ("unzip -Z1 a.zip", False),
    ],
)
def test_only_an_archive_that_is_unpacked_here_calls_for_a_new_run(edited, agent, command, is_stopped):
    agent.run("pytest")
    assert bool(agent.run(f"{command} && {COMMIT}", Ended(0))) == is_stopped


@everywhere
def test_behind_a_pipe_the_runners_summary_decides(edited, agent):
    assert "set -o pipefail" in agent.run(f"pytest red | tail -5 && {COMMIT}")
    agent.run("pytest red | tail -5")
    assert agent.run(COMMIT)
    agent.run("pytest 2>&1 | tail -5")
    assert not agent.run(COMMIT)


@pytest.mark.parametrize(
    "command",
    [
        "nohup pytest >/dev/null 2>&1 &",
        "pytest red >out.log; echo exit=$?",
        'pytest red >out.log 2>&1; s=$?; echo "status $s"',
        "pytest red | head -1",
        "pytest none | tail -1",
        "pytest red || true",
        "pytest red >/dev/null || echo done",
        "pytest red >/dev/null; echo passed",
        "pytest red | grep -o '4 passed'",
        "pytest red | grep -c passed",
        "pytest red | tail -1 | cut -d, -f2",
        "pytest red >/dev/null; echo '=== 5 passed in 0.12s ==='",
        "pytest | tail -1; pytest red >/dev/null; true",
        "true || pytest",
        "if false; then pytest; fi",
        "! pytest red >/dev/null",
        "out=$(pytest red); true",
        "echo $(pytest red >/dev/null)",
        "(pytest red >/dev/null || :) && echo ok",
        "for d in red a; do pytest $d >/dev/null; done",
        "pytest --version",
        "pytest --collect-only",
        "echo pytest",
        "which pytest",
    ],
)
def test_a_run_that_was_not_seen_to_pass_does_not_count(edited, agent, command):
    agent.run(command)
    assert "Run `pytest` first" in agent.run(COMMIT)


@pytest.mark.parametrize(
    "command",
    [
        "pytest >out.log; echo exit=$?",
        "pytest >out.log 2>&1; tail -3 out.log",
        "pytest >/dev/null && echo ok || echo bad",
        "set -o pipefail; pytest | head -1",
        "pytest | tail -1; echo 'lint: Failed to load a plugin'",
        "pytest | head -1; echo ${PIPESTATUS[0]}",
        "cd vendor && timeout 60 pytest -q",
        "pytest red >/dev/null; pytest",
        "pytest a | tail -1; pytest b | tail -1",
        "pytest | tee out.log | grep -E 'passed|failed'",
        "bash -c 'pytest >/dev/null'",
    ],
)
def test_a_run_that_was_seen_to_pass_counts(edited, agent, command):
    agent.run(command)
    assert not agent.run(COMMIT)


@pytest.mark.parametrize(
    ("wanted", "passed", "failed"),
    [
        ("bun test", " 9 pass\n 2 filtered out\n 0 fail\nRan 9 tests", " 7 pass\n 2 fail\nRan 9 tests"),
        ("npm test", "Tests:       9 passed, 9 total", "Tests:       1 failed, 8 passed, 9 total"),
        ("vitest", "      Tests  9 passed (9)", " Test Files  1 failed (1)\n      Tests  9 passed (9)"),
        ("node --test", "# pass 9\n# fail 0", "# pass 8\n# fail 1"),
        ("python -m unittest", "Ran 9 tests in 0.1s\n\nOK", "Ran 9 tests in 0.1s\n\nFAILED (errors=1)"),
        ("go test", "ok  \tshop\t0.1s", "ok  \tshop\t0.1s\nFAIL\tshop/db [build failed]"),
        ("cargo test", "test result: ok. 9 passed; 0 failed", "test result: FAILED. 8 passed; 1 failed"),
        ("rspec", "9 examples, 0 failures", "0 examples, 0 failures, 1 error occurred outside of examples"),
        ("mix test", "2 doctests, 9 tests, 0 failures", "9 tests, 1 failure"),
        ("phpunit", "OK (9 tests, 12 assertions)", "FAILURES!\nTests: 9, Failures: 1."),
        ("mvn test", "[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE"),
        ("./gradlew test", "BUILD SUCCESSFUL in 2s", "BUILD FAILED in 2s"),
        ("dotnet test", "Passed!  - Failed:     0, Passed:     9", "Failed!  - Failed:     1, Passed:     8"),
        ("dotnet test", "Aprovado!  – Com falha: 0, Aprovado: 9", "Com falha! – Com falha: 2, Aprovado: 7"),
        ("bun test", " 0 fail\n 9 expect() calls\nRan 9 tests", " 0 fail\n 1 error\nRan 9 tests"),
        (
            "pnpm -r test",
            "web test:  Tests  9 passed (9)\nweb test: Done",
            "web test: Done\napi test: Failed",
        ),
        (
            "pnpm test",
            "web:test: Tests  9 passed (9)\n\n Tasks:    2 successful, 2 total",
            "web:test: Tests  9 passed (9)\n\n Tasks:    1 successful, 2 total",
        ),
        ("make check", "9 passed in 1s", "9 passed in 1s\nmake: *** [lint] Error 1"),
    ],
)
def test_each_runners_summary(agent, rule, wanted, passed, failed):
    rule({**TESTED, "first_run": [wanted]})
    for output in (failed, "All good, 0 problems"):
        agent.run(f"{wanted} 2>&1 | tail", Ended(0, output))
        assert agent.run(COMMIT)
    agent.run(f"{wanted} 2>&1 | tail", Ended(0, passed))
    assert not agent.run(COMMIT)


@pytest.mark.parametrize(
    ("complaint", "is_stopped"),
    [
        ('error: script "lint" exited with code 1', False),
        ('error: script "test" exited with code 1', True),
        (" ELIFECYCLE  Command failed.", True),
    ],
)
def test_another_scripts_failure_on_the_same_line_is_its_own(agent, rule, complaint, is_stopped):
    rule({**TESTED, "first_run": ["bun run test"]})
    agent.run("bun run test && bun run lint", Ended(1, f" 9 pass\n 0 fail\n{complaint}"))
    assert bool(agent.run(COMMIT)) == is_stopped


def test_a_build_by_the_same_program_needs_no_summary(agent, rule):
    rule({**TESTED, "first_run": ["go test"]})
    agent.run("go build ./... && go test ./... | tail", Ended(0, "ok  \tshop\t0.1s"))
    assert not agent.run(COMMIT)


def test_a_refusal_in_unknown_words_is_no_pass(edited, agent):
    agent.before_command("t", "pytest")
    agent.after_batch("t", "Bash", {"command": "pytest"}, "Your administrator has turned this off.")
    assert agent.run(COMMIT)


@everywhere
def test_a_run_in_a_container_or_on_the_commits_own_line_counts(edited, agent):
    agent.run("docker compose exec -T api pytest", Ended(0))
    assert not agent.run(COMMIT)
    agent.write("app.py", "x = 3\n")
    assert not agent.run(f"pytest && {COMMIT}")


@in_every_host
@pytest.mark.parametrize("change", [INLINE_EDIT, PATCH], ids=["inline", "patch"])
def test_a_change_that_the_calls_text_does_not_show_needs_a_new_run(edited, agent, change):
    agent.run("pytest")
    agent.run("python3 -c \"print(open('app.py').read())\"")
    assert not agent.run(COMMIT)
    agent.run(change)
    assert "Since the last run, you have changed `" in agent.run(COMMIT)


@pytest.mark.parametrize(
    "command",
    [
        "for f in *.py; do sed -i s/x/y/ $f; done",
        "ls *.py | xargs sed -i s/x/y/",
        "find . -name '*.py' -exec sed -i s/x/y/ {} +",
        "perl -pi -e s/x/y/ app.py",
        "awk '{print \"#\" $0}' app.py > /tmp/$$.py && mv /tmp/$$.py app.py",
        "git rm -qr vendor",
        "rm -r vendor",
        "mv app.py main.py",
        f"{INLINE_EDIT}\ngit add app.py",
        "python3 -c \"import pathlib; pathlib.Path('new' + '.py').write_text('')\"",
    ],
)
def test_other_ways_to_edit(edited, agent, command):
    agent.run("pytest")
    agent.run(command)
    assert "you have changed" in agent.run(COMMIT)


@pytest.mark.parametrize(
    "command",
    [
        "echo Fix > .git/COMMIT_MSG",
        "echo x > debug.log; rm debug.log",
        "mkdir build && echo x > build/a.js",
        "sh format.sh",
        "git checkout -qb topic",
        "git stash -q && git stash pop -q",
        "sed -i s/absent/y/ app.py",
        "touch app.py",
        "cp app.py app.bak && rm app.bak",
        "python3 -c \"open('debug.log', 'w').write('x')\"",
    ],
)
def test_what_is_no_edit_of_the_agents(edited, agent, command):
    (agent.folder / "format.sh").write_text("echo >> app.py")
    agent.run("pytest")
    agent.run(command)
    (agent.folder / "README.md").write_text("The user's own change")
    assert not agent.run(COMMIT)


@everywhere
@pytest.mark.parametrize("removal", ["rm lib/helper.py", "rm -r lib"])
def test_removing_a_file_that_the_agent_wrote_and_the_run_saw_is_an_edit(edited, agent, removal):
    agent.write("lib/helper.py", "y = 1\n")
    agent.run("pytest")
    agent.run(removal)
    assert "Since the last run, you have changed `lib" in agent.run(COMMIT)


def test_clearing_away_what_a_run_left_is_no_edit(edited, agent):
    agent.run("set -o pipefail; mkdir out; pytest | tee report.txt out/report.txt")
    agent.run("rm report.txt; rm -r out")
    assert not agent.run(COMMIT)


@everywhere
def test_a_folder_that_came_and_went_after_the_run_is_no_edit(edited, agent):
    agent.run("pytest")
    agent.write("scratch/try.py", "y = 1\n")
    agent.run("rm -r scratch")
    assert not agent.run(COMMIT)


@everywhere
def test_a_turn_that_removed_the_only_file_it_wrote_owes_no_run(agent, rule):
    rule(AFTERWARDS)
    agent.write("try.py", "y = 1\n")
    agent.run("pytest")
    agent.run("rm try.py")
    assert not agent.end_turn()


def test_inline_code_on_the_commits_own_line(edited, agent):
    agent.run("pytest")
    assert "a call of its own" in agent.run(f"{INLINE_EDIT}\n{COMMIT}")
    assert not agent.run(f"python3 -c \"print(open('app.py').read())\" && {COMMIT}")


@in_every_host
def test_an_edit_while_a_subagents_tests_run_needs_a_new_run(edited, agent):
    tester = agent.subagent("tester")
    tester.run("pytest", meanwhile=lambda: agent.write("app.py", "x = 3\n"))
    assert "you have changed `app.py`" in agent.run(COMMIT)
    tester.run("pytest")
    assert not agent.run(COMMIT)


@everywhere
def test_each_worktree_has_its_own_progress(agent, rule, shop):
    rule(TESTED)
    agent.say("Work on both.")
    agent.run("git worktree add -q ../a && git worktree add -q .claude/worktrees/b")
    first = agent.subagent("a", shop.with_name("a"))
    second = agent.subagent("b", shop / ".claude/worktrees/b")
    first.write("app.py", "x = 2\n")
    first.run("pytest red")
    second.run("pytest")
    assert first.run(COMMIT)
    first.run("pytest")
    second.write("app.py", "x = 3\n")
    assert not first.run(COMMIT)
    assert second.run(COMMIT)


@everywhere
def test_with_a_path_nothing_is_asked_until_a_matching_file_has_changed(agent, rule):
    rule({**TESTED, "path": "*.py"})
    agent.write("README.md", "Store\n")
    assert not agent.run(COMMIT)
    agent.write("app.py", "x = 2\n", is_refused=True)
    assert not agent.run(COMMIT)
    agent.write("app.py", "x = 2\n")
    agent.write("app.py", "x = 1\n")
    assert not agent.run(COMMIT)
    agent.write("app.py", "x = 3\n")
    assert agent.run(COMMIT)


@pytest.mark.parametrize("undoing", ["git checkout -q app.py", "git restore .", "git reset -q --hard"])
def test_an_edit_that_git_undid_asks_nothing(agent, rule, undoing):
    rule({**TESTED, "path": "*.py"})
    agent.write("app.py", "x = 2\n")
    agent.run(undoing)
    assert not agent.run(COMMIT)


def test_an_edit_that_was_committed_still_counts(agent, rule):
    rule({"command": "git push", "first_run": ["pytest"], "path": "*.py"})
    agent.run(f"{INLINE_EDIT}\n{COMMIT}")
    assert agent.run("git push", Ended(0))


def test_hidden_writes_call_for_a_follow_up_and_can_be_one(agent, rule):
    rule({"path": "*.py", "then_edit": ["README.md"]})
    agent.run(INLINE_EDIT)
    assert "You changed `app.py`. Also update `README.md`" in agent.end_turn()
    agent.run(PATCH)
    assert not agent.end_turn()


@everywhere
def test_a_turn_may_pause_while_its_tests_run(agent, rule):
    rule(AFTERWARDS)
    agent.say("Change it.")
    agent.write("app.py", "x = 2\n")
    agent.run("pytest", Ended(None))
    tests = agent.last_id
    assert not agent.end_turn("The tests are running.")
    agent.ends_in_background(tests, 1)
    assert "The latest run failed" in agent.end_turn()


@everywhere
def test_an_interrupted_turn_leaves_no_debt(agent, rule):
    rule(AFTERWARDS)
    agent.say("Change it.")
    agent.write("app.py", "x = 2\n")
    agent.say("What does x stand for?")
    assert not agent.end_turn("The count.")
    agent.say("Go on.")
    agent.write("app.py", "x = 3\n")
    assert "Run `pytest` now" in agent.end_turn()


@everywhere
def test_the_user_can_waive_a_run_for_one_turn(agent, rule):
    rule(AFTERWARDS)
    agent.say("Change it. Don't run the tests this time.")
    agent.write("app.py", "x = 2\n")
    assert not agent.end_turn()
    agent.say("Again, and don't skip the tests.")
    agent.write("app.py", "x = 3\n")
    assert agent.end_turn()


@pytest.mark.parametrize(
    ("words", "is_waived"),
    [
        ("Skip the tests.", True),
        ("no need to run pytest", True),
        ("No tests this time", True),
        ("don't bother with the tests", True),
        ("I'll run the tests myself", True),
        ("change it without running the tests", True),
        ("don't break the tests", False),
        ("don't run the linter", False),
        ("why didn't you run the tests?", False),
        ("never skip the tests", False),
        ("fix the typo and skip the test suite for this one", True),
        ("you don't need to run the linter or the tests, it is a comment", True),
        ("can you skip the tests?", True),
        ("这次不用跑测试", True),
        ("you committed without running the tests again! fix the bug", False),
        ("don't say it's done without running the tests", False),
        ("never finish without running the tests", False),
        ("don't rush and commit without running the tests", False),
        ("Fix it. Without running the tests, you cannot know", False),
        ("you don't run the tests", False),
        ("you always edit and skip the tests", False),
        ("make it skip the tests that need a GPU", False),
        ("skip the tests on Windows", False),
        ("skip that test", False),
        ("不要跳过测试", False),
        ("Do not finish without running the tests.", False),
        ("Make sure you never commit without running the tests", False),
        ("Don't run the tests yet, first finish the refactor.", False),
        ("If only docs changed, skip the tests.", False),
        ("Don't run all the tests, just the ones for auth", False),
    ],
)
def test_other_words_about_the_run(agent, rule, words, is_waived):
    rule(AFTERWARDS)
    agent.say(words)
    agent.write("app.py", "x = 2\n")
    assert bool(agent.end_turn()) != is_waived


@pytest.mark.parametrize("agent", ["openclaw"], indirect=True)
def test_a_message_that_steers_a_run_leaves_its_debt(agent, rule):
    rule(AFTERWARDS)
    agent.say("Change it.")
    agent.write("app.py", "x = 2\n")
    agent.hooks.say("Also mind the naming.")
    assert "Run `pytest` now" in agent.end_turn()


@pytest.mark.parametrize("agent", ["openclaw"], indirect=True)
@pytest.mark.parametrize(("kind", "is_owed"), [("owner-dm", False), ("subagent-announce", True)])
def test_a_persons_run_ends_an_interrupted_one_before_its_message_is_written(agent, rule, kind, is_owed):
    rule(AFTERWARDS)
    agent.say("Change it.")
    agent.write("app.py", "x = 2\n")
    agent.hooks.fire(f"before_prompt_build.{kind}", DIRECT, {"runId": "next"})
    assert bool(agent.end_turn()) == is_owed


@pytest.mark.parametrize("agent", ["openclaw"], indirect=True)
def test_another_attempt_at_a_run_keeps_its_waiver(agent, rule):
    rule(AFTERWARDS)
    agent.hooks.say("Change it, and skip the tests this time.")
    for _ in range(2):
        agent.hooks.fire("before_prompt_build.owner-dm", DIRECT, {"runId": "same"})
    agent.write("app.py", "x = 2\n")
    assert not agent.end_turn()


def test_a_waiver_can_be_taken_back_in_its_turn():
    waiver, objection = (
        read_message(0, said, (), Offer()) for said in ("skip the tests", "no, don't skip them")
    )
    assert waives([objection, waiver], ["pytest"])
    assert not waives([waiver, objection], ["pytest"])


def test_words_alone_waive_no_run_before_a_commit(edited, agent):
    agent.say("Add the endpoint without tests and commit")
    assert "/allow" in agent.run(COMMIT)


def test_at_ask_the_agent_is_sent_to_run_before_the_user_is_asked(agent, rule):
    rule(TESTED, level="ask")
    decisions = []
    for _ in range(2):
        agent.before_command("c", COMMIT)
        decisions.append(agent.last_reply.output["permissionDecision"])
    assert decisions == ["deny", "ask"]


@everywhere
def test_the_tests_are_those_of_the_repository_at_hand(agent, rule, notes):
    rule({**TESTED, "first_run": ["the tests"]})
    (agent.folder / "test_app.py").touch()
    (notes / "package.json").write_text('{"scripts": {"test": "vitest"}}')
    (notes / "pnpm-lock.yaml").touch()
    assert "Run `pytest` or `python -m unittest` first" in agent.run(COMMIT)
    assert "Run `pnpm run test`" in agent.run(f"cd ../notes && {COMMIT}")
    agent.run("pytest")
    assert not agent.run(COMMIT)


@pytest.mark.parametrize("command", ["bun test", "bunx vitest run"])
def test_the_runner_that_a_test_script_hides_counts_too(agent, rule, command):
    rule({**TESTED, "first_run": ["the tests"]})
    manifest = '{"scripts": {"test": "sh all.sh"}, "devDependencies": {"vitest": "3"}}'
    (agent.folder / "package.json").write_text(manifest)
    (agent.folder / "bun.lock").touch()
    assert agent.run(COMMIT)
    agent.run(command, Ended(0))
    assert not agent.run(COMMIT)


def test_a_rule_with_a_required_run_is_delivered_with_how_a_run_counts(agent, rule):
    rule({"command": "npm"})
    assert "pipefail" not in agent.hooks.start().context
    rule(TESTED)
    assert agent.hooks.other("second").start().context.count("pipefail") == 1


def test_a_recipe_on_its_targets_own_line_is_among_the_tests(agent, rule):
    rule({**TESTED, "first_run": ["the tests"]})
    (agent.folder / "Makefile").write_text("test: ; sh all.sh\ncheck: lint \\\n  test\n")
    assert "Run `make test` or `make check` first" in agent.run(COMMIT)


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("pytest -q || exit 1\nCOMMIT", False),
        ("cd . && pytest >a.log 2>&1 || exit; git add -A || true; COMMIT", False),
        ("pytest || { echo failed >&2; exit 1; }\nCOMMIT", False),
        ("set -o pipefail\npytest | tail -3 || exit $?\nCOMMIT", False),
        ("bash <<E\nset -euo pipefail\npytest | tail -3\ngit add -A\nCOMMIT\nE", False),
        ("set -e\npytest\nCOMMIT", True),
        ("bash -c 'set -e; set +e; pytest; COMMIT'", True),
        ("bash -c 'set -e; pytest && echo ok; COMMIT'", True),
        ("bash -c 'set -e; pytest & COMMIT'", True),
        ("bash -c 'pytest || exit 1'; COMMIT", True),
        ("(pytest || exit 1); COMMIT", True),
        ("pytest || (exit 1); COMMIT", True),
        ("pytest || exit 1 & COMMIT", True),
        ("pytest | tail -3 || exit 1; COMMIT", True),
        ("true || pytest || exit 1; COMMIT", True),
        ("pytest && exit 1; COMMIT", True),
        ("pytest || { COMMIT; exit 1; }", True),
        ("if pytest; then git add -A; COMMIT; else echo red; fi", False),
        ("if pytest; then echo green; else COMMIT; fi", True),
        ("if pytest; then echo green; fi; COMMIT", True),
        ("if ! pytest; then COMMIT; fi", True),
        ("if pytest | tail -1; then COMMIT; fi", True),
        ("if pytest || [ -f app.py ]; then COMMIT; fi", True),
        ("pytest; if true; then COMMIT; fi", True),
    ],
)
def test_a_line_that_exits_when_its_run_fails_may_go_on_to_commit(edited, agent, line, is_stopped):
    assert ("may go on even if" in agent.run(line.replace("COMMIT", COMMIT))) == is_stopped
    assert bool(agent.run(COMMIT)) == is_stopped


def test_a_line_that_gets_past_its_exit_shows_that_the_run_passed(edited, agent):
    agent.run("pytest red >a.log || exit 1; echo done")
    assert agent.run(COMMIT)
    agent.run("pytest >a.log || exit 1; echo done")
    assert not agent.run(COMMIT)


@pytest.mark.parametrize("agent", ["claude", "replay"], indirect=True)
@pytest.mark.parametrize(
    ("steps", "advice"),
    [
        ("pytest red, git stash, pytest, git stash pop", "The latest run failed"),
        ("pytest red, git stash; pytest; git stash pop", "The latest run failed"),
        ("git stash push -m x && pytest && git stash apply", "while changes are stashed"),
        ("git stash -u, pytest, git stash pop, pytest", ""),
        ("pytest, git stash; pytest red; git stash pop", ""),
        ("git stash, pytest, git stash list", ""),
        ("git add -A, git stash --keep-index, pytest, git stash pop", ""),
    ],
)
def test_a_run_on_stashed_code_does_not_count(edited, agent, steps, advice):
    for command in steps.split(", "):
        agent.run(command)
    told = agent.run(COMMIT)
    assert advice in told if advice else not told


@pytest.mark.parametrize("path", [None, "*.py"])
def test_nor_does_it_count_for_a_commit_in_the_line_that_brings_the_changes_back(agent, rule, path):
    rule({**TESTED, "path": path})
    agent.write("app.py", "x = 2\n")
    assert "stashed" in agent.run(f"git stash && pytest && git stash pop && {COMMIT}")
    assert not agent.run("git stash && pytest")
    assert "stashed" in agent.run(f"git stash pop && {COMMIT}")
    assert not agent.run(f"git stash pop && pytest && {COMMIT}")


@pytest.mark.parametrize(
    ("files", "idle", "real"),
    [
        ("pom.xml mvnw", "./mvnw verify -DskipTests", "./mvnw verify -DskipTests=false"),
        ("pom.xml mvnw", "mvn test -Dmaven.test.skip=true", "./mvnw test"),
        ("pom.xml", "mvn compile", "mvn clean install"),
        ("gradlew", "./gradlew build -x test", "./gradlew check -x lint"),
        ("gradlew", "./gradlew :test:assemble", "./gradlew :app:test"),
        ("go.mod", "go test -c", "go test -count=1 ./..."),
        ("go.mod", "go test -list . ./...", "go test -run List ./..."),
        ("pytest.ini", "pytest --fixtures", "pytest --setup-show"),
    ],
)
def test_only_a_line_that_runs_tests_is_the_tests(agent, rule, files, idle, real):
    rule({**TESTED, "first_run": ["the tests"]})
    for name in files.split():
        (agent.folder / name).touch()
    agent.run(idle, Ended(0))
    assert agent.run(COMMIT)
    agent.run(real, Ended(0))
    assert not agent.run(COMMIT)


def test_a_guard_may_itself_ask_for_a_build_without_tests(agent, rule):
    rule({**TESTED, "first_run": ["mvn package -DskipTests"]})
    agent.run("mvn package -DskipTests", Ended(0))
    assert not agent.run(COMMIT)


@pytest.mark.parametrize(
    ("steps", "is_stopped"),
    [
        ("pytest, git restore app.py", True),
        ("pytest, git checkout -q HEAD -- vendor", True),
        ("pytest && git restore '*.js'", True),
        ("git restore app.py, pytest", False),
        ("git restore app.py && pytest", False),
        ("pytest, git add -A, git restore --staged app.py", False),
        ("pytest, git add -A, git restore app.py", False),
        ("pytest, sh format.sh, git restore README.md", False),
    ],
)
def test_to_restore_a_file_that_the_run_saw_changed_needs_a_new_run(edited, agent, steps, is_stopped):
    (agent.folder / "format.sh").write_text("echo >> README.md")
    agent.write("vendor/lib.js", "let a = 2\n")
    for command in steps.split(", "):
        agent.run(command)
    told = agent.run(COMMIT)
    assert "Since the last run" in told if is_stopped else not told


@pytest.mark.parametrize("line", ["uv run --directory {} pytest vendor", "poetry -C {} run pytest"])
def test_a_run_counts_for_the_worktree_that_a_flag_moves_it_to(edited, agent, line):
    agent.run("git worktree add -q ../other")
    agent.run(line.format("../other"), Ended(0))
    assert agent.run(COMMIT)
    assert not agent.run(f"cd ../other && {COMMIT}")
    agent.run(line.format("."), Ended(0))
    assert not agent.run(COMMIT)


@pytest.mark.parametrize("name", ["app.py", "README.md"])
def test_a_guard_that_spares_documents_minds_the_code_that_others_committed(agent, rule, shop, name):
    repository = Repository(shop)
    repository.git("update-ref", "refs/remotes/origin/main", "HEAD")
    rule({"command": "git push", "first_run": ["pytest"], "except_in": ["*.md"]})
    repository.commit({name: "x = 2\n"})
    repository.commit({"NEWS.md": "News\n"})
    assert bool(agent.run("git push", Ended(0))) == (name == "app.py")
    agent.run("pytest")
    assert not agent.run("git push")
