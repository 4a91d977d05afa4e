"""What must be known of a program to read its arguments. Keys are a program and its subcommands."""

from __future__ import annotations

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

# Command -> alias -> the flags that it stands for.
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
    **{name: {"-r": "--recursive", "-R": "--recursive"} for name in ("grep", "egrep", "fgrep")},
    "rg": {"-g": "--glob", "--type": "-t"},
    "curl": {"-k": "--insecure", "-X": "--request"},
    "git add": {**_FORCE, "-A": "--all", "-u": "--update", "-p": "--patch"},
    "git branch": {
        **_FORCE,
        "-d": "--delete",
        "-D": "--delete --force",
        "-m": "--move",
        "-M": "--move --force",
    },
    "git checkout": _FORCE,
    "git clean": _FORCE,
    "git commit": {"-n": "--no-verify", "-a": "--all", "-m": "--message", "-s": "--signoff"},
    "git pull": {**_FORCE, "-r": "--rebase"},
    "git push": {**_FORCE, "-d": "--delete", "-u": "--set-upstream"},
    "git rebase": {"-i": "--interactive", "-x": "--exec"},
    "git restore": {"-S": "--staged", "-W": "--worktree"},
    "git rm": _FORCE,
    "git switch": _FORCE,
    "git tag": {**_FORCE, "-d": "--delete"},
    "git worktree": _FORCE,
    "gh pr create": {"-d": "--draft"},
    "gh pr merge": {"-s": "--squash", "-r": "--rebase", "-m": "--merge", "-d": "--delete-branch"},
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
    "rename-item": "mv",
    "new-item": "touch",
    "clear-content": "truncate",
    "get-content": "cat",
    "select-string": "grep",
    "set-location": "cd",
    "write-output": "echo",
    "invoke-expression": "eval",
    **dict.fromkeys(("set-content", "add-content", "out-file", "tee-object"), "tee"),
}
CMDLET_FLAGS = {"recurse": "-r", "force": "-f", "append": "-a", "whatif": "--dry-run"}
CMDLET_ALIASES = {
    **dict.fromkeys(("rm", "del", "erase", "ri", "rd", "rmdir"), "remove-item"),
    **dict.fromkeys(("mv", "move", "mi"), "move-item"),
    **dict.fromkeys(("cp", "copy", "cpi"), "copy-item"),
    **dict.fromkeys(("ren", "rni"), "rename-item"),
    **dict.fromkeys(("gc", "type"), "get-content"),
    "sls": "select-string",
    "ni": "new-item",
    "iex": "invoke-expression",
}

# pip3 is the same pip under another name, whereas python and python3 can be different programs.
# Homebrew puts a g before GNU's tools.
PROGRAM_ALIASES = {
    "pip3": "pip",
    **{
        f"g{name}": name
        for name in "sed awk grep find xargs make rm cp mv ln tee touch truncate cat head tail".split()
    },
}


def program_words(word: str) -> list[str]:
    """Returns the program that `word` starts, without its folder, Windows suffix or package version."""
    name = word if word.startswith("@") else word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat", ".ps1")):
        name = name[:-4].lower()
    name = name[:1] + name[1:].partition("@")[0]
    if name in ("docker-compose", "podman-compose"):
        return name.split("-")
    return ["pip" if name.startswith("pip3.") else PROGRAM_ALIASES.get(name, name)]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(text: str) -> frozenset[str]:
    return frozenset(" ".join(command.split()) for command in text.split(","))


SHELLS = _words("sh bash zsh dash ksh ash fish")

CMDLET_VALUED = _words("value inputobject destination encoding itemtype erroraction filter exclude pattern")

# Long options that take a value in nearly every program that has them.
COMMON_VALUED = _words(
    """--config --profile --region --cwd --dir --directory --file --env --env-file --context --namespace
    --project --prefix --filter --message --name --output --format --schema --title --body --grep --host
    --log-level --loglevel --registry --package --exclude --include --target-directory"""
)

# Each runs a command in the container, or of the image, that it names first.
CONTAINERS = _commands(
    """docker run, docker exec, docker container run, docker container exec, docker compose run,
    docker compose exec, podman run, podman exec, podman compose run, podman compose exec"""
)

_CONTAINER = """-e -v -p -w -u -l -m -h --volume --publish --workdir --user --label --network --entrypoint
    --platform --mount --memory --cpus --restart --add-host --cap-add --gpus --hostname --index"""
