"""Runs other programs, and words what the installer and `doctor` find."""

from __future__ import annotations

import atexit
import json
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, AnyStr, Literal, NamedTuple, Union, cast

from .errors import CorrectionMemoryError


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    cure: str | None = None

    def __str__(self) -> str:
        line = f"{self.status:<8}{self.check}: {self.detail}"
        line += f"\n{'':<8}Fix: {self.cure}" if self.cure else ""
        # Details quote files and other programs, which must not drive the terminal.
        return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in line)


_Path = Union[str, "os.PathLike[str]"]

NOT_REGISTERED = "the plugin is not registered"
REINSTALL = "run `correction-memory install`"
# Without this, work in the background on Windows opens a console window for each step.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warning(check: str, detail: str, cure: str) -> Finding:
    return Finding(check, "warning", detail, cure)


def failed(check: str, detail: str, cure: str) -> Finding:
    return Finding(check, "failed", detail, cure)


def all_passed(findings: list[Finding]) -> bool:
    return all(finding.status != "failed" for finding in findings)


class InstallError(CorrectionMemoryError):
    """A step of installing or uninstalling could not be done."""


class ProgramFailed(InstallError):
    def __init__(self, command: Sequence[_Path], reason: str, output: str = "") -> None:
        words = [os.path.basename(command[0]), *map(str, command[1:3])]
        super().__init__(f"`{' '.join(words)}` failed: {reason}")
        self.reason = reason
        self.output = output


def run(
    *command: _Path,
    cwd: _Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float = 300,
) -> str:
    """Return what the program printed, or raise ProgramFailed. It gets no terminal, so it cannot ask."""
    try:
        result = run_alone(command, cwd, env, stdin, timeout)
    except subprocess.TimeoutExpired:
        raise ProgramFailed(command, f"no answer in {timeout:g} seconds") from None
    except OSError as error:
        raise ProgramFailed(command, error.strerror or str(error)) from None
    if result.returncode:
        raise ProgramFailed(command, exit_reason(result), result.stdout + result.stderr)
    return result.stdout


def exit_reason(result: subprocess.CompletedProcess[str]) -> str:
    return _main_line(result.stderr) or _main_line(result.stdout) or f"exit status {result.returncode}"


def run_for_json(*command: _Path, cwd: str, timeout: float = 300) -> Any:
    """The JSON that the program printed, after any notices of its own."""
    lines = run(*command, cwd=cwd, timeout=timeout).split("\n")
    for start, line in enumerate(lines):
        if line.startswith(("[", "{")):
            try:
                return json.JSONDecoder().raw_decode("\n".join(lines[start:]))[0]
            except ValueError:
                continue
    raise ProgramFailed(command, "it printed no JSON")


def succeeds(*command: _Path) -> bool:
    try:
        run(*command)
    except ProgramFailed:
        return False
    return True


def run_alone(
    command: Sequence[_Path], cwd: _Path | None, env: Mapping[str, str] | None, stdin: AnyStr, seconds: float
) -> subprocess.CompletedProcess[AnyStr]:
    """Run a program with no terminal, so that ssh fails where it would ask. Raise TimeoutExpired or OSError.

    Whatever it has started ends with it, since a launcher's child may wait for ever for the network.
    """
    as_text: dict[str, Any] = {"encoding": "utf-8", "errors": "replace"} if isinstance(stdin, str) else {}
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        creationflags=_NO_WINDOW,
        **as_text,
    ) as process:
        end = partial(_end_with_children, process.pid)
        atexit.register(end)  # Ctrl-C reaches neither its session, nor a thread that waits for it.
        try:
            stdout, stderr = cast("subprocess.Popen[AnyStr]", process).communicate(stdin, seconds)
        except BaseException:
            end()
            raise
        finally:
            atexit.unregister(end)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def _end_with_children(pid: int) -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(pid, signal.SIGKILL)
        else:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)


def start_detached(*command: str, cwd: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> None:
    """The host waits for a hook's pipes to close, and may end its process group, so share neither."""
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_NO_WINDOW | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(stdin)


def _main_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if any(map(str.isalpha, line))]
    errors = [line for line in lines if line.lower().startswith("error")]
    return (errors or lines or [""])[-1][:300].rstrip(".")
