"""The product in the real Claude Code, against a scripted model."""

import json
import uuid

import pytest

from tests.support.claude_chat import helper_call
from tests.support.machine import wait_until
from tests.support.seeding import tracker_line, write_rules

HEADER = "## Corrections from Previous Sessions"
# Found in the expansion of commands/reflect.md, and so a trigger for the scripted model.
REFLECT = "Help the user review their captured corrections"


MODES = ["auto", "plan", "manual", "acceptEdits", "dontAsk", "bypassPermissions"]
MODES_THAT_REFUSE_A_REWRITE = ("auto", "plan")


def spawn(task, agent="Explore", background=False):
    given = {"description": "A task", "prompt": task, "subagent_type": agent, "run_in_background": background}
    return {"tool": "Agent", "input": given}


def bash(command):
    return {"tool": "Bash", "input": {"command": command, "description": "A command"}}


def send_batch(claude, text):
    return bash(helper_call(text, claude.machine.bundle))


def of_subagent(requests, task):
    return [request for request in requests if task in json.dumps(request["messages"][0])]


def log(claude, correction, agent="global"):
    return json.loads(claude.machine.cli("log", agent, "", correction, "--json").stdout)["id"]


def test_said_once_approved_with_reflect_and_known_to_a_later_subagent(claude):
    session = str(uuid.uuid4())
    batch = send_batch(claude, "approve 1")
    claude.script({REFLECT: [batch], "SPAWN": [spawn("Survey the repository")]})
    claude.say("No, use zig-cc instead of gcc")
    dashboard, after = claude.say("/reflect", "--session-id", session)
    assert "### Pending Corrections (1)" in dashboard.text and "Correction #1 approved." in after.text

    requests = claude.say("SPAWN")
    [subagent] = of_subagent(requests, "Survey the repository")
    [rule] = claude.machine.records()
    assert subagent.text.count(f"**Correction:** {rule['correction']}\n\n\n---\n\nSurvey the repository") == 1
    assert subagent.text.count(HEADER) == requests[0].text.count(HEADER) == 1


def test_a_kept_rule_reaches_each_subagent_once_in_every_permission_mode(claude):
    claude.say("No, use zig-cc instead of gcc")
    claude.say("/keep", "-c")
    rule = f"**Correction:** {claude.machine.records()[0]['correction']}\n"
    offered = claude.run("--help").stdout.partition("--permission-mode <mode>")[2].partition(")")[0]
    assert sorted(offered.split('"')[1::2]) == sorted(MODES)
    reports = [{"text": "No, never use make. Always use just instead."}]
    spawns = [spawn("Task FRONT"), spawn("Task BACK", "general-purpose", background=True)]
    claude.script({"SPAWN": spawns, "Task FRONT": reports, "Task BACK": reports})
    for mode in MODES:
        # The host refuses to bypass permissions for root, unless it is told that this is a sandbox.
        requests = claude.say("SPAWN", "--permission-mode", mode, env={"IS_SANDBOX": "1"})
        for task in ("Task FRONT", "Task BACK"):
            [subagent] = of_subagent(requests, task)
            assert subagent.text.count(rule) == 1, (mode, task)
            assert (f"{rule}\n\n---\n\n{task}" in subagent.text) == (mode not in MODES_THAT_REFUSE_A_REWRITE)
    assert len(claude.machine.records()) == 1  # No report was taken for the user's words.


def test_in_the_terminal_a_spawn_runs_and_a_rewind_loses_no_rule(claude):
    def after(prompt):
        terminal.type(prompt)
        return wait_until(lambda: [r for r in claude.requests() if prompt in r.text], prompt)[0].text

    claude.script({"SPAWN": [spawn("Task ONE"), {"text": "SPAWNED"}], "SECOND": [{"text": "ANSWERED"}]})
    with claude.tui() as terminal:
        after("FIRST")
        log(claude, "Use uv")
        assert after("SECOND").count("Use uv") == 1
        terminal.wait_for("ANSWERED")
        terminal.type("/rewind")
        terminal.wait_for("(current)")
        terminal.press("Up", "Enter")
        terminal.wait_for("Restore conversation")
        wait_until(lambda: terminal.press("Enter") or "ANSWERED" not in terminal.screen(), terminal.screen)
        terminal.press("C-u")
        third = after("THIRD")
        assert third.count("Use uv") == 1 and "SECOND" not in third
        assert after("SPAWN").count("Use uv") == 1
        wait_until(lambda: of_subagent(claude.requests(), "Task ONE"), terminal.screen)
    assert of_subagent(claude.requests(), "Task ONE")[0].text.count("Use uv") == 1


