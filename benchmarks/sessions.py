"""The hooks' time as a share of real sessions': python -m benchmarks.sessions FOLDER [SESSIONS [STEPS]]

FOLDER holds Claude Code transcripts. The first STEPS of each of the newest SESSIONS go through whole hook
processes, in a scratch repository, with 100 rules: first with no guard, then with one of each kind.
No recorded command is run. A session's time is taken from its timestamps, less any long pause.
"""

from __future__ import annotations

import compileall
import json
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Union

from benchmarks.hooks import GUARDS, HOOKS, ROOT, Cost, Machine
from correction_memory.history.past import PastCall, Prompt
from correction_memory.hosts.claude_code.transcripts import ClaudeHistory

RULES = 100
LONGEST_PAUSE_SECONDS = 300

Step = Union[Prompt, PastCall]


def events_of(step: Step) -> Iterator[tuple[str, dict[str, Any]]]:
    """A batch may hold several calls, so one batch for each call errs on the high side."""
    if isinstance(step, Prompt):
        yield "UserPromptSubmit", {"prompt": step.text}
        return
    agent = {"agent_id": step.actor, "agent_type": next(iter(step.agents), "")} if step.actor else {}
    if not step.call.tool:
        yield "Stop", {**agent, "last_assistant_message": step.call.reply}
        return
    call = {"tool_name": step.call.tool, "tool_input": step.call.given, "tool_use_id": step.key}
    yield "PreToolUse", {**agent, **call}
    if step.call.tool in ("Agent", "Task"):
        yield "SubagentStart", {"agent_id": step.key, "agent_type": "general-purpose"}
    finished = {**call, "tool_response": step.result.output}
    if re.fullmatch(HOOKS["PostToolUse"][0]["matcher"], step.call.tool):
        event = "PostToolUse" if step.result.outcome == "succeeded" else "PostToolUseFailure"
        yield event, {**agent, **finished, "error": step.result.output}
    yield "PostToolBatch", {**agent, "tool_calls": [finished]}


def replay(machine: Machine, session: str, steps: Sequence[Step]) -> list[Cost]:
    costs = [machine.hook("SessionStart", session_id=session)]
    for step in steps:
        for event, fields in events_of(step):
            text = json.dumps(fields)
            if step.project:
                text = text.replace(step.project.checkout, str(machine.project))
            costs.append(machine.hook(event, session_id=session, **json.loads(text)))
    return costs


def seconds_of(steps: Sequence[Step]) -> tuple[float, float]:
    """Returns the session's time, and the part of it in which it was not waiting for a prompt."""
    gaps = [(later, max(0, later.at - earlier.at)) for earlier, later in zip(steps, steps[1:])]
    gaps = [(step, gap) for step, gap in gaps if gap <= LONGEST_PAUSE_SECONDS]
    return sum(gap for _, gap in gaps), sum(gap for step, gap in gaps if isinstance(step, PastCall))


def main(folder: str, most_sessions: int = 10, most_steps: int = 100) -> None:
    compileall.compile_dir(ROOT / "correction_memory", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        transcripts = (
            each for each in ClaudeHistory([folder], scratch).transcripts() if not each.is_automated
        )
        sessions: list[list[Step]] = [
            list(islice((step for step in each.steps() if isinstance(step, (Prompt, PastCall))), most_steps))
            for each in islice(transcripts, most_sessions)
        ]
        whole, working = map(sum, zip((0, 0), *map(seconds_of, sessions)))
        if not working:
            sys.exit(f"{folder} holds no Claude Code session with a tool call.")
        print(f"{len(sessions)} sessions of {whole:.0f} s, with {working:.0f} s at work.")
        for guarded in (0, len(GUARDS)):
            machine = Machine(Path(scratch, str(guarded)), RULES, RULES, guarded)
            costs = [cost for n, steps in enumerate(sessions) for cost in replay(machine, f"s{n}", steps)]
            wall = sum(cost.wall for cost in costs)
            cpu = sum(cost.cpu for cost in costs)
            print(
                f"{guarded} guards: {len(costs)} hooks took {wall:.1f} s ({cpu:.1f} s of CPU), "
                f"{wall / whole:.2%} ({cpu / whole:.2%}) of the sessions' time, "
                f"{wall / working:.2%} ({cpu / working:.2%}) of the time at work."
            )


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4 or not all(map(str.isdigit, sys.argv[2:])):
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
