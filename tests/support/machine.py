"""A fresh machine for a test: a scratch home, a bare Python, a few system tools and no network."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support.downloads import REPOSITORY

BARE_PYTHON = Path(sys.executable).resolve()

# PATH holds these and nothing else, so a host that is really installed can never be found.
SYSTEM_TOOLS = """
    awk basename bash bwrap cat chmod cp cut date dirname echo env false find getconf git grep head id ln ls
    lsof mkdir mktemp mv printf ps readlink realpath rm sed sh sleep socat sort tail tee tmux touch tr true
    uname wc which xargs
""".split()


def wait_until(condition, what, seconds=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.1)
    return value


def read_lines(path):
    """The complete lines of a JSONL file that another process may be appending to."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


class LoopbackOnly:
    """A network namespace that commands join through `prefix`, which is empty where there can be none."""

    def __init__(self):
        self.prefix = []
        self._holder = None
        search = os.pathsep.join([os.defpath, "/usr/sbin", "/sbin"])
        unshare, nsenter, ip = (shutil.which(name, path=search) for name in ("unshare", "nsenter", "ip"))
        if not (unshare and nsenter and ip):
            return
        root = os.getuid() == 0
        # The holder reads until its input closes, so it cannot outlive the test run.
        self._holder = subprocess.Popen(
            [unshare, "-n" if root else "-rn", "/bin/sh", "-c", f"{ip} link set lo up && echo up && read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        if self._holder.stdout.readline():
            as_user = [] if root else ["--user", "--preserve-credentials"]
            self.prefix = [nsenter, f"--target={self._holder.pid}", "--net", *as_user]

    def close(self):
        if self._holder:
            self._holder.communicate()


class Machine:
    """Commands run here see only `env`. Packages come from a folder of wheels, until `go_offline`."""

    def __init__(self, root, wheels):
        self.root = root
        self.home = root / "home"
        self.project = root / "project"
        self.bin = root / "bin"
        self.state = self.home / ".local/share/correction-memory"
        self.command = self.home / ".local/bin/correction-memory"
        for folder in (self.home, self.project, self.bin, root / "tmp"):
            folder.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "PATH": f"{self.bin}{os.pathsep}{self.command.parent}",
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            "UV_NO_CONFIG": "1",
        }
        self.wheels = wheels
        self.go_online()
        self.add_program("python3", BARE_PYTHON)
        for name in SYSTEM_TOOLS:
            if found := shutil.which(name, path=os.defpath) or shutil.which(name):
                self.add_program(name, found)
        self._network = LoopbackOnly()
        self._started = []

    def go_online(self):
        self.env["PIP_FIND_LINKS"] = self.env["UV_FIND_LINKS"] = self.wheels.as_uri()

    def go_offline(self):
        del self.env["PIP_FIND_LINKS"], self.env["UV_FIND_LINKS"]

    def add_program(self, name, target):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).symlink_to(target)

    def add_script(self, name, body):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def add_uv(self):
        """uv builds an environment several times faster than pip, so most tests have it."""
        self.add_program("uv", Path(sys.executable).with_name("uv"))

    def run(self, *command, input="", check=True, cwd=None, env=None, timeout=600):
        result = subprocess.run(
            [*self._network.prefix, *map(str, command)],
            input=input,
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        assert not check or result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
        return result

    def start(self, *command, **streams):
        """Start a server that runs until the machine is closed."""
        command = [*self._network.prefix, *map(str, command)]
        process = subprocess.Popen(command, cwd=self.root, env=self.env, stdin=subprocess.DEVNULL, **streams)
        self._started.append(process)
        return process

    def start_mock(self, script, *arguments):
        """Start a server that prints its port first, and return its address."""
        server = self.start(BARE_PYTHON, "-I", script, *arguments, stdout=subprocess.PIPE)
        with server.stdout:
            return f"http://127.0.0.1:{int(server.stdout.readline())}"

    def install(self, *arguments, source=REPOSITORY, **options):
        return self.run(source / "install.sh", *arguments, **options)

    def copy_environment(self, original):
        """Take the packages of an installed machine, so that an install here has none to fetch."""
        shutil.copytree(original.state / "env", self.state / "env", symlinks=True, copy_function=os.link)
        for name in ("python", "requirements.txt"):
            self._copy_file(original, original.state / name, self.state / name)

    def copy_install(self, original):
        """Become what `install` made of another machine, in a small part of the time."""
        self.copy_environment(original)
        shutil.copytree(
            original.home,
            self.home,
            ignore=lambda folder, _: ["env"] if Path(folder) == original.state else [".cache"],
            copy_function=lambda source, copy: self._copy_file(original, Path(source), Path(copy)),
            dirs_exist_ok=True,
        )

    def _copy_file(self, original, source, copy):
        """With this machine's paths in it. The times are kept, or Python would compile everything again."""
        content = source.read_bytes()
        if source.suffix != ".pyc":
            content = content.replace(bytes(original.root), bytes(self.root))
        copy.write_bytes(content)
        shutil.copystat(source, copy)

    def cli(self, *arguments, **options):
        """Run the installed `correction-memory`."""
        return self.run(self.command, *arguments, **options)

    def records(self, *filters):
        return json.loads(self.cli("list", "--json", *(filters or ["--all"])).stdout)

    @property
    def workspace(self):
        return Path((self.state / "workspace").read_text(encoding="utf-8").rstrip("\n"))

    @property
    def bundle(self):
        return self.workspace / "lib" / "correction-memory"

    def close(self):
        for process in reversed(self._started):
            process.terminate()
            try:
                process.wait(timeout=30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self._network.close()
