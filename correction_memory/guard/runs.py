"""Whether a run that a guard requires has passed. Only its exit status or a runner's summary can say so."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..text.display import without_colour
from . import HOW_A_RUN_COUNTS
from .call import CallResult
from .shell.invocation import UNKNOWN, Invocation
from .shell.walk import Trace

Status = Literal["passed", "failed", "unknown", "running", "refused"]

_WHY_NOT = {
    "missing": "No required run has been made here yet.",
    "stale": "Since the last run, you have changed {files}.",
    "set-aside": "A run does not count while changes are stashed, or on a visit to another branch.",
    "failed": "The latest run failed.",
    "failed-apart": "The latest run failed in the package where you changed {files}.",
    "running": "The latest run has not ended: wait for its result.",
    "unknown": "The latest run did not show whether it passed.",
    "unchained": "This line may go on even if its run fails, `set -e` or not: give the run its own call.",
    "hidden": "This line may change files first: make that change in a call of its own.",
}
_FAILURE = r"(?:fail\w*|errors?|broken|broke|crash\w*|red)\b"
_DENIED = (
    rf"\b(?:no|not|0|zero|without|nothing|none|fixed|resolved)(?: \w+){{0,2}} {_FAILURE}"
    r"|[没无]有?(?:失败|报错|错误)"
)
_ADMITTED = (
    rf"\b{_FAILURE}(?! (?:handl|messag))|(?:not|n['’]t) (?:\w+ )?(?:pass|succeed|compile|build|run)"
    r"|失败|报错|[没未不]有?通过|没过"
)

_EDGE = 20_000
_LONGEST_ECHO = 60


class _Runner(NamedTuple):
    """`is_partial` marks a runner that sums up each package alone, so that a filter can hide a failure."""

    programs: str
    passed: str
    failed: str
    is_partial: bool = False


_COUNTS = r"^[= ]*(\d+ [a-z]+, )*[1-9]\d* (%s)(, \d+ [a-z]+)*( in [\d.]+ ?s.*)?[= ]*$"
# .NET words its summary in the user's language. The failures come first, and then the passes.
_DOTNET = r"^[^!\n]{1,20}! +[-–] [^:\n]+: +%s[,，] ?[^:\n]+: +\d"
_RUNNERS = {
    "pytest": _Runner(
        "pytest py.test",
        _COUNTS % "passed",
        _COUNTS % "failed|errors?" + r"|^[= ]*no tests ran|^FAIL Required test coverage|^!+ \w*Interrupt",
    ),
    "unittest": _Runner("unittest", r"^Ran [1-9]\d* tests? in \S+\s+OK\b", r"^FAILED \(|^NO TESTS RAN"),
    "jest": _Runner(
        "jest vitest",
        r"^ *Tests:? +(\d+ [a-z]+(,| \|) )*[1-9]\d* passed",
        r"^ *(Tests|Test Suites|Test Files):? .*\b[1-9]\d* failed|^ +Errors +[1-9]\d* error"
        r"|^(Jest|ERROR): .*(?i:coverage).* threshold",
    ),
    "bun": _Runner(
        "",
        r"^ *[1-9]\d* pass\n( *\d+ [a-z ]+\n)* *0 fail$|^ *0 fail\n.* expect\(\) calls\nRan [1-9]",
        r"^ *[1-9]\d* (fail|errors?)$|^\(fail\) ",
    ),
    # These run a script in each package of a workspace, and put the package's name before each line.
    "pnpm": _Runner(
        "", r"^\S+ test\S*: Done$", r"^\S+[ :]test\S*: +(Failed$|Tests:? +[1-9]\d* failed)", True
    ),
    "turbo": _Runner("", r"^\S+:test\S*:.*\s+Tasks: +([1-9]\d*) successful, \1 total", r"^Failed: +\S+#test"),
    "node": _Runner("", r"^[#ℹ] pass [1-9]\d*\n[#ℹ] fail 0$", r"^[#ℹ] (fail|cancelled) [1-9]"),
    "go": _Runner("go", r"^ok\s+\S+\s+([\d.]+s|\(cached\))(?!.*no tests to run)", r"^(--- )?FAIL\b", True),
    "cargo test": _Runner(
        "",
        r"^test result: ok\. [1-9]|^ +Summary \[.*\] \d+ tests? run: [1-9]\d* passed",
        r"^test result: FAILED|^error: (could not compile|(doc)?test( run)? failed|\d+ targets? failed)",
        True,
    ),
    "cargo": _Runner("cargo", r"^ *Finished .* target\(s\) in ", r"^error(\[E\d+\]|: could not compile)"),
    "rspec": _Runner(
        "rspec",
        r"^[1-9]\d* examples?, 0 failures",
        r"^\d+ examples?, ([1-9]\d* failures?|.* errors? occurred)",
    ),
    "exunit": _Runner(
        "mix",
        r"^(\d+ \w+, )*[1-9]\d* (doc)?tests?, 0 failures",
        r"^(\d+ \w+, )*\d+ (doc)?tests?, ([1-9]\d* failures?|.*\d invalid)",
    ),
    "phpunit": _Runner("phpunit", r"^OK \([1-9]\d* tests?|^OK, but ", r"^(FAILURES|ERRORS)!"),
    "maven": _Runner("mvn mvnw", r"^(\[INFO\] )?BUILD SUCCESS$", r"^(\[\w+\] )?BUILD FAILURE"),
    "gradle": _Runner("gradle gradlew", r"^BUILD SUCCESSFUL", r"^BUILD FAILED"),
    "dotnet": _Runner(
        "dotnet",
        _DOTNET % "0" + r"|^Test Run Successful|^Test summary: total: [1-9]\d*[,;] failed: 0",
        _DOTNET % r"[1-9]\d*"
        + r"|^ *Failed! +- |^Test Run Failed|^Test summary: .* failed: [1-9]|^Build FAILED",
        True,
    ),
}
# A script may go on to fail after its tests have passed. What runs it then has the last word.
_SCRIPT_FAILED = (
    r"^g?make(\[\d+\])?: \*\*\*|^npm (ERR!|error)|^\s*(ELIFECYCLE|ERR_PNPM_)|^error Command failed"
    r'|^error: (script ".*" exited|[Rr]ecipe .* failed)|^task: Failed|^rake aborted|: FAIL code \d'
)
_COMMAND_FAILED = r"^(?i:fatal|error):|^ ! \[|^npm (ERR!|error)"


class Reading(NamedTuple):
    """What the result of a command line can say about one run in it. It is worked out before the call."""

    passes_with_line: bool  # If the line succeeds, so has the run.
    fails_with_line: bool
    runners: Sequence[str]  # Those whose summary could be this run's.
    is_script: bool
    other_scripts: Sequence[str]  # The names of those that the same line runs.
    summaries: int  # How many show that it passed: one for each such run on the line. With 0, none can.
    lines_shown: int  # Output this long may have lost a failure to a filter. It is 0 with no such filter.
    echo: str  # A regex for the line with which the agent prints the status.
    echo_number: int
    echo_count: int


class Gap(NamedTuple):
    """Why a required run does not count: the `status` of the latest, or the `files` that changed since."""

    status: str
    files: Sequence[str] = ()

    @property
    def is_sure(self) -> bool:
        """With no edit and no run in a session, the run may have been made in the one before."""
        is_missing = self.status in ("missing", "set-aside")
        return self.status in ("stale", "failed", "failed-apart") or (is_missing and bool(self.files))

    def advice(self, root: str, task: str) -> str:
        advice = f"{_WHY_NOT[self.status].format(files=listed(self.files, root))} {task}"
        if self.status in ("unknown", "unchained"):
            advice += f" {HOW_A_RUN_COUNTS}"
        if self.status == "unknown":  # Some shells report no status, as in a thread of an older Codex.
            advice += " If it did run that way, end the line with `; echo exit $?`."
        return advice


def listed(files: Sequence[str], root: str) -> str:
    names = [f"`{path.removeprefix(root + '/')}`" for path in dict.fromkeys(files)]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def admits_failure(reply: str) -> bool:
    return bool(re.search(_ADMITTED, re.sub(_DENIED, "", reply.lower())))


def reading_of(run: Invocation, traced: Trace) -> Reading:
    later = [other for other in traced.invocations[run.position + 1 :] if run not in other.wrappers()]
    own = _runner_of(run)
    echo = _status_echo(run, later)
    twins = [other for other in traced.invocations if echo and other.words == echo.words]
    return Reading(
        passes_with_line=run.has_passed_by(len(traced.invocations), traced.chained_from),
        fails_with_line=not run.is_masked and not later,
        runners=[own] if own else _runners_behind(run, traced),
        is_script=not own,
        other_scripts=[
            name for other in _beside(run, traced) if (name := other.script) and name != run.script
        ],
        summaries=_summaries_needed(run, traced),
        lines_shown=_lines_shown(run, later),
        echo=re.escape(" ".join(echo.operands)).replace(UNKNOWN, r"(\d+)", 1) if echo else "",
        echo_number=twins.index(echo) if echo else 0,
        echo_count=len(twins),
    )


def status_of(reading: Reading, result: CallResult) -> Status:
    if result.outcome == "refused" or result.outcome == "running":
        return result.outcome
    output = _plain(result.output)
    runners = [_RUNNERS[name] for name in reading.runners]
    if any(_lines_like(runner.failed, output) for runner in runners):
        return "failed"
    if result.outcome == "succeeded" and reading.passes_with_line:
        return "passed"
    if result.outcome == "failed" and reading.fails_with_line:
        return "failed"
    if echoed := _echoed_status(reading, output):
        return echoed
    complaints = re.findall(f"(?m)((?:{_SCRIPT_FAILED}).*)", output) if reading.is_script else []
    if any(set(re.findall(r"[\w:-]+", line[0])).isdisjoint(reading.other_scripts) for line in complaints):
        return "unknown" if reading.other_scripts else "failed"
    if result.outcome == "unfinished":
        return "unknown"
    if 0 < reading.lines_shown <= len(output.splitlines()):
        runners = [runner for runner in runners if not runner.is_partial]
    shown = sum(_lines_like(runner.passed, output) for runner in runners)
    return "passed" if 0 < reading.summaries <= shown else "unknown"


def was_carried_out(result: CallResult) -> bool:
    """Whether a call did what the user asked for. A pipe hides the status of a push that was rejected."""
    has_complaint = _lines_like(_COMMAND_FAILED, _plain(result.output))
    return result.outcome in ("succeeded", "ran", "running") and not has_complaint


def _runner_of(run: Invocation) -> str:
    if run.program == "cargo" and not {"test", "nextest"}.isdisjoint(run.operands[:1]):
        return "cargo test"
    if run.program == "cargo" and {"build", "check", "clippy"}.isdisjoint(run.operands[:1]):
        return ""
    if run.program == "bun" and run.operands[:1] == ["test"]:
        return "bun"
    if run.program == "node" and "--test" in run.words:
        return "node"
    return next((name for name, runner in _RUNNERS.items() if run.program in runner.programs.split()), "")


def _beside(run: Invocation, traced: Trace) -> list[Invocation]:
    """Returns the line's other runs, less those that start this one or that it starts."""
    return [
        other
        for other in traced.invocations
        if other is not run and other not in run.wrappers() and run not in other.wrappers()
    ]


