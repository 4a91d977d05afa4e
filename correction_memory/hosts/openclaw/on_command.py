"""`/reflect` and `/keep`. They use no model: what they return is sent to the chat as it is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...app.locate import record_first_write
from ...errors import CorrectionMemoryError
from ...setup.first_use import why_not_ready
from . import chat
from .event import Event, object_at, text_at
from .messages import CHANNEL
from .notices import for_chat, withdraw_offers

if TYPE_CHECKING:
    from ...review.decide import Reviewer

_SCAN_SECONDS = 20  # Then the reply says that the scan goes on.


def handle(event: Event) -> dict[str, Any]:
    return {"result": {"text": for_chat(_answer(event, text_at(event.fields, "name")).strip())}}


def _answer(event: Event, name: str) -> str:
    if event.context.get("senderIsOwner") is not True:
        return f"/{name} is for the owner only."
    if chat.in_group(event):
        return f"/{name} shows your private notes, so it works only in a direct chat."
    arguments = text_at(event.context, "args")
    try:
        answer = _keep(event, arguments) if name == "keep" else _reflect(event, arguments)
    except CorrectionMemoryError as error:
        return str(error)
    except ImportError:
        event.call.check_environment()
        return why_not_ready(event.call.home)
    withdraw_offers(chat.own_session(event))
    record_first_write(event.call.home, event.call.workspace)
    return answer


def _keep(event: Event, wording: str) -> str:
    from ...review.keep import keep

    channel = text_at(event.context, "channel") or CHANNEL
    return keep(_reviewer(event), chat.own_session(event), wording, channel)


def _reflect(event: Event, arguments: str) -> str:
    from ...history.chat_scan import scan_if_asked
    from ...review.views import phone
    from .guard_command import answer_guard, is_guard_command

    reviewer = _reviewer(event)
    conversation = phone.PhoneConversation(reviewer, chat.own_session(event))
    if arguments.strip().lower() in ("help", "--help", "?"):
        return phone.HELP
    if is_guard_command(arguments):
        return answer_guard(reviewer, conversation.shown, arguments)
    scanned, arguments = scan_if_asked(event.store, arguments, _SCAN_SECONDS, detach=True)
    return scanned + conversation.answer(arguments)


def _reviewer(event: Event) -> Reviewer:
    from ...review.decide import Reviewer
    from .targets import OpenClawTargets

    given = object_at(event.fields, "workspaces")
    workspaces = {agent: folder for agent in given if (folder := text_at(given, agent))}
    targets = OpenClawTargets({event.agent_id: event.workspace, **workspaces}, event.agent_id)
    return Reviewer(event.store, None, targets)
