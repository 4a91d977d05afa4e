"""A scratch machine's Windows side, under Wine. `.ci/make-windows` builds what this runs."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from tests.hosts.rigs.claude_code import ClaudeCode
from tests.support.downloads import cache

PYTHON = r"C:\Python\python.exe"
# Wine sets a process's home and PATH itself, so this starts each command with those of the test.
_START = """
import json, os, subprocess, sys
command, cwd, given = json.loads(sys.argv[1])
os.environ.update(given)
sys.exit(subprocess.call(command, cwd=cwd))
"""


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """Its PATH has Python, Claude Code and our command, and no sh, bash or git."""

    def __init__(self, machine):
        self.machine = machine
        self.folder = cache() / "windows"
        if not (self.folder / "built-from").exists():
            raise FileNotFoundError(f"{self.folder} is missing: `tests/run --release` builds it")
        home = on_windows(machine.home)
        self.env = {
            "USERPROFILE": home,
            "CLAUDE_CONFIG_DIR": rf"{home}\.claude",
            "PATH": rf"C:\Python;C:\hosts;C:\windows\system32;{home}\.local\bin",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": r"C:\wheels",
        }
        # Without a server that stays, Wine would start its services again for every command.
        machine.start(self.folder / "wineserver", "--foreground", "--persistent")
        machine.start(self.folder / "wine", "wineboot", stdout=subprocess.DEVNULL).wait()

    def command_line(self, command, cwd=None, env=None):
        given = [command, on_windows(cwd or self.machine.project), {**self.env, **(env or {})}]
        return [self.folder / "wine", PYTHON, "-c", _START, json.dumps(given)]

    def run(self, *command, cwd=None, env=None, **options):
        words = [on_windows(word) if isinstance(word, Path) else word for word in command]
        return self.machine.run(*self.command_line(words, cwd, env), **options)

    def cli(self, *arguments, **options):
        """Run the installed command as it is typed at a prompt."""
        return self.run("cmd", "/d", "/c", "correction-memory", *arguments, **options)

    def records(self):
        return json.loads(self.cli("list", "--all", "--json").stdout)

    def lend_cmd(self):
        """Let Linux's PowerShell start Wine's cmd. Wine's own PowerShell does nothing."""
        wine, python, flag, start, given = self.command_line(["cmd"])
        code = (
            f"import json, os, sys; given = json.loads({given!r}); given[0] += sys.argv[1:];"
            f"os.execv({str(wine)!r}, ['wine', {python!r}, {flag!r}, {start!r}, json.dumps(given)])"
        )
        (self.machine.root / "cmd.py").write_text(code)
        self.machine.add_script("cmd", f'exec "{sys.executable}" "{self.machine.root}/cmd.py" "$@"')

    def close(self):
        self.machine.run(self.folder / "wineserver", "--kill", check=False)


class WindowsClaudeCode(ClaudeCode):
    def __init__(self, windows):
        super().__init__(windows.machine)
        self.windows = windows
        for name, value in windows.machine.env.items():
            if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_DISABLE_", "DISABLE_")):
                windows.env[name] = value

    def run(self, *arguments, **options):
        return self.windows.run("claude", *arguments, **options)
