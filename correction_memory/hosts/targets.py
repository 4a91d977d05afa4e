"""Which host's files Apply writes to, when the review is not taking place inside one."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ..app.locate import openclaw_workspace
from ..model.record import Record
from ..model.records import checked_choice
from ..model.scope import holds_everywhere
from ..review.applying import Targets
from ..system.project import Project
from .claude_code.folders import CHANNEL, config_folder
from .claude_code.targets import ClaudeTargets


class HostTargets:
    """A rule goes to the host that it was said in, unless `host` names one."""

    def __init__(
        self, environ: Mapping[str, str], home: str, project: Project | None, host: str | None = None
    ) -> None:
        self._environ = environ
        self._home = home
        self._project = project
        self._host = host and checked_choice("host", host, ("claude", "openclaw"))

    def file_for(self, record: Record, named: str | None = None) -> str:
        return self._targets(record).file_for(record, named)

    def instruction_files(self, record: Record) -> Sequence[str]:
        return self._targets(record).instruction_files(record)

    def _targets(self, record: Record) -> Targets:
        config = config_folder(self._environ, self._home)
        if self._host == "openclaw" or (not self._host and self._is_openclaws(record, config)):
            from .openclaw.targets import OpenClawTargets

            return OpenClawTargets.from_configuration(self._environ, self._home)
        return ClaudeTargets(config, self._project)

    def _is_openclaws(self, record: Record, claude_config: str) -> bool:
        channel = record["session_channel"]
        if channel == CHANNEL or not holds_everywhere(record):
            return False
        has_openclaw = openclaw_workspace(self._environ, self._home) is not None
        return has_openclaw and (channel != "unknown" or not os.path.isdir(claude_config))
