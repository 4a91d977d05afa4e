"""The guard language, on seeded random guards and sessions."""

import contextlib
import json

from hypothesis import given
from hypothesis import strategies as st

from correction_memory.guard.call import BrokenGuard, CallResult, Edit, ToolCall
from correction_memory.guard.kinds import KEYS, read_guards
from correction_memory.guard.places import Places
from correction_memory.guard.progress import MemorySession
from correction_memory.guard.verdict import describe
from correction_memory.guard.watch import Actor, Watch, entries_of

WORDS = st.sampled_from(
    ["git commit", "npm", "make check", "*.go", "src/**", "TODO", "main", "mcp__*", "(", " "]
)
TEXTS = WORDS | st.text(max_size=8)
OF_TYPE = {str: TEXTS, bool: st.booleans(), list: st.lists(TEXTS, max_size=2)}
ENTRIES = st.sampled_from(sorted(KEYS)).flatmap(
    lambda key: st.tuples(st.just(key), st.one_of(*[OF_TYPE[KEYS[key].type]] * 5, st.none(), st.integers()))
)
SPECS = st.lists(ENTRIES, min_size=1, max_size=3).map(dict)
STEPS = st.lists(
    st.sampled_from(["edit", "other edit", "pass", "fail", "refused", "commit", "end"]), max_size=12
)
ANYONE = Actor(lambda rule: True)


def calls():
    shell = [ToolCall(text, cwd="/p", tool="Bash") for text in ("git commit -m TODO", "npm i > a.go")]
    edit = ToolCall(None, [Edit("src/a.go", "TODO", "", True)], "/p", tool="Write")
    return [*shell, edit, ToolCall(tool="mcp__db__wipe", given={"a": "TODO"}), ToolCall(reply="TODO (")]


def watch(guards):
    rule = {"id": "r", "guards": guards, "correction": "", "paths": [], "project": None, "repository": None}
    return Watch(entries_of([rule])[0], MemorySession(), Places("/home", None))


def objections(guards):
    watcher = watch(guards)
    found = [bool(watcher.check(call, ANYONE)) for call in calls()]
    assert not watcher.broken and not watcher.unchecked
    return found


def accepted(*specs):
    with contextlib.suppress(BrokenGuard):
        return read_guards(list(specs))
    return None


@given(SPECS)
def test_a_guard_is_refused_or_else_can_be_stored_told_and_checked(spec):
    if guards := accepted(spec):
        stored = read_guards(json.loads(json.dumps(guards)))
        assert stored == guards and describe(guards[0])
        assert objections(stored) == objections([{**guards[0], "level": "warn"}])


@given(SPECS, SPECS)
def test_two_guards_stop_what_either_stops(first, second):
    if guards := accepted(first, second):
        apart = zip(objections(guards[:1]), objections(guards[1:]))
        assert objections(guards) == list(map(any, apart))


@given(STEPS)
def test_a_session_follows_the_plain_reading_of_first_run_and_then_run(steps):
    guards = read_guards(
        [
            {"command": "git commit", "first_run": "make check", "path": "*.go"},
            {"path": "*.go", "then_run": "make check"},
        ]
    )
    watcher, latest, has_edited, edited_this_turn = watch(guards), None, False, False

    def make(outcome, command=None, edits=()):
        objections = watcher.check(ToolCall(command, edits, "/"), ANYONE, "id")
        watcher.finish("id", CallResult(outcome), ANYONE)
        return bool(objections)

    for step in steps:
        if step.endswith("edit"):
            assert not make("succeeded", edits=[Edit("no-such.go" if step == "edit" else "no-such.md", "x")])
            if step == "edit":
                latest, has_edited, edited_this_turn = None, True, True
        elif step == "commit":
            assert make("succeeded", "git commit -m x") is (has_edited and latest != "pass")
        elif step == "end":
            owes = edited_this_turn and latest != "pass"
            assert bool(watcher.shortfalls(ToolCall(reply="Done"), ANYONE, lambda by: True)) is owes
            watcher.close_turn(lambda by: True)
            edited_this_turn = False
        else:
            make({"pass": "succeeded", "fail": "failed", "refused": "refused"}[step], "make check")
            latest = latest if step == "refused" else step
