"""The terminal's form of each verb. Its words and flags make the same clause that a chat's sentence does."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Optional

import typer

from ..context import Context
from ..errors import InvalidInputError
from ..hosts import HOSTS
from ..review.conversation import Conversation
from ..review.grammar import SPELLINGS, Clause, Name, UnclearError, parse_keep
from ..store.records import STATUSES
from ..text.display import shorten
from . import chat
from .common import Agent, AsJson, Everywhere, InProject, OnlyHere, Paths, Target, finish, open_conversation


def _complete_id(ctx: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    store = Context(HOSTS, ctx.find_root().params.get("workspace")).store
    found = (r for r in store.read().newest_first() if r["id"].startswith(incomplete))
    return [(r["id"], shorten(r["correction"], 60)) for r in found if r["status"] != "rejected"]


def _switch(flag: str, help: str) -> object:
    return Annotated[bool, typer.Option(flag, help=help)]


def _text(metavar: str, help: str) -> object:
    return Annotated[Optional[str], typer.Option(metavar=metavar, help=help)]


def _words(metavar: str, help: str) -> object:
    return Annotated[list[str], typer.Argument(metavar=metavar, help=help)]


_NAMES = typer.Argument(
    metavar="RULE...",
    help="A number such as R3 or R3-R5, the start of an id, or a few of the rule's words.",
    autocompletion=_complete_id,
    show_default=False,
)
Names = Annotated[list[str], _NAMES]
_OptionalNames = Annotated[Optional[list[str]], _NAMES]
_Filters = Annotated[
    Optional[list[str]], typer.Argument(metavar="[FILTER]...", help="pinned, guarded, shared, or a status.")
]
# By the name of the clause's option.
_FLAGS = {
    "agent": Agent,
    "target": Target,
    "here": InProject,
    "everywhere": Everywhere,
    "paths": Paths,
    "project": OnlyHere,
    "json": AsJson,
    "wording": Annotated[Optional[str], typer.Argument(metavar="TEXT", help="The new wording, in quotes.")],
    "pinned": _switch("--pinned", "Never leave it out of what an agent gets."),
    "guarded": _switch("--guarded", "Turn on the guard that follows from the wording."),
    "imported": _switch("--imported", "Decide on every import that is pending."),
    "reason": _text("TEXT", "Store why."),
    "to": _text("NAME", "Choose the skill, agent or file to write to."),
    "host": _text("HOST", "Choose whose files, such as claude-code or codex."),
    "diff": _switch("--dry-run", "Show the diff, and change nothing."),
    "absent": _switch("--if-absent", "Pass over rules that an instruction file already holds."),
    "unpin": _switch("--off", "Let them lapse again."),
    "purge": _switch("--purge", "Also erase the text. This cannot be undone."),
    "status": _text("STATUS", f"Show only one of: {', '.join(STATUSES)}."),
    "all": _switch("--all", "Show rejected and expired ones too."),
    "limit": Annotated[Optional[int], typer.Option(metavar="N", help="Show only the newest N.")],
}
_VERB_FLAGS = ("absent", "diff", "unpin", "purge")  # Each takes the place of its command's verb.
_REACH = "agent target here everywhere paths"


def given_flags(flags: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in flags.items() if value is not None and value is not False}


def with_flags(clause: Clause, flags: Mapping[str, object]) -> Clause:
    clause.options.update(given_flags(flags))
    return clause


def sentence_of(words: Sequence[str]) -> str:
    """Puts back the quotes that the shell took from a guard's exception, such as "npm audit"."""
    if not words or SPELLINGS.get(words[0].lower()) != "guard":
        return " ".join(words)
    pairs = zip(["", *words], words)
    return " ".join(f'"{word}"' if before.lstrip("-") == "except" else word for before, word in pairs)


def read_clause(conversation: Conversation, verb: str, words: Sequence[str]) -> Clause:
    """Reads a command's arguments as a chat would."""
    unknown = [word for word in words if not conversation.is_id(word, is_alone=True)]
    if not unknown:  # There may be more ids than fit in a sentence.
        return Clause(verb, [Name("id", word) for word in words])
    try:
        clause, *others = chat.read(conversation, sentence_of([verb, *words]))
    except UnclearError:
        if not re.fullmatch(r"[0-9a-f]+", "".join(unknown)):
            raise
        return Clause(verb, [Name("id", unknown[0])])
    if others:
        raise InvalidInputError("For several decisions, put the sentence after `correction-memory reflect`.")
    return clause


