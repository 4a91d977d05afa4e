"""A release as `record.py` wrote it down, and the ways to put it on a scratch machine again."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import downloads

FOLDER = Path(__file__).with_name("recorded")
ROOT = "/machine"  # Stands for the scratch machine's folder.
BUNDLE = "home/.correction-memory/lib/correction-memory/"
STORE = "home/.correction-memory/memory/corrections/"
INSTALLED = ("home/.local/", "home/.correction-memory/lib/")
LEFT_OUT = "raise SystemExit('A file of the old version is still in use.')\n"


def load_all():
    return {file.stem: json.loads(file.read_bytes()) for file in sorted(FOLDER.glob("*.json"))}


def has_commit(commit):
    command = ["git", "-C", downloads.REPOSITORY, "cat-file", "-e", f"{commit}:install.sh"]
    return subprocess.run(command, capture_output=True).returncode == 0


def check_out(commit, folder):
    folder.mkdir()
    archive = subprocess.check_output(["git", "-C", downloads.REPOSITORY, "archive", commit])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def wheels_for(source):
    return downloads.wheelhouse(sorted(source.glob("correction_memory/**/requirements.txt")))


def install_release(machine, commit):
    source = check_out(commit, machine.root / "release")
    machine.add_uv()
    machine.install(source=source, env={"UV_FIND_LINKS": wheels_for(source).as_uri()})


def restore(machine, recording, skipping=()):
    for name, text in recording["files"].items():
        if not name.startswith(skipping):
            file = machine.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes((LEFT_OUT if text is None else text.replace(ROOT, str(machine.root))).encode())
    machine.command.chmod(0o755)
    machine.run("git", "init", "--initial-branch=main")  # A recording has none of git's empty folders.
    machine.run("git", "init", "--bare", machine.root / "remote.git")
    machine.run("git", "fast-import", cwd=machine.root / "remote.git", input=recording["remote"])


def probe(machine, now, questions):
    command = [sys.executable, "-I", Path(__file__).with_name("probe.py"), machine.bundle]
    asked = json.dumps({"now": now, "questions": questions}).replace(ROOT, str(machine.root))
    return json.loads(machine.run(*command, input=asked).stdout.replace(str(machine.root), ROOT))


def losses(released, today, place=()):
    """Yields each place where something released is gone or has another value. Additions are no loss."""
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            if key in today:
                yield from losses(value, today[key], (*place, key))
            else:
                yield (*place, key), "is gone"
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for number, (old, new) in enumerate(zip(released, today)):
            yield from losses(old, new, (*place, number))
    elif released != today or isinstance(released, bool) != isinstance(today, bool):
        yield place, f"was {released!r}, and is {today!r}"


if __name__ == "__main__":  # `tests/run` fetches the wheels before the tests move home.
    for recorded in load_all().values():
        if has_commit(recorded["commit"]):
            with tempfile.TemporaryDirectory() as scratch:
                wheels_for(check_out(recorded["commit"], Path(scratch, "release")))
