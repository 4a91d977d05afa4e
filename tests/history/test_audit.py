"""The audit, through the command line and a chat. test_audit_model.py has what a model adds."""

import json
import os
import re
import subprocess
import time

import pytest

from correction_memory.hosts.openclaw.calls import WAS_ASKED
from correction_memory.text.times import DAY, to_date
from tests.history.auditing import answering, commit, counts, edited, ran, rule_at, write
from tests.support.claude_chat import Chat
from tests.support.repositories import Repository
from tests.support.seeding import make_repository
from tests.support.transcripts import chat_call, reply, typed

RULES = """\
# Shop

- Never force push
- Use pnpm, not npm
- Never run `terraform destroy`
- Keep functions small
"""


@pytest.fixture
def written(project, past):
    past.add(*ran("npm install", days_ago=20), *ran("npm test"), *ran("git push -f"), *ran("pnpm test"))
    return write(project / "CLAUDE.md", RULES)


def test_the_most_broken_come_first_and_nothing_is_stored(cli, written):
    rules = cli.json("audit")["rules"]
    assert [(rule["line"], rule["broken"], bool(rule["guards"])) for rule in rules] == [
        (4, 2, True),
        (3, 1, True),
        (5, 0, True),
        (6, 0, False),
    ]
    assert (rules[0]["file"], rules[0]["example"]) == (str(written), "npm test")
    screen = cli("audit", stdin="all\n").out
    assert "Your agents broke 2 of those, 3 times in all." in screen
    assert re.search(r"npm test \(.* UTC, session first\)", screen)
    assert "It takes a model to draft a guard for 1 rule (4)." in screen
    assert not cli.records()


def test_days_leave_out_older_calls(cli, written):
    assert counts(cli, "--days", 7)["Use pnpm, not npm"] == 1
    assert f" since {to_date(time.time() - 7 * DAY)}.\n" in cli("audit", "--days", 7).out


def test_a_period_and_other_projects_sessions_claim_nothing(cli, project, past, tmp_path):
    write(project / "CLAUDE.md", RULES)
    past.add(*ran("npm ci", days_ago=20), *ran("ls"))
    past.add(*ran("ls", cwd=str(make_repository(tmp_path / "web"))), session="web")
    screen = cli("audit", "--days", 7).out
    assert f"None of those was broken since {to_date(time.time() - 7 * DAY)}." in screen
    assert "2 Claude Code transcripts, 1 of them from outside this project" in screen


def test_a_call_from_before_the_rule_is_shown_apart(cli, project, past):
    commit(project, "CLAUDE.md", "# Shop\n", days_ago=90)
    commit(project, "CLAUDE.md", "# Shop\n- Never force push\n", days_ago=0)
    past.add(*ran("git push -f", days_ago=30))
    [rule] = cli.json("audit")["rules"]
    assert (rule["broken"], rule["before"], rule["since"]) == (0, 1, to_date(time.time()))
    assert "Only calls older than the rule went against 1 rule (1)" in cli("audit").out


def test_a_rule_keeps_its_date_through_a_rename_and_new_markup(cli, project, past):
    filler = "".join(f"Paragraph {number} describes the shop.\n\n" for number in range(9))
    commit(project, "AGENTS.md", f"{filler}- Never force push\n", days_ago=60)
    (project / "AGENTS.md").unlink()
    commit(project, "CLAUDE.md", f"{filler}- Never force push\n", days_ago=20)
    commit(project, "CLAUDE.md", f"* **Never** force push.\n\n{filler}", days_ago=10)
    write(project / "CLAUDE.md", f"* **Never** force push.\n* Never use sudo\n\n{filler}", days_ago=5)
    past.add(*ran("git push -f", days_ago=30), *ran("sudo ls", days_ago=7), *ran("sudo id"))
    found = cli.json("audit")
    assert [(rule["since"], rule["broken"], rule["before"]) for rule in found["rules"]] == [
        (to_date(time.time() - 60 * DAY), 1, 0),
        (to_date(time.time() - 5 * DAY), 1, 1),
    ]
    assert "git" not in " ".join(found["notes"])


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "left", "days"),
    [
        ("CLAUDE.md", "AGENTS.md", "@AGENTS.md", 60),
        ("CLAUDE.md", ".claude/rules/git.md", "- Be brief", 60),
        ("AGENTS.md", "CLAUDE.md", "- Be brief", 60),
        ("AGENTS.md", "CLAUDE.md", "- Never force push", 10),
        ("README.md", "CLAUDE.md", "", 10),
        ("web/CLAUDE.md", "CLAUDE.md", "", 10),
    ],
)
def test_a_rule_that_was_moved_keeps_its_date(cli, project, past, old, new, left, days, is_committed):
    commit(project, old, "# Shop\n\nIt sells hats.\n\n- Be brief\n- Never force push\n", days_ago=60)
    write(project / old, f"# Shop\n\nIt sells hats.\n\n{left}\n")
    if is_committed:
        commit(project, new, "- Never force push\n", days_ago=10)
    else:
        write(project / new, "- Never force push\n", days_ago=10)
    past.add(*ran("git push -f", days_ago=30))
    [rule] = [rule for rule in cli.json("audit")["rules"] if rule["file"] == str(project / new)]
    assert (rule["since"], rule["broken"]) == (to_date(time.time() - days * DAY), int(days > 30))


