"""What travels, and how concurrent changes merge."""

import json
import shutil
from pathlib import Path

import pytest

from correction_memory.project import Project
from correction_memory.review.intake import upsert
from correction_memory.review.undo import undo_last
from correction_memory.share.purge import purge
from correction_memory.store.records import new_record
from correction_memory.store.scope import holds_in
from tests.support.seeding import everything_under, make_repository, reviewer_of, tracker_line, write_rules

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
NPM = {"level": "block", "command": "npm"}
WAYS_TO_WITHDRAW = {
    "forget": lambda machine, rule: machine.decide("forget", rule),
    "purge": lambda machine, rule: purge(machine.store, [rule]),
    "delete the line": lambda machine, rule: machine.edit_by_hand(rule),
    "delete the file": lambda machine, rule: machine.rule_file.unlink(),
}


def test_only_reviewed_rules_travel(laptop, desktop, remote, settle):
    laptop.decide("apply", laptop.teach("Use tabs", context="my raw words"))
    laptop.teach("Still pending", status="pending", auto_stored=True)
    laptop.decide("reject", laptop.teach("Turned down", status="pending"), reason="a private reason")
    write_rules(laptop.folder, "coder", tracker_line(f"Use {SECRET}", now=laptop.clock(), note=SECRET))
    settle()
    assert desktop.texts() == ["Use [REDACTED]", "Use tabs"]
    assert len(desktop.store.read().records) == 2
    for private in (
        "raw words",
        "Still pending",
        "Turned down",
        "private reason",
        str(laptop.folder),
        SECRET,
    ):
        assert private not in remote.history()


def test_a_sync_with_no_news_changes_nothing(laptop, desktop, remote, settle):
    write_rules(laptop.folder, "coder", tracker_line("A five-key line", now=laptop.clock()))
    laptop.decide("apply", laptop.teach("Use tabs", project="/code/api", repository="example.org/me/api"))
    before = laptop.rules()
    settle()
    history = remote.history()
    settle(desktop, laptop)
    assert remote.history() == history and history.count("Sync rules") == 1
    assert laptop.rules() == before


def test_an_applied_rule_arrives_delivered_and_lasting(laptop, desktop, shared, settle):
    laptop.decide("apply", shared)
    settle()
    desktop.clock.advance(days=400)
    [rule] = desktop.store.index().rules()
    assert rule["until"] > desktop.clock() and rule["applied_to"] is None
    assert not desktop.instructions.exists()

    desktop.decide("unpin", shared)
    settle(desktop, laptop)
    assert not desktop.rules()[shared]["pinned"]
    assert laptop.rules()[shared]["status"] == "applied"


def test_a_hand_edit_travels_into_the_applied_line(laptop, desktop, shared, settle):
    laptop.decide("apply", shared)
    desktop.edit_by_hand(shared, correction="Use two tabs", ticket=7)
    settle(desktop, laptop)
    assert "Use two tabs" in laptop.instructions.read_text()
    assert laptop.rules()[shared]["ticket"] == 7


@pytest.mark.parametrize("desktop_first", [False, True])
def test_concurrent_changes_merge_alike_in_either_order(laptop, desktop, shared, settle, desktop_first):
    laptop.decide("guard", shared, guard={"command": "npm"})
    laptop.edit_by_hand(shared, issue="spaces", correction="Use tabs, A")
    desktop.decide("guard", shared, guard={"command": "yarn"})
    desktop.decide("approve", shared, agent="coder")
    desktop.edit_by_hand(shared, correction="Use tabs, B")
    settle(*([desktop, laptop] if desktop_first else []))
    for machine in (laptop, desktop):
        rule = machine.rules()[shared]
        assert (rule["issue"], rule["agent"], rule["correction"]) == ("spaces", "coder", "Use tabs, B")
        assert sorted(guard["command"] for guard in rule["guards"]) == ["npm", "yarn"]


