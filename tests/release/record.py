"""Record a release: install it on a scratch machine, use it, and keep what it wrote and how it answers.

    python -m tests.release.record COMMIT

Run this once for each release. A recording is never edited.
"""

import contextlib
import json
import shlex
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.release import recordings
from tests.release.recordings import BUNDLE, ROOT, STORE
from tests.support import downloads
from tests.support.machine import Machine
from tests.support.seeding import make_repository, tracker_line, write_rules, write_settings

START, DAY = 1772352000.0, 86400
AT_A_GIVEN_TIME = (
    "import runpy, sys, time; now = float(sys.argv[1]); time.time = lambda: now;"
    "del sys.argv[:2]; runpy.run_path(sys.argv[0])"
)
# Every setting, and none at its default.
SETTINGS = """\
capture = {capture}
threshold = 0.45
patterns = ["^house style:"]
ignore_patterns = ["^draft:"]
auto_store = true
sweep = false
pending_days = 10
rule_days = 45
budget = 5000
subagent_route = "context"
mcp_can_approve = true
sync_remote = "{remote}"
listener = false
listener_model = {{ claude = "sonnet" }}
listener_daily_calls = 50
launchers = ["with-env"]
agent_types = {{ Reviewer = ["review", "审查"] }}
agent_names = {{ code-reviewer = "Reviewer" }}
"""
# With the first two in `use`, these have every key of a guard.
GUARDS = {
    "Check before you commit": {"command": "git commit", "first_run": ["make check"], "path": "*.go"},
    "Push only when asked": {"command": "git push", "unless_asked": ["push"]},
    "Never rebase main": {"command": "git rebase", "branch": "main"},
    "Use uv run pytest": {"command": "pytest", "except_via": "uv run"},
    "Leave the browser alone": {"tool": "mcp__playwright__*", "except": ["mcp__playwright__close"]},
    "Write no new Markdown": {"path": "*.md", "new": True},
    "No debugger statements": {"regex": r"\bdebugger\b", "path": "*.js"},
    "Name the region": {"command": "aws", "lacks": "--region"},
    "Do not apologise": {"reply": True, "regex": "(?i)sorry"},
    "Generate after a change of schema": {"path": "*.proto", "then_run": ["buf generate"]},
    "Document each flag": {"path": "flags.go", "then_edit": ["docs/**"]},
}
TEAM_FILE = """\
[rules.yarn]
rule = "Use pnpm, not yarn"
guards = [{command = "yarn", level = "block"}]

[rules.muted]
rule = "Never use curl"
guards = [{command = "curl", level = "block"}]
"""
UNTRUSTED_RULE = """
[rules.untrusted]
rule = "Never use make"
guards = [{command = "make", level = "block"}]
"""
COMMANDS = """
    list --all --json | list --json | list --status pending --json | list --agent CoderAgent --json
    list --target memory --limit 2 --json | stats --json | why {uv} --json | why {applied} --json
    reflect --json | reflect --dedupe --json | guard list --json | guard test 'pip install rich' --json
    guard test ls --json | export | export --all | preamble CoderAgent | doctor --json
    --workspace ../unused detect 'No, use uv instead of pip' --json | --workspace ../unused detect --jsonl
    scan --json | sync --json | undo | why nothing | list --nothing | preamble --task 'Review the importer'
    log CoderAgent 'Used tabs' 'Indent with spaces' --channel cron --json
    log global '' 'Be brief' --project --json
    propose 'Sort the imports' --issue Unsorted --agent CoderAgent --target agent --json
    approve {pending} --everywhere --json | approve {parked} --json | approve --imported --json
    reject {pending} --reason Rare --json | modify {const} 'Use const or let' --json | apply {pending} --json
    pin {const} --json | pin {uv} --off --json | forget {applied} --json | forget {const} --purge --json
    guard add {const} --text 'var ' --path '*.js' --level warn --yes | guard remove {uv}
    import again.jsonl --json | import new.jsonl --agent CoderAgent --json | apply {pending} --dry-run --json
    trust --yes | trust muted --yes | trust --mute yarn | share {const} | audit --json
    approve {pending} --paths 'src/**' --json | guard add {const} --command rm --except 'rm -i' --yes
"""
CALLS = """
    get_corrections('CoderAgent') | get_corrections('AuthorAgent', None, 1) | correction_stats()
    build_correction_preamble('CoderAgent') | build_correction_preamble('写作')
    [detect_agent_type(task) for task in ('Debug it', 'Write a chapter', 'Review it', '构建世界', 'Hello')]
    correction_list(status='approved', agent_id='Reviewer') | correction_list(include_expired=True, limit=3)
    log_correction('CoderAgent', 'Used ESM', 'Use require', session_channel='cron')
    log_correction('a', '', '')
    mark_applied('AuthorAgent', '2026-02-28T08:00:00.000Z') | correction_update('nothing', 'approved')
    correction_update('{pending}', 'rejected', 'Rare') | memory_store('Cite your sources')
"""


class User:
    """Takes a minute over each step, on a clock of its own."""

    def __init__(self, machine):
        self.machine, self.now = machine, START

    def _run(self, *arguments, **options):
        self.now += 60
        python, entry = self.machine.state / "env/bin/python", self.machine.bundle / "hooks/entry.py"
        return self.machine.run(
            python, "-I", "-S", "-c", AT_A_GIVEN_TIME, self.now, entry, *arguments, **options
        )

    def run(self, line):
        return self._run("cli", *shlex.split(line)).stdout

    def create(self, line):
        return json.loads(self.run(f"{line} --json"))["id"]

    def hook(self, event, **fields):
        self._run(
            "hook", event, input=json.dumps({"session_id": "s", "cwd": str(self.machine.project), **fields})
        )

    def say(self, prompt, word):
        self.hook("prompt", hook_event_name="UserPromptSubmit", prompt=prompt)
        return next(each["id"] for each in json.loads(self.run("list --json")) if word in each["correction"])

    def call(self, tool, **arguments):
        self.hook("tool", hook_event_name="PreToolUse", tool_name=tool, tool_input=arguments)