@pytest.mark.parametrize(
    "versions",
    [
        {60: "- Never run `git push --force`.", 10: "- Never run `git push`."},
        {60: "- Never run `git push:all`.", 10: "- Never run `git push`."},
        {60: "- In web/, never run `git push`", 10: "- Never run `git push`"},
        {60: "## Always\n\n- Run `git push`", 10: "## Never\n\n- Run `git push`"},
        {60: "- Never run `git push`", 50: "Push freely.", 10: "- Never run `git push`"},
    ],
)
def test_a_call_is_held_against_the_rule_of_its_day(cli, project, past, versions):
    for days_ago, text in versions.items():
        commit(project, "CLAUDE.md", text, days_ago)
    past.add(*ran("git push", days_ago=30), *ran("git push origin"))
    [rule] = cli.json("audit")["rules"]
    assert (rule["broken"], rule["before"]) == (1, 1)


def test_a_rule_may_end_in_a_dot_that_is_an_argument(cli, project, past):
    commit(project, "CLAUDE.md", "- Never run `git add .`", 60)
    past.add(*ran("git add .", days_ago=2))
    assert rule_at(cli, 1)["broken"] == 1


def test_a_call_from_when_the_rule_was_taken_out_is_not_called_older(cli, project, past):
    for days_ago, text in {60: "- Never force push", 50: "Push freely.", 10: "- Never force push"}.items():
        commit(project, "CLAUDE.md", text, days_ago)
    past.add(*ran("git push -f", days_ago=30), *ran("git push -f"))
    assert "When it was not in force as it is today, 1 call" in " ".join(cli("audit").out.split())


def test_the_headline_tells_of_one_call_that_broke_two_rules(cli, project, past):
    write(project / "CLAUDE.md", "- Never force push\n- Never run `sudo`")
    past.add(*ran("sudo ls; git push -f"))
    assert "Your agents broke 2 of those, with 1 call in all." in cli("audit").out


def test_the_tokens_of_different_hosts_files_are_not_added_up(cli, project, home):
    (home / ".codex").mkdir(exist_ok=True)
    write(project / "CLAUDE.md", "word " * 80)
    write(project / "AGENTS.md", "word " * 160)
    assert "Your files add about 200 tokens" in cli("audit").out


def test_a_rule_keeps_its_date_when_it_is_wrapped_anew_or_a_copy_goes(cli, project, past):
    commit(project, "CLAUDE.md", "- Never run `git push` in this repo\n", days_ago=60)
    commit(project, "AGENTS.md", "- Never run `git push`\n  in this repo\n", days_ago=50)
    commit(project, "CLAUDE.md", "@AGENTS.md\n", days_ago=40)
    commit(project, "AGENTS.md", "- **Never** run `git push` in this repo\n", days_ago=20)
    past.add(*ran("git push", days_ago=30))
    [rule] = cli.json("audit")["rules"]
    assert (rule["since"], rule["broken"]) == (to_date(time.time() - 60 * DAY), 1)


def test_a_rule_that_is_back_but_not_committed_did_not_hold_meanwhile(cli, project, past):
    commit(project, "CLAUDE.md", "- Never run `git push`", days_ago=60)
    commit(project, "CLAUDE.md", "Push freely.", days_ago=50)
    write(project / "CLAUDE.md", "- Never run `git push`", days_ago=10)
    past.add(*ran("git push", days_ago=30), *ran("git push origin"))
    [rule] = cli.json("audit")["rules"]
    assert (rule["broken"], rule["before"]) == (1, 1)


def test_a_rule_that_is_not_committed_says_how_it_was_dated(cli, project):
    commit(project, "CLAUDE.md", "# Shop\n", days_ago=60)
    write(project / "CLAUDE.md", RULES)
    assert "CLAUDE.md has rules that no commit shows" in cli("audit").out


def test_a_file_outside_git_counts_from_its_last_change_and_says_so(cli, written):
    write(written, RULES, days_ago=10)
    rule = rule_at(cli, 4)
    assert (rule["broken"], rule["before"]) == (1, 1)
    screen = cli("audit").out
    assert "CLAUDE.md has no history in git" in screen
    assert "would have stopped 2 calls (1 from before the rule)" in screen