_UV = """-p -w --python --with --with-requirements --with-editable --from --extra --group --only-group
    --no-group --index --index-url --cache-dir --color"""
_VALUED = {
    **dict.fromkeys(SHELLS, "-o -O --rcfile --init-file"),
    "git": "-C -c --git-dir --work-tree",
    "git branch": "-u --contains --sort",
    "git checkout": "-b -B --orphan",
    "git clean": "-e",
    "git commit": "-m -F -C -c -t --author --date --fixup --squash --trailer",
    "git grep": "-e -f",
    "git log": "-S -G -n --author --since --until",
    "git merge": "-m -s -X -F",
    "git push": "-o --push-option --repo",
    "git rebase": "-x -s -X --exec --onto",
    "git stash": "-m",
    "git switch": "-c -C --create",
    "git tag": "-m -F -u",
    "git rm": "--pathspec-from-file",
    "git mv": "",
    "git worktree": "-b -B --reason",
    "gh": "-R -t -b -F -f -X -H -q --repo --notes --jq --body-file --notes-file",
    "docker": "-H -c -l",
    "docker compose": "-f -p --project-name --project-directory --ansi --progress --parallel",
    "docker compose down": "-t --timeout --rmi",
    "docker build": "-t -f --tag --build-arg --target",
    **dict.fromkeys(CONTAINERS, _CONTAINER),
    "kubectl": "-n -f -l -o -c -s --kubeconfig --cluster --user --server --selector --as",
    "helm": "-n -f --kube-context --kubeconfig --set",
    "aws": "--endpoint-url --query",
    "npm": "-w -C -c --workspace --call --tag --cache",
    "npx": "-p -c -w --call --workspace",
    "pnpm": "-C -F --reporter",
    "bunx": "-p",
    "pip": "-r -c -e -i -t -f --python --proxy --cache-dir --index-url --timeout --log",
    "pipx": "--spec --python",
    "uv": _UV,
    "uvx": _UV,
    "poetry": "-C -P",
    "conda": "-n -p",
    "cargo": "-p -C -Z --manifest-path --features --color",
    "make": "-C -f -I",
    "mise": "-C -E -j --cd --jobs",
    "task": "-C -d -t --taskfile",
    "pytest": "-k -m -p -c -o -n -W --cov --ignore --deselect --junitxml --rootdir",
    "python": "-c -m -W -X",
    "node": "-e -p -r --eval --print --require --import",
    "perl": "-e -E -M -I",
    "grep": "-e -f -m -A -B -C --regexp --exclude-dir",
    "rg": "-e -f -g -t -m -A -B -C --glob --regexp --type",
    "awk": "-F -f -v",
    "sed": "-e -f --expression",
    "curl": "-X -H -d -o -u -F -A --request --header --data",
    "find": "-name -iname -path -ipath -regex -type -newer -printf",
    "cp": "-t -S",
    "mv": "-t -S",
    "ln": "-t -S",
    "install": "-t -m -o -g",
    "rsync": "-e",
    "tar": "-f -C",
    "unzip": "-d",
    "touch": "-r -d -t --reference --date",
    "truncate": "-s -r --size --reference",
    "sudo": "-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir --prompt",
    "doas": "-u -C",
    "su": "-c -s -g --command --shell",
    "env": "-u -C -S -P --unset --chdir --split-string",
    "xargs": "-n -I -J -L -P -d -E -s -a --max-args --max-procs --delimiter --arg-file --max-chars",
    "parallel": "-j -n -N -I -a --jobs",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "watch": "-n --interval",
    "flock": "-w -E -c --timeout --command",
    "strace": "-e -o -p -s",
    "caffeinate": "-t -w",
    "dotenv": "-e -f -v",
    "concurrently": "-n -c --names",
    "wsl": "-d -u --distribution --user --cd",
    "nix-shell": "--run --command -I -A",
    "doppler run": "-p -c",
    "mamba": "-n -p",
    "micromamba": "-n -p",
    "coverage": "--source --rcfile --omit",
}
VALUED = {command: _words(options) for command, options in _VALUED.items()}

# These take a value only when it is attached, as in `git commit -uno`.
OPTIONALLY_VALUED = {"git commit": ("-u", "-S"), "sed": ("-i",), "perl": ("-i",), "xargs": ("-i", "-e", "-l")}