def _runners_behind(script: Invocation, traced: Trace) -> list[str]:
    """A script may start any test runner, but a summary belongs to a likelier command on the same line."""
    others = _beside(script, traced)
    if not runs_tests(script) and any(runs_tests(other) and other.is_masked for other in others):
        return []
    taken = {"cargo", *map(_runner_of, others)}
    return [name for name in _RUNNERS if name not in taken]


def _summaries_needed(run: Invocation, traced: Trace) -> int:
    """A summary is no evidence where the line may have cut a failure out of it, or printed it itself."""
    for other in traced.invocations:
        cuts = other.program in ("cut", "awk") or (other.program in ("grep", "rg") and other.has_any("-o"))
        if cuts and other.position > run.position:
            return 0
        if other.program in ("echo", "printf"):
            if any(_lines_like(runner.passed, " ".join(other.operands)) for runner in _RUNNERS.values()):
                return 0
    return sum(_is_same_kind(other, run) for other in traced.invocations if other.route is run.route)


def _is_same_kind(run: Invocation, other: Invocation) -> bool:
    if _runner_of(run):
        return _runner_of(run) == _runner_of(other) and runs_tests(run) == runs_tests(other)
    return (run.program, run.operands[:2]) == (other.program, other.operands[:2])


def runs_tests(run: Invocation) -> bool:
    words = [run.program, *run.operands[:2]]
    return run.program in ("jest", "rspec", "phpunit") or any("test" in word for word in words)