def _clause_of(conversation: Conversation, verb: str, words: list[str]) -> Clause:
    """Quotes set a wording apart from the words before it, as a colon does in a chat."""
    is_quoted = bool(words) and len(words[-1].split()) > 1
    if verb == "search":
        return Clause(verb, text=" ".join(words))
    if verb == "keep":
        vocabulary = chat.vocabulary_of(conversation)
        if is_quoted and not re.match(r"[\w ]+: ", words[-1]):
            clause = parse_keep(f"{' '.join(words[:-1])}: {words[-1]}", vocabulary)[0]
            if clause.is_plain_text:
                return clause
        return parse_keep(" ".join(words), vocabulary)[0]
    if verb == "modify" and (len(words) == 2 or (is_quoted and len(words) > 2)):
        clause = read_clause(conversation, verb, words[:-1])
        if not clause.text:  # Otherwise the quotes are within the wording.
            return with_flags(clause, {"text": words[-1]})
    return read_clause(conversation, verb, words)


def verb_command(
    verb: str, help: str, words: object = None, flags: str = "json", **options: bool
) -> Callable[..., None]:
    def run(call: typer.Context, **given: Any) -> None:
        conversation = open_conversation(call, as_json=given.pop("json", False))
        conversation.context.host = given.pop("host", None)
        words = list(given.pop("words", None) or [])
        if (wording := given.pop("wording", None)) is not None:
            words.append(wording)
        clause = with_flags(_clause_of(conversation, verb, words), {**given, **options})
        clause.verb = next((name for name in _VERB_FLAGS if given.get(name)), clause.verb)
        finish(conversation, chat.run(conversation, [clause]))

    # typer reads a command's arguments, flags and help from its signature and docstring.
    kind = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("call", kind, annotation=typer.Context)]
    if words:
        default = None if words in (_OptionalNames, _Filters) else inspect.Parameter.empty
        parameters.append(inspect.Parameter("words", kind, annotation=words, default=default))
    for name in flags.split():
        parameters.append(inspect.Parameter(name, kind, annotation=_FLAGS[name], default=None))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__doc__ = help
    return run


keep = verb_command(
    "keep",
    "Keep a rule for this project, until you forget it.",
    _words("TEXT", "The rule, or the id of a pending correction."),
    "agent here everywhere paths pinned guarded json",
)
list_ = verb_command(
    "list",
    "List your rules and pending corrections, newest first.",
    _Filters,
    "status agent target all limit project json",
)
search = verb_command(
    "search", "Find rules by their words.", _words("WORDS...", "Words of the rule."), "agent project json"
)
why = verb_command("why", "Show where a rule came from, who gets it, and what it has done.", Names)
reword = verb_command(
    "modify", "Give a rule new words, and draft its guard again.", _OptionalNames, f"wording {_REACH} json"
)
forget = verb_command("forget", "Retire rules, and take their lines out of your files.", Names, "purge json")
share = verb_command("share", "Give rules and their guards to your team, in .corrections.toml.", Names)
undo = verb_command(
    "undo", "Take back the last decision made in this project, with its file edits.", flags=""
)
stats = verb_command("stats", "Show what guards stopped, what you still repeat, and what it all cost.")
approve = verb_command(
    "approve", "Make corrections live, or renew rules.", _OptionalNames, f"imported {_REACH} guarded json"
)
reject = verb_command(
    "reject", "Mark corrections as not worth keeping.", _OptionalNames, "imported reason json"
)
modify = verb_command(
    "modify", "Approve a correction in other words.", _OptionalNames, f"wording {_REACH} json"
)
apply = verb_command(
    "apply",
    "Approve corrections, and write them into their instruction files.",
    Names,
    "diff absent to host agent target json",
)
pin = verb_command(
    "pin", "Stop rules from lapsing. This approves any that are not live.", Names, "unpin json"
)
unshare = verb_command("unshare", "Take rules out of the team's file. They stay yours.", Names, flags="")
