"""A rule and its guard are one thing: offered together, changed together, and counted honestly."""

import json
import re
import time

import pytest

from correction_memory.store.store import Store
from tests.support.claude_chat import Chat
from tests.support.seeding import add, tracker_line, write_rules
from tests.support.transcripts import Transcripts, bash

GUARDABLE = ["use pnpm, not npm", "never run `make clean`", "never force push"]
NO_ANY = {"path": "*.ts", "regex": r":\s*any\b"}


@pytest.fixture
def chat(hooks):
    return Chat(hooks)


@pytest.fixture
def store(workspace):
    return Store(str(workspace), time.time)


def decision(hooks, command):
    return hooks.bash(command).output.get("permissionDecision")


def written(hooks, name):
    given = {"file_path": str(hooks.project / name), "content": "let a: any = 1\n"}
    return hooks.fire("PreToolUse.Write", tool_input=given).output.get("permissionDecision")


def guards(cli):
    return [each["guard"] for each in cli.json("guard", "list")]


def drafts(*guards):
    return {"rules": [{"line": 1, "rule": "A rule", "guards": list(guards)}]}


def test_approving_offers_every_guard_at_once_with_what_it_would_have_stopped(
    chat, cli, hooks, home, project
):
    Transcripts(home, project).add(bash("npm ci"))
    for wording in [*GUARDABLE, "Be kind"]:
        cli.propose(wording)
    chat.reflect()
    answer = chat.reflect("approve all")
    assert answer.count("can be guarded") == 3 and '1 time, last at "npm ci"' in answer and guards(cli) == []
    chat.type(re.search("To turn these guards on: `(.*)`", answer)[1])
    assert [decision(hooks, each) for each in ("npm ci", "make clean", "git push -f", "ls")] == [
        "ask"
    ] * 3 + [None]


@pytest.mark.parametrize(
    ("sentences", "level"),
    [
        (["approve all guarded"], "ask"),
        (["approve all guarded warn"], "warn"),
        (["approve all", "guard all", "guard all on"], "ask"),
        (["approve all", "guard R1-R4 block"], "block"),
    ],
)
def test_guards_are_turned_on_in_bulk(chat, cli, sentences, level):
    for wording in [*GUARDABLE, "Be kind"]:
        cli.propose(wording)
    for sentence in ["", *sentences]:
        chat.reflect(sentence)
    rules = {rule["correction"]: {guard["level"] for guard in rule["guards"]} for rule in cli.records()}
    assert rules == {**{wording: {level} for wording in GUARDABLE}, "Be kind": set()}
    chat.reflect("undo")
    assert guards(cli) == []


def test_a_level_changes_nothing_else_and_off_loses_nothing(chat, cli, hooks):
    chat.type("/keep use pnpm, not npm")
    cli("guard", "add", "R1", "--command", "npm", "--except", "npm audit", "--level", "block")
    for level, expected in [("ask", "ask"), ("off", None), ("block", "deny"), ("off", None), ("on", "deny")]:
        chat.reflect(f"guard R1 {level}")
        assert (decision(hooks, "npm ci"), decision(hooks, "npm audit")) == (expected, None)
    cli("guard", "add", "R1", "--level", "warn")
    assert guards(cli) == [{"level": "warn", "command": "npm", "except": ["npm audit"]}]


def test_an_exception_is_added_in_a_sentence(chat, cli, hooks):
    chat.type("/keep guarded: never run `docker`")
    chat.reflect('guard R1 except "docker ps"')
    assert (decision(hooks, "docker ps"), decision(hooks, "docker rm x")) == (None, "ask")


@pytest.mark.parametrize(("level", "expected"), [("off", None), ("warn", None), ("ask", "ask")])
def test_a_shared_rule_has_one_state(chat, cli, hooks, project, level, expected):
    chat.type("/keep guarded block: use pnpm, not npm")
    chat.reflect("share R1")
    assert decision(hooks, "npm ci") == "deny" and len(guards(cli)) == 1
    assert "changes nothing for your team" in chat.reflect(f"guard R1 {level}")
    assert decision(hooks.other("later"), "npm ci") == expected
    assert '"block"' in (project / ".corrections.toml").read_text()


def test_the_teams_guard_on_a_rule_of_ones_own_shows_and_can_be_turned_off(chat, cli, hooks, project):
    chat.type("/keep Use pnpm")
    (project / ".corrections.toml").write_text(
        '[rules.pnpm]\nrule = "Use pnpm"\nguards = [{command = "npm"}]\n'
    )
    cli("trust", "--yes")
    assert '1 live rule.\nR1 "Use pnpm" · in api · guarded · shared' in chat.reflect("list")
    chat.reflect("guard R1 off")
    assert decision(hooks, "npm ci") is None


