"""Registering with Claude Code."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ...programs import Finding, failed, ok
from ..marketplace import MarketplaceInstaller, Plugin
from ..payload import NAME, Json

_IN_SKILLS_FOLDER = f"{NAME}@skills-dir"  # Such a copy is the user's own file.


class Installer(MarketplaceInstaller):
    name = "claude"
    title = "Claude Code"
    next_step = "Start a new Claude Code session to use it."

    def __init__(self, home: str) -> None:
        super().__init__(home)
        # Its own installers use these two folders, which a shell may know only through an alias.
        own_folders = [os.path.join(home, ".local", "bin"), os.path.join(home, ".claude", "local")]
        self.program = self.program or shutil.which("claude", path=os.pathsep.join(own_folders)) or ""

    def plugins(self) -> list[Plugin]:
        return [
            Plugin(each["id"], each, each.get("scope") == "user" and each["id"] != _IN_SKILLS_FOLDER)
            for each in self.ask("list")
            if each.get("id", "").startswith(f"{NAME}@")
        ]

    def marketplaces(self) -> list[Json]:
        return list(self.ask("marketplace", "list"))

    def add_marketplace(self, bundle: Path) -> None:
        self.run("marketplace", "add", str(bundle))

    def check_plugin(self, plugin: Plugin) -> Finding:
        folder = plugin.listing.get("readFromFolder") or plugin.listing.get("installPath", "")
        if errors := "; ".join(map(str, plugin.listing.get("errors") or ())):
            return failed(self.title, f"the plugin does not load: {errors}", self.reinstall)
        if not Path(folder, "hooks", "hooks.json").exists():
            return failed(self.title, f"the plugin's files are missing from {folder}", self.reinstall)
        return ok(self.title, f"{plugin.id} is enabled, from {folder}")
