import pytest

import correction_memory as memory
from correction_memory import workspace as locate
from tests.support.seeding import tracker_line, write_rules


def test_the_tracker_functions(tmp_path):
    root = tmp_path / "explicit"
    for number in range(6):
        last = memory.log_correction("CoderAgent", "Issue", f"Rule {number}", root, session_channel="discord")
    write_rules(root, "AuthorAgent", tracker_line("Lapsed", 31))
    assert [r["correction"] for r in memory.get_corrections("coderagent", root)] == [
        f"Rule {n}" for n in (5, 4, 3, 2, 1)
    ]
    assert memory.get_corrections("AuthorAgent", root) == []
    assert memory.build_correction_preamble("CoderAgent", root).count("**Correction:**") == 6
    assert memory.mark_applied("CoderAgent", last["ts"], root) and not memory.mark_applied(
        "x", last["ts"], root
    )
    [newest] = memory.get_corrections("CoderAgent", root, limit=1)
    assert (newest["applied_count"], newest["status"], newest["session_channel"]) == (
        1,
        "approved",
        "discord",
    )
    assert memory.detect_agent_type("debug it") == "CoderAgent"


def test_the_review_functions(cli, project):
    rule = cli.propose("Use uv", "--agent", "qa")
    assert [record["id"] for record in memory.correction_list(status="pending", agent_id="qa")] == [rule]
    assert memory.correction_update(rule, "rejected", "one-off")["rejection_reason"] == "one-off"
    assert memory.correction_stats()["rejected"] == 1
    with pytest.raises(memory.NotFoundError):
        memory.correction_update("nope", "approved")
    with pytest.raises(memory.InvalidInputError):
        memory.correction_update(rule, "expired")
    with pytest.raises(memory.InvalidInputError):
        memory.log_correction("a", "", None)


def test_memory_store_writes_lessons_and_preferences(workspace, project, home):
    assert memory.memory_store("Staging is MySQL")["applied_to"] == str(project / "CLAUDE.md")
    assert memory.memory_store("Be brief", "preference")["project"] is None
    assert "Be brief" in (home / ".claude/CLAUDE.md").read_text()


def test_the_order_in_which_a_workspace_is_chosen(home, tmp_path):
    environ = {}

    def chosen(flag=None):
        return locate.find_workspace(environ, str(home), str(home), flag).root

    assert chosen() == str(home / ".correction-memory")
    (home / ".openclaw/workspace").mkdir(parents=True)
    assert chosen() == str(home / ".openclaw/workspace")
    for variable in ("OPENCLAW_WORKSPACE_DIR", "OPENCLAW_WORKSPACE"):
        environ[variable] = str(tmp_path / variable)
        assert chosen() == environ[variable]
    locate.record_workspace(str(home), str(tmp_path / "recorded"))
    assert chosen() == str(tmp_path / "recorded")
    environ["CORRECTION_MEMORY_WORKSPACE"] = "~/own"
    assert (chosen(), chosen("flag")) == (str(home / "own"), str(home / "flag"))


def test_the_first_write_records_a_workspace_that_was_not_chosen_explicitly(home, tmp_path, monkeypatch):
    memory.log_correction("a", "", "Use uv", tmp_path / "explicit")
    monkeypatch.setenv("OPENCLAW_WORKSPACE", str(tmp_path / "claw"))
    memory.correction_stats()
    assert locate.recorded_workspace(str(home)) is None
    memory.log_correction("a", "", "Use uv")
    assert locate.recorded_workspace(str(home)) == str(tmp_path / "claw")
