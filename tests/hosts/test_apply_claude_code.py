"""What the real Claude Code makes of the lines that Apply writes."""

import json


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
