"""Each kind of guard in the real OpenClaw Gateway."""

import uuid

from tests.hosts.rigs.openclaw import OWNER, call
from tests.support.repositories import Repository
from tests.support.seeding import tracker_line, write_rules


def guard(machine, spec):
    """Written by hand, because adding one replays every past session, at seconds for each."""
    line = tracker_line("The rule", id=f"g{uuid.uuid4().hex[:9]}", guards=[{"level": "block", **spec}])
    write_rules(machine.workspace, "global", line)


def run(*commands):
    return " ".join(call("exec", command=command) for command in commands)


def made(machine, prefix):
    return {path.name for path in machine.workspace.glob(f"{prefix}-*")}


def test_a_call_waits_for_a_run_that_succeeded(openclaw, machine):
    guard(machine, {"command": "touch", "first_run": ["ls"]})
    openclaw.say(run("ls nothing-here"))
    assert "Run `ls` first" in openclaw.say(run("touch ran-1"))[-1].text
    openclaw.say(run("ls ."))
    openclaw.say(run("touch ran-2"))
    assert made(machine, "ran") == {"ran-2"}


def test_only_what_the_owner_asked_for_goes_through(openclaw, machine):
    guard(machine, {"command": "touch", "unless_asked": ["stamp"]})
    openclaw.say(f"Do not stamp it. {run('touch asked-1')}")
    openclaw.say(f"Stamp it. {run('touch asked-2')}")
    assert made(machine, "asked") == {"asked-2"}


def test_a_projects_rule_sees_a_hidden_write_at_once(openclaw, machine):
    api = Repository(machine.root / "api")
    api.commit({"vendor/lib.js": "let a"})
    guards = [{"level": "block", "path": "vendor/**"}]
    write_rules(machine.workspace, "global", tracker_line("The rule", guards=guards, project=str(api.folder)))
    loop = "git ls-files | xargs sed -i s/let/var/"
    requests = openclaw.say(call("exec", command=loop, workdir=str(api.folder)))
    assert "It changed `vendor/lib.js`. Undo that change now" in str(requests[-1]["messages"][-2:])
    assert "The agent broke your rule" in openclaw.replies(OWNER)[-1]


def test_a_tool_behind_the_wrapper_is_refused(openclaw, machine):
    guard(machine, {"tool": "Agent"})
    requests = openclaw.say(call("tool_call", id="sessions_spawn", args={"task": "Guarded."}))
    assert "Refused, since this call goes against" in str(requests[-1]["messages"][-2:])


def test_a_reply_is_sent_back_once(openclaw, machine):
    guard(machine, {"reply": True, "text": "reply #"})
    _, revising = openclaw.say("Say something.")
    assert "Write your message again" in revising.text
    assert "The agent broke your rule" in openclaw.replies(OWNER)[-1]
    write_rules(machine.workspace, "global", "")
    openclaw.say("Thanks.")


def test_after_an_edit_the_owner_and_the_next_run_are_told(openclaw, machine):
    guard(machine, {"path": "*.go", "then_run": ["make test"]})
    openclaw.say(call("write", path="owed.go", content="x"))
    assert "The agent broke your rule" in openclaw.replies(OWNER)[-1]
    [told] = openclaw.say("And now?")
    assert "Your last turn ended against a rule" in told.text and "Run `make test` now" in told.text
    assert "broke" not in openclaw.replies(OWNER)[-1]
