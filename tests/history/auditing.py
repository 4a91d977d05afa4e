"""What the audit's tests share."""

import os
import subprocess
import time

from correction_memory.text.times import DAY
from tests.support.transcripts import row, tool_use


def write(path, text, days_ago=100):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    os.utime(path, (time.time() - days_ago * DAY,) * 2)
    return path


def commit(folder, name, text, days_ago):
    write(folder / name, text, days_ago=0)
    date = f"--date={time.time() - days_ago * DAY:.0f} +0000"
    git = ["git", "-C", folder, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change", date]):
        subprocess.run([*git, *arguments], check=True)


def called(tool, given, output="", *, is_error=False, **fields):
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": output, "is_error": is_error}
    return [tool_use(tool, given, **fields), row("user", [result], **fields)]


def ran(command, output="", **fields):
    return called("Bash", {"command": command}, output, **fields)


def edited(path, new, **fields):
    return called("Edit", {"file_path": str(path), "old_string": "old", "new_string": new}, "Done", **fields)


def counts(cli, *arguments):
    return {rule["text"]: rule["broken"] for rule in cli.json("audit", *arguments)["rules"]}


def rule_at(cli, line, *arguments):
    return next(rule for rule in cli.json("audit", *arguments)["rules"] if rule["line"] == line)


def answering(cli, monkeypatch, *answers):
    with monkeypatch.context() as patch:
        patch.setattr("correction_memory.commands.audit.is_interactive", lambda: True)
        return cli("audit", stdin="\n".join(answers))
