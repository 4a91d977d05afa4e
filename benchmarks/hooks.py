"""Whole hook processes, as hooks.json starts them, against the floor: python -m benchmarks.hooks [ROUNDS]

Every round runs each path once, in shuffled order and at both store sizes, so that load on the machine
falls on all alike and captures keep changing the store under the other paths.
"""

from __future__ import annotations

import compileall
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from correction_memory import workspace as locate
from correction_memory.hook import answer_hook
from correction_memory.setup import state
from correction_memory.store.layout import PENDING, Layout
from correction_memory.store.records import Record, new_record
from correction_memory.store.store import Store
from correction_memory.text.times import DAY

ROOT = Path(__file__).resolve().parent.parent
HOOKS = json.loads((ROOT / "hooks" / "hooks.json").read_bytes())["hooks"]
RULES = (ROOT / "benchmarks" / "data" / "rules.txt").read_text(encoding="utf-8").splitlines()
SIZES = ((200, 2_000), (2_000, 20_000))
FLOOR = [sys.executable, "-I", "-S", "-c", "import json,sys; json.load(sys.stdin)"]
AGENTS = (None, None, "CoderAgent", "Explore", "AuthorAgent")
GUARDS: tuple[dict[str, Any], ...] = (
    {"command": "npm", "except": ["npm view"]},
    {"command": "git commit", "first_run": ["make check"]},
    {"command": "git push", "branch": "main", "unless_asked": ["push"]},
    {"command": "gh pr create", "lacks": "--base"},
    {"path": "dist/**"},
    {"text": "console.log"},
    {"path": "*.js", "new": True},
    {"path": "*.go", "then_run": ["go test"]},
    {"path": "package.json", "then_edit": ["manifest.json"]},
    {"tool": "mcp__playwright__*"},
    {"reply": True, "regex": "(?i)let me know"},
)
GUARDED_RULES = 50
SESSION_LENGTHS = (20, 2_000)
UNCONCERNED: dict[str, Any] = {
    "tool_name": "Bash",
    "tool_input": {"command": "git status && pytest -q"},
    "tool_use_id": "last",
}
TRACED = """
import inspect, sys
called = set()
def note(frame, event, _):
    # Importing a module runs its body and those of its classes, which are no functions.
    if frame.f_code.co_flags & inspect.CO_OPTIMIZED and not frame.f_code.co_name.startswith("<"):
        called.add(frame.f_code.co_filename)
from correction_memory.entry import run_hook
sys.setprofile(note)
run_hook("prompt", "")
sys.setprofile(None)
ours = {module.__file__ for name, module in sys.modules.items() if name.startswith("correction_memory")}
print([len(ours), len(ours & called)])
"""
BRIEFED = b"## Corrections"
WARM_UP_ROUNDS = 2  # They build the caches.
AREAS = "billing search checkout admin mobile reports gateway importer scheduler profile".split()
PROMPTS = (
    "Add an export button to the orders page and make it download a CSV of the current filter.",
    "why is the login test flaky on CI?",
    "Looks good. Now move the retry logic into its own module and update the imports.",
    "帮我加一个登录页面",
)
# Each has a word with which a rule could be taken back.
PERMISSIVE_PROMPTS = (
    "That looks fine, so go on with the second step.",
    "you can start with the parser and leave the tests for later",
    "Which lint rule is failing here?",
)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: bytes