def use(user):
    """Leave every kind of record and state behind. Returns the ids that the questions need."""
    machine, remote, ids = user.machine, user.machine.root / "remote.git", {}
    make_repository(machine.project, "git@example.com:me/api.git")
    (machine.project / "CLAUDE.md").write_text("# API\n\nThe user's own line.\n")
    machine.run("git", "init", "--bare", remote)
    write_settings(machine.workspace, SETTINGS.format(capture="true", remote=remote))
    old = [
        tracker_line("Write in the active voice", 1, START),
        tracker_line("Avoid adverbs", 90, START, mine=1),
    ]
    write_rules(machine.workspace, "AuthorAgent", "".join(old))

    ids["uv"] = user.say("No, use uv instead of pip.", "uv")
    ids["const"] = user.create("log CoderAgent 'Used var' 'Use const'")
    ids["applied"] = user.create("propose 'Open a pull request for each change' --target memory")
    user.run("log 写作 被动 用主动语态")
    user.run("log Reviewer Nitpicked 'Flag only real bugs' --channel telegram")
    user.run(f"approve {ids['uv']}")
    user.run(f"pin {ids['uv']}")
    user.run(f"guard add {ids['uv']} --command pip --level block")
    user.run(f"apply {ids['applied']} --host claude")
    built = user.create("log global '' 'Leave the build output alone' --project")
    user.run(f"guard add {built} --path 'dist/**' --level ask")
    user.run(f"guard add {built} --text console.log --path 'src/**/*.ts' --level warn")
    user.run("reject --reason 'A one-off' " + user.create("propose 'Use npm instead of pnpm'"))
    user.run(f"modify {user.create('propose Lint')} 'Run the linter before you commit'")
    user.run("forget --purge " + user.create("log global '' 'Never use eval'"))
    for wording, guard in GUARDS.items():
        (machine.project / "guard.json").write_text(json.dumps({**guard, "level": "block"}))
        rule = user.create(f"log global '' '{wording}' --project")
        user.run(f"guard add {rule} --spec guard.json --yes")
    user.run("log global '' 'Validate every request' --paths 'src/api/**'")
    (machine.project / ".corrections.toml").write_text(TEAM_FILE)
    user.run("trust --yes")
    user.run("trust --mute muted")
    (machine.project / ".corrections.toml").write_text(TEAM_FILE + UNTRUSTED_RULE)
    user.run("sync")

    user.now += DAY
    user.say("No, use uv instead of pip.", "uv")
    user.call("Bash", command="pip install rich")
    user.call("Agent", description="Debug", prompt="Debug the importer", subagent_type="Explore")
    ids["pending"] = user.say("I prefer tabs over spaces", "tabs")
    user.say("No, use pip instead of uv.", "pip instead")
    (machine.project / "theirs.jsonl").write_text(tracker_line("Name tests as sentences", 2, START))
    (machine.project / "again.jsonl").write_text(tracker_line("Never use eval", 2, START))
    (machine.project / "new.jsonl").write_text(tracker_line("Pin your dependencies", 2, START))
    user.run("import theirs.jsonl")
    user.run("log global '' 'Not synced yet'")
    user.run("approve " + user.create("propose 'Keep functions short'"))
    with FileLock(next((machine.root / STORE / ".state").glob("*lock*"))):
        ids["parked"] = user.say("Never edit generated files.", "generated")
    write_settings(machine.workspace, SETTINGS.format(capture="false", remote=remote))
    return ids


def files(machine):
    """Of the code and the caches only the names are kept, and nothing of the environment."""
    found = {}
    for folder in ("home/.local", "home/.correction-memory", "project"):
        for file in sorted((machine.root / folder).rglob("*")):
            name = file.relative_to(machine.root).as_posix()
            if file.is_file() and "/env/" not in name and "__pycache__" not in name:
                is_code = name.startswith(BUNDLE) and not name.startswith(
                    (f"{BUNDLE}compat", f"{BUNDLE}.python")
                )
                text = None if is_code or "/cache/" in name else file.read_bytes().decode()
                found[name] = text and text.replace(str(machine.root), ROOT)
    return found


def questions(ids):
    def each(table):
        return [cell.strip().format(**ids) for row in table.strip().splitlines() for cell in row.split("|")]

    return [*map(shlex.split, each(COMMANDS)), *each(CALLS)]


def dumps(value, depth):
    """One line for each file, command and answer."""
    if not (depth and isinstance(value, dict)):
        return json.dumps(value, ensure_ascii=False)
    lines = (f"{dumps(key, 0)}: {dumps(item, depth - 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def record(machine, commit):
    recordings.install_release(machine, commit)
    user = User(machine)
    asked = questions(use(user))
    recording = {"commit": commit, "now": user.now + DAY, "questions": asked, "files": files(machine)}
    recording["remote"] = machine.run("git", "fast-export", "--all", cwd=machine.root / "remote.git").stdout
    recording |= recordings.probe(machine, recording["now"], asked)
    version = json.loads((machine.bundle / "plugin.json").read_bytes())["version"]
    (recordings.FOLDER / f"{version}.json").write_text(dumps(recording, 2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.closing(Machine(Path(scratch).resolve(), downloads.wheelhouse())) as scratch_machine:
            record(scratch_machine, sys.argv[1])