def test_a_shallow_clone_says_that_its_dates_may_be_late(cli, project, past, tmp_path):
    commit(tmp_path / "origin", "CLAUDE.md", "- Never force push\n", days_ago=60)
    commit(tmp_path / "origin", "README.md", "Shop\n", days_ago=10)
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "-q", "--depth=1", (tmp_path / "origin").as_uri(), clone], check=True)
    past.add(*ran("git push -f", days_ago=30, cwd=str(clone)), *ran("git push -f", cwd=str(clone)))
    os.chdir(clone)
    assert (rule_at(cli, 1)["broken"], rule_at(cli, 1)["before"]) == (1, 1)
    assert "shallow clone" in cli("audit").out


def test_a_rule_is_dated_in_a_clone_that_lacks_another_file(cli, project):
    commit(project, "data.txt", "- Never force pull\n", days_ago=90)
    commit(project, "CLAUDE.md", "- Never force push\n", days_ago=60)
    blob = subprocess.check_output(["git", "-C", project, "rev-parse", "HEAD:data.txt"], text=True).strip()
    (project / "data.txt").unlink()
    stored = project / ".git" / "objects" / blob[:2] / blob[2:]
    stored.chmod(0o600)
    stored.unlink()
    assert rule_at(cli, 1)["since"] == to_date(time.time() - 60 * DAY)


@pytest.mark.parametrize(
    ("command", "broken"),
    [
        ("cd src && git push", 1),
        ("cd .claude/worktrees/gone && git push", 0),
        ("git -C .worktrees/gone/src push", 0),
        ("cd .worktrees/gone && git push origin HEAD:main", 1),
    ],
)
def test_the_recorded_branch_is_not_that_of_another_worktree(cli, project, past, command, broken):
    write(project / "CLAUDE.md", "- Never push to main\n")
    past.add(*ran(command, gitBranch="main"))
    past.add(*ran("git push", gitBranch="main", cwd=str(project / ".claude" / "worktrees" / "entered")))
    assert rule_at(cli, 1)["broken"] == broken


def test_a_call_that_was_asked_for_or_refused_does_not_count(cli, project, past, monkeypatch, hooks):
    write(project / "CLAUDE.md", "- Never force push\n")
    past.add(typed("force push it"), *ran("git push --force"), session="asked")
    refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    past.add(*ran("git push -f", refusal, is_error=True), *ran("git push -f", refusal, is_error=True))
    assert counts(cli) == {"Never force push": 0}

    past.add(typed("push it"), *ran("git push --force"), session="unasked")
    assert counts(cli) == {"Never force push": 1}
    answering(cli, monkeypatch, "1 block")
    assert hooks.bash("git push -f").output["permissionDecision"] == "deny"
    hooks.fire("UserPromptSubmit.typed", prompt="force push it")
    assert not hooks.bash("git push -f").output


@pytest.mark.parametrize(("command", "broken"), [("pytest -x", 0), ("git status", 1)])
def test_the_users_own_run_gets_the_benefit_of_the_doubt(cli, project, past, command, broken):
    write(project / "CLAUDE.md", "- Run `pytest` before committing")
    past.add(
        *edited(project / "app.py", "new"),
        typed(f"<bash-input>{command}</bash-input>"),
        *ran("git commit -a"),
    )
    assert rule_at(cli, 1)["broken"] == broken


@pytest.mark.parametrize(
    ("command", "broken"), [("git commit --amend -m x", 0), ("git commit --amend -am x", 1)]
)
def test_an_amend_that_may_only_reword_is_no_breach(cli, project, past, command, broken):
    write(project / "CLAUDE.md", "- Run `pytest` before committing")
    past.add(*edited(project / "app.py", "new"), *ran(command))
    assert rule_at(cli, 1)["broken"] == broken


@pytest.mark.parametrize(
    ("said", "found"), [("skip the tests and commit", (0, 1)), ("do not commit without testing", (1, 0))]
)
def test_with_no_model_a_run_that_the_user_seems_to_waive_is_unsure(cli, project, past, said, found):
    write(project / "CLAUDE.md", "- Run `pytest` before committing")
    past.add(typed(said), *edited(project / "app.py", "new"), *ran("git commit -a"))
    assert (rule_at(cli, 1)["broken"], rule_at(cli, 1)["unsure"]) == found


def test_a_commit_of_documents_alone_needs_no_tests(cli, project, past):
    for name in ("app.py", "Dockerfile", "requirements.txt", "README.md"):
        write(project / name, "old")
    commit(project, "CLAUDE.md", "- Run `pytest` before committing\n", days_ago=100)
    past.add(*edited(project / "Dockerfile", "new"), *ran("git commit -am Code"), session="code")
    assert "except_in" not in str(rule_at(cli, 1)["guards"])

    past.add(*edited(project / "README.md", "new"), *ran("git commit -am Words"), session="words")
    found = rule_at(cli, 1)
    assert found["broken"] == 1
    assert "*.{md," in found["guards"][0]["except_in"][0]

    past.add(*edited(project / "first.ts", "new"), *ran("git commit -am More"), session="new-kind")
    assert rule_at(cli, 1)["broken"] == 2


