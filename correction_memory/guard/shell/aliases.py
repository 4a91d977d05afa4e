"""Other spellings of the same program, subcommand or flag."""

from __future__ import annotations

from ..call import remembered

_PACKAGE_MANAGER = {"i": "install", "rm": "remove", "uninstall": "remove", "un": "remove", "up": "update"}

# Command -> alias -> the subcommand that it stands for.
SUBCOMMANDS = {
    "npm": {
        **_PACKAGE_MANAGER,
        "add": "install",
        "r": "remove",
        "t": "test",
        "x": "exec",
        "run-script": "run",
        "clean-install": "ci",
    },
    "pnpm": {**_PACKAGE_MANAGER, "t": "test"},
    "bun": {"i": "install", "a": "add", "rm": "remove"},
    "cargo": {"b": "build", "c": "check", "r": "run", "t": "test"},
    "helm": {"delete": "uninstall", "del": "uninstall"},
    "git": {"stage": "add"},
}

_FORCE = {"-f": "--force"}
_NODE_INSTALL = {**_FORCE, "-g": "--global", "-D": "--save-dev"}

# Command -> alias -> the flag that it stands for.
FLAGS = {
    "rm": {**_FORCE, "-r": "--recursive", "-R": "--recursive"},
    "cp": {**_FORCE, "-r": "--recursive", "-R": "--recursive", "-t": "--target-directory"},
    "mv": {**_FORCE, "-t": "--target-directory"},
    "ln": {**_FORCE, "-t": "--target-directory"},
    "install": {"-t": "--target-directory"},
    "chmod": {"-R": "--recursive"},
    "chown": {"-R": "--recursive"},
    "sed": {"-i": "--in-place", "-e": "--expression", "-f": "--file"},
    "tee": {"-a": "--append"},
    "grep": {"-r": "--recursive"},
    "curl": {"-k": "--insecure", "-X": "--request"},
    "git add": {**_FORCE, "-A": "--all", "-u": "--update", "-p": "--patch"},
    "git branch": {**_FORCE, "-d": "--delete"},
    "git checkout": _FORCE,
    "git clean": _FORCE,
    "git commit": {"-n": "--no-verify", "-a": "--all", "-m": "--message", "-s": "--signoff"},
    "git pull": {**_FORCE, "-r": "--rebase"},
    "git push": {**_FORCE, "-d": "--delete", "-u": "--set-upstream"},
    "git rebase": {"-i": "--interactive", "-x": "--exec"},
    "git restore": {"-S": "--staged", "-W": "--worktree"},
    "git tag": {**_FORCE, "-d": "--delete"},
    "docker compose down": {"-v": "--volumes"},
    "docker compose up": {"-d": "--detach"},
    "docker rm": {**_FORCE, "-v": "--volumes"},
    "docker system prune": {**_FORCE, "-a": "--all"},
    "kubectl": {"-n": "--namespace", "-A": "--all-namespaces"},
    "npm": _NODE_INSTALL,
    "pnpm": _NODE_INSTALL,
    "pip": {"-U": "--upgrade", "-e": "--editable", "-r": "--requirement"},
    "prisma": _FORCE,
}

# PowerShell's commands, and the program that each is read as.
CMDLETS = {
    "remove-item": "rm",
    "move-item": "mv",
    "copy-item": "cp",
    "new-item": "touch",
    "set-location": "cd",
    "write-output": "echo",
    "invoke-expression": "eval",
    **dict.fromkeys(("set-content", "add-content", "out-file", "tee-object"), "tee"),
}
CMDLET_ALIASES = {
    **dict.fromkeys(("rm", "del", "erase", "ri", "rd", "rmdir"), "remove-item"),
    **dict.fromkeys(("mv", "move", "mi"), "move-item"),
    **dict.fromkeys(("cp", "copy", "cpi"), "copy-item"),
    "ni": "new-item",
    "iex": "invoke-expression",
}


def program_words(word: str) -> list[str]:
    """The program that `word` starts, without its folder, Windows suffix or package version."""
    name = word if word.startswith("@") else word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat", ".ps1")):
        name = name[:-4].lower()
    name = name[:1] + name[1:].partition("@")[0]
    if name == "docker-compose":
        return ["docker", "compose"]
    # pip3 is the same pip under another name, whereas python and python3 can be different programs.
    return ["pip" if name == "pip3" or name.startswith("pip3.") else name]


@remembered
def spellings(subcommand: str) -> set[str]:
    """Every word that means the same as `subcommand` to some program."""
    found = set()
    for aliases in SUBCOMMANDS.values():
        meaning = aliases.get(subcommand, subcommand)
        found |= {meaning, *(alias for alias in aliases if aliases[alias] == meaning)}
    return found
