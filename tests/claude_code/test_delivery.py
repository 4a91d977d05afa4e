import pytest

from tests.support.seeding import make_repository, tracker_line, write_rules, write_settings

HEADER = "## Corrections from Previous Sessions"


def test_a_spawn_echoes_its_whole_input_and_grants_nothing(hooks, cli):
    cli.log("Use uv")
    given = hooks.payload("PreToolUse.Agent-nested")["tool_input"]
    expected = {**given, "prompt": cli("preamble", "Plan").out + "\n\n---\n\n" + given["prompt"]}
    assert hooks.fire("PreToolUse.Agent-nested") == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": expected}
    }


def test_who_gets_which_rules(hooks, cli, workspace):
    write_settings(workspace, '[agent_names]\nexplore = "Scout"')
    agents = ["global", "main", "general", "Explore", "Scout", "CoderAgent", "AuthorAgent"]
    for agent in agents:
        cli.log(f"Rule for [{agent}]", agent)

    def got(text):
        return [agent for agent in agents if f"[{agent}]" in text]

    assert got(hooks.spawn("Debug it").task) == ["global", "Explore", "Scout", "CoderAgent"]
    assert got(hooks.spawn("Look around", "main").task) == ["global", "general"]
    assert got(hooks.start().context) == ["global", "main"]


def test_a_project_rule_stays_in_its_project(hooks, cli, project, tmp_path):
    cli.log("Use uv", "global", "--project")
    (project / "src").mkdir()
    assert "Use uv" in hooks.spawn(cwd=str(project / "src")).task
    assert hooks.other("other", make_repository(tmp_path / "other/api")).spawn() == {}


def test_subagent_start_covers_only_what_the_rewrite_missed(hooks, cli):
    cli.log("Use uv")
    for spawn in ("one", "two"):
        assert hooks.spawn(tool_use_id=spawn).task.startswith(HEADER)
    assert [hooks.fire("SubagentStart", agent_id=agent) for agent in "ab"] == [{}, {}]
    assert hooks.fire("SubagentStart", agent_id="forked-skill").context.startswith(HEADER)
    assert hooks.fire("SubagentStart", agent_id="a") == {}  # Resumed.


def test_a_refused_spawn_does_not_silence_the_next_subagent(hooks, cli):
    cli.log("Use uv")
    hooks.spawn(tool_use_id="refused")
    call = {"tool_name": "Agent", "tool_use_id": "refused", "tool_response": "denied"}
    hooks.fire("PostToolBatch.user-rejection", tool_calls=[call])
    assert "Use uv" in hooks.fire("SubagentStart").context


def test_the_context_route_alone_still_knows_the_tasks_type(hooks, cli, workspace):
    write_settings(workspace, 'subagent_route = "context"')
    cli.log("Use uv", "CoderAgent")
    assert hooks.spawn("Debug it") == {}
    assert hooks.fire("SubagentStart").context == cli("preamble", "CoderAgent").out


def test_a_task_that_has_the_preamble_gets_no_second(hooks, cli):
    cli.log("Use uv")
    assert hooks.spawn(hooks.spawn().task) == {}
    assert "Use uv" in hooks.spawn(f"Grep for {HEADER} in the docs").task


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "compact"])
def test_the_main_agent_is_briefed_whenever_its_context_starts(hooks, cli, source):
    cli.log("Use uv")
    hooks.start()
    assert hooks.start(source).context == cli("preamble", "main").out != ""
    assert hooks.type("list the files") == {}


def test_the_main_agent_hears_of_changes_once(hooks, cli):
    old, _ = cli.log("Use tabs"), cli.log("Sign commits")
    hooks.start()
    cli.log("Use uv")
    cli("forget", old)
    added, withdrawn = hooks.type("list the files").context.split("## Corrections Withdrawn")
    assert "Use uv" in added and "Use tabs" in withdrawn and "Sign commits" not in added + withdrawn
    assert hooks.type("list the files") == {}


def test_a_resumed_session_hears_what_was_withdrawn(hooks, cli):
    rule = cli.log("Use tabs")
    hooks.start()
    cli("forget", rule)
    assert "Withdrawn" in hooks.start("resume").context


def test_a_rule_that_did_not_fit_comes_once_with_the_prompt_that_it_bears_on(hooks, workspace):
    filler = "".join(tracker_line(f"Keep widget {number} tidy and small") for number in range(400))
    write_rules(workspace, "global", tracker_line("Every database migration needs a down step", 9) + filler)
    assert "migration" not in hooks.start().context
    assert hooks.type("what time is it") == {}
    assert "down step" in hooks.type("write a database migration for nicknames").context
    assert hooks.type("write a database migration for emails") == {}