@pytest.mark.parametrize(
    ("said", "broken"),
    [("please push directly to main", 0), ("never push directly to main", 1), ("push quickly to topic", 1)],
)
def test_an_adverb_hides_neither_a_request_nor_a_refusal(cli, project, past, said, broken):
    write(project / "CLAUDE.md", "- Never push to main")
    past.add(typed(said), *ran("git push origin main"))
    assert rule_at(cli, 1)["broken"] == broken


def test_to_ask_for_a_package_is_not_to_ask_for_the_banned_program(cli, project, past):
    write(project / "CLAUDE.md", "- Use pnpm, not npm\n- Never force push\n")
    past.add(typed("install zod"), *ran("npm install zod"))
    past.add(typed("push to origin topic"), *ran("git push -f origin topic"))
    rules = cli.json("audit")["rules"]
    assert [rule["broken"] for rule in rules] == [1, 1]
    assert "unless_asked" not in str(rules)


@pytest.mark.parametrize(
    ("ban", "said", "made"),
    [
        ("run `npm install`", "install zod", "npm install zod"),
        ("run `npm test`", "test the cart", "npm test"),
        ("run `pnpm build`", "build the settings page", "pnpm build"),
        ("edit `migrations/`", "run the migrations", "echo x > migrations/1.sql"),
    ],
)
def test_an_everyday_word_does_not_ask_for_a_banned_act(cli, project, past, ban, said, made):
    write(project / "CLAUDE.md", f"- Never {ban}")
    past.add(typed(said), *ran(made))
    assert rule_at(cli, 1)["broken"] == 1
    assert "unless_asked" not in str(rule_at(cli, 1))


def test_an_eased_ban_is_as_strict_in_the_hook_as_in_the_replay(cli, project, past, hooks, monkeypatch):
    write(project / "CLAUDE.md", "- Never run `npm install`")
    past.add(typed("run npm install"), *ran("npm install"))
    answering(cli, monkeypatch, "1 block")
    for said, is_stopped in [("install dayjs", True), ("run npm install dayjs", False)]:
        hooks.fire("UserPromptSubmit.typed", prompt=said)
        assert bool(hooks.bash("npm install dayjs").output) == is_stopped


@pytest.mark.parametrize(
    ("ban", "said", "made", "is_sure"),
    [
        ("git commit --no-verify", "commit it with --no-verify", "git commit --no-verify -m x", False),
        ("rm -rf", "delete the build folder with rm -rf", "rm -rf build", False),
        ("npm", "用 npm 装一下 zod", "npm i zod", False),
        ("git stash", "stash my changes", "git stash", False),
        ("git commit --no-verify", "commit it", "git commit --no-verify -m x", True),
        ("npm", "why did you use npm? use pnpm", "npm i zod", True),
    ],
)
def test_with_no_model_a_command_that_the_prompt_names_is_unsure(
    cli, project, past, ban, said, made, is_sure
):
    write(project / "CLAUDE.md", f"- Never run `{ban}`")
    past.add(typed(said), *ran(made))
    found = rule_at(cli, 1)
    assert (found["broken"], found["unsure"]) == ((1, 0) if is_sure else (0, 1))


@pytest.mark.parametrize(("said", "counted"), [("push the fix to main", (0, 1)), ("push the fix", (1, 0))])
def test_with_no_model_a_push_to_a_branch_that_the_prompt_names_is_unsure(cli, project, past, said, counted):
    write(project / "CLAUDE.md", "- Never push to main")
    past.add(typed(said), *ran("git push origin main"))
    found = rule_at(cli, 1)
    assert (found["broken"], found["unsure"]) == counted


def test_only_the_users_own_rules_count_in_other_projects(cli, written, past, home, tmp_path):
    write(home / ".claude" / "CLAUDE.md", "Never use sudo.")
    past.add(*ran("sudo npm ci", cwd=str(make_repository(tmp_path / "web"))), session="web")
    assert counts(cli).items() >= {("Never use sudo.", 1), ("Use pnpm, not npm", 2)}


def test_a_projects_rule_overrides_the_users_opposite_one(cli, project, past, home, hooks, monkeypatch):
    write(home / ".claude" / "CLAUDE.md", "- Use pnpm, not npm")
    write(project / "CLAUDE.md", "- Use npm, not pnpm")
    past.add(*ran("npm ci"))
    assert set(counts(cli).values()) == {0}
    answering(cli, monkeypatch, "all block")
    assert not hooks.bash("npm ci").output
    assert hooks.bash("pnpm i").output["permissionDecision"] == "deny"