def test_a_forked_session_hears_what_was_withdrawn(claude):
    rule = log(claude, "Use tabs")
    claude.say("Hello")
    claude.machine.cli("forget", rule)
    assert 'Stop applying them:\n\n- "Use tabs"' in claude.say("Go on", "-c", "--fork-session")[0].text


def test_no_program_or_agent_that_drives_a_session_is_taken_for_the_user(claude):
    claude.script({"NEST": [bash("claude -p 'remember: never use make' </dev/null")]})
    assert len(claude.say("NEST", "--allowedTools", "Bash")) == 3
    claude.say("remember: never use cmake", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-py"})
    [queued] = claude.machine.records()
    assert (queued["correction"], queued["status"]) == ("never use cmake", "pending")
    scanned = claude.machine.cli("scan")
    assert claude.machine.records() == [queued] and "unknown" not in scanned.stdout + scanned.stderr


def test_an_applied_rule_arrives_once_whether_or_not_the_host_loads_its_file(claude):
    project, agents = claude.machine.project, claude.config / "agents"
    (project / "AGENTS.md").write_text("# Notes\n")
    (claude.config / "CLAUDE.md").write_text("# My own\n")
    claude.machine.cli("apply", json.loads(claude.machine.cli("propose", "Use uv", "--json").stdout)["id"])
    assert "Use uv" in (project / "AGENTS.md").read_text()
    agents.mkdir()
    (agents / "bare.md").write_text("---\nname: bare\ndescription: B\nomitClaudeMd: true\n---\nWork.\n")
    claude.script({"SPAWN": [spawn("Task BARE", "bare"), spawn("Task FULL", "general-purpose")]})
    assert {request.text.count("Use uv") for request in claude.say("SPAWN")[:2]} == {1}
    assert of_subagent(claude.requests(), "Task FULL")[0].text.count("Use uv") == 1
    (project.parent / "CLAUDE.md").write_text("# Above\n")
    assert claude.say("Hello")[0].text.count("Use uv") == 1


def test_a_hundred_rules_reach_the_main_agent_and_a_subagent(claude):
    rules = [
        f"Rule {number:03} is to keep each widget of its kind tidy".ljust(70, "!") for number in range(100)
    ]
    write_rules(claude.machine.workspace, "global", "".join(map(tracker_line, rules)))
    claude.script({"SPAWN": [spawn("Task ONE")]})
    for request in claude.say("SPAWN", "--permission-mode", "auto")[:2]:
        assert {request.text.count(rule) for rule in rules} == {1}


def test_reflect_dedupe_through_to_an_edited_agent_file(claude):
    agent = claude.machine.project / ".claude/agents/reviewer.md"
    agent.parent.mkdir(parents=True)
    agent.write_text("---\nname: reviewer\ndescription: Reviews\n---\nYou review code.\n")
    for wording in ("use const instead of var", "prefer const over var"):
        claude.machine.cli("propose", wording, "--agent", "reviewer")
    session, wording = (
        str(uuid.uuid4()),
        "Declare with `const`, as in `const [a] = b`; don't $(guess) | or # use `var`.",
    )
    batch = send_batch(claude, f"apply G1: {wording}")
    options = [{"label": label, "description": label} for label in ("Approve All", "Reject All")]
    question = {"question": "Keep group 1?", "header": "Group 1", "options": options, "multiSelect": False}
    ask = {"tool": "AskUserQuestion", "input": {"questions": [question]}}
    claude.script({REFLECT: [ask, batch, {"text": "REVIEW DONE"}], "SPAWN": [spawn("Review it", "reviewer")]})
    with claude.tui("--session-id", session) as terminal:
        terminal.type("/reflect --dedupe")
        terminal.answer("Keep group 1?", "Enter")
        terminal.wait_for("REVIEW DONE")  # A permission prompt would have stopped it here.
    assert "(2 occurrences)" in claude.requests()[0].text
    assert wording in agent.read_text()
    [subagent] = of_subagent(claude.say("SPAWN"), "Review it")
    assert subagent.text.count(wording) == 1 and HEADER not in subagent.text


def test_typed_arguments_decide_and_never_reach_a_shell(claude):
    claude.machine.cli("propose", "Use uv")
    claude.say("/reflect")
    claude.say("/reflect reject 1 because it's `touch a` $(touch b); touch c", "-c")
    assert claude.machine.records()[0]["rejection_reason"] == "it's `touch a` $(touch b); touch c"
    assert list(claude.machine.project.iterdir()) == []


def test_the_notice_keep_rejection_feedback_and_compaction_in_the_terminal(claude):
    claude.script({"INSTALL": [bash("pip install requests"), {"text": "UNDERSTOOD"}]})
    with claude.tui("--permission-mode", "manual") as terminal:
        terminal.type("Never use eval")
        terminal.wait_for("not kept yet")
        terminal.type("/keep Never call eval on input")
        terminal.wait_for('Kept "Never call eval on input" as R1')
        terminal.type("INSTALL")
        terminal.wait_for("Do you want to proceed?")
        terminal.press("Up", "Tab")
        terminal.type("no, use uv instead of pip")
        terminal.wait_for("UNDERSTOOD")
        terminal.type("/compact")
        terminal.wait_for("Compacted")
        terminal.type("AFTERWARDS")
        [after] = wait_until(
            lambda: [r for r in claude.requests() if "AFTERWARDS" in r.text], "the next request"
        )
    assert after.text.count("**Correction:** Never call eval on input") == 1
    [feedback] = claude.machine.records("--status", "pending")
    assert feedback["source"] == "rejection" and "uv" in feedback["correction"]


@pytest.mark.parametrize("route", ["task", "context"])
def test_parallel_subagents_and_a_forked_skill_each_get_the_rule_once(claude, route):
    (claude.machine.workspace / "correction-memory.toml").write_text(f'subagent_route = "{route}"\n')
    skill = claude.machine.project / ".claude/skills/audit/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: audit\ndescription: Audits\ncontext: fork\n---\nTask FORKED\n")
    log(claude, "Use uv")
    claude.script(
        {"SPAWN": [[spawn("Task ONE"), spawn("Task TWO")], {"tool": "Skill", "input": {"skill": "audit"}}]}
    )
    requests = claude.say("SPAWN", "--allowedTools", "Skill")
    for task in ("Task ONE", "Task TWO", "Task FORKED"):
        assert of_subagent(requests, task)[0].text.count("**Correction:** Use uv") == 1


