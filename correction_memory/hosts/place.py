"""Where a command or a Python call runs: its workspace, its project and its host."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cached_property

from ..app import locate
from ..deliver.agent_types import detect_agent_type
from ..deliver.audience import Audience, subagent_names
from ..deliver.briefing import brief
from ..deliver.preamble import split
from ..errors import InvalidInputError
from ..model import records
from ..model.agents import MAIN, agent_key
from ..model.record import TARGETS, Record
from ..model.records import default_target
from ..model.scope import scope_of
from ..review.decide import Batch, Outcome, Reviewer
from ..review.decision import Decision
from ..review.intake import Taken, take_in
from ..store.store import Store
from ..system.project import Project, find_project, find_repository, is_inside
from .targets import HostTargets

_PROJECT_MARKERS = ("CLAUDE.md", "AGENTS.md", ".claude", "pyproject.toml", "package.json")
PROPOSAL_CONFIDENCE = 0.8


class Place:
    def __init__(self, workspace_flag: str | None = None) -> None:
        self.home = locate.home_folder()
        self.cwd = locate.current_folder()
        self.workspace = locate.find_workspace(os.environ, self.home, self.cwd, workspace_flag)
        self.store = Store(self.workspace.root, time.time)

    @cached_property
    def project(self) -> Project | None:
        """The project around the current folder. Outside git, any folder may be one."""
        return find_repository(self.cwd, self.home) or find_project(
            self._marked_folder or self.cwd, self.home
        )

    @property
    def evident_project(self) -> Project | None:
        """As `project`, but not a folder that the user merely happens to be in."""
        evident = find_repository(self.cwd, self.home) or self._marked_folder or "CLAUDECODE" in os.environ
        is_workspace = self.project and self.project.path == os.path.realpath(self.workspace.root)
        return self.project if evident and not is_workspace else None

    def scope(self, choice: str | None, default: Project | None = None) -> dict[str, str | None]:
        if choice == "project" and not self.project:
            raise InvalidInputError("This folder is no project; run this inside the project.")
        return scope_of({"project": self.project, "everywhere": None, None: default}[choice])

    def reviewer(self, host: str | None = None) -> Reviewer:
        return Reviewer(self.store, self.project, HostTargets(os.environ, self.home, self.project, host))

    def decide(self, decisions: Sequence[Decision], host: str | None = None) -> list[Outcome]:
        return self.reviewer(host).decide(decisions)

    def add(self, record: Record, undo_label: str = "") -> Taken:
        with self.store.transaction(undo_label) as transaction:
            taken = take_in(transaction, record)
        locate.record_first_write(self.home, self.workspace)
        return taken

    def add_and_apply(self, record: Record) -> Record:
        with self.store.transaction("apply") as transaction:
            stored = take_in(transaction, record).record
            apply = Decision(action="apply", ids=[stored["id"]], target=record["target"])
            [outcome] = Batch(self.reviewer(), transaction).run([apply])
        locate.record_first_write(self.home, self.workspace)
        return outcome.record

    def proposal(
        self,
        correction: str,
        issue: str = "",
        agent: str | None = None,
        target: str | None = None,
        scope: str | None = None,
    ) -> Record:
        """A pending record. Unless it is a preference, it belongs to this project."""
        target = records.checked_choice("target", target or default_target(agent), TARGETS)
        return records.new_record(
            correction,
            self.store.now(),
            issue=issue,
            agent=agent,
            target=target,
            status="pending",
            source="proposed",
            pattern="proposed",
            confidence=PROPOSAL_CONFIDENCE,
            **self.scope(scope, None if target == "preference" else self.evident_project),
        )

    def memory(self, content: str, kind: str) -> Record:
        """A lesson belongs to this project; a preference is the user's own."""
        if records.checked_choice("type", kind, ("lesson", "memory", "preference")) == "preference":
            return records.new_record(content, self.store.now(), target="preference", pattern="preference")
        return records.new_record(
            content, self.store.now(), target="memory", **scope_of(self.evident_project)
        )

    def preamble(self, agent: str | None, task: str | None = None) -> str:
        """What an agent of this name, given this task, would get here."""
        settings, name = self.store.settings, records.checked_agent(agent)
        detected = None if task is None else detect_agent_type(split(task)[1], settings.agent_types)
        names = [MAIN] if agent_key(name) == MAIN else subagent_names(settings, [name or agent], detected)
        return brief(self.store, self.store.index(), Audience(names, self.project), task or "").text

    @cached_property
    def _marked_folder(self) -> str | None:
        folder = os.path.realpath(self.cwd)
        while not is_inside(os.path.realpath(self.home), folder) and os.path.dirname(folder) != folder:
            if any(os.path.exists(os.path.join(folder, marker)) for marker in _PROJECT_MARKERS):
                return folder
            folder = os.path.dirname(folder)
        return None
