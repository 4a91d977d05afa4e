"""Deciding on records, with the right host's instruction files behind Apply."""

from __future__ import annotations

from collections.abc import Sequence

from ..context import Context, Host
from ..store.records import Record, checked_choice
from ..store.scope import holds_everywhere
from .applying import Targets
from .decide import Reviewer


def reviewer_for(context: Context) -> Reviewer:
    return Reviewer(context.store, context.project, context.targets or _TargetsByOrigin(context))


class _TargetsByOrigin:
    """A rule goes to the host that we are in or were told of; failing that, to the one it was said in."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._named = context.host and checked_choice("host", context.host, tuple(context.hosts))

    def file_for(self, record: Record, named: str | None = None) -> str:
        return self._targets(record).file_for(record, named)

    def instruction_files(self, record: Record) -> Sequence[str]:
        return self._targets(record).instruction_files(record)

    def _targets(self, record: Record) -> Targets:
        return self._host(record).targets(self._context)

    def _host(self, record: Record) -> Host:
        hosts = self._context.hosts
        if self._named:
            return hosts[self._named]
        default = next(iter(hosts.values()))
        in_use = [host for host in hosts.values() if host is default or host.is_in_use(self._context)]
        if origin := next((host for host in in_use if host.is_origin_of(record)), None):
            return origin
        fitting = (host for host in in_use if host.has_projects or holds_everywhere(record))
        return next((host for host in fitting if host.is_in_use(self._context)), default)
