"""The settings, with their defaults. store/settings_file.py says what each may be set to."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any


class Settings:
    capture: bool = True
    threshold: float = 0.5
    patterns: Sequence[str] = ()
    ignore_patterns: Sequence[str] = ()
    auto_store: bool = False
    sweep: bool = True
    listener: bool = True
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

    @property
    def warning_seconds(self) -> float:
        """How long before a rule lapses the user hears of it."""
        return min(5.0, self.rule_days / 6) * 86400