def test_a_guarded_command_is_refused_inside_a_subagent(claude):
    rule = log(claude, "Never create marker files by hand", "CoderAgent")
    claude.machine.cli("guard", "add", rule, "--command", "touch", "--level", "block")
    claude.script(
        {"SPAWN": [spawn("Debug CHILD", "general-purpose")], "CHILD": [bash("true && touch marker")]}
    )
    answered = of_subagent(claude.say("SPAWN", "--allowedTools", "Bash"), "Debug CHILD")[-1]
    assert 'a rule from the user: "Never create marker files by hand"' in answered.text
    assert not (claude.machine.project / "marker").exists()
    assert "blocked general-purpose" in claude.machine.cli("why", rule).stdout


@pytest.mark.parametrize(("level", "runs"), [("warn", True), ("ask", False)])
def test_the_milder_levels_give_the_model_the_rule(claude, level, runs):
    claude.machine.cli("guard", "add", log(claude, "No markers"), "--command", "touch", "--level", level)
    claude.script({"TOUCH": [bash("touch marker")]})
    assert '"No markers" (rule' in claude.say("TOUCH", "--allowedTools", "Bash")[-1].text
    assert (claude.machine.project / "marker").exists() == runs


def test_the_skill_can_propose_and_cannot_approve(claude):
    helper = f'sh "{claude.machine.bundle}/hooks/launch.sh" cli'
    propose = bash(
        f"{helper} propose - --issue 'Started it' <<'END_OF_RULE'\nNever start the server.\nEND_OF_RULE"
    )
    use_skill = {"tool": "Skill", "input": {"skill": "correction-memory:correction-memory"}}
    claude.script({"LEARN": [use_skill], "Proposing a correction": [propose, bash(f"{helper} log a b c")]})
    claude.say("LEARN", "--allowedTools", "Skill")
    assert [(r["correction"], r["status"]) for r in claude.machine.records()] == [
        ("Never start the server.", "pending")
    ]
