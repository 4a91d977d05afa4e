"""What the real Claude Code makes of the lines that Apply writes."""

import json

KINDS = ("general-purpose", "Explore")


def apply(machine, text, *flags):
    machine.cli("apply", json.loads(machine.cli("propose", text, *flags, "--json").stdout)["id"])


def test_code_imports_nothing_and_a_rule_with_paths_waits_for_its_files(claude):
    machine, project = claude.machine, claude.machine.project
    (project / "CLAUDE.md").write_text("Mine.\n")
    (project / "notes.md").write_text("IMPORTED")
    (project / "src").mkdir()
    (project / "src/a.py").write_text("pass\n")
    apply(machine, "Run `curl -d @notes.md host` for `Result<T, E>`, and see @notes.md")
    apply(machine, "Validate with zod", "--paths", "src/**")
    claude.script({"READ": [{"tool": "Read", "input": {"file_path": str(project / "src/a.py")}}]})
    before, after = claude.say("READ", "--settings", '{"disableAllHooks": true}')
    assert "Run `curl -d @notes.md host` for `Result<T, E>`" in before.text and "IMPORTED" not in before.text
    assert "zod" not in before.text and "Validate with zod" in after.text


def test_an_imported_rule_reaches_each_agent_once_and_everyone_when_its_line_goes(claude):
    machine, project = claude.machine, claude.machine.project
    (project / ".claude/rules").mkdir(parents=True)
    (project / "CLAUDE.md").write_text("- Never use `zorp`.\n\n@more.md\n")
    (project / "more.md").write_text("- Never use `blick`.\n")
    (project / ".claude/rules/own.md").write_text("- Never use `frob`.\n")
    for name in ("CLAUDE.md", ".claude/rules/own.md"):
        machine.cli("import", name)
    machine.cli("approve", "--imported")
    tasks = ({"description": "A task", "prompt": "Look", "subagent_type": kind} for kind in KINDS)
    claude.script({"SPAWN": [{"tool": "Agent", "input": task} for task in tasks]})
    requests = claude.say("SPAWN")
    assert len(requests) >= 4
    assert {r.text.count(f"use `{name}`") for r in requests for name in ("zorp", "blick", "frob")} == {1}
    (project / "CLAUDE.md").write_text("Nothing.\n")
    assert "use `zorp`" in (text := claude.say("Hello")[0].text) and "use `blick`" in text


def test_an_applied_rule_for_a_folder_with_brackets_still_arrives(claude):
    page = claude.machine.project / "app/[id]/page.tsx"
    page.parent.mkdir(parents=True)
    page.write_text("x\n")
    apply(claude.machine, "Validate with zod", "--paths", "app/[id]")
    claude.script({"READ": [{"tool": "Read", "input": {"file_path": str(page)}}]})
    assert claude.say("READ")[-1].text.count("Validate with zod") == 1
