"""Run users' regular expressions under a time limit.

`re` cannot be interrupted from another thread, and signals reach it only on Unix's main thread, and
not in every loop. So the matching is done by one child process, shared by all guards, which
faulthandler's watchdog ends when a match overruns, even if its parent is gone. A match that cannot
take long is done here, since an audit would spend most of its time waiting for that child.
"""

from __future__ import annotations

import atexit
import contextlib
import marshal
import re
import subprocess
import sys
import threading

from .call import BrokenGuard, GuardError, remembered

MAX_SECONDS = 0.5
_SAFE_STEPS = 50_000_000

_WORKER = """
import faulthandler, marshal, re, sys
while sys.stdin.buffer.peek(1):
    pattern, text, seconds = marshal.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        answer = sum(1 for _ in re.finditer(pattern, text, re.MULTILINE))
    except Exception as error:
        answer = str(error)
    faulthandler.cancel_dump_traceback_later()
    marshal.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def ask(self, pattern: str, text: str) -> int | str:
        """The number of matches, or what is wrong with the pattern."""
        with self._lock:
            try:
                return self._exchange(marshal.dumps((pattern, text, MAX_SECONDS)))
            except BaseException:
                self.stop()
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(OSError), process:
                process.kill()

    def _exchange(self, request: bytes) -> int | str:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(request)
        self._process.stdin.flush()
        answer: int | str = marshal.load(self._process.stdout)
        return answer


_worker = _Worker()
atexit.register(_worker.stop)


def _most_steps(pattern: str, length: int) -> float:
    """A generous bound on backtracking: each start, times each length of each repeat, times each choice."""
    repeats, choices = _freedom_of(pattern)
    return float("inf") if repeats > 3 else len(pattern) * (length + 1) ** (repeats + 1) * 2**choices


@remembered
def _freedom_of(pattern: str) -> tuple[float, int]:
    """It counts marks that are only literal too, which errs on the safe side."""
    is_open = re.search(r"\)[*+{]|\\\d|\(\?(?:P=|[a-z]*x|#)", pattern)
    choices = pattern.count("|") + pattern.count("?") - pattern.count("(?") + pattern.count("\\(?")
    return float("inf") if is_open else sum(map(pattern.count, "*+{")), choices


def count_matches(pattern: str, text: str) -> int:
    """Count the matches of `pattern`, in which `^` and `$` match at every line."""
    if _most_steps(pattern, len(text)) < _SAFE_STEPS:
        with contextlib.suppress(re.error, OverflowError, RecursionError):  # The child words the error.
            return sum(1 for _ in re.finditer(pattern, text, re.MULTILINE))
    try:
        answer = _worker.ask(pattern, text)
    except EOFError:
        raise GuardError(f"the regex {pattern!r} ran for more than {MAX_SECONDS:g} s; simplify it") from None
    except OSError as error:
        raise GuardError(f"cannot run the regex {pattern!r}: {error}") from error
    if isinstance(answer, str):
        raise BrokenGuard(f"the regex {pattern!r} is not valid: {answer}")
    return answer
