from typing import Annotated, Optional

import typer

from ..errors import InvalidInputError
from ..review.views.notes import named
from ..text.display import counted
from ..transfer import syncing as syncing
from ..transfer.git import address_of, shown
from .common import AsJson, open_context, print_json, say, warn_unreadable

_MOST_NAMED = 10


def sync(
    call: typer.Context,
    remote: Annotated[
        Optional[str], typer.Argument(help="A private git repository of yours. It is remembered.")
    ] = None,
    remote_option: Annotated[Optional[str], typer.Option("--remote", metavar="URL", help="The same.")] = None,
    as_json: AsJson = False,
) -> None:
    """Exchange reviewed rules with your other machines, through a git remote."""
    context = open_context(call)
    given = {address_of(name, context.cwd) for name in (remote, remote_option) if name is not None}
    if len(given) > 1:
        raise InvalidInputError("Two remotes were given; give one.")
    synced = syncing.sync(context.store, next(iter(given), None))
    context.note_write()
    received = synced.received
    warn_unreadable(received.problems)
    kinds = {"added": received.added, "changed": received.changed, "withdrawn": received.withdrawn}
    ids = {kind: [rule["id"] for rule in rules] for kind, rules in kinds.items()} | {
        "erased": received.erased
    }
    count = sum(map(len, ids.values()))
    say(f"Synced with {shown(synced.remote)}: sent {counted(synced.sent, 'change')}, received {count}.")
    for kind, rules in kinds.items():
        say("\n".join(f"- {kind.capitalize()} {named(rule)}" for rule in rules[:_MOST_NAMED]))
        if rules[_MOST_NAMED:]:
            say(f"- And {len(rules) - _MOST_NAMED} more {kind}.")
    if received.erased:
        say(f"- Erased {', '.join(received.erased)}, purged on another machine.")
    setting = context.store.settings.sync_remote
    if given and setting and address_of(setting, context.workspace.root) not in given:
        say(f"A plain `sync` still uses the setting `sync_remote`, {shown(setting)}.")
    if as_json:
        print_json({"remote": shown(synced.remote), "sent": synced.sent, **ids})
