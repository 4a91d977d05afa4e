from __future__ import annotations


class ModelRequest(dict):
    """The body of one request that reached the mock model."""

    @property
    def text(self):
        """All that the model was told. Hosts put hook context in messages of any role, or in `system`."""
        return "\n".join(_strings([self.get("system"), self["messages"]]))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
