"""`share`, `unshare` and `trust`. A rule that the user has not trusted is shown to them alone."""

import os
from collections.abc import Sequence
from typing import Annotated, NamedTuple, Optional

import typer

from ..errors import InvalidInputError
from ..review.conversation import Conversation
from ..review.grammar import Clause
from ..review.intake import this_project
from ..share import sharing
from ..share import trust as trusting
from ..share.team_file import TeamFileError
from ..store.layout import TEAM_FILE
from ..store.records import Record
from ..store.sessions import Note
from ..text.display import counted, quoted
from .common import AsJson, finish, is_interactive, open_conversation, print_json
from .reply import Offer, Reply
from .verbs import read_clause, with_flags

_MOST_CHARACTERS = 8000  # Hosts cut a longer message, and what is cut was not shown.
_MOST_NAMED = 10


class _Shown(NamedTuple):
    contents: Sequence[str] = ()


_SHOWN = Note("team-shown", _Shown)


def run_share(conversation: Conversation, clause: Clause) -> Reply:
    rules = conversation.find(clause.names, "share")
    if not rules:
        raise InvalidInputError("There is no live rule here to share. `/keep TEXT` keeps one.")
    shared, has_changed = sharing.share(conversation.context, rules)
    conversation.reload()
    lines = []
    for name, rule in shared.items():
        guards = f", with {counted(len(rule.guards), 'guard')}" if rule.guards else ""
        lines.append(f"Shared {quoted(rule.rule)} as {name}{guards}.")
    path = os.path.join(this_project(conversation.context).checkout, TEAM_FILE)
    if has_changed:
        lines.append(f"Commit {path}; colleagues are asked to trust it once they pull.")
    else:
        lines.append(f"{path} had that already.")
    data = {"rules": [{"name": name, **rule.model_dump()} for name, rule in shared.items()]}
    return Reply("\n".join(lines), _agents_file_offer(conversation, rules), data=data)


def _agents_file_offer(conversation: Conversation, rules: Sequence[Record]) -> list[Offer]:
    """A rule for one agent does not belong in a file that all read, and an applied one has its file."""
    fitting = [rule for rule in rules if not rule["agent"] and not rule["applied_to"]]
    if not fitting:
        return []
    names = " ".join(conversation.label(rule["id"]) for rule in fitting)
    target = "" if all(rule["target"] == "memory" for rule in fitting) else " target memory"
    action = "write the wording to AGENTS.md as well, for colleagues with other tools"
    return [Offer(action, f"/reflect apply {names}{target} to AGENTS.md")]


def run_unshare(conversation: Conversation, clause: Clause) -> Reply:
    names = sharing.unshare(conversation.context, conversation.find(clause.names, "unshare"))
    conversation.reload()
    return Reply(f"Took {counted(len(names), 'rule')} out of {TEAM_FILE}. Commit that for your colleagues.")


def run_trust(conversation: Conversation, clause: Clause) -> Reply:
    """In a chat, a yes covers only what this session has shown."""
    context = conversation.context
    options = clause.options
    items = trusting.survey(context)
    wanted = items if "all" in options else _chosen(items, clause)
    if "mute" in options:
        if not (wanted and (clause.names or clause.text)):
            raise InvalidInputError("Name the rules to mute; `/reflect trust --all` shows them.")
        return _decide(conversation, wanted, mute=True)
    seen = (_SHOWN.get(context.session) or _Shown()).contents
    if "yes" in options or clause.names:
        is_plain_yes = not (clause.names or clause.text)
        agreed = [item for item in (items if is_plain_yes else wanted) if item.rule.content() in seen]
        if agreed and not conversation.in_terminal:
            _SHOWN.set(context.session, _Shown(list(set(seen) - {item.rule.content() for item in agreed})))
            return _decide(conversation, agreed)
    if not wanted:
        return Reply(trusting.overview(items))
    shown = []
    descriptions: list[str] = []
    for item in wanted:
        description = f"{items.index(item) + 1}. {item.describe()}"
        if conversation.in_terminal or len("\n".join([*descriptions, description])) <= _MOST_CHARACTERS:
            shown.append(item)
            descriptions.append(description)
    reply = Reply(for_user_alone="\n".join(descriptions))
    if "yes" in options and not conversation.in_terminal:
        opening = "Nothing is trusted yet. Read these, then send it again."
        reply.for_user_alone = f"{opening}\n{reply.for_user_alone}"
    if len(shown) < len(wanted):
        reply.text = f"{len(wanted) - len(shown)} more do not fit here."
    offered = [item for item in shown if item.record and "all" not in options]
    _SHOWN.set(context.session, _Shown([item.rule.content() for item in offered]))
    if offered and conversation.in_terminal:
        action = "trust them" if len(offered) > 1 else "trust it"
        reply.offers = [Offer(action, "/reflect trust --yes", lambda: _decide(conversation, offered))]
    elif offered:
        reply += Reply(
            "`/reflect trust yes` makes the rules shown live for you, and `/reflect trust 1 2` only some. "
            "`/reflect trust mute 1` turns one off."
        )
    return reply


