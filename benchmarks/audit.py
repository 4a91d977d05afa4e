"""Time and peak memory of `correction-memory audit`, over a generated history and one ten times as long.

    python -m benchmarks.audit [--sessions 300]

Every session is in the audited project, and has scan.py's rows, with a mix of commands, edits and reads. A
scripted `model_command` finds 100 rules, gives 30 of them literal guards of all kinds, and confirms each hit.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from benchmarks.scan import PARSE_ONLY, SOURCE, bundled_prompts, measure, turn
from correction_memory.text.times import DAY, to_iso

RULES = 100
GUARDS: list[dict[str, Any]] = [
    {"command": "npm", "except": ["npm view"]},
    {"command": "git push", "branch": "main"},
    {"command": "git commit", "unless_asked": ["commit"]},
    {"command": "git commit", "first_run": ["the tests"]},
    {"command": "git commit", "regex": "(?i)co-authored-by"},
    {"command": "rm -rf", "except_in": ["/tmp/**"]},
    {"path": "*.ts", "then_run": ["pnpm lint"]},
    {"path": "*.ts", "regex": r"(?<![\w.])print\("},
    {"path": "*.md", "new": True},
    {"path": ".env", "read": True},
    {"reply": True, "regex": "(?i)great question"},
    {"tool": "mcp__jira__*"},
    *({"command": f"./tool{number} --force"} for number in range(5)),
    *({"path": f"generated{number}/**"} for number in range(4)),
    *({"path": "src/**", "regex": rf"\blegacy{number}\("} for number in range(6)),
    *({"path": f"src/part{number}.ts", "then_edit": [f"docs/part{number}.md"]} for number in range(3)),
]
IN_PROJECT = "import os, runpy; os.chdir('shop'); runpy.run_module('correction_memory', run_name='__main__')"
COMMANDS = """\
ls -la src/part{0}
grep -rn "name{0}" src | head -20
cat src/part{0}.ts
cd web && pnpm test part{0} 2>&1 | tail -20
git status && git diff src/part{0}.ts
git log --oneline -{0}
git add -A && git commit -m "Fix part {0}"
npm run build > /tmp/build{0}.log 2>&1
python -c "print({0})"
sed -n 1,{0}p README.md""".splitlines()


def any_call(rng: random.Random) -> dict[str, Any]:
    number, start, kind = rng.randrange(5000), rng.randrange(len(SOURCE) // 2), rng.random()
    if kind < 0.45:
        return {"name": "Bash", "input": {"command": rng.choice(COMMANDS).format(number)}}
    path = {"file_path": f"src/part{number % 300}.ts"}
    change = {"old_string": SOURCE[start : start + 200], "new_string": SOURCE[start : start + 500]}
    return {"name": "Edit", "input": path | change} if kind < 0.7 else {"name": "Read", "input": path}


def write_project(home: Path) -> None:
    project = home / "shop"
    (project / ".git").mkdir(parents=True)
    (project / "package.json").write_text('{"scripts": {"test": "vitest"}}')
    (project / "pnpm-lock.yaml").touch()
    (project / "CLAUDE.md").write_text("".join(f"- Rule number {line}\n" for line in range(1, RULES + 1)))
    os.utime(project / "CLAUDE.md", (0, 0))
    guards = GUARDS + [{"judge": True}] * (RULES - len(GUARDS))
    answer = {
        "rules": [{"line": line, "guards": [guard]} for line, guard in enumerate(guards, 1)],
        "hits": [{"hit": number, "verdict": "true"} for number in range(1, 11)],
    }
    (home / "answer.json").write_text(json.dumps(answer))
    command = [shutil.which("cat"), str(home / "answer.json")]
    (home / "correction-memory.toml").write_text(f"model_command = {json.dumps(command)}")


def write_sessions(home: Path, count: int) -> list[Path]:
    rng = random.Random(0)
    prompts = bundled_prompts()
    folder = home / ".claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    paths = []
    for _ in range(count):
        session = str(uuid.UUID(int=rng.getrandbits(128)))
        at = to_iso(time.time() - rng.uniform(0, 30 * DAY))
        common = {"isSidechain": False, "cwd": str(home / "shop"), "sessionId": session, "timestamp": at}
        paths.append(folder / f"{session}.jsonl")
        with paths[-1].open("w") as file:
            for prompt in rng.choices(prompts, k=rng.randint(1, 40)):
                for row in turn(rng, prompt, any_call):
                    print(json.dumps({**row, "uuid": f"{rng.getrandbits(128):x}", **common}), file=file)
    return paths


def time_audit(sessions: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        write_project(home)
        paths = write_sessions(home, sessions)
        print(
            f"{sum(path.stat().st_size for path in paths) / 10**6:.0f} MB in {sessions} sessions", flush=True
        )
        baseline = measure("json.loads, each line", home, "-c", PARSE_ONLY, *paths)
        return measure(
            "audit", home, "-c", IN_PROJECT, "--workspace", home, "audit", "--json", baseline=baseline
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time an audit of a generated history.")
    parser.add_argument("--sessions", type=int, default=300)
    sessions = parser.parse_args().sessions
    short = time_audit(sessions)
    print(f"Ten times the history took {time_audit(10 * sessions) / short:.1f} times the CPU.")


if __name__ == "__main__":
    main()
