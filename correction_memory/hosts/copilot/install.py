"""Registering with Copilot CLI, which loads a local marketplace's plugin where it is."""

from __future__ import annotations

from pathlib import Path

from ...programs import Finding, failed, ok
from ..marketplace import MarketplaceInstaller, Plugin
from ..payload import NAME, Json


class Installer(MarketplaceInstaller):
    name = "copilot"
    title = "Copilot CLI"
    next_step = (
        "Start a new Copilot CLI session to use it. Its commands there are $keep, $reflect and $allow."
    )

    def plugins(self) -> list[Plugin]:
        ours = (each for each in self.ask("list") if each.get("name") == NAME)
        return [Plugin(f"{NAME}@{each.get('marketplace') or ''}".rstrip("@"), each) for each in ours]

    def marketplaces(self) -> list[Json]:
        return list(self.ask("marketplace", "list"))

    def add_marketplace(self, bundle: Path) -> None:
        if self.own_marketplace():
            self.run("marketplace", "remove", "--force", NAME)
        self.run("marketplace", "add", str(bundle))

    def check_plugin(self, plugin: Plugin) -> Finding:
        folder = plugin.listing.get("installedFrom", "")
        if plugin.listing.get("source") == "live" and not Path(folder, ".plugin", "plugin.json").exists():
            return failed(self.title, f"the plugin's files are missing from {folder}", self.reinstall)
        return ok(self.title, f"{plugin.id} is enabled")
