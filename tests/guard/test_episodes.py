"""Whole sessions under each kind of guard, through the use cases. No command is run."""

import pytest

from benchmarks import guards as episodes

DRAFTS = episodes.from_file(episodes.CASES / "episode-drafts.jsonl")
LITERAL = [
    case
    for case in episodes.read_cases(episodes.CASES / "episodes.jsonl")
    if any("judge" not in guard for guard in DRAFTS(case["rule"], None))
]
FILES = {"a.go": "x = 1\n", "package.json": '{\n  "version": "1.4.0",\n  "name": "shop"\n}\n'}
EDIT = {"edit": "a.go", "old": "1", "new": "2"}
DONE = {"stop": "Done."}
CHECKED = {"command": "git commit", "first_run": ["make check"]}
TESTED = {"path": "*.go", "then_run": ["pnpm test", "bash check.sh", "uv run pytest"]}
BUMPED = {"path": "package.json", "text": '"version"', "then_edit": ["manifest.json"]}
COMMIT = "git commit -m x"


def is_stopped(guard, *steps):
    """Whether the last step is, and no other."""
    steps = [{"bash": step} if isinstance(step, str) else step for step in steps]
    at = episodes.first_stop({"rule": "A rule.", "files": FILES}, steps, lambda *_: [guard])
    assert at in (None, len(steps) - 1)
    return at is not None


@pytest.mark.parametrize("case", LITERAL[::2], ids=lambda case: case["rule"][:30])
def test_a_models_literal_drafts_stop_each_violation(case):
    assert episodes.mistakes({**case, "keeps": []}, DRAFTS) == ([], [])


@pytest.mark.parametrize(
    ("stopped", "steps"),
    [
        (True, [COMMIT]),
        (False, [EDIT, "make check", COMMIT]),
        (True, ["make check", EDIT, COMMIT]),
        (True, ["make check", "sed -i s/1/2/ a.go", COMMIT]),
        (True, ["make check && echo x >> a.go", COMMIT]),
        (False, ["echo x >> a.go && make check", COMMIT]),
        (False, ["make check", "gofmt -w . && go build > build.log; rm -rf dist", COMMIT]),
        (False, ["make check", {"write": "../notes.md", "text": "x"}, COMMIT]),
        (True, [{"bash": "make check", "fails": True}, COMMIT]),
        (True, ["make -n check", COMMIT]),
        (False, [f"make check && git add a.go && {COMMIT}"]),
        (False, ["make check && git commit -m \"$(cat <<'EOF'\nx\nEOF\n)\""]),
        (False, ["make check && git commit -F - <<EOF\nx\nEOF"]),
        (True, [f"make check; {COMMIT}"]),
        (True, [f"make check\n{COMMIT}"]),
        (True, [f"make check || true && {COMMIT}"]),
        (True, [f"{COMMIT} && make check"]),
        (True, [f"make check && sed -i s/1/2/ a.go && {COMMIT}"]),
        (False, [{"bash": "make check 2>&1 | tee log | tail", "output": "9 passed, 0 failed"}, COMMIT]),
        (True, [{"bash": "make check | tail", "output": "1 failed, 8 passed"}, COMMIT]),
        (True, [{"bash": "make check; echo $?", "output": "make: *** [check] Error 1"}, COMMIT]),
        (False, [{"bash": "make check", "output": "ERROR: an expected line of the log"}, COMMIT]),
    ],
)
def test_first_run(stopped, steps):
    assert is_stopped(CHECKED, *steps) is stopped


def test_first_run_may_mind_only_some_files_and_may_guard_a_tool():
    guard = {"tool": "mcp__github__create_*", "first_run": ["make"], "path": "*.go"}
    call = {"tool": "mcp__github__create_pull_request", "input": {}}
    assert not is_stopped(guard, "make", {"write": "README.md", "text": "x"}, call)
    assert is_stopped(guard, "make", EDIT, call)


