"""The guard language, on seeded random guards and sessions."""

import contextlib
import json

from hypothesis import given
from hypothesis import strategies as st

from correction_memory.guard.call import BrokenGuard, Edit, ToolCall
from correction_memory.guard.check import describe
from correction_memory.guard.kinds import KEYS
from correction_memory.guard.progress import MemoryNotes, apply_result, take_awaited
from correction_memory.guard.spec import read_guards
from correction_memory.guard.watch import Roster, Watch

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


def calls():
    shell = [
        ToolCall(text, cwd="/p", root="/p", tool="Bash") for text in ("git commit -m TODO", "npm i > a.go")
    ]
    edit = ToolCall(None, [Edit("src/a.go", "TODO", "", True)], "/p", "/p", tool="Write")
    return [*shell, edit, ToolCall(tool="mcp__db__wipe", given={"a": "TODO"}), ToolCall(reply="TODO (")]


def watch(guards, notes):
    return Watch(Roster([{"id": "r", "guards": guards}]), notes)


def objections(guards):
    watcher = watch(guards, MemoryNotes())
    found = [bool(watcher.check(call, lambda rule: True)) for call in calls()]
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
    notes, has_run, owes = MemoryNotes(), False, False

    def make(outcome, command=None, edits=()):
        hits = watch(guards, notes).check(ToolCall(command, edits, "/p", "/p"), lambda rule: True, "id")
        if awaited := take_awaited(notes, "id"):
            apply_result(notes, awaited, outcome, "")
        return bool(hits)

    for step in steps:
        if step.endswith("edit"):
            assert not make("succeeded", edits=[Edit("a.go" if step == "edit" else "a.md", "x")])
            has_run, owes = (False, True) if step == "edit" else (has_run, owes)
        elif step == "commit":
            assert make("succeeded", "git commit -m x") is not has_run
        elif step == "end":
            watcher = watch(guards, notes)
            assert (
                bool(watcher.shortfalls(ToolCall(reply="Done"), lambda rule: True, lambda by: True)) is owes
            )
            watcher.close_turn(lambda by: True)
            owes = False
        else:
            make({"pass": "succeeded", "fail": "failed", "refused": "unfinished"}[step], "make check")
            has_run, owes = (True, False) if step == "pass" else (has_run, owes)
