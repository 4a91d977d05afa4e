"""How often guards stop a rule's violations, and how often innocent work.

    python -m benchmarks.guards [EPISODES.jsonl [DRAFTS.jsonl]]

Each episode is a fresh session in a scratch project, played through the use cases that the hooks call.
No command is run, and no judge is asked: a rule that was left to one counts as not stopped.
The guards come from a file of a model's drafts, and then from the literal forms alone.
The bundled episodes are model-written and are also the tests' cases, so they show what is covered.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from correction_memory.context import Context, Said
from correction_memory.deliver.audience import Audience
from correction_memory.guard import conversation, session
from correction_memory.guard.call import CallResult, Edit, ToolCall
from correction_memory.guard.drafting import literal_guards
from correction_memory.guard.watch import Actor
from correction_memory.project import find_repository
from correction_memory.review.guarding import with_guard
from correction_memory.store.records import MAIN, new_record

CASES = Path(__file__).resolve().parents[1] / "tests" / "cases"
# Drafts often let work in /tmp through, and no real project lives there.
SCRATCH = "/var/tmp" if os.path.isdir("/var/tmp") else None
ACTOR = Actor(Audience([MAIN], None).is_addressed, name=MAIN)

Case = dict[str, Any]
Drafter = Callable[[str, Path], list[dict[str, Any]]]


def read_cases(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def from_file(path: Path) -> Drafter:
    drafts = {line["rule"]: line["guards"] for line in read_cases(path)}
    return lambda rule, _: list(drafts.get(rule, []))


def our_own(rule: str, project: Path) -> list[dict[str, Any]]:
    return literal_guards(rule, str(project))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def is_stopped(context: Context, project: Path, step: Case) -> bool:
    folder = str(project)
    if "user" in step:
        conversation.note_message(context, Said(step["user"], "user"))
        return False
    if "stop" in step:
        end = ToolCall(cwd=folder, reply=step["stop"])
        return session.end_turn(context, end, ACTOR, lambda _: True, was_sent_back=False)[1]
    path = project / str(step.get("write") or step.get("edit"))
    edits = [Edit(str(path), step["text"], None)] if "write" in step else []
    edits += [Edit(str(path), step["new"], step["old"])] if "edit" in step else []
    tool = step.get("tool") or next(kind.title() for kind in ("bash", "write", "edit") if kind in step)
    call = ToolCall(step.get("bash"), edits, folder, tool=tool, given=step.get("input"))
    if session.check_call(context, call, ACTOR, "call"):
        return True
    for edit in edits:
        before = path.read_text(encoding="utf-8") if edit.old and path.exists() else ""
        write(path, before.replace(edit.old, edit.new, 1) if edit.old and before else edit.new)
    result = CallResult("failed" if step.get("fails") else "succeeded", step.get("output", ""))
    return bool(session.note_result(context, "call", result, ACTOR))


def first_stop(case: Case, steps: list[Case], drafter: Drafter) -> int | None:
    with (
        tempfile.TemporaryDirectory(dir=SCRATCH) as home,
        mock.patch.dict(os.environ, {"HOME": home}, clear=True),
    ):
        project = Path(home, "project")
        for name, text in {".git/HEAD": "ref: refs/heads/work\n", **case.get("files", {})}.items():
            write(project / name, text)
        Path(home, "workspace").mkdir()
        context = Context({}, str(Path(home, "workspace")), str(project))
        context.project = find_repository(str(project), home)
        if guards := drafter(case["rule"], project):
            with context.store.transaction() as transaction:
                transaction.put(with_guard(new_record(case["rule"], context.store.now()), guards))
        return next((at for at, step in enumerate(steps) if is_stopped(context, project, step)), None)


def mistakes(case: Case, drafter: Drafter) -> tuple[list[Any], list[Any]]:
    """The violations that were not stopped at their last step, and the innocent episodes that were."""
    return (
        [steps for steps in case["breaks"] if first_stop(case, steps, drafter) != len(steps) - 1],
        [steps for steps in case["keeps"] if first_stop(case, steps, drafter) is not None],
    )


def report(title: str, cases: list[Case], drafter: Drafter) -> None:
    missed = stopped = 0
    for case in cases:
        misses, stops = mistakes(case, drafter)
        missed += len(misses)
        stopped += len(stops)
        for verdict, steps in [*(("missed", s) for s in misses), *(("stopped", s) for s in stops)]:
            print(f"  {verdict}, under {case['rule'][:40]!r}: {json.dumps(steps, ensure_ascii=False)}")
    breaks, keeps = (sum(len(case[key]) for case in cases) for key in ("breaks", "keeps"))
    print(
        f"{title}: stopped {breaks - missed} of {breaks} violations ({1 - missed / breaks:.1%}), "
        f"and {stopped} of {keeps} innocent episodes ({stopped / keeps:.1%})"
    )


if __name__ == "__main__":
    episodes = read_cases(Path(sys.argv[1]) if sys.argv[1:] else CASES / "episodes.jsonl")
    report(
        "A model's drafts",
        episodes,
        from_file(Path(sys.argv[2]) if sys.argv[2:] else CASES / "episode-drafts.jsonl"),
    )
    report("With no model", episodes, our_own)