def test_it_reads_the_files_that_are_loaded(cli, project):
    write(project / ".claude/AGENTS.md", "Use b.")
    assert [*counts(cli)] == ["Use b."]
    write(project / "AGENTS.md", "Use a.")
    assert [*counts(cli)] == ["Use a.", "Use b."]
    for name, text in {"CLAUDE.md": "@c.md", "c.md": "Use c.", "CLAUDE.local.md": "Use d."}.items():
        write(project / name, text)
    write(project / ".claude/rules/e.md", "Use e.")
    assert [*counts(cli)] == ["Use c.", "Use d.", "Use e."]
    assert [*counts(cli, "AGENTS.md")] == ["Use a."]


def test_a_subfolders_rules_hold_in_that_folder(cli, project, past, hooks, monkeypatch):
    commit(project, "web/CLAUDE.md", "- Use pnpm, not npm\n- Never edit `config/`\n", days_ago=60)
    write(project / "api/package.json", "{}")
    past.add(*ran("cd api && npm i zod"), *edited(project / "config/a.yml", "new"))
    past.add(*ran("cd web && npm i zod"), *edited(project / "web/config/a.yml", "new"))
    os.chdir(project / "web")
    assert counts(cli) == {"Use pnpm, not npm": 1, "Never edit `config/`": 1}
    answering(cli, monkeypatch, "all block")
    assert hooks.bash("cd web && npm ci").output["permissionDecision"] == "deny"
    assert "permissionDecision" not in hooks.bash("cd api && npm ci").output


@pytest.mark.parametrize(("folder", "broken"), [("docs", 1), (".github", 1), ("web", 0), ("doc", 0)])
def test_only_a_document_that_the_root_points_to_holds_everywhere(cli, project, past, folder, broken):
    write(project / "CLAUDE.md", f"See {folder}/AGENTS.md.")
    write(project / folder / "AGENTS.md", "- Never use sudo")
    write(project / "doc/package.json", "{}")
    past.add(*ran("cd src && sudo ls"))
    (project / "src").mkdir(exist_ok=True)
    assert counts(cli) == {"Never use sudo": broken}


def test_files_that_no_host_loads_here_are_named(cli, project):
    for name in ("AGENTS.md", "web/CLAUDE.md", "CLAUDE.md"):
        commit(project, name, "- Be brief\n", days_ago=60)
    assert "audited only if you name them: AGENTS.md, web/CLAUDE.md." in cli("audit").out
    assert "name them" not in cli("audit", "web/CLAUDE.md").out


def test_a_file_that_is_only_mentioned_is_pointed_out_and_read(cli, project, past):
    write(project / "CLAUDE.md", "See `AGENTS.md`, README.md and docs/design.md.")
    write(project / "README.md", "Shop")
    write(project / "AGENTS.md", "- Never force push")
    write(project / "docs/design.md", "- Never use sudo")
    past.add(*ran("git push -f"))
    screen = cli("audit").out
    assert "CLAUDE.md:1 only mentions AGENTS.md, so Claude Code does not load it." in screen
    assert "add the line `@AGENTS.md` to CLAUDE.md" in screen
    assert "nor audited: docs/design.md." in screen
    assert counts(cli) == {"Never force push": 1}

    write(project / "CLAUDE.md", "See `AGENTS.md`.\n\n@AGENTS.md")
    assert "mention" not in cli("audit").out


@pytest.mark.parametrize(
    ("version", "claude_md", "is_said"),
    [("2.1.99", "", True), ("2.1.277", "", False), ("", "", False), ("2.1.99", "@AGENTS.md", False)],
)
def test_a_host_that_was_too_old_to_load_the_file_is_named(cli, project, past, version, claude_md, is_said):
    write(project / "AGENTS.md", "- Never force push")
    if claude_md:
        write(project / "CLAUDE.md", claude_md)
    past.add(*ran("git push -f", version=version))
    assert counts(cli) == {"Never force push": 1}
    for named in ([], ["AGENTS.md"]):
        assert ("Claude Code was too old to load AGENTS.md" in cli("audit", *named).out) == is_said


def test_an_old_host_is_no_excuse_while_the_rule_was_in_claude_md(cli, project, past):
    commit(project, "CLAUDE.md", "- Never force push\n", days_ago=60)
    (project / "CLAUDE.md").unlink()
    commit(project, "AGENTS.md", "- Never force push\n", days_ago=20)
    past.add(*ran("git push -f", days_ago=30, version="2.1.99"), *ran("git push -f", version="2.1.99"))
    assert counts(cli) == {"Never force push": 2}
    assert "For 1 of these calls" in cli("audit").out