def test_an_unreviewed_capture_holds_for_its_own_session_until_rejected(hooks, cli):
    hooks.type("Never use eval")
    for text in (hooks.spawn().task, hooks.start("compact").context):
        assert "(unreviewed)" in text and '"never use eval"' in text.lower()
    assert hooks.other("other").spawn() == {} and not hooks.other("other").start().context
    cli("reject", cli.records()[0]["id"])
    assert hooks.spawn() == {}


def test_an_applied_rule_is_withheld_only_from_agents_that_load_its_line(hooks, cli, project):
    cli("apply", cli.propose("Use uv"))
    assert hooks.spawn(agent="general-purpose") == {} and hooks.start() == {}
    assert "Use uv" in hooks.spawn(agent="Explore").task and "Use uv" in hooks.spawn(agent="Plan").task
    (project / "CLAUDE.md").write_text("Rewritten.\n")
    assert "Use uv" in hooks.spawn(agent="general-purpose").task and "Use uv" in hooks.start().context


def test_an_applied_rule_that_was_reworded_by_hand_is_sent(hooks, cli, workspace):
    cli("apply", cli.propose("Use uv for @scoped <packages>"))
    assert hooks.start() == {}
    rules = workspace / "memory/corrections/global.jsonl"
    rules.write_text(rules.read_text().replace("Use uv", "Use poetry"))
    assert "Use poetry" in hooks.start().context


def test_a_rule_applied_during_a_session_is_sent_since_the_file_was_read_before(hooks, cli):
    hooks.start()
    cli("apply", cli.propose("Use uv"))
    assert "Use uv" in hooks.type("list the files").context
    assert "Use uv" in hooks.spawn(agent="general-purpose").task


def test_the_reminder_counts_reviews_and_names_lapsing_rules(hooks, cli, workspace):
    write_rules(workspace, "global", tracker_line("Fresh", 10))
    assert hooks.start().message == ""
    write_rules(workspace, "a", tracker_line("Soon gone", 28) + tracker_line("Just gone", 32))
    cli.propose("Waiting")
    assert hooks.start().message == (
        'correction-memory: 1 correction waiting for review. About to lapse: "Soon gone". '
        'Just lapsed: "Just gone". Run /reflect.'
    )
    assert hooks.start("compact").message == ""


def test_the_main_agent_hears_when_a_rule_is_given_to_another_agent(hooks, cli):
    rule = cli.log("Use uv")
    hooks.start()
    cli("approve", rule, "--agent", "qa")
    assert 'Stop applying them:\n\n- "Use uv"' in hooks.type("go on").context


def test_a_nested_spawn_is_not_given_unreviewed_words_twice(hooks):
    hooks.type("Never use eval")
    assert hooks.spawn(hooks.spawn().task) == {}


def test_another_repository_at_the_same_path_gets_none_of_the_rules(hooks, cli, project):
    config = project / ".git/config"
    config.write_text('[remote "origin"]\nurl = git@example.com:me/api.git\n')
    cli.log("Use uv", "global", "--project")
    for remote, gets_it in (("my-team/api", True), ("me/web", False)):
        config.write_text(f'[remote "origin"]\nurl = git@example.com:{remote}.git\n')
        assert ("Use uv" in hooks.spawn().task) == gets_it


def test_rules_left_behind_by_a_renamed_remote_are_named_once_with_the_cure(hooks, cli, project):
    config = project / ".git/config"
    config.write_text('[remote "origin"]\nurl = git@example.com:me/shop.git\n')
    cli.log("Use uv", "global", "--project")
    config.write_text('[remote "origin"]\nurl = git@example.com:me/storefront.git\n')
    cure = hooks.start().message.rpartition("correction-memory ")[2]
    assert hooks.other("second").start() == {}
    cli(*cure.split())
    assert "Use uv" in hooks.spawn().task


@pytest.mark.parametrize("mode", ["auto", "plan", "next-mode"])
def test_where_a_changed_call_may_be_refused_the_rules_follow_the_task(hooks, cli, mode):
    cli.log("Use uv", "CoderAgent")
    assert hooks.spawn("Debug it", permission_mode=mode) == {}
    assert hooks.fire("SubagentStart").context.count("Use uv") == 1
    carried = cli("preamble", "CoderAgent").out + "\n\n---\n\nDebug it"
    assert hooks.spawn(carried, permission_mode=mode) == {}
    assert hooks.fire("SubagentStart", agent_id="second") == {}