def measure(command: Sequence[str], payload: object, env: dict[str, str], cwd: Path) -> Cost:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(json.dumps(payload).encode())
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=given, stdout=printed, env=env, cwd=cwd)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        printed.seek(0)
        output = printed.read()
    if process.returncode or b"correction-memory doctor" in output:
        sys.exit(f"{command} failed: {output!r}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes, output)


def made_up_records(
    live: int, past: int, project: str | None = None, guards: int = GUARDED_RULES
) -> Iterator[Record]:
    """A tenth of the past is pending, and the rest expired or rejected. The guards are the project's."""
    states = [("pending", 1)] + 3 * [("pending", 60), ("approved", 90), ("rejected", 30)]
    for number in range(live + past):
        lap, place = divmod(number, len(RULES))
        wording = RULES[place] + (f" in the {AREAS[lap % 10]} service v{lap // 10}" if lap else "")
        status, age = ("approved", number % 20) if number < live else states[number % 10]
        guarded = number < guards
        yield new_record(
            wording,
            time.time() - age * DAY,
            issue="Did it the other way",
            context=f"no, that is not how we do it. {wording}",
            status=status,
            agent=AGENTS[number % 5],
            target="memory",
            project=project if guarded else None,
            guards=[{"level": "ask", **GUARDS[number % len(GUARDS)]}] if guarded else [],
        )


def seed(
    workspace: str, live: int, past: int, project: str | None = None, guards: int = GUARDED_RULES
) -> None:
    with Store(workspace, time.time).transaction() as transaction:
        for record in made_up_records(live, past, project, guards):
            transaction.put(record)


def work_long_sessions() -> None:
    """Sends edits and runs in turn through the hooks."""
    for length in SESSION_LENGTHS:
        for number in range(length):
            edit = {"file_path": f"f{number}.go", "old_string": "a", "new_string": "b"}
            tool, given = ("Edit", edit) if number % 2 else ("Bash", {"command": f"make check; ls {number}"})
            call = {
                "tool_name": tool,
                "tool_input": given,
                "tool_use_id": f"t{number}",
                "tool_response": "ok",
            }
            for hook, fields in (("tool", call), ("tool-batch", {"tool_calls": [call]})):
                payload = {"session_id": f"long{length}", "cwd": os.getcwd(), **fields}
                answer_hook(hook, json.dumps(payload).encode(), str(ROOT))


class Machine:
    def __init__(self, folder: Path, live: int, past: int, guards: int = GUARDED_RULES) -> None:
        home = folder / "home"
        workspace = folder / "workspace"
        self.project = folder / "project"
        self.workspace = workspace
        self.unguarded = folder / "unguarded"
        for repository in (self.project, self.unguarded):
            subprocess.run(["git", "init", "--quiet", repository], check=True)
        workspace.mkdir()
        (workspace / "correction-memory.toml").write_text("pending_days = 7\n")
        locate.record_workspace(str(home), str(workspace))
        state.record_python(str(home), str(ROOT), sys.executable)
        self.env = {"HOME": str(home), "PATH": os.defpath, "CLAUDE_PLUGIN_ROOT": str(ROOT)}
        self.env["CLAUDE_PROJECT_DIR"] = str(self.project)
        # In a process of its own: a child's peak memory counts what its parent held.
        sizes = [str(live), str(past), str(guards)]
        subprocess.run([sys.executable, __file__, "--seed", workspace, self.project, *sizes], check=True)

    def prepare_sessions(self) -> None:
        subprocess.run(
            [sys.executable, __file__, "--work"],
            check=True,
            env=self.env,
            cwd=self.project,
            stdout=subprocess.DEVNULL,
        )
        self.hook("SessionStart", BRIEFED)

    def hook(self, event: str, expect: bytes = b"", **fields: Any) -> Cost:
        payload = {"session_id": "s", "cwd": str(self.project), "hook_event_name": event, **fields}
        command = ["/bin/sh", "-c", HOOKS[event][0]["hooks"][0]["command"]]
        cost = measure(command, payload, self.env, self.project)
        if expect not in cost.output:
            sys.exit(f"{event} did not do its work: {cost.output[:300]!r}")
        return cost

    def prompt(self, text: str) -> Cost:
        return self.hook("UserPromptSubmit", prompt=text)

    def capture(self, number: int) -> Cost:
        mark = f"zeta{number + WARM_UP_ROUNDS}x"
        cost = self.prompt(f"No, don't use {mark} for builds. From now on always use {mark}-next instead.")
        if mark.encode() not in Path(Layout(str(self.workspace)).record_file(PENDING)).read_bytes():
            sys.exit("The prompt was not captured.")
        return cost

    def in_codex(self, hook: str, **fields: Any) -> Cost:
        payload = {"session_id": "c", "cwd": str(self.project), **fields}
        command = ["/bin/sh", "-c", f'sh "{ROOT}/hooks/launch.sh" hook codex-{hook}']
        return measure(command, payload, self.env, self.project)

    def around_call(self, session: str) -> Cost:
        """Sums the hooks of one call that no guard concerns."""
        finished = {**UNCONCERNED, "tool_response": "ok"}
        costs = [
            self.hook("PreToolUse", session_id=session, **UNCONCERNED),
            self.hook("PostToolUse", session_id=session, **finished),
            self.hook("PostToolBatch", session_id=session, tool_calls=[finished]),
        ]
        return Cost(sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs), 0, b"")

    def unguarded_call(self) -> Cost:
        payload = {"session_id": "u", "cwd": str(self.unguarded), **UNCONCERNED}
        command = ["/bin/sh", "-c", HOOKS["PreToolUse"][0]["hooks"][0]["command"]]
        return measure(
            command, payload, {**self.env, "CLAUDE_PROJECT_DIR": str(self.unguarded)}, self.unguarded
        )

    def files_of_a_capture(self) -> tuple[int, int]:
        """Counts our files that a corrected prompt imports, and those in which it calls a function."""
        payload = {"session_id": "s", "cwd": str(self.project), "prompt": "No, never use zeta for builds."}
        command = [sys.executable, "-c", TRACED]
        output = measure(command, payload, {**self.env, "PYTHONPATH": str(ROOT)}, self.project).output
        imported, called = json.loads(output.splitlines()[-1])
        return imported, called

    def paths(self, number: int) -> dict[str, Callable[[], Cost]]:
        task = {"description": "t", "prompt": "Debug the slow orders query", "subagent_type": "Explore"}
        tool = partial(self.hook, "PreToolUse")
        return {
            "floor": partial(measure, FLOOR, {"prompt": PROMPTS[0]}, self.env, self.project),
            "ordinary prompt": partial(self.prompt, PROMPTS[number % len(PROMPTS)]),
            "permissive prompt": partial(self.prompt, PERMISSIVE_PROMPTS[number % len(PERMISSIVE_PROMPTS)]),
            "tool call": partial(tool, **UNCONCERNED),
            "read": partial(tool, tool_name="Read", tool_input={"file_path": str(self.project / "a.go")}),
            "unguarded call": self.unguarded_call,
            **{f"around call {n:,}": partial(self.around_call, f"long{n}") for n in SESSION_LENGTHS},
            "spawn": partial(tool, BRIEFED, tool_name="Agent", tool_input=task, session_id=f"a{number}"),
            "session start": partial(self.hook, "SessionStart", BRIEFED, session_id=f"b{number}"),
            "end of a turn": partial(self.hook, "Stop", last_assistant_message="The export works now."),
            "Codex, prompt": partial(self.in_codex, "prompt", prompt=PROMPTS[number % len(PROMPTS)]),
            "Codex, tool call": partial(self.in_codex, "tool", **UNCONCERNED),
            "captured prompt": partial(self.capture, number),
        }

    def dedupe(self) -> Cost:
        command = ["/bin/sh", str(ROOT / "hooks" / "launch.sh"), "cli", "reflect", "--dedupe"]
        return measure(command, "", self.env, self.project)


