"""The one page from which a model drafts guards."""

from __future__ import annotations

from pathlib import Path

from .toolchain import Toolchain

_MAX_COMMANDS = 6


def spec_page(root: str | None) -> str:
    """The language with examples, then the commands of the project at `root`."""
    page = Path(__file__).with_name("spec.md").read_text(encoding="utf-8")
    lines = [
        f"- {job}: " + ", ".join(f"`{command}`" for command in commands[:_MAX_COMMANDS])
        for job, commands in Toolchain(root).jobs.items()
    ]
    return page + "\n" + "\n".join(lines or ["None was found. Use only commands that the rule itself names."])
