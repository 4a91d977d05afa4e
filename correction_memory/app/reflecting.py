"""`/reflect` where no model is in between: the reply goes to the user as it is."""

from __future__ import annotations

from ..review.conversation import PhoneConversation
from ..review.views.phone import HELP
from .chat_scan import scan_if_asked
from .context import Context
from .guard_command import answer_guard, is_guard_command
from .reviewing import reviewer_for

_SCAN_SECONDS = 20  # Then the reply says that the scan goes on.


def reflect(context: Context, arguments: str) -> str:
    """Raises CorrectionMemoryError, having changed nothing, for what it cannot follow."""
    if arguments.strip().lower() in ("help", "--help", "?"):
        return HELP
    conversation = PhoneConversation(reviewer_for(context), context.session)
    if is_guard_command(arguments):
        answer = answer_guard(context, conversation.shown, arguments)
    else:
        scanned, arguments = scan_if_asked(context, arguments, _SCAN_SECONDS, detach=True)
        answer = scanned + conversation.answer(arguments)
    context.note_write()
    return answer
