"""How often git merges two branches that each shared a rule. Run: python -m benchmarks.team_merges"""

import random
import subprocess
import tempfile
from pathlib import Path

from correction_memory.share.team_file import TeamRule, name_for, parse, with_rule

TRIALS = 200


def with_any_rule(text: str, chance: random.Random) -> str:
    wording = f"Use tool {chance.getrandbits(32)}"
    guards = [{"command": "npm", "level": "block"}] * chance.randint(0, 1)
    return with_rule(text, name_for(wording), TeamRule(rule=wording, guards=guards))


def merges_cleanly(folder: Path, rules: int, chance: random.Random) -> bool:
    def git(*arguments: str) -> int:
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True).returncode

    def commit(text: str) -> None:
        file.write_text(text)
        assert git("add", ".") == git("commit", "-m", "Rules") == 0

    file, base = folder / ".corrections.toml", ""
    for _ in range(rules):
        base = with_any_rule(base, chance)
    git("init")
    commit(base)
    git("branch", "side")
    commit(with_any_rule(base, chance))
    git("checkout", "side")
    commit(with_any_rule(base, chance))
    return git("merge", "--no-edit", "-") == 0 and len(parse(file.read_text())) == rules + 2


if __name__ == "__main__":
    chance = random.Random(0)
    for rules in (1, 5, 20):
        clean = 0
        for _ in range(TRIALS):
            with tempfile.TemporaryDirectory() as folder:
                clean += merges_cleanly(Path(folder), rules, chance)
        print(f"With {rules} in the file: {clean} of {TRIALS} merges were clean")
