"""Which instruction files an agent has read. When in doubt this says no, and the rule is sent."""

from __future__ import annotations

import os

from ...project import find_project, is_inside
from ...text import files
from ...workspace import folders_up_from
from .event import Event
from .folders import claude_files, config_folder, project_instructions

# Other agents whose definition we cannot read, such as Explore or a plugin's, may go without the files.
_BUILT_IN_WITH_FILES = ("general-purpose", "fork")
_SWITCHES = ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SIMPLE")
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode")


class LoadedFiles:
    def __init__(self, event: Event) -> None:
        context, start = event.context, event.start_folder
        began_in = find_project(start, context.home) if start else context.project
        self._environ = context.environ
        self._config = config_folder(context.environ, context.home)
        self._folders = [folder for folder in (start, began_in and began_in.checkout) if folder]
        self._homes = [*(os.path.join(folder, ".claude") for folder in self._folders), self._config]

    def at_start(self, path: str, agent: str) -> bool:
        """`agent` is empty for the main agent, unless `--agent` named one."""
        definitions = (os.path.join(home, "agents", f"{agent}.md") for home in self._homes if agent)
        loaded = list(filter(os.path.isfile, definitions))[:1]
        if loaded:
            gets_files = b"omitClaudeMd" not in files.read(loaded[0])
        else:
            gets_files = not agent or agent in _BUILT_IN_WITH_FILES
        if gets_files and not self._may_be_excluded():
            loaded += [os.path.join(self._config, "CLAUDE.md"), *self._of_project()]
            loaded += [path] if self.on_read(path) and b"paths:" not in files.read(path) else []
        return os.path.realpath(path) in map(os.path.realpath, loaded)

    def on_read(self, path: str) -> bool:
        """Whether it is one of the rule files that the host adds when a matching file is read."""
        folders = (os.path.realpath(os.path.join(home, "rules")) for home in self._homes)
        return any(is_inside(os.path.realpath(path), f) for f in folders) and not self._may_be_excluded()

    def _of_project(self) -> list[str]:
        """One CLAUDE.md on the way up hides every AGENTS.md."""
        above = {found for top in self._folders for at in folders_up_from(top) for found in claude_files(at)}
        shown = above - {os.path.join(self._config, "CLAUDE.md")}
        return [*shown] or [path for folder in self._folders for path in project_instructions(folder)]

    def _may_be_excluded(self) -> bool:
        names = ("settings.json", "settings.local.json")
        settings = [os.path.join(home, name) for home in self._homes for name in names]
        settings += [os.path.join(folder, "managed-settings.json") for folder in _MANAGED]
        return any(map(self._environ.get, _SWITCHES)) or any(
            b"claudeMdExcludes" in files.read(path) for path in settings if os.access(path, os.R_OK)
        )