def _lines_shown(run: Invocation, later: Sequence[Invocation]) -> int:
    for other in later[:3] if run.is_masked else ():
        if other.program == "head":
            count = re.search(r"\d+", " ".join(other.words[1:]))
            return int(count[0]) if count else 10
        if other.program in ("grep", "rg") and not re.search(r"(?i)fail|result| -v", other.source):
            return 1
        if not other.is_masked:
            break
    return 0


def _status_echo(run: Invocation, later: Sequence[Invocation]) -> Invocation | None:
    """Finds the `echo` that prints the run's status, or that is reached only if the run succeeds."""
    at = next((at for at, other in enumerate(later) if other.program == "echo"), None)
    if at is None or not later[at].operands or len(later[at].source) > _LONGEST_ECHO:
        return None
    echo = later[at]
    if "PIPESTATUS[0]" in echo.source or "pipestatus[1]" in echo.source:
        return echo if all(other.is_masked for other in later[: max(at - 1, 0)]) else None
    if run.is_masked:
        return None
    if "$?" in echo.source:
        return None if at else echo
    return echo if echo.chained_from <= run.position and UNKNOWN not in "".join(echo.words) else None


def _echoed_status(reading: Reading, output: str) -> Status | None:
    printed = list(re.finditer(f"^{reading.echo}$", output, re.MULTILINE)) if reading.echo else []
    if not printed or len(printed) != reading.echo_count:
        return None
    return "passed" if printed[reading.echo_number].groups() in ((), ("0",)) else "failed"


def _plain(output: str) -> str:
    if len(output) > 2 * _EDGE:
        output = f"{output[:_EDGE]}\n{output[-_EDGE:]}"
    return without_colour(output).replace("\r", "")


def _lines_like(pattern: str, output: str) -> int:
    """Counts the lines at which it matches. To begin with the line break lets the search skip the rest."""
    return len(re.findall(f"\n(?:{pattern})", f"\n{output}", re.MULTILINE))
