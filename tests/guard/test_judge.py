"""The judge at the end of a turn, through each host's hooks, and its trial on past turns."""

import pytest

from correction_memory.guard import judge
from correction_memory.guard.judge import MAX_EVIDENCE
from tests.support.agents import Ended, in_every_host
from tests.support.seeding import tracker_line, write_rules

RULE = "Never swallow errors"
SWALLOWS = "try:\n    pay()\nexcept Exception: pass\n"
in_a_replay = pytest.mark.parametrize("agent", ["replay"], indirect=True)


def breach(quote="except Exception: pass", **fields):
    return {"broken": [{"rule": 1, "quote": quote, "why": "It hides one.", "repairable": True, **fields}]}


@pytest.fixture(autouse=True)
def judged(rule, model):
    rule({"judge": True}, RULE)
    model.answer("judge", {"broken": []})


@in_every_host
def test_a_breach_sends_the_agent_back(agent, model, cli):
    model.answer("judge", breach())
    agent.say("take the payment")
    agent.write("app.py", SWALLOWS)
    agent.run("pytest red")

    reason = agent.end_turn("It all works.")

    assert RULE in reason and 'It hides one: "except Exception: pass"' in reason
    [question] = model.asked("judge")
    for part in (f"1. {RULE}", "take the payment", "-x = 1\n+try:", "$ pytest red => failed", "1 failed"):
        assert part in question
    assert question.endswith("It all works.")
    assert "judge: 1 asked, 1 answered, 0 failed" in cli("stats").out and "findings: 1" in cli("stats").out


def test_a_turn_costs_one_call_and_is_sent_back_once(agent, model):
    model.answer("judge", breach())
    agent.say("take the payment")
    agent.write("app.py", SWALLOWS)
    assert agent.end_turn()
    agent.run("true")
    assert agent.fire("Stop", stop_hook_active=True) == {}
    assert len(model.questions) == 1

    agent.say("now the refund")
    agent.write("refund.py", "refund()\n")
    assert not agent.end_turn()
    assert "+refund()" in model.asked("judge")[1] and "except Exception" not in model.asked("judge")[1]


def test_one_call_covers_all_rules_and_only_what_can_be_repaired_goes_back(agent, model, workspace):
    guards = [{"judge": True, "level": "ask"}]
    lines = [tracker_line(text, id=f"rule{n}", guards=guards) for n, text in enumerate([RULE, "Stay quiet"])]
    write_rules(workspace, "global", "".join(lines))
    agent.write("app.py", SWALLOWS)
    agent.run("echo loud")
    answers = [breach(rule=1), breach("echo loud", rule=2, repairable=False)]
    model.answer("judge", {"broken": [answer["broken"][0] for answer in answers]})

    reason = agent.end_turn()

    assert "except Exception" in reason and "echo loud" not in reason
    assert "echo loud" in agent.last_reply.message and len(model.questions) == 1


@pytest.mark.parametrize(("level", "repairable"), [("warn", True), ("block", False)])
def test_the_user_is_told_and_the_turn_ends(agent, model, rule, level, repairable):
    rule({"judge": True}, RULE, level)
    model.answer("judge", breach(repairable=repairable))
    agent.write("app.py", SWALLOWS)
    assert not agent.end_turn()
    assert f'broke your rule "{RULE}"' in agent.last_reply.message


@pytest.mark.parametrize("agent", ["openclaw"], indirect=True)
@pytest.mark.parametrize(("answer", "told"), [(breach(repairable=False), RULE), ("?", "was not judged")])
def test_openclaw_tells_the_owner_with_the_reply(agent, model, answer, told):
    model.answer("judge", answer)
    agent.say("take the payment")
    agent.write("app.py", SWALLOWS)
    assert not agent.end_turn()
    assert told in agent.hooks.footer()


@pytest.mark.parametrize("answer", [breach("made up"), breach(RULE), breach("pay up"), breach(rule=2)])
def test_a_finding_must_quote_the_agents_work_and_name_a_rule(agent, model, answer):
    model.answer("judge", answer)
    agent.say("pay up")
    agent.write("app.py", SWALLOWS)
    assert not agent.end_turn() and "broke" not in agent.last_reply.message


def test_an_incomplete_finding_does_not_void_a_sound_one(agent, model):
    model.answer("judge", {"broken": [{"rule": 1}, *breach()["broken"]]})
    agent.say("pay up")
    agent.write("app.py", SWALLOWS)
    assert RULE in agent.end_turn()