# Their own options end at the subcommand: `docker compose -f x rm` is not `docker compose rm -f`.
OPTIONS_END_AT_SUBCOMMAND = _commands("git, docker, docker compose")

# `-delete` is one option here, not six.
SINGLE_DASH_OPTIONS = _words("find terraform tofu go java openssl ffmpeg xcodebuild")

# Whatever follows the first operand belongs to a command that runs somewhere else.
OPTIONS_END_AT_OPERAND = CONTAINERS | {"ssh"}

# Their operands are things to act on, in any order, rather than subcommands.
UNORDERED_OPERANDS = _commands(
    """rm, cat, chmod, chown, kill, pkill, killall, touch, make, task, mvn, mvnw, gradle, gradlew, rake,
    rails, sbt, git add, git push, git checkout,
    git restore, git branch, npm install, pnpm add, yarn add, pip install, uv add, cargo add"""
)

# Command -> how many operands of its own come before the command that it runs.
WRAPPERS = {
    **dict.fromkeys(
        _commands(
            """sudo, doas, env, xargs, parallel, time, nohup, nice, ionice, stdbuf, setsid, command, builtin,
            exec, coproc, caffeinate, strace, unbuffer, xvfb-run, busybox, corepack, cross-env, dotenv, watch,
            eval, source, ., python, node, npx, pnpx, bunx, uvx, npm exec, pnpm exec, pnpm dlx, yarn exec,
            yarn dlx, bun x, uv run, uv tool run, poetry run, pipenv run, pipx run, pdm run, hatch run,
            rye run, pixi run, conda run, coverage run, dotenv run, bundle exec, pyenv exec, rbenv exec,
            asdf exec, mise exec, rtk, rtk proxy, rtk err, rtk test, wsl, devbox run, devenv shell, op run,
            doppler run, infisical run, mamba run, micromamba run, chronic, gsudo, git bisect run,
            git submodule foreach"""
        )
        | SHELLS,
        0,
    ),
    **dict.fromkeys(
        _commands("timeout, gtimeout, flock, taskset, direnv exec, nvm exec, yarn workspace, aws-vault exec")
        | CONTAINERS,
        1,
    ),
}

# With one of these flags a wrapper only looks at the command.
INERT_FLAGS = {
    **dict.fromkeys(SHELLS, ("-n",)),
    "command": ("-v", "-V"),
    "sudo": ("-l", "--list", "-e", "--edit"),
    "node": ("-c", "--check", "-e", "--eval", "-p", "--print"),
    "python": ("-c",),
    "parallel": ("--dry-run",),
}

# Options whose value is shell code.
SCRIPT_OPTIONS = {
    "env": ("-S", "--split-string"),
    "su": ("-c", "--command"),
    "flock": ("-c", "--command"),
    "npx": ("-c", "--call"),
    "npm exec": ("-c", "--call"),
    "git rebase": ("--exec",),
    "nix-shell": ("--run", "--command"),
}

# All that follows one of these words, in any case, is a command.
COMMAND_MARKERS = {
    "nix": ("-c", "--command"),
    **dict.fromkeys(("mise", "kubectl"), ("--",)),
    "cmd": ("/c", "//c", "/k"),
    **dict.fromkeys(("pwsh", "powershell"), ("-c", "-command")),
}

# Besides --dry-run and --help, which any program may have.
DRY_RUN_FLAGS = {
    **dict.fromkeys(_commands("git clean, git push, git add, git rm, git mv"), ("-n", "-h")),
    **dict.fromkeys(_words("make just mise rsync"), ("-n",)),
    "task": ("-n", "--dry", "--summary", "--status", "-l", "--list", "-a", "--list-all"),
    "pytest": (
        "--collect-only",
        "--co",
        "--version",
        "-h",
        "--fixtures",
        "--fixtures-per-test",
        "--markers",
        "--setup-plan",
        "--setup-only",
    ),
    **dict.fromkeys(_commands("cargo, cargo test"), ("--no-run",)),
    "jest": ("--listTests", "--version"),
}

_MAVEN = ("mvn", "mvnw")
_GRADLE = ("gradle", "gradlew")
# The tasks that take in `test`.
WIDER_THAN_TEST = {
    **dict.fromkeys(_MAVEN, ("verify", "package", "install")),
    **dict.fromkeys(_GRADLE, ("check", "build")),
}
# With these arguments a program does the rest of its work, and runs no test.
SKIPS_TESTS = {
    **dict.fromkeys(_MAVEN, r"-D ?(skipTests|maven\.test\.skip(\.exec)?)(=true)?"),
    **dict.fromkeys(_GRADLE, r"(-x|--exclude-task)[ =](\S*:)?(test|check)|-m"),
    "go": r"-c|-n|-list(=\S+)?|-run[ =]\^\$",
}

