"""`/reflect`, in any host. Code answers what it can, and a model, where there is one, gets the rest."""

from __future__ import annotations

import difflib
from collections.abc import Callable

from ..context import Context
from ..errors import CorrectionMemoryError, InvalidInputError
from ..history.sweep import sweep
from ..review import flags, sentence
from ..review.conversation import Conversation
from ..review.reviewing import reviewer_for
from ..review.undo import undo
from ..review.views import effect
from ..review.views.phone import HELP
from ..store.contexts import with_contexts
from ..store.evidence import read_evidence
from ..text.display import inert
from . import model_tasks
from .chat_audit import answer_audit
from .chat_reply import Reply
from .chat_scan import scan_if_asked
from .guard_command import answer_guard
from .team_chat import answer_share, answer_trust

_ALL_RULES = {"me", "my", "all", "the", "live", "rules"}
Verb = Callable[[Context, Conversation, str], Reply]


def reflect(context: Context, arguments: str, *, has_model: bool) -> Reply:
    """Without a model, the pages are short, since every decision is then a typed reply."""
    conversation = Conversation(reviewer_for(context), context.session, on_phone=not has_model)
    try:
        reply = answer(context, conversation, arguments)
    except (CorrectionMemoryError, OSError) as error:
        return _not_done(arguments, error)
    if has_model and not arguments.replace("--scan-history", "").strip():
        reply.task += _sweep(context, reply.room())
    context.note_write()
    return reply


def answer(context: Context, conversation: Conversation, arguments: str) -> Reply:
    """Raises CorrectionMemoryError, having changed nothing, for what it cannot follow."""
    word, *rest = arguments.split(maxsplit=1) or [""]
    if verb := VERBS.get(word.lower()):
        return verb(context, conversation, "".join(rest).strip())
    if flags.is_listing(word):
        query = flags.parse_flags(arguments)  # A mistake is reported before a scan changes anything.
        return _for_review(conversation, scan_if_asked(context, arguments) + conversation.queue(query))
    return Reply(conversation.say(arguments))


def _for_review(conversation: Conversation, text: str) -> Reply:
    review = conversation.review
    return Reply(text, model_tasks.review(review) if review and not review.query.everything else "")


def _list(context: Context, conversation: Conversation, words: str) -> Reply:
    words = {"all": "--all", "rules": ""}.get(words.lower(), words)
    if flags.is_listing(words):
        return Reply(conversation.rules(flags.parse_flags(words)))
    return Reply(conversation.rules(flags.parse_flags(""), words))


def _show(context: Context, conversation: Conversation, words: str) -> Reply:
    is_list = words.lower().split()[-1:] == ["rules"] and set(words.lower().split()) <= _ALL_RULES
    return _list(context, conversation, "") if is_list else Reply(conversation.show(words))


def _why(context: Context, conversation: Conversation, name: str) -> Reply:
    if not name:
        raise InvalidInputError('Say which rule, as in "why R2" or "why the emoji rule".')
    store = context.store
    [record] = with_contexts(store.layout, [conversation.find(name)])
    story = effect.story(store, record, read_evidence(store.layout))
    return Reply("\n".join(map(inert, story.splitlines())))


def _alone(action: Callable[[Context, Conversation], Reply]) -> Verb:
    """For a verb that takes no words: "undo 3" must not undo something else."""

    def verb(context: Context, conversation: Conversation, words: str) -> Reply:
        if words.strip(".!"):
            raise InvalidInputError(f"Nothing was changed: send that without {words[:40]!r}.")
        return action(context, conversation)

    return verb


_VERBS: dict[tuple[str, ...], Verb] = {
    ("help", "--help", "-h", "?"): lambda context, conversation, words: Reply(HELP),
    ("list", "rules", "search", "find"): _list,
    ("why", "explain"): _why,
    ("show",): _show,
    ("more", "next"): _alone(lambda context, conversation: _for_review(conversation, conversation.more())),
    ("undo",): _alone(lambda context, conversation: Reply(undo(context.store).describe())),
    ("audit",): answer_audit,
    ("share",): answer_share,
    ("trust",): answer_trust,
    ("guard",): answer_guard,
    ("unguard",): lambda context, conversation, words: answer_guard(context, conversation, f"{words} off"),
}
VERBS = {word: verb for words, verb in _VERBS.items() for word in words}


def _not_done(arguments: str, error: Exception) -> Reply:
    message = "\n".join(map(inert, str(error).splitlines()))
    if not isinstance(error, sentence.UnclearError):
        return Reply(message)
    word, _, rest = arguments.strip().partition(" ")
    known = [*VERBS, *sentence.VERBS, *flags.WORDS]
    nearest = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.74)
    if nearest and nearest[0] != word.lower():
        return Reply(
            inert(f"Nothing was changed. Did you mean `/reflect {f'{nearest[0]} {rest[:200]}'.strip()}`?")
        )
    return Reply(message, model_tasks.interpret())


def _sweep(context: Context, room: int) -> str:
    try:
        history = context.histories(context.host)[0]
        digest = sweep(context.store, history, context.session, room - len(model_tasks.SWEEP))
    except (CorrectionMemoryError, OSError) as error:
        return f"\n\nNo sweep this time: {inert(str(error))}"
    return digest and f"{model_tasks.SWEEP}{digest}"
