"""The one context of a hook, a command or a Python call, and what it needs of a host."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from . import workspace
from .project import Project
from .store import evidence, jsonl
from .store.layout import Layout
from .store.records import Record
from .store.sessions import Note, Session
from .store.store import Store
from .text.display import shorten

if TYPE_CHECKING:
    from pathlib import Path

    from .history.past import History
    from .programs import Finding
    from .review.applying import Targets

# A `driver` is a program that drives a session, such as a front end on an SDK. It can ask for things, but
# cannot make a rule live. An `other` is another agent, a schedule or the host itself, and counts for nothing.
Author = Literal["user", "driver", "other"]


class Said(NamedTuple):
    """A prompt, the feedback on a `refused` call, or the answer to a dialog's `question`."""

    text: str
    author: Author
    turn: str = ""
    refused: str = ""
    question: str = ""
    subagent: str = ""  # The one whose call was refused.
    is_expansion: bool = False  # The text is the body of a slash command, which the user did not write.
    can_wait: bool = True  # A notice at the end of this turn would still reach the user.
    words: str = ""  # The text less pastes, quotes and code. The flow fills this in.


class Message(NamedTuple):
    """A message of the user's or the agent's. No tool's output is ever part of one."""

    is_agents: bool
    text: str
    calls: Sequence[str] = ()
    refused: str = ""


class _Problems(NamedTuple):
    checksum: int


_PROBLEMS = Note("problems", _Problems)


class Context:
    """The front end or the host's adapter fills in who is speaking and where: `project` to `targets`."""

    def __init__(self, hosts: Mapping[str, Host], workspace_flag: str | None = None, cwd: str = "") -> None:
        self.hosts = hosts
        self.environ = os.environ
        self.home = workspace.home_folder()
        self.cwd = cwd or workspace.current_folder()
        self.workspace = workspace.find_workspace(self.environ, self.home, self.cwd, workspace_flag)
        self.store = Store(self.workspace.root, time.time)
        self.store.after_write = partial(workspace.record_first_write, self.home, self.workspace)

        self.project: Project | None = None
        self.session_id = "unknown"
        self.session = Session(self.store.layout, self.session_id)
        self.host: str | None = None
        self.channel = "unknown"
        self.transcript = ""
        self.talk: Sequence[Message] = ()  # The last messages, from a host that has no transcript to read.
        self.is_watched = False  # A person sees what a hook says to the user.
        self.may_listen = True
        self.unseen: frozenset[str] = frozenset()  # The keys of guards that need an event this host lacks.
        self.targets: Targets | None = None  # Where the running host knows better than its files do.

        self.hook = "command"
        self.deadline = float("inf")  # By `time.monotonic`. Every wait for a model ends by then.
        self.messages: list[str] = []  # For the user.
        # For when a dependency does not import. This starts to get them, and does not wait.
        self.fetch_packages: Callable[[], None] = lambda: None
        # For a command that the user typed, this waits, and answers the hook afresh. It returns only why not.
        self.redo_with_packages: Callable[[], str] = str

    @classmethod
    def here(cls, hosts: Mapping[str, Host], workspace_flag: str | None = None) -> Context:
        """Makes the context of a command or a Python call, whose project is that of the current folder."""
        context = cls(hosts, workspace_flag)
        context.project = workspace.project_around(context.cwd, context.home)
        return context

    @property
    def is_under_other_host(self) -> bool:
        """Tells whether this host was started from the shell of another one's agent."""
        others = (host for name, host in self.hosts.items() if name != self.host)
        return any(host.shell_variable in self.environ for host in others)

    def join(self, session_id: str) -> None:
        self.session_id = session_id
        self.session = Session(self.store.layout, session_id)
        self.store.session_id = session_id

    def histories(self, name: str | None = None) -> list[History]:
        """Returns the history of every host that is here, or of the one named."""
        found = (host.history(self) for key, host in self.hosts.items() if name in (None, key))
        return [history for history in found if history]

    def fault(self, message: str, detail: str = "") -> None:
        """Logs a fault, and tells the user unless they have been told."""
        for layout in (self.store.layout, Layout(workspace.state_home(self.home))):
            try:
                if not evidence.log_fault(layout, self.store.now(), self.hook, message, detail):
                    return
                break
            except OSError:
                continue
        self.messages.append(f"correction-memory: {shorten(message, 400)} See `correction-memory doctor`.")

    def report_problems(self, problems: Iterable[str]) -> None:
        """Reports lasting trouble, such as a wrong setting, which every later hook will find again."""
        found = [*self.workspace.refused, *self.store.settings.problems, *problems]
        if found:
            mark = _Problems(zlib.crc32(jsonl.dumps(found)))
            if _PROBLEMS.get(self.session) != mark:
                _PROBLEMS.set(self.session, mark)
                for problem in found[:3]:
                    self.fault(problem.rstrip(".") + ".")


class Host(NamedTuple):
    """A program that agents run in. Its `folder` in hosts/ has these parts, each imported when it is needed.

    - `hooks`: the class `Hooks`, an `Adapter`.
    - `files`: `is_in_use`, `is_origin_of`, `targets` and `instructions`.
    - `transcripts`: `history` and `wrote`.
    - `install`: the class `Installer`, a `Registration`.
    """

    name: str
    title: str
    folder: str
    shell_variable: str  # The host sets it for the commands that its agents run.
    session_variable: str = ""  # Likewise, with the session's id.
    has_projects: bool = True  # Its sessions run in a project, which has instruction files of its own.
    holds_turns: bool = True  # It can always send an agent back at the end of a turn.

    def part(self, name: str) -> Any:
        return import_module(f".hosts.{self.folder}.{name}", __package__)

    def registration(self, home: str) -> Registration:
        registration: Registration = self.part("install").Installer(home)
        return registration

    def history(self, context: Context, paths: Sequence[str] = ()) -> History | None:
        """Returns None if the host is not here. `paths` are files that it `wrote`, to be read instead."""
        history: History | None = self.part("transcripts").history(context, paths)
        return history

    def wrote(self, path: str) -> bool:
        """Tells whether the file holds its past sessions. The default host is asked last."""
        return bool(self.part("transcripts").wrote(path))

    def targets(self, context: Context) -> Targets:
        targets: Targets = self.part("files").targets(context)
        return targets

    def instructions(self, context: Context) -> Mapping[str, bool]:
        """Maps each instruction file that it loads here, widest first, to whether it does so everywhere."""
        return dict(self.part("files").instructions(context))

    def is_in_use(self, context: Context) -> bool:
        return bool(self.part("files").is_in_use(context))

    def is_origin_of(self, record: Record) -> bool:
        return bool(self.part("files").is_origin_of(record))


class Registration(Protocol):
    name: str
    title: str
    next_step: str

    def is_present(self) -> bool: ...

    def workspace(self) -> str | None:
        """Returns a folder of its own that should hold the store, if it has one."""

    def register(self, bundle: Path) -> list[Finding]:
        """Leaves exactly one registration, of this bundle, and checks it."""

    def unregister(self) -> bool:
        """Returns whether there was a registration."""

    def check(self) -> list[Finding]: ...
