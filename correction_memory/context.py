"""The one context of a hook, a command or a Python call, and what it needs of a host."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from . import workspace
from .store import evidence, jsonl
from .store.layout import Layout
from .store.sessions import Session
from .store.store import Store
from .text.display import shorten

if TYPE_CHECKING:
    from .history.past import History
    from .programs import Finding
    from .project import Project
    from .review.applying import Targets
    from .store.records import Record


class Context:
    """The front end or the host's adapter fills in who is speaking and where: `project` to `targets`."""

    def __init__(self, hosts: Mapping[str, Host], workspace_flag: str | None = None, cwd: str = "") -> None:
        self.hosts = hosts
        self.environ = os.environ
        self.home = workspace.home_folder()
        self.cwd = cwd or workspace.current_folder()
        self.workspace = workspace.find_workspace(self.environ, self.home, self.cwd, workspace_flag)
        self.store = Store(self.workspace.root, time.time)

        self.project: Project | None = None
        self.session = Session(self.store.layout, "unknown")
        self.host: str | None = None
        self.channel = "unknown"
        self.has_bridge = False  # The host will put the listener's questions to a model.
        self.targets: Targets | None = None  # Where the running host knows better than its files do.

        self.hook = "command"
        self.messages: list[str] = []  # For the user.
        # For when a dependency does not import. This starts to get them, and does not wait.
        self.fetch_packages: Callable[[], None] = lambda: None
        # For a command that the user typed, this waits, and answers the hook afresh. It returns only why not.
        self.redo_with_packages: Callable[[], str] = str

    @classmethod
    def here(cls, hosts: Mapping[str, Host], workspace_flag: str | None = None) -> Context:
        """For a command or a Python call, which only the current folder tells where it is."""
        context = cls(hosts, workspace_flag)
        context.project = workspace.project_around(context.cwd, context.home)
        return context

    @property
    def is_listening(self) -> bool:
        return self.has_bridge and self.store.settings.listener and self.store.settings.capture

    @property
    def is_under_other_host(self) -> bool:
        """Whether this host was started from the shell of another one's agent."""
        others = (host for name, host in self.hosts.items() if name != self.host)
        return any(host.SHELL_VARIABLE in self.environ for host in others)

    def join(self, session_id: str) -> None:
        self.session = Session(self.store.layout, session_id)

    def histories(self, name: str | None = None) -> list[History]:
        """Those of every host that is here, or of the one named."""
        found = (host.history(self) for key, host in self.hosts.items() if name in (None, key))
        return [history for history in found if history]

    def note_write(self) -> None:
        workspace.record_first_write(self.home, self.workspace)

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
        """For lasting trouble, such as a wrong setting, which every later hook will find again."""
        found = [*self.workspace.refused, *self.store.settings.problems, *problems]
        if found:
            mark = zlib.crc32(jsonl.dumps(found))
            if self.session.get("problems") != mark:
                self.session.set("problems", mark)
                for problem in found[:3]:
                    self.fault(problem.rstrip(".") + ".")


class Host(Protocol):
    """Each package in hosts/ meets this as a plain module."""

    @property
    def HOOKS(self) -> Collection[str]:
        """The words after `launch.sh hook` that are this host's."""

    @property
    def HOLDS_TURNS(self) -> bool:
        """Whether an agent can always be sent back at the end of a turn."""

    @property
    def HAS_PROJECTS(self) -> bool:
        """Whether its sessions run in a project, which has instruction files of its own."""

    @property
    def SHELL_VARIABLE(self) -> str:
        """One that it sets for the commands that its agents run."""

    def handle(self, context: Context, hook: str, payload: dict[str, Any]) -> dict[str, Any]:
        """Sets the context's session and project, runs the use cases, and words their outcome."""

    def registration(self, home: str) -> Registration: ...

    def history(self, context: Context, paths: Sequence[str] = ()) -> History | None:
        """None if the host is not on this machine. `paths` are files that it `wrote`, to be read instead."""

    def wrote(self, path: str) -> bool:
        """Whether the file holds its past sessions. The default host is asked last."""

    def targets(self, context: Context) -> Targets:
        """Its instruction files."""

    def instructions(self, context: Context) -> Mapping[str, bool]:
        """The instruction files that it loads here, each with whether it does in every project."""

    def is_in_use(self, context: Context) -> bool: ...

    def is_origin_of(self, record: Record) -> bool: ...


class Registration(Protocol):
    name: str
    title: str
    next_step: str

    def is_present(self) -> bool: ...

    def workspace(self) -> str | None:
        """A folder of its own that should hold the store, if it has one."""

    def register(self, bundle: Path) -> list[Finding]:
        """Leave exactly one registration, of this bundle, and check it."""

    def unregister(self) -> bool:
        """Returns whether there was a registration."""

    def check(self) -> list[Finding]: ...
