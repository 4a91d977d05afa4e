"""SubagentStart: covers the subagents whose task we could not prepend to."""

from .spawns import at_start as handle

__all__ = ["handle"]