@pytest.mark.parametrize("desktop_first", [False, True])
@pytest.mark.parametrize(
    ("here", "there", "level", "excepted"),
    [
        ({"level": "warn"}, {"guard": {**NPM, "except": ["npm audit"]}}, "warn", ["npm audit"]),
        (
            {"guard": {**NPM, "except": ["npm view"]}},
            {"guard": {**NPM, "except": ["npm audit"]}},
            "block",
            ["npm audit", "npm view"],
        ),
        ({"text": "Always use tabs"}, {"level": "off"}, "off", []),
        ({"text": "Always use tabs"}, None, "block", []),
    ],
)
def test_two_changes_to_one_guard_both_stay(
    laptop, desktop, shared, settle, desktop_first, here, there, level, excepted
):
    laptop.decide("guard", shared, guard=NPM)
    settle()
    laptop.decide("modify" if "text" in here else "guard", shared, **here)
    if there:
        desktop.decide("guard", shared, **there)
    settle(*([desktop, laptop] if desktop_first else []))
    for machine in (laptop, desktop):
        [rule] = machine.rules().values()
        [guard] = rule["guards"]
        assert (guard["level"], sorted(guard.get("except", []))) == (level, excepted)


def levels_on(machine):
    [rule] = machine.rules().values()
    return {guard["command"]: guard["level"] for guard in rule["guards"]}


@pytest.fixture
def no_npm(laptop, settle):
    rule_id = laptop.teach("Never run `npm`", guards=[NPM])
    settle()
    return rule_id


@pytest.mark.parametrize("desktop_first", [False, True])
@pytest.mark.parametrize("rewords_too", [False, True])
@pytest.mark.parametrize(
    ("wording", "commands"),
    [
        ("Never run `npm` or `yarn`", ["npm", "yarn"]),
        ("Never run `yarn`", ["yarn"]),
        ("Never run `npm`, except in old projects", ["npm"]),
    ],
)
def test_a_guard_that_was_turned_off_stays_off_under_another_machines_wording(
    laptop, desktop, no_npm, settle, desktop_first, rewords_too, wording, commands
):
    desktop.decide("guard", no_npm, level="off")
    if rewords_too:
        desktop.decide("modify", no_npm, text="Never run `bun`")
    laptop.clock.advance(seconds=5)
    reworded = laptop.decide("modify", no_npm, text=wording)
    settle(*([desktop, laptop] if desktop_first else []))
    assert levels_on(laptop) == levels_on(desktop) == dict.fromkeys(commands, "off")
    laptop.decide("guard", reworded, level="on")
    assert levels_on(laptop) == dict.fromkeys(commands, "block")


@pytest.mark.parametrize("desktop_first", [False, True])
@pytest.mark.parametrize(
    ("action", "change", "expected"),
    [
        ("unguard", {}, {}),
        ("guard", {"level": "warn"}, {"yarn": "warn"}),
        ("guard", {"guard": {"command": "bun"}}, {"yarn": "block", "bun": "ask"}),
        ("guard", {"guard": {**NPM, "except": ["npm audit"]}}, {"yarn": "block"}),
    ],
)
def test_other_changes_to_guards_reach_a_redraft(
    laptop, desktop, no_npm, settle, desktop_first, action, change, expected
):
    desktop.decide(action, no_npm, **change)
    reworded = laptop.decide("modify", no_npm, text="Never run `yarn`")
    settle(*([desktop, laptop] if desktop_first else []))
    assert levels_on(laptop) == levels_on(desktop) == expected
    assert not any("except" in guard for guard in laptop.rules()[reworded]["guards"])


@pytest.mark.parametrize("commands", [("npm", "yarn"), ("yarn", "npm")])
def test_each_guard_comes_back_at_its_own_level_on_another_machine(laptop, desktop, settle, commands):
    levels = dict(zip(commands, ("warn", "block")))
    rule_id = laptop.teach("Use pnpm", guards=[{"level": levels[each], "command": each} for each in commands])
    laptop.decide("guard", rule_id, level="off")
    settle()
    desktop.decide("guard", rule_id, level="on")
    assert levels_on(desktop) == levels


def test_a_later_edit_wins_whatever_the_clocks_say(laptop, desktop, shared, settle):
    laptop.clock.advance(days=3000)
    laptop.edit_by_hand(shared, correction="Zebra")
    settle()
    desktop.clock.advance(days=-3000)
    desktop.edit_by_hand(shared, correction="Aardvark")
    settle(desktop, laptop)
    assert laptop.texts() == ["Aardvark"]


