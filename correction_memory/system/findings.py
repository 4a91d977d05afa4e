"""What the installer and `doctor` tell the user."""

from __future__ import annotations

from typing import Callable, Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    cure: str | None = None

    def __str__(self) -> str:
        line = f"{self.status:<8}{self.check}: {self.detail}"
        line += f"\n{'':<8}Fix: {self.cure}" if self.cure else ""
        # Details quote files and other programs, which must not drive the terminal.
        return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in line)


Say = Callable[[str], None]

NOT_REGISTERED = "the plugin is not registered"
REINSTALL = "run `correction-memory install`"


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warning(check: str, detail: str, cure: str) -> Finding:
    return Finding(check, "warning", detail, cure)


def failed(check: str, detail: str, cure: str) -> Finding:
    return Finding(check, "failed", detail, cure)


def all_passed(findings: list[Finding]) -> bool:
    return all(finding.status != "failed" for finding in findings)
