def read(hooks, name, **fields):
    given = {"file_path": str(hooks.project / name)}
    return hooks.fire("PreToolUse.Bash", tool_name="Read", tool_input=given, **fields).context


def test_it_comes_once_an_agent_with_its_first_file_and_again_after_compaction(hooks, cli):
    rule = cli.log("Validate input", "global", "--paths", "src/api/**")
    assert hooks.start() == hooks.spawn() == {} and read(hooks, "src/web/a.py") == ""
    assert "Validate input (only for files matching src/api/**)" in cli("preamble", "main").out
    for agent in ({}, {"agent_id": "a1", "agent_type": "Explore"}):
        assert "Validate input" in read(hooks, "src/api/a.py", **agent)
        assert read(hooks, "src/api/b.py", **agent) == ""
    hooks.start("compact")
    assert "Validate input" in hooks.bash("cd src && echo x > api/new.py").context
    cli("forget", rule)
    assert 'Stop applying them:\n\n- "Validate input"' in hooks.type("go on").context


def test_it_is_not_doubled_when_the_host_loads_it_from_its_rules_folder(hooks, cli, project):
    cli("apply", cli.log("Validate input", "global", "--project", "--paths", "src/api/**"))
    assert "Validate input" in next((project / ".claude/rules").iterdir()).read_text()
    assert read(hooks, "src/api/a.py") == ""
    assert "Validate input" in hooks.other("second").bash("echo x > src/api/new.py").context