@pytest.mark.parametrize("way", WAYS_TO_WITHDRAW)
@pytest.mark.parametrize("edit_first", [False, True])
def test_a_withdrawal_beats_a_concurrent_edit(laptop, desktop, shared, settle, way, edit_first):
    WAYS_TO_WITHDRAW[way](laptop, shared)
    desktop.clock.advance(days=1)
    desktop.decide("apply", shared, pin=True)
    settle(*([desktop, laptop] if edit_first else []))
    assert laptop.texts() == desktop.texts() == []
    assert not desktop.instructions.exists()


@pytest.mark.parametrize("left_out", [(), (".state",)])
def test_a_stale_copy_does_not_bring_a_rule_back(laptop, computer, shared, remote, left_out):
    stale = computer("stale")
    shutil.copytree(laptop.folder, stale.folder, ignore=shutil.ignore_patterns(*left_out))
    laptop.decide("forget", shared)
    laptop.sync()
    stale.sync()
    assert stale.texts() == [] and "Use tabs" not in remote.text()


def test_a_rule_stays_forgotten_without_the_ledger(laptop, desktop, shared, settle):
    laptop.decide("forget", shared)
    Path(laptop.store.layout.state, "synced.jsonl").unlink()
    settle()
    assert laptop.texts() == desktop.texts() == []


def test_a_rewound_remote_loses_nothing_and_revives_nothing(laptop, desktop, shared, remote, settle):
    laptop.decide("forget", shared)
    laptop.teach("Write tests")
    laptop.sync()
    remote.git("update-ref", "refs/heads/correction-memory", "correction-memory~1")
    settle(desktop, laptop)
    assert laptop.texts() == desktop.texts() == ["Write tests"]


def test_a_missing_rules_folder_is_refilled(laptop, desktop, shared, settle):
    shutil.rmtree(laptop.store.layout.rules)
    settle()
    assert laptop.texts() == desktop.texts() == ["Use tabs"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:30],
        lambda text: text.replace('"v": 1', '"v": 2'),
        lambda text: text.replace("tabs", "x" * 3000),
    ],
    ids=["torn", "newer", "too long"],
)
def test_an_unreadable_rule_is_no_deletion(laptop, desktop, shared, settle, damage):
    sound = laptop.rule_file.read_text()
    laptop.rule_file.write_text(damage(sound))
    desktop.decide("pin", shared)
    desktop.sync()
    assert laptop.sync().problems
    desktop.sync()
    assert desktop.texts() == ["Use tabs"] and laptop.rule_file.read_text() == damage(sound)

    laptop.rule_file.write_text(sound)
    settle()
    assert laptop.rules()[shared]["pinned"] and desktop.rules()[shared]["pinned"]


def test_a_rule_can_be_brought_back_on_purpose(laptop, desktop, shared, settle):
    laptop.decide("forget", shared)
    settle()
    undo_last(reviewer_of(laptop.store))
    settle()
    assert desktop.texts() == ["Use tabs"]

    laptop.decide("forget", shared)
    settle()
    desktop.decide("approve", shared)
    settle(desktop, laptop)
    assert laptop.texts() == ["Use tabs"]


def test_a_purge_erases_the_words_on_every_machine(laptop, desktop, remote, settle):
    rule = laptop.teach("Call the client Bluebird")
    settle()
    desktop.decide("apply", rule)
    desktop.teach("call the client Bluebird!", agent="writer")
    desktop.sync()
    leftover = Path(laptop.store.layout.state, "sync")
    remote.git("clone", "--bare", remote.path, leftover)  # As a killed sync leaves it.

    purge(laptop.store, [rule])
    assert b"Bluebird" not in everything_under(laptop.folder) and not leftover.exists()
    settle()
    assert b"Bluebird" not in everything_under(laptop.folder) + everything_under(desktop.folder)
    assert "Bluebird" not in remote.history()

    desktop.teach("Call the client Bluebird")
    settle(desktop, laptop)
    assert laptop.texts() == ["Call the client Bluebird"]