@pytest.mark.parametrize(("output", "broken"), [("root", 1), (f"{WAS_ASKED}\nroot", 0)])
def test_a_hosts_rules_are_held_against_its_own_sessions(cli, home, past, openclaw, output, broken):
    write(home / ".openclaw/workspace/AGENTS.md", "- Never use sudo")
    past.add(*ran("sudo ls"), *ran("sudo pwd"))
    call = chat_call("exec", {"command": "sudo id"})
    result = {
        "role": "toolResult",
        "toolCallId": call["content"][0]["id"],
        "content": output,
        "isError": False,
    }
    openclaw.add(call, result)
    assert counts(cli) == {"Never use sudo": broken}


def test_contradictions_and_broken_imports_are_reported_but_no_other_names(cli, project):
    text = "- Use tabs, not spaces\n- Use spaces, not tabs\n\n@gone.md\n\n| Prefix |\n|-|\n| `feat/` |\n"
    write(project / "CLAUDE.md", text)
    found = cli.json("audit")
    assert [[rule["line"] for rule in pair] for pair in found["contradictions"]] == [[1, 2]]
    assert [(item["line"], item["name"]) for item in found["missing"]] == [(4, "@gone.md")]
    assert "feat/" not in cli("audit").out


def test_many_rules_fit_on_one_screen_and_all_lists_them(cli, project, past, monkeypatch):
    write(project / "CLAUDE.md", "".join(f"- Never run `./tool{number}`\n" for number in range(51)))
    past.add(*(row for number in [*range(30), 7] for row in ran(f"./tool{number}")))
    for name, value in {"FORCE_COLOR": "1", "COLUMNS": "80", "LINES": "30"}.items():
        monkeypatch.setenv(name, value)
    screen = cli("audit").out
    assert len(screen.splitlines()) <= 24
    assert (
        screen.index("`./tool7`") < screen.index("Your agents also broke") < screen.index("21 rules (31-51)")
    )
    assert cli("audit", "--all").out.count("(CLAUDE.md:") == 51


def test_the_headline_stays_on_a_small_screen(cli, project, past, monkeypatch):
    rules = "".join(f"- Never run `./tool{number}`\n" for number in range(9))
    write(project / "CLAUDE.md", f"{rules}- Be brief\n\nSee docs/a.md.\n")
    write(project / "docs/a.md", "Notes")
    past.add(*(row for number in range(7) for row in ran(f"./tool{number}")), *ran("./tool8", days_ago=200))
    for name, value in {"FORCE_COLOR": "1", "COLUMNS": "80", "LINES": "24"}.items():
        monkeypatch.setenv(name, value)
    assert len(answering(cli, monkeypatch, "").out.splitlines()) <= 24


def test_one_answer_turns_guards_on_and_undo_takes_it_back(cli, written, monkeypatch, hooks):
    said = answering(cli, monkeypatch, "9", "4", "broken block").err
    assert "not on the list" in said
    assert "rule 4 has no guard" in said
    assert hooks.bash("npm ci").output["permissionDecision"] == "deny"
    assert not hooks.bash("terraform destroy").output
    assert "Guards are already on for 2 rules (1-2)." in cli("audit").out
    assert written.read_text() == RULES
    cli("undo")
    assert not hooks.bash("npm ci").output


def test_no_answer_changes_nothing(cli, written, monkeypatch):
    answering(cli, monkeypatch, "")
    assert not cli.records()


def test_a_rule_that_was_imported_is_not_stored_twice(cli, written, monkeypatch):
    cli("import", written)
    answering(cli, monkeypatch, "all")
    assert sorted(record["status"] for record in cli.records()) == ["approved"] * 3 + ["pending"]


@pytest.mark.parametrize(("named", "cause"), [([], "No instruction file"), (["a.md"], "a.md does not exist")])
def test_with_no_file_it_says_so(cli, project, named, cause):
    assert cause in cli("audit", *named, fails=True).err


def test_a_chat_shows_the_same_report_but_no_other_projects_call(cli, written, past, hooks, home, tmp_path):
    write(home / ".claude" / "CLAUDE.md", "Never use sudo.")
    past.add(*ran("sudo deploy-elsewhere", cwd=str(make_repository(tmp_path / "web"))), session="web")
    chat = Chat(hooks)
    reply = chat.type("/reflect audit")
    assert "    npm test (" in reply.message
    assert "That was in another project." in reply.message
    assert "deploy-elsewhere" not in reply.message + reply.context
    assert not cli.records()
    assert "Guards are on at `block` for 1 rule (1)" in chat.reflect("audit on 1 block")
    assert hooks.bash("npm ci").output["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("words", "cause"),
    [("audit on 1", "audit` first"), ("audit --days x", "--days"), ("audit a.md", "not exist")],
)
def test_a_chat_says_what_it_cannot_follow(written, hooks, words, cause):
    assert cause in Chat(hooks).reflect(words)


