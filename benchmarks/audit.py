"""Time and peak memory of `correction-memory audit`, for 200 rules over a generated history.

    python -m benchmarks.audit [--megabytes 1000]

The history is scan.py's, with a mix of commands, edits and reads. The rules are in the user's own CLAUDE.md,
so they hold in every session. Each gets a guard, and they are of all kinds.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.scan import PARSE_ONLY, SOURCE, bundled_prompts, measure, write_history

RULES = 200
COMMON = """\
Use pnpm, not npm
Never push to main
Never commit without asking
Run `pnpm test` before committing
Run `pnpm lint` after every change
No console.log
Never use `any`
No print statements
No emojis
Never use `git add -A`
Don't create markdown files
Ask before deleting files
Ask before adding dependencies
No Co-Authored-By in commits
Never use sudo
Use rg, not grep""".splitlines()
NUMBERED = """\
Never run `./tool{0} --force`
Never run `git remote{0}`
Never edit `generated{0}/`
Never call `legacy{0}()`
Never call `mcp__server{0}__drop`
Run `make check{0}` before you run `./ship{0}`
When you change `src/part{0}.ts`, update `docs/part{0}.md`
Never say "phrase {0}\"""".splitlines()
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


def main() -> None:
    parser = argparse.ArgumentParser(description="Time an audit of a generated history.")
    parser.add_argument("--megabytes", type=int, default=1000)
    megabytes = parser.parse_args().megabytes
    rules = [*COMMON, *(form.format(number) for number in range(RULES) for form in NUMBERED)][:RULES]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        paths = write_history(home, megabytes, bundled_prompts(), any_call)
        (home / ".claude" / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))
        print(
            f"{sum(path.stat().st_size for path in paths) / 10**6:.0f} MB in {len(paths)} sessions",
            flush=True,
        )
        baseline = measure("json.loads, each line", home, "-c", PARSE_ONLY, *paths)
        measure(
            f"audit of {RULES} rules", home, "-m", "correction_memory", "audit", "--json", baseline=baseline
        )


if __name__ == "__main__":
    main()