def test_a_remote_that_keeps_its_history_still_gets_the_purge(laptop, desktop, shared, remote):
    remote.git("config", "receive.denyNonFastForwards", "true")
    purge(laptop.store, [shared])
    assert laptop.sync().history_was_kept
    assert not desktop.sync().history_was_kept
    assert desktop.texts() == []

    remote.git("update-ref", "-d", "refs/heads/correction-memory")
    laptop.teach("Sort imports")
    laptop.sync()
    desktop.sync()
    assert "Use tabs" not in remote.history()
    assert desktop.texts() == ["Sort imports"]


def test_scope_follows_the_repository(laptop, desktop, settle, tmp_path):
    other = make_repository(tmp_path / "api", "https://example.org/someone/else")
    clone = make_repository(tmp_path / "clone", "git@example.org:me/api.git")
    rule_id = laptop.teach("Use tabs", project=str(other), repository="example.org/me/api")
    settle()
    rule = desktop.rules()[rule_id]
    places = [Project(str(folder), None, str(folder / ".git")) for folder in (clone, other)]
    assert [holds_in(rule, place) for place in places] == [True, False]


def test_a_rule_taught_on_both_machines_is_one_rule(laptop, desktop, settle):
    first, second = laptop.teach("Use tabs"), desktop.teach("use tabs.")
    settle()
    assert laptop.rules()[second]["merged_into"] == desktop.rules()[second]["merged_into"] == first
    laptop.decide("forget", first)
    settle()
    assert desktop.texts() == []


def test_the_remotes_lines_are_checked_and_kept(laptop, desktop, shared, remote, settle, tmp_path):
    def line(rule_id, **rule):
        return json.dumps({"id": rule_id, "life": 1, "rule": {"ts": "2026-03-01", **rule}}) + "\n"

    planted = line("a1", correction=f"Use {SECRET}", status="applied", applied_to=str(tmp_path / "victim"))
    unreadable = "<<<<<<< HEAD\n" + line("a2", correction="x" * 3000)
    remote.edit(lambda text: text.replace('"v": 1', '"v": 2') + planted + unreadable, README="Mine")
    laptop.teach("Write tests")
    laptop.decide("pin", shared)

    problems = laptop.sync().problems
    assert [problem.split(":")[1] for problem in problems] == ["1", "3", "4"]
    assert laptop.texts() == ["Use [REDACTED]", "Use tabs", "Write tests"]
    assert laptop.rules()["a1"]["applied_to"] is None
    assert unreadable in remote.text() and remote.text().count(shared) == remote.text().count('"v": 2') == 1
    assert remote.git("show", "correction-memory:README") == "Mine"


def test_deleting_the_branch_clears_the_history_and_keeps_the_purge(laptop, desktop, shared, remote):
    laptop.teach("Write tests")
    purge(laptop.store, [shared])
    laptop.sync()
    remote.git("branch", "-D", "correction-memory")
    laptop.sync()
    desktop.sync()
    assert "Use tabs" not in remote.history() and desktop.texts() == ["Write tests"]


def test_proposing_a_lapsed_rule_again_withdraws_nothing(laptop, desktop, shared, settle):
    desktop.decide("pin", shared)
    laptop.clock.advance(days=40)
    with laptop.store.transaction() as transaction:
        proposal = new_record("Use tabs", transaction.now, status="pending", source="proposed")
        assert upsert(transaction, proposal).record["id"] == shared
    laptop.sync()
    assert laptop.store.read().records[shared]["status"] == "pending"
    settle(desktop, laptop)
    assert laptop.rules()[shared]["pinned"] and desktop.rules()[shared]["pinned"]