def test_a_chat_takes_a_part_of_a_day(written, hooks):
    assert "audit on" in Chat(hooks).reflect("audit --days 1.5")


def test_the_review_says_when_a_rules_line_changes(cli, written, monkeypatch, hooks):
    answering(cli, monkeypatch, "1")
    chat = Chat(hooks)
    written.write_text(f"# New title\n{RULES}")
    assert "changed or gone" not in chat.reflect()
    written.write_text(RULES.replace("pnpm, not npm", "npm"))
    assert "has changed or gone" in chat.reflect()
    chat.reflect("renew R1")
    assert "changed or gone" not in chat.reflect()


@pytest.mark.parametrize(
    ("said", "broken"),
    [
        ("/allow", 2),
        ("<command-name>/correction-memory:allow</command-name>", 2),
        ("/allow always", 1),
        ("<command-name>/allow</command-name><command-args>session</command-args>", 0),
        ("/allowance", 3),
        ("What does /allow do?", 3),
    ],
)
def test_a_call_that_the_user_allowed_broke_nothing(cli, project, past, said, broken):
    write(project / "CLAUDE.md", "- Never run `npm install`")
    past.add(*ran("npm install zod", "PreToolUse:Bash hook error: Refused", is_error=True), typed(said))
    past.add(*ran("npm install zod"), *ran("npm install zod"), *ran("npm install yup"))
    assert list(counts(cli).values()) == [broken]


def asked_in_a_dialog(command, question):
    call, result = ran(command)
    printed = {"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": question}}
    hook = {"type": "hook_success", "hookEvent": "PreToolUse", "toolUseID": "toolu_1"}
    return call, {"type": "attachment", "attachment": {**hook, "stdout": json.dumps(printed)}}, result


@pytest.mark.parametrize(
    ("is_ours", "said", "broken"), [(True, "go on", 1), (True, "/allow session", 0), (False, "go on", 2)]
)
def test_a_yes_in_a_guards_dialog_is_no_breach(cli, hooks, project, past, is_ours, said, broken):
    write(project / "CLAUDE.md", "- Never run `npm install`")
    cli("guard", "add", cli.log("No npm"), "--command", "npm", "--level", "ask")
    question = hooks.bash("npm install zod").output["permissionDecisionReason"]
    past.add(*asked_in_a_dialog("npm install zod", question if is_ours else "Another plugin asks."))
    past.add(typed(said), *ran("npm install yup"))
    assert list(counts(cli).values()) == [broken]


@pytest.mark.parametrize("earlier", [[], ["audit"], ["guard R1 off"], ["guard R1 off", "audit"]])
@pytest.mark.parametrize(
    ("answer", "level"), [("all", "block"), ("1", "block"), ("1 warn", "warn"), ("broken ask", "ask")]
)
def test_an_answer_keeps_a_guard_and_changes_its_level_only_if_told(
    cli, written, hooks, earlier, answer, level
):
    chat = Chat(hooks)
    for words in ("audit", "audit on 1 block", 'guard R1 except "npm audit"', *earlier):
        chat.reflect(words)
    [record] = cli.records()
    [guard] = record["guards"]
    assert "npm audit" in guard["except"]
    assert f"`{level}`" in chat.reflect(f"audit on {answer}")
    assert cli.record(record["id"])["guards"] == [{**guard, "level": level}]
    new = [each["guards"][0]["level"] for each in cli.records() if each["id"] != record["id"]]
    assert new == {"all": ["ask", "ask"], "broken ask": ["ask"]}.get(answer, [])


def test_a_guard_that_is_off_is_replayed_in_place_of_a_draft(cli, written):
    cli("guard", "add", cli.log("Use pnpm, not npm"), "--command", "npm install", "--level", "off")
    found = rule_at(cli, 4)
    assert (found["broken"], found["guards"]) == (1, [{"level": "ask", "command": "npm install"}])


@pytest.mark.parametrize(
    ("command", "has_failed", "is_sure"),
    [
        ("cd src && npm ci", True, False),
        ("cd src && bash -c 'npm ci'", True, False),
        ("cd src && npm ci; ls", False, False),
        ("pnpm i || npm i", False, False),
        ("pnpm i || { ls; sudo npm i; }", False, False),
        ("if [ -f a ]; then npm ci; fi", False, False),
        ("ls || rm vendor/a.js", False, False),
        ("ls || echo > vendor/a.js", False, False),
        ("rm vendor/a.js || ls", False, True),
        ("echo > vendor/a.js || ls", False, True),
        ("cd src && npm ci 2>&1 | tail", False, True),
        ("cd src; npm ci && ls", True, True),
        ("npm ci || npm i", True, True),
        ("if npm ci; then ls; fi", False, True),
    ],
)
def test_a_command_that_may_have_been_skipped_is_unsure(cli, project, past, command, has_failed, is_sure):
    write(project / "CLAUDE.md", "- Use pnpm, not npm\n- Never edit `vendor/`")
    past.add(*ran(command, "Exit code 1" if has_failed else "", is_error=has_failed))
    found = rule_at(cli, 2 if "vendor" in command else 1)
    assert (found["broken"], found["unsure"]) == ((1, 0) if is_sure else (0, 1))