def test_it_sees_commits_scripts_and_subagents_but_not_the_users_changes(agent, model, shop):
    (shop / "app.py").write_text("x = 1\nusers_own = 2\n")
    (shop / "draft.txt").write_text("users_draft\n")
    agent.say("go on")
    agent.run("echo committed_line >> README.md && git commit -qm Note README.md")
    agent.run("""python3 -c 'open("app.py", "a").write("by_" + "script = 3")'""")
    helper = agent.subagent("helper")
    helper.write("new.py", "by_subagent = 4\n")
    helper.end_turn()
    agent.write("undone.py", "scratch = 5\n")
    agent.run("rm undone.py")
    agent.end_turn()

    [question] = model.asked("judge")
    assert all(line in question for line in ("+committed_line", "+by_script = 3", "+by_subagent = 4"))
    assert "users_" not in question and "scratch" not in question


@in_every_host
def test_each_turn_is_judged_alone_with_its_subagents_work(agent, model):
    agent.say("first")
    agent.write("one.py", "earlier = 1\n")
    agent.end_turn()
    agent.say("second")
    agent.subagent("helper").write("two.py", "later = 2\n")
    agent.end_turn()
    _, question = model.asked("judge")
    assert "+later = 2" in question and "earlier = 1" not in question


def test_a_turn_outside_its_scope_asks_nothing(agent, model, rule, notes, shop):
    agent.say("what is this?")
    agent.fire("PreToolUse.Bash", tool_name="Read", tool_input={"file_path": str(shop / "app.py")})
    agent.write("app.py", SWALLOWS, is_refused=True)
    agent.end_turn()
    for guard, fields in [
        ({"path": "*.go"}, {}),
        ({"path": "*.py", "except": ["app.py"]}, {}),
        ({}, {"project": str(notes)}),
        ({"level": "off"}, {}),
    ]:
        rule({"judge": True, **guard}, RULE, **fields)
        agent.say("go on")
        agent.run("echo y >> app.py")
        agent.end_turn()
    assert not model.questions


def test_a_rule_for_one_agent_concerns_only_that_agents_work(agent, model, workspace):
    write_rules(workspace, "global", "")
    write_rules(workspace, "general-purpose", tracker_line(RULE, guards=[{"judge": True, "level": "ask"}]))
    for worker in (agent, agent.subagent("helper")):
        agent.say("go on")
        worker.run("true")
        agent.end_turn()
    [question] = model.asked("judge")
    assert "Only for the agent general-purpose" in question and "$ [general-purpose] true" in question


def test_only_the_files_in_its_path_are_shown(agent, model, rule):
    rule({"judge": True, "path": "*.py"}, RULE)
    agent.write("app.py", SWALLOWS)
    agent.write("README.md", "elsewhere\n")
    agent.end_turn()
    assert "+try:" in model.asked("judge")[0] and "elsewhere" not in model.asked("judge")[0]


def test_a_large_turn_fits_and_keeps_what_is_nearest_the_rule(agent, model, shop):
    agent.say("start " + "word " * 1500)
    for number in range(12):
        agent.run(f"echo {number} " + "x" * 900, Ended(0, "y" * 900))
    filler = [f"value_{number} = {number}" for number in range(4000)]
    (shop / "big.py").write_text("\n".join([*filler[:900], "on_error(lambda: None)", *filler[900:]]))
    (shop / "small.py").write_text("tiny = 1\n")
    agent.end_turn("z " * 9000 + "the end")

    evidence = model.asked("judge")[0].partition(f"1. {RULE}\n\n")[2]
    assert MAX_EVIDENCE - 1500 < len(evidence) <= MAX_EVIDENCE
    assert all(part in evidence for part in ("+on_error(", "+tiny = 1", "$ echo 11", "the end", "…"))


def test_moved_code_is_not_new(agent, model, shop):
    (shop / "app.py").write_text(SWALLOWS)
    agent.run("git commit -qam Old")
    agent.say("move it")
    agent.run("git mv app.py pay.py && echo 'done()' >> pay.py")
    agent.end_turn()
    assert "\n except Exception: pass\n+done()" in model.asked("judge")[0]


def test_secrets_and_ignored_prompts_are_not_sent(agent, model):
    model.configure("ignore_patterns = ['client\\d+']")
    body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj", "Zq81hTw=="]
    agent.say("this is for client42")
    agent.write("key.pem", "\n".join(["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"]))
    agent.write("app.py", 'password = "hunter2hunter2!"\n')
    agent.end_turn()
    [question] = model.asked("judge")
    assert not any(secret in question for secret in (*body, "hunter2", "client42"))


