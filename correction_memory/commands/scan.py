"""`scan`, and `/reflect --scan-history`, which runs it in a process that may outlast the reply."""

import os
from collections.abc import Sequence
from operator import itemgetter
from typing import Annotated, Optional

import typer

from ..context import Context, Host
from ..errors import InvalidInputError
from ..history.past import History, HistoryError
from ..history.scan import Report, Scan
from ..history.scan_listener import ScanListener
from ..history.session_files import files_under
from ..review.queue import public
from ..review.wording import where
from ..store.records import Record
from ..text.display import inert, quoted
from .behind_chat import Tell, follow, serve
from .common import AsJson, Days, Show, open_context, print_json, progress, say, start_of_period

_LISTED = 20


def scan(
    call: typer.Context,
    paths: Annotated[
        Optional[list[str]],
        typer.Argument(metavar="[PATH]...", help="Transcripts or folders, in place of all history."),
    ] = None,
    days: Days = None,
    no_model: Annotated[bool, typer.Option("--no-model", help="Ask no model about any prompt.")] = False,
    as_json: AsJson = False,
    for_chat: Annotated[bool, typer.Option("--for-chat", hidden=True)] = False,
) -> None:
    """Find corrections in past sessions. They wait for your review."""
    context = open_context(call)
    context.may_listen = not no_model
    if for_chat:
        serve(context, "scan", lambda _, tell, show: _run(context, context.histories(), 0, tell, show)[1])
        return
    since = start_of_period(context, days)
    histories = _histories_at(context, paths) if paths else context.histories()
    with progress("Looking for sessions") as show:
        found, is_unreadable = _run(context, histories, since, say, show)
    if as_json:
        print_json(public(context.store, found))
    else:
        for record in found[:_LISTED]:
            wording = quoted(record["correction"], 80)
            print(f"{record['id']}  {record['count']:>3}×  {wording}, {where(record)}")
        if len(found) > _LISTED:
            print(f"... and {len(found) - _LISTED} more")
    if found:
        say("Review them with `correction-memory reflect` or /reflect.")
    if is_unreadable:
        raise typer.Exit(1)


def scan_from_chat(context: Context) -> str:
    """Return the text to put before the review. It quotes no prompt."""
    lines = follow(context, "scan", "/reflect --scan-history").text().splitlines()
    return "".join(f"{inert(line)}\n" for line in lines) + "\n"


def _run(
    context: Context, histories: Sequence[History], since: float, tell: Tell, show: Show
) -> tuple[list[Record], bool]:
    """Return what was found, and whether none of the history could be read."""

    def watch(report: Report) -> None:
        # Each session counts for one more, since a host may not tell a session's size.
        done = report.tally.bytes + report.read
        total = report.bytes_to_read + report.to_read
        show(f"Scanning: {report.read} of {report.to_read} sessions", done, total)

    report = Scan(context.store, since=since, watch=watch).run(histories)
    tell(report.describe())
    if not context.store.settings.capture:
        tell("`capture = false` in the settings: only orders such as `remember: ...` were looked for.")
    listener = ScanListener(context, histories, since)
    tell(listener.announcement())
    tell(listener.run(lambda done: show(f"Asking: {done} of {listener.calls} calls", done, listener.calls)))
    kept = [record for record in (*report.added, *report.recounted) if record["id"] not in listener.replaced]
    found = sorted([*kept, *listener.added], key=itemgetter("count", "confidence", "ts"), reverse=True)
    return found, bool(report.problems) and not report.read and report.to_read == report.transcripts


def _histories_at(context: Context, paths: list[str]) -> list[History]:
    """Each file goes to the host that wrote it. One that was named and fits no host goes to the default."""
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            problem = "is not a file or folder" if os.path.exists(path) else "does not exist"
            raise InvalidInputError(f"{path} {problem}; give a transcript or a folder of them.")
    default, *others = context.hosts.values()
    by_host: dict[Host, list[str]] = {}
    files = [file for path in paths for file in files_under(path, (".jsonl", ".sqlite"))]
    for file in files:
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
