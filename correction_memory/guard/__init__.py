"""From a rule to a check on a tool call."""