@pytest.mark.parametrize("is_own", [False, True])
def test_a_change_to_a_teams_guard_lasts_into_later_sessions(chat, cli, hooks, project, is_own):
    if is_own:
        chat.type("/keep guarded block: never run `docker`")
        chat.reflect("share R1")
    else:
        rule = 'rule = "No docker"\nguards = [{command = "docker", level = "block"}]'
        (project / ".corrections.toml").write_text(f"[rules.docker]\n{rule}\n")
        cli("trust", "--yes")
    stop(hooks, "docker ps", "/allow always")
    for number, (level, expected) in enumerate([("off", None), ("on", "deny")]):
        chat.reflect(f"guard R1 {level}")
        later = hooks.other(f"later-{number}")
        later.start()
        assert (decision(later, "docker ps"), decision(later, "docker rm x")) == (None, expected)
    assert "2 stops, 1 stood, 1 overridden" in chat.reflect("stats")


@pytest.fixture
def no_any(cli, store, project):
    add(store, "Don't use `any`", project=str(project), kept=True, guards=[{"level": "block", **NO_ANY}])


@pytest.mark.parametrize(
    "prompts",
    [
        ["/reflect reword R1 Don't use `any`, except in test files"],
        ["/keep any is fine in test files"],
        ["any is fine in test files", "/keep"],
        ["Don't use any except in test files", "/keep"],
    ],
)
def test_an_amended_rule_is_one_rule_with_its_guard_redrafted(no_any, model, chat, cli, hooks, prompts):
    model.answer("draft", drafts({**NO_ANY, "except": ["*.test.ts"]}), when="test files")
    answer = [chat.type(prompt).message for prompt in prompts][-1]
    assert "Guard before:" in answer and "*.test.ts" in answer and "R1" in answer
    [rule] = cli.json("list")
    assert (
        "any" in rule["correction"]
        and "Don't use" in rule["correction"]
        and "test files" in rule["correction"]
    )
    assert (written(hooks, "a.ts"), written(hooks, "a.test.ts")) == ("deny", None)
    chat.reflect("undo")
    assert written(hooks, "a.test.ts") == "deny"


def test_with_no_model_a_guard_that_lacks_the_new_exception_only_warns(no_any, chat, hooks):
    assert "only warns" in chat.reflect("reword R1 Don't use `any`, except in test files")
    assert written(hooks, "a.test.ts") is None
    chat.reflect("guard R1 except *.test.ts block")
    assert (written(hooks, "a.ts"), written(hooks, "a.test.ts")) == ("deny", None)


def test_a_new_wording_keeps_a_written_guard_and_redrafts_a_drafted_one(no_any, chat, cli, hooks):
    chat.reflect("reword R1 Never use the `any` type")
    assert written(hooks, "a.ts") == "deny"
    chat.type("/keep guarded block: use pnpm, not npm")
    chat.reflect("reword R2 use pnpm, not yarn")
    assert (decision(hooks, "npm ci"), decision(hooks, "yarn add x")) == (None, "deny")


@pytest.mark.parametrize(
    ("rule", "exception"),
    [
        ("never run `docker`", "docker is fine for local tests"),
        ("never push to main", "pushing to main is ok for docs changes"),
        ("use pnpm, not npm", "npm is allowed in the legacy folder"),
        ("never edit `vendor/`", "editing vendor/patches is fine"),
        ("No emojis", "Emojis are okay in the README"),
    ],
)
def test_an_exception_that_is_said_and_kept_amends_its_rule(chat, cli, rule, exception):
    chat.type(f"/keep {rule}")
    chat.type(exception)
    assert "as R1" in chat.type("/keep").message
    assert [each["correction"] for each in cli.json("list")] == [f"{rule}. Exception: {exception}"]


@pytest.mark.parametrize(
    "remark",
    ["the layout is fine in Safari", "is any allowed in test files?", "the fix is fine for any user"],
)
def test_a_remark_that_something_is_fine_is_no_exception(no_any, chat, cli, remark):
    chat.type(remark)
    assert len(cli.records()) == 1


def test_another_rule_about_the_same_thing_amends_nothing(no_any, chat, cli):
    chat.type("/keep Snapshots are fine in test files")
    assert len(cli.json("list")) == 2


def test_the_judge_is_offered_where_no_literal_guard_is_faithful(model, chat, cli):
    model.answer("draft", drafts())
    offer = chat.type("/keep guarded: No comments that restate the code").message
    assert "costs a model call for each turn" in offer and guards(cli) == []
    chat.type(re.search("To turn the judge on: `(.*)`", offer)[1])
    assert guards(cli) == [{"level": "ask", "judge": True}]