def _chosen(items: Sequence[trusting.Item], clause: Clause) -> list[trusting.Item]:
    """A number is a rule's place in the file."""
    names = clause.text.replace(",", " ").split()
    for name in clause.names:
        if name.kind == "id":
            names.append(name.text)
        elif name.kind == "item" and 0 < name.numbers[0] and name.numbers[-1] <= len(items):
            names += [items[number - 1].name for number in name.numbers]
        elif name.kind != "all":
            raise InvalidInputError(
                "Nothing was changed: give a number or a name that `/reflect trust --all` shows."
            )
    # To trust `all` leaves a muted rule muted, so there it means those that wait.
    if "mute" in clause.options and any(name.kind == "all" for name in clause.names):
        names += [item.name for item in items]
    return trusting.chosen(items, names)


def _decide(conversation: Conversation, items: Sequence[trusting.Item], *, mute: bool = False) -> Reply:
    text = trusting.decide(conversation.context, items, mute=mute)
    conversation.reload()
    return Reply(text)


def waiting_rules(conversation: Conversation) -> Reply:
    """Names, in a review, the team's rules that the user has not decided on."""
    if not conversation.context.project:
        return Reply()
    try:
        waiting = trusting.chosen(trusting.survey(conversation.context), [])
    except TeamFileError as error:
        return Reply(str(error))
    if not waiting:
        return Reply()
    names = [f"- {item.name}: {quoted(item.rule.rule, 80)}" for item in waiting[:_MOST_NAMED]]
    count = f"Waiting for you in {TEAM_FILE}: {counted(len(waiting), 'team rule')}."
    return Reply(f"\n{count} `/reflect trust` shows each with its guards.", for_user_alone="\n".join(names))


def trust(
    call: typer.Context,
    names: Annotated[
        Optional[list[str]],
        typer.Argument(metavar="[NAME]...", help="Names or numbers. Default: all that are new or changed."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    mute: Annotated[bool, typer.Option("--mute", help="Turn these off, for you alone.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Show every rule, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read the team's rules in .corrections.toml, and make them live for you."""
    conversation = open_conversation(call)
    if everything and (yes or mute or names):
        raise InvalidInputError("--all only shows the rules; give it alone.")
    clause = with_flags(read_clause(conversation, "trust", names or []), {"mute": mute, "all": everything})
    chosen = [] if everything else _chosen(trusting.survey(conversation.context), clause)
    reply = run_trust(conversation, clause)
    if reply.offers and not (yes or is_interactive()):
        finish(conversation, Reply(for_user_alone=reply.for_user_alone))
        raise InvalidInputError("Nothing was trusted; read the rules above, and add --yes.")
    finish(conversation, reply, yes=yes)
    if as_json:
        items = trusting.survey(conversation.context)
        print_json(
            {"rules": [{"name": i.name, "state": i.state, **i.rule.model_dump(mode="json")} for i in items]}
        )
    if not all(item.record for item in chosen):  # One of them is broken.
        raise typer.Exit(1)
