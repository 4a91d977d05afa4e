"""The guards of a rule with `paths` hold only there, and wherever that is in doubt."""

import pytest

from tests.support.agents import Ended, everywhere
from tests.support.seeding import tracker_line, write_rules

WEB = ["web/**"]
COMMIT = "git commit --allow-empty -qam x"


@pytest.fixture(autouse=True)
def folders(shop):
    for name in ("web/ui", "api/tests"):
        (shop / name).mkdir(parents=True)
        (shop / name).with_name("package.json").write_text(f'{{"name": "@shop/{name[:3]}"}}')


@everywhere
def test_a_command_is_stopped_where_it_runs(agent, rule):
    rule({"command": "npm"}, paths=WEB)
    assert agent.run("cd web && npm ci", Ended(0))
    assert not agent.run("cd api && npm ci", Ended(0))


@pytest.mark.parametrize(
    ("paths", "command", "is_stopped"),
    [
        (WEB, "npm ci", True),
        (WEB, "npm i api", True),
        (WEB, "cd web/ui && npm ci", True),
        (WEB, "cd api && npm --prefix=../web ci", True),
        (WEB, "cd $THERE && npm ci", True),
        (WEB, "npm --prefix api ci", False),
        (WEB, "npm i -w api", False),
        (WEB, "npm i --workspace=@shop/api", False),
        (WEB, "npm i -w api -w web", True),
        (WEB, "npm i -w api -w unknown", True),
        (WEB, "npm i -w api --include-workspace-root", True),
        (WEB, "npm test api/tests", False),
        (WEB, "npm test api/tests web/ui", True),
        (WEB, "rm -r api", False),
        (WEB, "rm -r */ui", True),
        (WEB, "cd api && rm -r ../web", True),
        (WEB, "cd api && git clean -f :/", True),
        (["*.ts"], "cd api && npm ci", True),
        (["*/ui/**"], "cd api && npm ci", True),
        (["*/ui/**"], "cd api/tests && npm ci", False),
        (["!web"], "cd api && npm ci", True),
    ],
)
def test_a_command_passes_only_if_it_surely_stays_outside(agent, rule, paths, command, is_stopped):
    program = next(word for word in command.split() if word in ("npm", "rm", "git"))
    rule({"command": program}, paths=paths)
    assert bool(agent.run(command, Ended(0))) == is_stopped


@pytest.mark.parametrize("guard", [{"path": "*.ts"}, {"text": ": any"}, {"new": True}, {"tool": "Write"}])
def test_an_edit_is_stopped_only_within_them(agent, rule, guard):
    rule(guard, paths=WEB)
    assert agent.write("web/a.ts", "let a: any")
    assert not agent.write("api/a.ts", "let a: any")
    assert not agent.run("git commit -m 'Drop: any'", Ended(0))


def test_so_are_a_read_and_a_hidden_write(agent, rule):
    rule({"path": ".env", "read": True}, paths=WEB)
    assert agent.run("cat web/.env") and not agent.run("cat api/.env")
    rule({"path": "*.ts"}, paths=WEB)
    write = "python3 -c \"open('{}/a.ts', 'w')\""
    assert agent.run(write.format("web")) and not agent.run(write.format("api"))


def test_a_guard_on_another_kind_of_file_holds_by_its_own_path(agent, rule):
    rule({"path": "package-lock.json"}, paths=["*.ts"])
    assert agent.write("package-lock.json", "{}")
    rule({"path": "*.{ts,tsx}"}, paths=["*.test.ts"])
    assert agent.write("web/a.test.ts", "x") and not agent.write("web/a.ts", "x")


def test_a_guard_whose_own_path_lies_elsewhere_and_a_tool_that_names_no_file_still_hold(agent, rule):
    rule({"path": "vendor/**"}, paths=WEB)
    assert agent.write("vendor/lib.js", "x")
    rule({"tool": "mcp__db__*"}, paths=WEB)
    assert agent.before("call", "mcp__db__drop", {"table": "a"})


@everywhere
def test_only_a_change_within_them_calls_for_a_run(agent, rule):
    rule({"command": "git commit", "first_run": ["pytest"]}, paths=WEB)
    agent.write("api/a.py", "x")
    assert not agent.run(COMMIT)
    agent.write("web/a.py", "x")
    assert agent.run(f"cd api && {COMMIT}")


@pytest.mark.parametrize("agent", ["claude", "replay"], indirect=True)
@pytest.mark.parametrize("guard", [{"then_run": ["pytest"]}, {"reply": True, "lacks": "screenshot"}])
def test_a_turn_is_held_only_if_it_worked_within_them(agent, rule, guard):
    rule(guard, paths=WEB)
    for folder in ("api", "web", "api"):
        agent.say("go on")
        agent.run("ls")
        agent.write(f"{folder}/a.py", "x")
        assert bool(agent.end_turn()) == (folder == "web")


def test_and_only_then_is_it_judged(agent, rule, model):
    rule({"judge": True}, paths=WEB)
    model.answer("judge", {"broken": []})
    for command, asked in [
        ("echo 1 > api/a.py", 0),
        ("echo 2 | tee api/a.py web/a.py", 1),
        ("cd web; ls", 2),
    ]:
        agent.say("go on")
        agent.run(command)
        agent.end_turn()
        assert len(model.asked("judge")) == asked
    assert "b/web/a.py" in model.asked("judge")[0] and "b/api/a.py" not in model.asked("judge")[0]


@pytest.mark.parametrize("folder", ["web", "api"])
def test_a_breach_counts_only_within_them_when_another_rule_shows_more(agent, workspace, model, folder):
    guards = [{"judge": True, "level": "ask"}]
    lines = [
        tracker_line(f"Rule {n}", id=f"rule{n}", guards=guards, paths=p) for n, p in enumerate([WEB, []])
    ]
    write_rules(workspace, "global", "".join(lines))
    model.answer(
        "judge", {"broken": [{"rule": 1, "quote": f"in_{folder}()", "why": "No.", "repairable": True}]}
    )
    agent.write("web/a.py", "in_web()")
    agent.write("api/a.py", "in_api()")
    assert bool(agent.end_turn()) == (folder == "web")