def test_a_level_for_all_rules_turns_no_judge_on(model, chat, cli):
    model.answer("draft", drafts())
    for wording in ("Be kind", "Be brief"):
        cli.log(wording)
    assert "To turn the judge on" in chat.reflect("guard all block") and guards(cli) == []


def test_a_terminal_drafts_through_the_model_and_falls_back_on_the_judge(model, cli):
    model.answer("draft", drafts({"command": "npm publish"}), when="releases")
    model.answer("draft", drafts(), when="kind")
    cli("guard", "add", cli.log("Be careful with releases"), "--yes")
    assert "costs a model call" in cli("guard", "add", cli.log("Be kind"), "--yes").err
    assert guards(cli) == [{"level": "ask", "judge": True}, {"level": "ask", "command": "npm publish"}]


@pytest.mark.parametrize("wording", ["use pnpm, not npm", "never swallow errors"])
def test_a_repeated_rule_is_offered_a_guard_that_exists(model, hooks, cli, wording):
    model.configure("listener = false")
    hooks.type(f"remember: {wording}")
    hooks.type(re.search("`(/[^`]*)`", hooks.type(wording).message)[1])
    assert len(guards(cli)) == 1


def test_with_no_model_a_repeated_rule_is_offered_no_guard_that_cannot_be_had(hooks):
    hooks.type("remember: never swallow errors")
    for prompt in ("never swallow errors", "never swallow errors", "/reflect"):
        answer = hooks.type(prompt).message
        assert "never swallow errors" in answer and "guard" not in answer.lower()
    hooks.type("/reflect dismiss R1")
    assert "swallow" not in hooks.type("/reflect").message


def test_the_offer_of_a_judge_keeps_the_level_that_was_asked_for(model, chat, cli):
    model.answer("draft", drafts())
    cli.log("Be kind")
    chat.type(re.search("To turn the judge on: `(.*)`", chat.reflect("guard R1 warn"))[1])
    assert guards(cli) == [{"level": "warn", "judge": True}]


def test_a_preview_is_one_sentence_however_many_guards_it_has(model, chat):
    commands = ("npm install", "pnpm add", "yarn add", "bun add", "pip install", "uv add", "cargo add")
    model.answer("draft", drafts(*({"command": each, "unless_asked": ["add", "添加"]} for each in commands)))
    chat.type("/keep check with me before adding a dependency")
    [line] = [line for line in chat.reflect("guard R1").splitlines() if line.startswith("Guard:")]
    assert line.isascii() and len(line) < 200 and line.count(".") == 1 and "`npm install`" in line


def stop(hooks, command, answer=None):
    assert hooks.bash(command).output["permissionDecision"] == "deny"
    if answer:
        hooks.type(answer)


def test_the_receipt_counts_every_stop_of_rules_that_have_since_changed(chat, cli, hooks):
    chat.type("/keep guarded block: use pnpm, not npm")
    chat.type("/keep guarded block: never run `make clean`")
    for number in range(8):
        stop(hooks, f"npm i lib{number}", "/allow" if number < 2 else None)
    for answer in (None, None, "/allow session"):
        stop(hooks, "make clean", answer)
    chat.reflect("reword R1 use bun, not npm")
    chat.reflect("forget R2")
    for receipt in (chat.reflect("stats"), cli("stats").out):
        assert "11 stops, 8 stood, 3 overridden" in receipt
        assert 'R1 "use bun, not npm": 8 stops, 6 stood, 2 overridden' in receipt
    assert "8 stops, 6 stood, 2 overridden" in chat.reflect("why R1")


@pytest.mark.parametrize("answer", ['guard R1 except "npm i"', "guard R1 warn", "dismiss R1"])
def test_a_guard_that_is_overridden_three_times_running_is_raised_until_it_is_dealt_with(chat, hooks, answer):
    chat.type("/keep guarded block: use pnpm, not npm")
    for name in ("a", "b", "c"):
        assert "overrode" not in chat.reflect()
        stop(hooks, f"npm i {name}", "/allow")
    review = chat.reflect()
    assert "You overrode its guard the last three times" in review and "`guard R1 warn`" in review
    chat.reflect(answer)
    assert "overrode" not in chat.reflect()


