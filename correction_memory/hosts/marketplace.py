"""Registering with a host that installs plugins from a marketplace, through its own `plugin` commands."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

from ..programs import NOT_REGISTERED, Finding, failed, ok, run, run_for_json
from .payload import NAME, Json

# Every route uses this one marketplace name, so that routes cannot pile up.
PLUGIN_ID = f"{NAME}@{NAME}"


class Plugin(NamedTuple):
    """One copy of ours that the host knows, and all that it says about it."""

    id: str
    listing: Json
    is_removable: bool = True


class MarketplaceInstaller(ABC):
    """A `Registration`. The host's program has its `name`."""

    name: str
    title: str
    install_verb = "install"
    uninstall_verb = "uninstall"

    def __init__(self, home: str) -> None:
        self.home = home
        self.program = shutil.which(self.name) or ""
        self.reinstall = f"run `{NAME} install --host {self.name}`"

    @abstractmethod
    def plugins(self) -> list[Plugin]: ...

    @abstractmethod
    def marketplaces(self) -> list[Json]: ...

    @abstractmethod
    def add_marketplace(self, bundle: Path) -> None:
        """Points our marketplace at the bundle, wherever it pointed before."""

    @abstractmethod
    def check_plugin(self, plugin: Plugin) -> Finding:
        """Checks the one copy that is enabled."""

    def is_present(self) -> bool:
        return bool(self.program)

    def workspace(self) -> None:
        return None

    def register(self, bundle: Path) -> list[Finding]:
        self.add_marketplace(bundle)
        self.run(self.install_verb, PLUGIN_ID)
        others = [plugin.id for plugin in self.plugins() if plugin.is_removable and plugin.id != PLUGIN_ID]
        for other in others:
            self.run(self.uninstall_verb, other)
        return [*(ok(self.title, f"removed a second copy, {other}") for other in others), *self.check()]

    def unregister(self) -> bool:
        is_registered = any(plugin.is_removable and plugin.id == PLUGIN_ID for plugin in self.plugins())
        if is_registered:
            self.run(self.uninstall_verb, PLUGIN_ID)
        if self.own_marketplace():
            self.run("marketplace", "remove", NAME)
        return is_registered

    def check(self) -> list[Finding]:
        plugins = self.plugins()
        enabled = {plugin.id: plugin for plugin in plugins if plugin.listing.get("enabled")}
        if not plugins:
            return [failed(self.title, NOT_REGISTERED, self.reinstall)]
        if not enabled:
            return [failed(self.title, "the plugin is disabled", self.how_to_enable(plugins[0]))]
        if len(enabled) > 1:
            detail = f"each hook runs more than once, from {' and '.join(enabled)}"
            cure = f"remove all but one with `{self.name} plugin {self.uninstall_verb}`"
            return [failed(self.title, detail, cure)]
        return [self.check_plugin(*enabled.values())]

    def how_to_enable(self, plugin: Plugin) -> str:
        return f"run `{self.name} plugin enable {plugin.id}`"

    def own_marketplace(self) -> Json:
        return next((each for each in self.marketplaces() if each.get("name") == NAME), {})

    # These run in the home folder, so that no project's settings have a say.
    def run(self, *arguments: str) -> None:
        run(self.program, "plugin", *arguments, cwd=self.home)

    def ask(self, *arguments: str) -> Any:
        return run_for_json(self.program, "plugin", *arguments, "--json", cwd=self.home)