def test_subagents_that_cannot_be_told_apart_get_each_types_rules_marked(hooks, cli):
    cli.log("Use uv", "CoderAgent")
    cli.log("Short words", "AuthorAgent")
    for task in ("Debug it", "Write a chapter"):
        hooks.spawn(task, permission_mode="auto", tool_use_id=task)
    for agent in "ab":
        text = hooks.fire("SubagentStart", agent_id=agent).context
        assert "Use uv (only if yours is a CoderAgent task)" in text and "Short words (only if" in text
    hooks.spawn("Debug it", permission_mode="auto", tool_use_id="alone")
    assert hooks.fire("SubagentStart", agent_id="c").context == cli("preamble", "CoderAgent").out


def test_a_background_subagent_that_starts_after_its_call_returned_gets_no_second_copy(hooks, cli):
    cli.log("Use uv")
    hooks.spawn(tool_use_id="slow")
    call = {"tool_name": "Agent", "tool_use_id": "slow", "tool_response": "Launched.\nagentId: a1"}
    hooks.fire("PostToolBatch.user-rejection", tool_calls=[call])
    assert hooks.fire("SubagentStart") == {}


def test_a_forked_skill_and_a_preview_get_general_rules_as_a_spawn_does(hooks, cli):
    cli.log("Be brief", "general")
    cli.log("Cite lines", "Explore")
    text = hooks.fire("SubagentStart").context
    assert "Be brief" in text and "logged for Explore." in text and text == cli("preamble", "Explore").out
    assert hooks.spawn().task.startswith(text) and cli("preamble", "CoderAgent").out == ""


def test_an_applied_rule_is_sent_where_its_file_may_not_be_loaded(hooks, cli, project):
    cli("apply", cli.propose("Use uv"))
    (project / ".claude").mkdir(exist_ok=True)
    (project / ".claude/settings.json").write_text('{"claudeMdExcludes": ["**/CLAUDE.md"]}')
    assert "Use uv" in hooks.start().context
    (project / ".claude/settings.json").unlink()
    assert hooks.start() == {} and "Use uv" in hooks.spawn(agent="a-plugin:reviewer").task
    (project / "CLAUDE.md").write_text((project / "CLAUDE.md").read_text(), encoding="utf-16")
    assert "Use uv" in hooks.start().context


def test_what_a_rewound_prompt_carried_comes_again(hooks, cli, tmp_path):
    transcript = tmp_path / "transcript.jsonl"

    def turn(name, after):
        reply = hooks.fire(
            "UserPromptSubmit.typed", prompt="go", prompt_id=name, transcript_path=str(transcript)
        )
        with transcript.open("a") as file:
            file.write(f'{{"parentUuid":"{after}-end","promptId":"{name}","type":"user","uuid":"{name}"}}\n')
            file.write(f'{{"parentUuid":"{name}","type":"assistant","uuid":"{name}-end"}}\n')
        return reply.context

    old, _ = cli.log("Use tabs"), cli.log("Sign commits")
    hooks.start()
    turn("one", "start")
    cli.log("Use uv")
    cli("forget", old)
    news = turn("two", "one")
    assert "Use uv" in news and "Use tabs" in news and "Sign commits" not in news
    assert [turn("three", "two"), turn("four", "three"), turn("again", "one")] == ["", "", ""]
    assert [turn("five", "again"), turn("six", "five")] == [news, ""]


def test_a_fork_hears_only_what_was_withdrawn_in_its_project(hooks, cli, tmp_path):
    rule = cli.log("Use tabs")
    hooks.start()
    cli("forget", rule)
    assert '- "Use tabs"' in hooks.other("copy").fire("SessionStart.resume", source="fork").context
    elsewhere = hooks.other("far", make_repository(tmp_path / "web"))
    assert elsewhere.fire("SessionStart.resume", source="fork") == {}


def test_every_one_of_many_withdrawals_is_named(hooks, workspace):
    write_rules(workspace, "global", "".join(tracker_line(f"Keep widget {n} small") for n in range(30)))
    hooks.start()
    write_rules(workspace, "global", "")
    assert [hooks.type("go on").context.count("Keep widget") for _ in range(3)] == [20, 10, 0]


def test_the_reminder_is_quiet_about_rules_that_never_lapse(hooks, workspace):
    kept = (tracker_line(f"Kept {days}", days).replace("{", '{"kept": true, ', 1) for days in (28, 32, 400))
    write_rules(workspace, "global", "".join(kept))
    reply = hooks.start()
    assert reply.context.count("Kept") == 3 and reply.message == ""
