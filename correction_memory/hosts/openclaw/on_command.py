"""`/reflect` and `/keep`. The agent has no part in them: what they return is sent to the chat as it is."""

from __future__ import annotations

from typing import Any

from ...commands.keeping import keep
from ...errors import CorrectionMemoryError
from ..payload import object_at, text_at
from . import chat
from .event import Event
from .messages import CHANNEL
from .notices import for_chat, withdraw_offers


def handle(event: Event) -> dict[str, Any]:
    return {"result": {"text": for_chat(_answer(event, text_at(event.fields, "name")).strip())}}


def _answer(event: Event, name: str) -> str:
    if event.ctx.get("senderIsOwner") is not True:
        return f"/{name} is for the owner only."
    if chat.in_group(event):
        return f"/{name} shows your private notes, so it works only in a direct chat."
    context = event.context
    context.channel = text_at(event.ctx, "channel") or CHANNEL
    try:
        from ...commands.reflecting import reflect
        from .instruction_files import OpenClawTargets

        given = object_at(event.fields, "workspaces")
        workspaces = {agent: folder for agent in given if (folder := text_at(given, agent))}
        context.targets = OpenClawTargets({event.agent_id: event.workspace, **workspaces}, event.agent_id)
        words = text_at(event.ctx, "args")
        answer = keep(context, words) if name == "keep" else reflect(context, words, has_model=False).text
    except CorrectionMemoryError as error:
        return str(error)
    except ImportError:
        return context.redo_with_packages()
    withdraw_offers(context.session)
    return answer