def report(machines: Sequence[Machine], rounds: int) -> None:
    costs: dict[tuple[str, Machine], list[Cost]] = {}
    for number in range(-WARM_UP_ROUNDS, rounds):
        runs = [(name, machine, run) for machine in machines for name, run in machine.paths(number).items()]
        random.Random(number).shuffle(runs)
        for name, machine, run in runs:
            cost = run()
            costs.setdefault((name, machine), []).extend([cost] if number >= 0 else [])
    floors = [cost for machine in machines for cost in costs["floor", machine]]
    wall = statistics.median(c.wall for c in floors)
    cpu = statistics.median(c.cpu for c in floors)
    print(f"Floor: {wall * 1000:.1f} ms. Medians of {rounds}, in floors of wall time (and of CPU time).")
    print(" " * 18 + "".join(f"{f'{live:,} live, {past:,} past':>26}" for live, past in SIZES))
    for name in list(machines[0].paths(0))[1:]:
        cells = (
            f"{statistics.median(c.wall for c in found) / wall:.2f} "
            f"({statistics.median(c.cpu for c in found) / cpu:.2f})"
            for found in (costs[name, machine] for machine in machines)
        )
        print(f"{name:<18}" + "".join(f"{cell:>26}" for cell in cells))
    medians = [sorted(machine.dedupe() for _ in range(5))[2] for machine in machines]
    cells = (f"{c.wall:.2f} s ({c.cpu:.2f}), {c.megabytes:.0f} MB" for c in medians)
    print(f"{'reflect --dedupe':<18}" + "".join(f"{cell:>26}" for cell in cells))
    imported, called = machines[0].files_of_a_capture()
    print(f"A corrected prompt imports {imported} of our files, and calls functions in {called}.")


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--seed"]:
        live, past, guards = map(int, arguments[3:])
        seed(arguments[1], live, past, os.path.realpath(arguments[2]), guards)
        return
    if arguments == ["--work"]:
        work_long_sessions()
        return
    compileall.compile_dir(ROOT / "correction_memory", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        machines = [Machine(Path(folder, str(live)), live, past) for live, past in SIZES]
        for machine in machines:
            machine.prepare_sessions()
        report(machines, int(arguments[0]) if arguments else 41)


if __name__ == "__main__":
    main(sys.argv[1:])
