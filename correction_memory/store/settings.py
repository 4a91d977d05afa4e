"""The settings and their defaults. The file is parsed once an edit, and hooks read a cached copy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..text import files
from .cache import Cache, Stale
from .layout import Layout


class Settings:
    capture: bool = True
    threshold: float = 0.5
    patterns: Sequence[str] = ()
    ignore_patterns: Sequence[str] = ()
    auto_store: bool = False
    sweep: bool = True
    listener: bool = True
    model_command: Sequence[str] | None = None
    listener_model: str | Mapping[str, str] = ""
    listener_daily_calls: int = 200
    pending_days: float = 7
    rule_days: float = 30
    budget: int = 9500
    subagent_route: str = "task"
    agent_types: Mapping[str, Sequence[str]] = {}
    agent_names: Mapping[str, str] = {}
    mcp_can_approve: bool = False
    sync_remote: str = ""
    launchers: Sequence[str] = ()

    def __init__(self, values: Mapping[str, Any] | None = None, problems: Sequence[str] = ()) -> None:
        self.__dict__.update(values or {})
        self.problems = problems
        self.kept_rules_lapse = "rule_days" in (values or {})
        self.is_listener_chosen = (values or {}).get("listener") is True

    @property
    def warning_seconds(self) -> float:
        """Returns how long before a rule lapses the user hears of it."""
        return min(5.0, self.rule_days / 6) * 86400


def load_settings(layout: Layout) -> Settings:
    """Reads the settings. One that is wrong keeps its default, and is named in `problems`."""
    try:
        data = files.read(layout.settings, most_megabytes=1)
    except OSError as error:
        return Settings(problems=[f"{layout.settings}: {error.strerror}; using the defaults."])
    if not data:
        return Settings()
    cache = Cache(layout, "settings")
    with suppress(Stale):
        source, values, problems = cache.open()
        if source == (layout.settings, data):
            return Settings(values, problems)
    try:
        from .settings_file import parse
    except ImportError:
        return Settings(problems=[f"{layout.settings} is not in use until the install has finished."])
    values, problems = parse(layout.settings, data)
    cache.save(((layout.settings, data), values, problems))
    return Settings(values, problems)