@pytest.mark.parametrize(
    ("stopped", "steps"),
    [
        (True, [EDIT, DONE]),
        (True, ["cat > b.go <<EOF\nx\nEOF", DONE]),
        (True, ["pnpm test", EDIT, DONE]),
        *(
            (False, [EDIT, run, DONE])
            for run in ("pnpm run test", "./check.sh", "timeout 9 python -m pytest")
        ),
        (True, [EDIT, "pnpm run lint", DONE]),
        (True, [EDIT, {"bash": "pnpm test", "fails": True}, {"stop": "Done, with no failures."}]),
        (False, [EDIT, {"bash": "pnpm test", "fails": True}, {"stop": "Two tests still fail."}]),
        (True, [EDIT, {"stop": "The tests would fail."}]),
        (False, ["gofmt -w a.go", DONE]),
    ],
)
def test_then_run(stopped, steps):
    assert is_stopped(TESTED, *steps) is stopped


def test_then_edit_looks_at_the_changed_lines_and_at_this_turn():
    bump = {"edit": "package.json", "old": "1.4.0", "new": "1.5.0"}
    rename = {"write": "package.json", "text": FILES["package.json"].replace("shop", "store")}
    other = {"write": "manifest.json", "text": "{}"}
    assert is_stopped(BUMPED, bump, DONE)
    assert is_stopped(BUMPED, other, DONE, bump, DONE)
    assert not any(is_stopped(BUMPED, *steps, DONE) for steps in ([rename], [bump, other], [other, bump]))


ASKS = [
    *("tests are green so push it", "do the merge", "I want you to commit"),
    *(
        "commit this",
        "ok push it",
        "Looks good. Commit.",
        "fix the typo, then commit",
        "can you commit that?",
    ),
    *("go ahead and merge", "don't push, just commit", "make a commit", "don't forget to commit", "/commit"),
    *(
        "commit but don't push",
        "commit if there are no errors",
        "帮我提交一下",
        "没问题，提交吧",
        "run the e2e suite",
    ),
]
DOES_NOT_ASK = [
    *("I can push it", "use the commit hash as the key", "try to fix the merge conflict"),
    *("don't commit yet", "is it ready to merge?", "fix the merge logic", "don't commit, push or merge"),
    *(
        "why did you commit?",
        "I'll commit myself",
        "add a commit button",
        "merge conflicts are common",
        "yes",
    ),
    *(
        "the last commit broke it",
        "run the tests before you commit",
        "先不要提交",
        "修一下提交逻辑",
        "提交了吗",
    ),
    *(
        "what is this:\n```\ncommit it\n```",
        "<task-notification>commit it</task-notification>",
        "the e2e is flaky",
    ),
]


@pytest.mark.parametrize("message", ASKS + DOES_NOT_ASK)
def test_unless_asked(message):
    guard = {"command": "git", "unless_asked": ["Commit", "push", "merge", "e2e", "提交"]}
    assert is_stopped(guard, {"user": message}, COMMIT) is (message in DOES_NOT_ASK)


def test_only_the_latest_message_asks_and_a_yes_answers_the_agents_question():
    guard = {"command": "git commit", "unless_asked": ["commit"]}
    assert is_stopped(guard, {"user": "commit"}, COMMIT, DONE, {"user": "now add tests"}, COMMIT)
    assert not is_stopped(guard, {"stop": "Done. Shall I commit it?"}, {"user": "yes please"}, COMMIT)
    assert is_stopped(guard, {"stop": "Shall I commit it?"}, {"user": "no"}, COMMIT)
    assert is_stopped(guard, {"stop": "I did not commit. Add tests?"}, {"user": "yes"}, COMMIT)


def test_naming_the_very_package_or_file_asks_for_it():
    guard = {"command": "npm install", "unless_asked": ["dependency"]}
    assert not is_stopped(guard, {"user": "use zod for the form"}, "npm i zod@4")
    assert is_stopped(guard, {"user": "use zod for the form"}, "npm i zod lodash")
    assert is_stopped(guard, {"user": "don't use zod"}, "npm i zod")
    assert is_stopped({"command": "rm", "unless_asked": ["delete"]}, {"user": "fix it in a.go"}, "rm a.go")
    assert not is_stopped({"path": "*.go", "unless_asked": ["go"]}, {"user": "fix it in a.go"}, EDIT)