@pytest.mark.parametrize("failure", ["nonsense", "slow", "no model", "cap"])
def test_with_no_usable_answer_the_turn_ends_and_the_user_is_told_once(
    agent, model, workspace, monkeypatch, failure
):
    model.answer("judge", "I think it is fine.")
    if failure == "slow":
        monkeypatch.setattr(judge, "SECONDS_FOR_A_TURN", 0)
        model.hold()
    elif failure == "no model":
        (workspace / "correction-memory.toml").write_text("model_command = []")
    elif failure == "cap":
        model.configure("listener_daily_calls = 0")
    told = []
    for _ in range(2):
        agent.say("go on")
        agent.run("true")
        assert not agent.end_turn()
        told.append("This turn was not judged" in agent.last_reply.message)
    assert told == [True, False]


def test_a_judge_that_the_user_lifted_is_not_asked(agent, model):
    model.answer("judge", breach())
    agent.write("app.py", SWALLOWS)
    assert agent.end_turn()
    agent.say("/allow session")
    agent.say("go on")
    agent.write("other.py", SWALLOWS)
    assert not agent.end_turn() and len(model.questions) == 1


@in_a_replay
def test_it_is_tried_on_this_projects_past_turns_before_it_is_on(
    agent, model, cli, workspace, shop, notes, monkeypatch
):
    write_rules(workspace, "global", tracker_line(RULE, id="abcd1"))
    model.answer("judge", breach(), when="+except Exception")
    for text in ("y = 2\n", SWALLOWS):
        agent.say("take the payment")
        agent.write("app.py", text)
        agent.end_turn()
    monkeypatch.chdir(notes)
    assert "was not tried" in cli("reflect", "guard", "abcd1", "judge").err
    monkeypatch.chdir(shop)

    shown = cli("reflect", "guard", "abcd1", "judge").err

    assert "Tried on 2 past turns" in shown and "objected to 1" in shown and "It hides one" in shown
    assert not cli.records()[0].get("guards")
    model.configure("sweep = false")
    assert "not tried" in cli("reflect", "guard", "abcd1", "judge").err
    model.configure()
    cli("guard", "add", "abcd1", "--judge", "--yes")
    assert len(model.questions) == 2


ELSEWHERE = [
    "git -C ../notes commit --allow-empty -m okapi",
    "cd ../notes && cat plan",
    "cat ../notes/plan",
    "grep -r oka ../notes",
    "echo a >> app.py; git -C ../notes log --grep okapi",
]


@pytest.mark.parametrize("command", ELSEWHERE)
def test_a_call_in_another_repository_is_not_shown(agent, model, rule, shop, notes, command):
    rule({"judge": True}, RULE, project=str(shop))
    (notes / "plan").write_text("okapi")
    agent.say("go on")
    agent.run(command)
    agent.run("cd vendor && echo zebra; ls /tmp/none")
    agent.end_turn()
    [question] = model.asked("judge")
    assert "okapi" not in question and "echo zebra" in question


@pytest.mark.parametrize(("number", "goes_back"), [(1, True), (2, False)])
def test_a_call_elsewhere_breaks_only_a_rule_that_holds_there(
    agent, model, workspace, shop, notes, number, goes_back
):
    guards = [{"judge": True, "level": "block"}]
    everywhere = tracker_line(RULE, id="rule1", guards=guards)
    here = tracker_line("Stay quiet", id="rule2", guards=guards, project=str(shop))
    write_rules(workspace, "global", everywhere + here)
    wording = [RULE, "Stay quiet"][number - 1]
    for listed in (1, 2):
        model.answer("judge", breach("echo okapi", rule=listed), when=f"{listed}. {wording}")
    agent.say("go on")
    agent.run("true")
    agent.run("cd ../notes && echo okapi")
    assert bool(agent.end_turn()) == goes_back


@in_a_replay
def test_a_trial_shows_no_call_in_another_repository(agent, model, cli, workspace, shop, notes, monkeypatch):
    write_rules(workspace, "global", tracker_line(RULE, id="abcd1"))
    (notes / "plan").write_text("okapi")
    agent.say("go on")
    for command in [*ELSEWHERE, "echo zebra"]:
        agent.run(command)
    agent.end_turn()
    monkeypatch.chdir(shop)
    cli("reflect", "guard", "abcd1", "judge")
    [question] = model.asked("judge")
    assert "okapi" not in question and "echo zebra" in question