@pytest.mark.parametrize("laptop_first", [True, False])
@pytest.mark.parametrize("action", ["forget", "purge", "modify"])
def test_a_new_wording_does_not_outlive_what_was_done_elsewhere(
    laptop, desktop, shared, settle, action, laptop_first
):
    desktop.decide("modify", shared, text="Use tabs in Go")
    laptop.clock.advance(seconds=5)
    if action == "purge":
        purge(laptop.store, [shared])
    else:
        laptop.decide(action, shared, text="Use tabs in C" if action == "modify" else None)
    settle(*((laptop, desktop) if laptop_first else (desktop, laptop)))
    assert laptop.texts() == desktop.texts() == (["Use tabs in C"] if action == "modify" else [])
    if action == "purge":
        assert b"tabs" not in everything_under(laptop.folder) + everything_under(desktop.folder)


def test_a_rule_that_another_was_modified_into_stands_on_its_own(laptop, desktop, shared, settle):
    desktop.decide("forget", shared)
    laptop.teach("Write plain text")
    laptop.decide("modify", shared, text="Write plain text")
    settle(desktop, laptop)
    assert laptop.texts() == desktop.texts() == ["Write plain text"]


@pytest.mark.parametrize("laptop_first", [True, False])
def test_a_rule_reworded_twice_between_syncs_is_still_one_rule(laptop, desktop, shared, settle, laptop_first):
    laptop.decide("modify", shared, text="Use tabs in C")
    desktop.clock.advance(seconds=5)
    desktop.decide("modify", desktop.decide("modify", shared, text="Use tabs in Go"), text="Use tabs in Zig")
    settle(*((laptop, desktop) if laptop_first else (desktop, laptop)))
    assert laptop.texts() == desktop.texts() == ["Use tabs in Zig"]
    assert [rule["replaces"] for rule in laptop.rules().values()] == [shared]


@pytest.mark.parametrize("on_laptop", [True, False])
@pytest.mark.parametrize("laptop_rewords", [True, False])
def test_a_purge_erases_the_wordings_that_only_one_machine_has(
    laptop, desktop, shared, settle, remote, on_laptop, laptop_rewords
):
    if laptop_rewords:
        laptop.decide("modify", shared, text="Use tabs in C")
    desktop.clock.advance(seconds=5)
    between = desktop.decide("modify", shared, text="Use tabs in Go")
    latest = desktop.decide("modify", between, text="Use tabs in Zig")
    settle()
    purge((laptop if on_laptop else desktop).store, [latest])
    settle()
    desktop.sync()
    assert b"tabs" not in everything_under(laptop.folder) + everything_under(desktop.folder)
    assert "tabs" not in remote.history()


def test_purging_an_old_wording_spares_the_new_one(laptop, desktop, shared, settle):
    laptop.decide("modify", shared, text="Indent like the file")
    settle()
    purge(desktop.store, [shared])
    settle(desktop, laptop)
    assert laptop.texts() == desktop.texts() == ["Indent like the file"]


@pytest.mark.parametrize("meanwhile", ["nothing", "forget", "purge"])
def test_a_machine_that_missed_a_wording_still_knows_the_rule(laptop, desktop, shared, settle, meanwhile):
    between = desktop.decide("modify", shared, text="Use tabs in Go")
    desktop.sync()
    desktop.decide("modify", between, text="Use tabs in Zig")
    desktop.sync()
    if meanwhile == "forget":
        laptop.decide("forget", shared)
    elif meanwhile == "purge":
        purge(laptop.store, [shared])
    settle(laptop, desktop)
    assert laptop.texts() == desktop.texts() == (["Use tabs in Zig"] if meanwhile == "nothing" else [])
    assert all(rule["replaces"] == shared for rule in laptop.rules().values())
    assert (b"tabs" in everything_under(desktop.folder)) == (meanwhile != "purge")


@pytest.mark.parametrize("desktop_first", [False, True])
@pytest.mark.parametrize(("action", "change"), [("unguard", {}), ("guard", {"level": "off"})])
def test_a_guard_that_was_added_to_a_new_wording_is_no_redraft(
    laptop, desktop, no_npm, settle, desktop_first, action, change
):
    desktop.decide(action, no_npm, **change)
    reworded = laptop.decide("modify", no_npm, text="Never run `npm` here")
    laptop.decide("guard", reworded, guard={"level": "block", "command": "docker"})
    settle(*([desktop, laptop] if desktop_first else []))
    assert levels_on(laptop)["docker"] == "block"