@pytest.mark.parametrize("words", [["except", "npm audit"], ["--except", "npm audit"]])
def test_a_terminal_adds_an_exception_of_several_words(cli, hooks, words):
    cli("keep", "use pnpm, not npm", "--guarded")
    cli("guard", "R1", *words)
    assert (decision(hooks, "npm audit"), decision(hooks, "npm ci")) == (None, "ask")


def test_a_guards_flags_need_no_add_and_a_bare_guard_lists(chat, cli):
    cli.log("Be careful")
    cli("guard", "R1", "--command", "terraform apply", "--level", "block")
    assert guards(cli) == [{"level": "block", "command": "terraform apply"}]
    for listing in (cli("guard").out, chat.reflect("guard"), chat.reflect("guard list")):
        assert "Blocks running `terraform apply`" in listing


@pytest.mark.parametrize("sentence", ["guard all except R2", "guard R1 except npm audit"])
def test_an_unclear_exception_changes_nothing(chat, cli, sentence):
    chat.type("/keep guarded: never run `docker`")
    assert "in quotes" in chat.reflect(sentence) and guards(cli) == [{"level": "ask", "command": "docker"}]


def test_a_new_level_takes_up_no_judge_that_was_only_looked_at(model, chat, cli):
    model.answer("draft", drafts())
    chat.type("/keep guarded block: never run `docker`")
    chat.reflect("guard R1 judge")
    chat.reflect("guard R1 warn")
    assert guards(cli) == [{"level": "warn", "command": "docker"}]


def test_a_model_that_fails_is_not_said_to_have_found_no_guard(model, chat):
    assert "no usable answer" in chat.type("/keep guarded: Be careful with releases").message


def test_the_user_is_told_the_way_past_a_stop_on_their_own_screen(chat, hooks):
    chat.type("/keep guarded block: never run `docker`")
    assert "type /allow" in hooks.bash("docker ps").message


@pytest.mark.parametrize(
    ("exception", "level"),
    [
        ("except for npm audit", "block"),
        ("except for `npm audit`, which pnpm lacks", "block"),
        ("but npm audit is fine", "block"),
        ("except for npm audit and npm publish", "warn"),
    ],
)
def test_an_exception_that_the_guard_has_already_keeps_its_level(cli, exception, level):
    cli("keep", "Use pnpm, not npm")
    cli("guard", "add", "R1", "--command", "npm", "--except", "npm audit", "--level", "block")
    answer = cli("reword", "R1", f"Use pnpm, not npm, {exception}").err
    assert [guard["level"] for guard in guards(cli)] == [level]
    assert ('guard R1 except "..." block' in answer) == (level == "warn")


def test_the_user_reads_a_rules_number_and_words(chat, cli, hooks):
    assert 'Kept "use pnpm, not npm" as R1, for' in hooks.type("remember: use pnpm, not npm").message
    cli("guard", "R1", "block")
    assert 'Your rule R1 "use pnpm, not npm" stopped that call.' in hooks.bash("npm install").message
    cli("reword", "R1", "use bun, not npm")
    assert cli("undo").err.splitlines()[1:] == ['- R1 is back to its earlier words: "use pnpm, not npm"']
    cli("keep", "Sort the imports")
    assert '- R2 is no longer kept: "Sort the imports"' in cli("undo").err


def test_an_offer_says_only_what_is_so(chat, cli, home):
    (home / ".claude" / "projects").mkdir(parents=True, exist_ok=True)
    assert "would have stopped" not in cli("keep", "Use pnpm, not npm").err
    cli("guard", "R1", "block")
    cli("guard", "R1", "off")
    assert "`npm pack`" in cli("guard", "R1", "except", "npm pack").err
    cli("keep", "Keep functions short")
    offer = chat.reflect("guard R2 judge")
    assert "No model can be asked" in offer and "`/reflect guard R2 judge on`" in offer


def test_a_new_wording_keeps_what_was_allowed_for_good(model, chat, hooks):
    model.answer("draft", drafts({"command": "git push"}))
    chat.type("/keep guarded block: never push")
    assert decision(hooks, "git push") == "deny"
    chat.type("/allow always")
    chat.reflect("reword R1 Leave all pushing to me")
    later = hooks.other("later")
    assert (decision(later, "git push"), decision(later, "git push --force")) == (None, "deny")


def test_two_guards_of_one_rule_each_keep_their_level_and_take_their_own_exceptions(chat, cli):
    chat.type("/keep Always make the types strict")
    both = [{"level": "warn", "command": "tsc --noCheck"}, {"level": "block", **NO_ANY}]
    chat.reflect(f"guard R1 {json.dumps(both)}")
    for sentence in ("guard R1 on", "guard R1 off", "guard R1 off", "guard R1 on"):
        chat.reflect(sentence)
    assert guards(cli) == both
    chat.reflect("guard R1 except '*.test.ts'")
    assert guards(cli) == [both[0], {**both[1], "except": ["*.test.ts"]}]


