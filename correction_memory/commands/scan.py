import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Optional

import typer

from ..context import Context, Host
from ..errors import InvalidInputError
from ..history.past import History, HistoryError
from ..history.scan import Report, Scan
from ..history.session_files import files_under
from ..review.queue import public
from ..review.wording import where
from ..text.display import quoted
from ..text.times import DAY
from .common import AsJson, open_context, print_json, say

_LISTED = 20


def scan(
    call: typer.Context,
    paths: Annotated[
        Optional[list[str]],
        typer.Argument(metavar="[PATH]...", help="Transcripts or folders, in place of all history."),
    ] = None,
    days: Annotated[Optional[float], typer.Option(metavar="N", help="Only the last N days.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find corrections in past sessions. They wait for your review."""
    if days is not None and not days > 0:
        raise InvalidInputError("--days takes a number above 0.")
    context = open_context(call)
    histories = _histories_at(context, paths) if paths else context.histories()
    since = max(0, context.store.now() - days * DAY) if days else 0
    with _progress() as watch:
        report = Scan(context.store, since=since, watch=watch).run(histories)
    found = sorted([*report.added, *report.recounted], key=lambda record: -record["count"])
    if found:
        context.note_write()
    if as_json:
        print_json(public(context.store, found))
    else:
        for record in found[:_LISTED]:
            print(
                f"{record['id']}  {record['count']:>3}×  {quoted(record['correction'], 80)}, {where(record)}"
            )
        if found[_LISTED:]:
            print(f"... and {len(found) - _LISTED} more")
    say(report.describe() + ("\nReview them with `correction-memory reflect` or /reflect." if found else ""))
    if not context.store.settings.capture:
        say("`capture = false` in the settings: only orders such as `remember: ...` were looked for.")
    if report.problems and not report.read and report.to_read == report.transcripts:  # Nothing was readable.
        raise typer.Exit(1)


def _histories_at(context: Context, paths: list[str]) -> list[History]:
    """Each file goes to the host that wrote it. One that was named and fits no host goes to the default."""
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            problem = "is not a file or folder" if os.path.exists(path) else "does not exist"
            raise InvalidInputError(f"{path} {problem}; give a transcript or a folder of them.")
    default, *others = context.hosts.values()
    by_host: dict[Host, list[str]] = {}
    for file in (file for path in paths for file in files_under(path, (".jsonl", ".sqlite"))):
        writer = next((host for host in (*others, default) if host.wrote(file)), None)
        if writer or file in paths or os.path.isdir(file):
            by_host.setdefault(writer or default, []).append(file)
    histories = []
    for host, its_files in by_host.items():
        try:
            histories.append(host.history(context, its_files))
        except HistoryError as error:
            if len(by_host) == 1:
                raise
            say(str(error))
    return list(filter(None, histories))


@contextmanager
def _progress() -> Iterator[Callable[[Report], None]]:
    if not sys.stderr.isatty():
        yield lambda report: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Looking for sessions", total=None)

        def watch(report: Report) -> None:
            # Each session counts for one more, since a host may not tell a session's size.
            bar.update(
                task,
                description=f"Scanning: {report.read} of {report.to_read} sessions",
                completed=report.tally.bytes + report.read,
                total=report.bytes_to_read + report.to_read,
            )

        yield watch
