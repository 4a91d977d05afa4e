"""What the tests download once and keep: wheels, and the pinned hosts. `tests/run` fills this cache."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
REQUIREMENTS = REPOSITORY / "correction_memory/setup"
# Taken before the tests move home, so that pip still finds the user's settings.
_USERS_ENVIRONMENT = dict(os.environ)


def cache() -> Path:
    """Found through the account and not through HOME, which is a scratch folder in every test."""
    if os.name == "nt":
        return Path(os.environ["LOCALAPPDATA"], "correction-memory-tests")
    import pwd

    return Path(pwd.getpwuid(os.getuid()).pw_dir, ".cache", "correction-memory-tests")


def wheelhouse(files: list[Path] | None = None) -> Path:
    """Every wheel that an install route asks for, so that no install under test needs a network."""
    files = files or sorted(REQUIREMENTS.glob("requirements*.txt"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
    folder = cache() / "wheels" / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}-{digest}"
    if not (folder / "complete").exists():
        wanted = ["hatchling", "pip", *(f"--requirement={file}" for file in files)]
        command = [sys.executable, "-m", "pip", "wheel", "-q", "-w", str(folder), *wanted]
        subprocess.run(command, env=_USERS_ENVIRONMENT, check=True)
        (folder / "complete").touch()
    return folder


def host_program(folder: str, name: str) -> Path:
    program = cache() / folder / "node_modules" / ".bin" / name
    if not program.exists():
        raise FileNotFoundError(f"{program} is missing: `tests/run --hosts` or `--release` installs it")
    return program


def conda_program(name: str) -> Path:
    program = cache() / "conda-tools" / "bin" / name
    if not program.exists():
        raise FileNotFoundError(f"{program} is missing: `tests/run --release` installs it")
    return program


def node() -> Path:
    """A Node.js that is new enough for OpenClaw."""
    return cache() / "node" / "bin" / "node"


if __name__ == "__main__":
    wheelhouse()