# With one of these flags a program works in another folder.
FOLDER_FLAGS = {
    "git": ("-C",),
    "env": ("-C", "--chdir"),
    "npm": ("-C", "--prefix"),
    "pnpm": ("-C", "--dir", "--prefix"),
    **dict.fromkeys(_words("yarn bun"), ("--cwd",)),
    **dict.fromkeys(_words("make poetry"), ("-C", "--directory")),
    **dict.fromkeys(_words("uv uvx"), ("--directory",)),
    "mise": ("-C", "--cd"),
    "task": ("-d", "--dir"),
}

SCRIPT_RUNNERS = _words("npm pnpm yarn bun")
# Each runs the package's scripts that its operands name.
SCRIPT_LISTS = _words("npm-run-all run-s run-p")
# A program, and the files that it takes its recipes from.
RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
TASK_FILES = {
    "mise": ("mise.toml", ".mise.toml"),
    "task": ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"),
}

# They join their arguments and hand them to a shell.
JOINERS = _commands("eval, watch, git submodule foreach")

# `pnpm NAME` and `yarn NAME` run the installed program NAME, unless it is one of their own commands.
BIN_RUNNERS = _words("pnpm yarn bun")
BIN_RUNNER_COMMANDS = _words(
    """add audit bin cache config create dedupe deploy env fetch global import info init install link list
    login ls npm outdated pack patch prune publish rebuild remove run set setup start store test unlink
    update upgrade version why workspaces"""
)

FILE_CHANGERS = _words("rm rmdir unlink mv cp ln install rsync tee touch truncate dd sed perl find")
PATCHERS = _commands("patch, git apply, git am, ed, ex")
# What these write, or start, is no edit of the agent's. Nor is the output of a command with such a name.
TOOLCHAINS = SCRIPT_RUNNERS | _words(
    """git make just npx pnpx bunx uv uvx pip pipx poetry pdm hatch bundle composer go cargo mvn gradle dotnet
    mix java cc gcc clang tsc protoc swag sass webpack rollup vite babel prettier biome black ruff isort"""
)
BUILDING = r"build|compile|(?<!a)gen|fmt|format|lint|test"

# They show or copy what is in the files that they name.
COPIERS = _words("cp rsync scp tar zip")
READERS = (
    COPIERS
    | _words(
        """cat tac nl head tail less more bat batcat view grep egrep fgrep rg ag ack sed awk cut sort uniq
    paste column rev fold strings xxd od hexdump base64 diff cmp comm jq yq dd source ."""
    )
    | _commands("git show, git diff, git blame, git grep, git cat-file")
)

# Their first operand is a pattern, a script or a mode, unless one of these flags gives that.
FIRST_OPERAND_IS_NO_FILE = {
    **dict.fromkeys(
        _commands("grep, egrep, fgrep, rg, ag, ack, git grep"), ("-e", "-f", "--regexp", "--file")
    ),
    **dict.fromkeys(_words("awk jq yq"), ("-f",)),
    **dict.fromkeys(_words("chmod chown chgrp"), ("--reference",)),
    "sed": ("--expression", "--file"),
    "perl": ("-e", "-E"),
}

# Interpreters, and the flags with which each takes its code from the command line.
INLINE_CODE_FLAGS = {
    **dict.fromkeys(_words("node bun deno tsx ts-node"), ("-e", "--eval", "-p", "--print")),
    **dict.fromkeys(_words("perl ruby"), ("-e", "-E")),
    "python": ("-c",),
    "php": ("-r",),
}

# Their text is published. What one of them can create, its counterpart can reword afterwards.
PUBLISHING = _commands(
    """git commit, git merge, git tag, gh pr create, gh pr edit, gh pr comment, gh pr merge, gh pr review,
    glab mr create, glab mr update"""
)
REWORDING = {
    "gh pr create": "gh pr edit",
    "gh issue create": "gh issue edit",
    "glab mr create": "glab mr update",
}
MESSAGE_FILE_FLAGS = ("-F", "--file", "--body-file", "--notes-file")
