from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from ..review.wording import named
from ..share import syncing
from ..share.git import BRANCH, address_of, shown
from ..share.syncing import ManyMissingError
from ..store.records import Record
from ..text.display import counted
from .common import AsJson, is_interactive, open_context, print_json, say, warn_unreadable

_MOST_NAMED = 10


def sync(
    call: typer.Context,
    remote: Annotated[
        Optional[str], typer.Argument(help="A private git repository of yours. It is remembered.")
    ] = None,
    remote_option: Annotated[Optional[str], typer.Option("--remote", metavar="URL", help="The same.")] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Withdraw rules that were deleted by hand, however many.")
    ] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Bring such rules back instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Exchange reviewed rules with your other machines, through a git remote."""
    context = open_context(call)
    given = {address_of(name, context.cwd) for name in (remote, remote_option) if name is not None}
    if len(given) > 1:
        raise InvalidInputError("Two remotes were given; give one.")
    if yes and restore:
        raise InvalidInputError("--yes and --restore exclude each other; give one.")
    address = next(iter(given), None)
    missing: syncing.Missing = "withdraw" if yes else "ask"
    try:
        synced = syncing.sync(context.store, address, "restore" if restore else missing)
    except ManyMissingError as error:
        _name("missing", error.rules)
        if not (is_interactive() and typer.confirm("Withdraw them on every machine?", err=True)):
            raise
        synced = syncing.sync(context.store, address, "withdraw")
    context.note_write()
    received = synced.received
    warn_unreadable(received.problems)
    kinds = {"added": received.added, "changed": received.changed, "withdrawn": received.withdrawn}
    ids = {kind: [rule["id"] for rule in rules] for kind, rules in kinds.items()}
    ids["erased"] = received.erased
    count = sum(map(len, ids.values()))
    say(f"Synced with {shown(synced.remote)}: sent {counted(synced.sent, 'change')}, received {count}.")
    for kind, rules in {**kinds, "withdrew everywhere": received.withdrawn_here}.items():
        _name(kind, rules)
    if received.erased:
        say(f"- Erased {', '.join(received.erased)}, purged on another machine.")
    if received.history_was_kept:
        say(
            "The remote refuses forced pushes, so its earlier commits still hold what you purged. "
            f"Delete the branch {BRANCH} there, and sync again."
        )
    setting = context.store.settings.sync_remote
    if given and setting and address_of(setting, context.workspace.root) not in given:
        say(f"A plain `sync` still uses the setting `sync_remote`, {shown(setting)}.")
    if as_json:
        print_json({"remote": shown(synced.remote), "sent": synced.sent, **ids})


def _name(kind: str, rules: list[Record]) -> None:
    say("\n".join(f"- {kind.capitalize()} {named(rule)}" for rule in rules[:_MOST_NAMED]))
    if rules[_MOST_NAMED:]:
        say(f"- And {len(rules) - _MOST_NAMED} more {kind}.")