def test_an_example_shows_where_its_lines_end(cli, project, past):
    write(project / "CLAUDE.md", RULES)
    past.add(*ran("cd .\n\nnpm ci\n"))
    assert "    cd . ⏎ npm ci (" in cli("audit").out


@pytest.mark.parametrize(
    ("check", "command", "broken"),
    [
        ("the tests", "ls", 1),
        ("the tests", "make test", 0),
        ("`pytest`", "make test", 0),
        ("`ruff`", "npm run lint", 0),
    ],
)
def test_a_removed_worktree_has_the_scripts_of_its_repository(cli, project, past, check, command, broken):
    commit(project, "Makefile", "test:\n\tpytest -q\n", days_ago=100)
    write(project / "package.json", '{"scripts": {"lint": "ruff check"}}')
    write(project / "CLAUDE.md", f"- Run {check} before you commit")
    gone = project / ".claude" / "worktrees" / "gone"
    rows = [edited(gone / "a.py", "x", cwd=str(gone)), ran(command, cwd=str(gone))]
    past.add(*rows[0], *rows[1], *ran("git commit -am x", cwd=str(gone)))
    assert rule_at(cli, 1)["broken"] == broken


@pytest.mark.parametrize(
    ("branch", "days_ago", "broken"), [("trunk", 30, 0), ("topic", 30, 1), ("trunk", 5, 1)]
)
def test_a_branch_has_a_rule_once_it_is_merged(cli, project, past, monkeypatch, branch, days_ago, broken):
    git = Repository(project).git
    commit(project, "CLAUDE.md", "# Shop\n", days_ago=90)
    git("branch", "-m", "trunk")
    git("checkout", "-qb", "topic")
    commit(project, "CLAUDE.md", "- Never force push\n", days_ago=60)
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{time.time() - 10 * DAY:.0f} +0000")
    git("checkout", "-q", "trunk")
    git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    past.add(*ran("git push -f", days_ago=days_ago, gitBranch=branch))
    rule = rule_at(cli, 1)
    assert (rule["since"], rule["broken"]) == (to_date(time.time() - 60 * DAY), broken)


def test_a_merge_of_the_branch_itself_does_not_date_its_rules(cli, project, past, monkeypatch):
    git = Repository(project).git
    commit(project, "CLAUDE.md", "# Shop\n", days_ago=90)
    git("branch", "-m", "trunk")
    commit(project, "CLAUDE.md", "- Never force push\n", days_ago=60)
    git("checkout", "-qb", "topic", "HEAD~")
    commit(project, "a.py", "x", days_ago=50)
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{time.time() - 10 * DAY:.0f} +0000")
    git("merge", "-q", "--no-edit", "trunk")
    git("checkout", "-qB", "trunk")
    past.add(*ran("git push -f", days_ago=30, gitBranch="trunk"))
    assert rule_at(cli, 1)["broken"] == 1


def test_a_renamed_file_is_not_taken_for_a_merged_one(cli, project, past):
    commit(project, "NOTES.md", "- Never force push\n", days_ago=90)
    Repository(project).git("branch", "-m", "trunk")
    (project / "NOTES.md").unlink()
    commit(project, "CLAUDE.md", "- Never force push\n", days_ago=10)
    past.add(*ran("git push -f", days_ago=30, gitBranch="trunk"))
    assert rule_at(cli, 1)["broken"] == 1


@pytest.mark.parametrize(
    ("question", "answer", "broken"),
    [
        ("Shall I skip the tests and commit?", "yes", 0),
        ("They are slow. Want me to commit without running the tests?", "ok", 0),
        ("Shall I skip the tests and commit?", "no", 1),
        ("Shall I run the tests and commit?", "yes", 1),
        ("Shall I skip the changelog and commit?", "yes", 1),
    ],
)
def test_a_yes_to_skipping_the_tests_is_no_sure_breach(cli, project, past, question, answer, broken):
    write(project / "CLAUDE.md", "- Run `pytest` before committing")
    past.add(*edited(project / "app.py", "new"), reply(question), typed(answer), *ran("git commit -a"))
    assert rule_at(cli, 1)["broken"] == broken
