"""`correction-memory doctor`: checks of the whole path from a prompt to a subagent."""