def test_a_guard_that_could_not_be_drafted_again_is_pointed_out(chat):
    chat.type("/keep guarded block: use pnpm, not npm")
    answer = chat.reflect("reword R1 We went back to npm, so prefer it over pnpm")
    assert "was not drafted again" in answer and "`/reflect guard R1 off`" in answer


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["remove"], []),
        (["except", "npm audit"], [{"level": "block", "command": "npm", "except": ["npm audit"]}]),
        (["judge"], [{"level": "block", "command": "npm"}, {"level": "ask", "judge": True}]),
    ],
)
def test_yes_does_not_replace_a_guard_with_a_draft(cli, words, expected):
    cli("guard", "add", cli.log("Use pnpm, not npm"), "--command", "npm", "--level", "block")
    assert "not both" in cli("guard", "R1", *words, "--path", "web/**", fails=True).err
    cli("guard", "R1", *words, "--yes")
    assert guards(cli) == expected


@pytest.mark.parametrize("level", ["warn", "block"])
@pytest.mark.parametrize("was_off", [False, True])
@pytest.mark.parametrize("words", [[], ["--command", "npm", "--except", "npm audit"]])
def test_a_guard_that_is_added_again_keeps_its_level_unless_one_is_given(cli, level, was_off, words):
    cli("keep", "Use pnpm, not npm")
    cli("guard", "add", "R1", "--command", "npm", "--except", "npm audit", "--level", level)
    if was_off:
        cli("guard", "R1", "off")
    cli("guard", "add", "R1", *words, "--yes")
    [guard] = guards(cli)
    assert guard["level"] == level and "npm audit" in guard["except"]
    cli("guard", "add", "R1", *words, "--level", "ask", "--yes")
    assert [guard["level"] for guard in guards(cli)] == ["ask"]


@pytest.mark.parametrize("level", ["block", "warn"])
@pytest.mark.parametrize("drafted", [[{"command": "yarn publish"}], []])
def test_a_draft_that_watches_something_else_takes_the_rules_level(model, cli, level, drafted):
    model.answer("draft", drafts(*drafted))
    cli("guard", "add", cli.log("Be careful with releases"), "--command", "npm publish", "--level", level)
    cli("guard", "add", "R1", "--yes")
    assert [guard["level"] for guard in guards(cli)] == [level, level]


@pytest.mark.parametrize(
    "sentences",
    [["add", "on"], ["off", "add", "on"], ["judge on"], ["judge", "on"], ["off", "judge on", "on"]],
)
def test_a_chat_lowers_no_guard_by_offering_it_again(chat, cli, sentences):
    chat.type("/keep guarded block: never run `docker`")
    for sentence in ["judge block", *sentences]:
        chat.reflect(f"guard R1 {sentence}")
    assert [guard["level"] for guard in guards(cli)] == ["block", "block"]


@pytest.mark.parametrize("words", [["guard", "add", "R1", "--yes"], ["reword", "R1", "Push with care"]])
def test_two_guards_on_one_command_are_redrafted_each_at_its_own_level(model, cli, words):
    tested = {"command": "git push", "first_run": ["make check"]}
    main = {"command": "git push", "branch": "main"}
    both = [{"level": "warn", **tested}, {"level": "block", **main}]
    model.answer("draft", drafts(tested, main))
    cli("guard", "add", cli.log("Be careful with pushes"), "--spec", "-", stdin=json.dumps(both))
    cli(*words)
    assert guards(cli) == both


def test_a_guard_that_stayed_off_remembers_its_level(cli):
    cli("keep", "Be careful")
    cli("guard", "add", "R1", "--command", "npm", "--level", "warn")
    cli("guard", "add", "R1", "--command", "yarn", "--level", "block")
    for words in (["R1", "off"], ["add", "R1", "--command", "npm"], ["R1", "off"], ["R1", "on"]):
        cli("guard", *words)
    assert {guard["command"]: guard["level"] for guard in guards(cli)} == {"npm": "warn", "yarn": "block"}


@pytest.mark.parametrize("damaged", ["npm", None, {"level": [], "command": "npm"}])
def test_a_guard_can_be_added_beside_a_damaged_one(cli, workspace, damaged):
    write_rules(workspace, "global", tracker_line("Never run `yarn`", id="abcd1", guards=[damaged]))
    cli("guard", "add", "abcd1", "--yes")
    assert {"level": "ask", "command": "yarn"} in guards(cli)
