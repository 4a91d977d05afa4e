"""Runs a long command for a chat, in a process that may outlast the reply. They talk through a note."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import background
from ..context import Context
from ..errors import CorrectionMemoryError, InvalidInputError
from ..history.instructions import SECONDS_A_CALL
from ..store import jsonl
from ..store.sessions import Note
from .common import Show

_CHAT_SECONDS = 10  # The rest of the reply must still fit in the 20 that a hook has.
_RESULT_SECONDS = 3600

Tell = Callable[[str], None]


class Run(NamedTuple):
    """`typed` is the chat command that shows it. Its process last wrote `at` that time."""

    typed: str
    at: float
    stage: str = "It has started"
    said: Sequence[str] = ()
    is_done: bool = False
    result: Any = None

    def text(self) -> str:
        again = f"{self.stage}. It goes on in the background: send `{self.typed}` in a minute for the result."
        return "\n".join(self.said if self.is_done else [*self.said, again])


_RUN = Note("run", Run)  # By the command's name.


def follow(context: Context, command: str, typed: str, request: object = None) -> Run:
    """Starts the command with `--for-chat`, unless it is under way, and waits a while for its end."""
    session = context.session
    if not _is_under_way(_RUN.get(session, command), typed):
        _RUN.set(session, Run(typed, time.time()), command)
        order = jsonl.dumps([context.host, session.id, bool(context.project), request])
        if _RUN.get(session, command):
            background.start(context, [command, "--for-chat"], order)
    deadline = min(time.monotonic() + _CHAT_SECONDS, context.deadline)
    while (run := _RUN.get(session, command)) and not run.is_done and time.monotonic() < deadline:
        time.sleep(0.05)
    if not run:
        raise InvalidInputError("The workspace cannot be written; `correction-memory doctor` says why.")
    if run.is_done:
        _RUN.take(session, command)
    return run


def _is_under_way(run: Run | None, typed: str) -> bool:
    """A run whose result has not been shown counts too. One that has long been silent was killed."""
    if run and run.is_done:
        return run.typed == typed and time.time() - run.at < _RESULT_SECONDS
    return bool(run and time.time() - run.at < 2 * SECONDS_A_CALL)


def serve(context: Context, command: str, work: Callable[[Any, Tell, Show], object]) -> None:
    """Does what `follow` asked for. `work` takes the request, tells its news, and returns the result."""
    context.host, session_id, has_project, request = jsonl.loads(sys.stdin.buffer.read().decode())
    context.join(session_id)
    if not has_project:
        context.project = None
    run = _RUN.get(context.session, command) or Run("", 0)

    def note(**fields: Any) -> None:
        nonlocal run
        run = run._replace(at=time.time(), **fields)
        _RUN.set(context.session, run, command)

    def tell(text: str) -> None:
        if text:
            note(said=[*run.said, text])

    def show(label: str, done: int, total: int) -> None:
        """A label with a colon has its own count."""
        if time.time() - run.at > 1 or not run.stage.startswith(label.partition(":")[0]):
            note(stage=label if ":" in label else f"{label}: {done} of {total} done")

    try:
        note(result=work(request, tell, show))
    except (CorrectionMemoryError, OSError) as error:
        tell(f"The {command} stopped: {error}")
    except Exception:
        tell(f"The {command} stopped on a fault. `correction-memory {command}` in a terminal shows it.")
        raise
    finally:
        note(is_done=True)
