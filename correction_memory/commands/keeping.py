"""`/keep`, and what it says when it cannot run."""

from __future__ import annotations

from ..context import Context
from ..errors import CorrectionMemoryError
from ..review.keep_request import KeepRequest, parse_keep


def keep(context: Context, arguments: str) -> str:
    """The lines for the user."""
    try:
        from ..review.keep import keep as keep_noted
        from ..review.reviewing import reviewer_for

        request = read_request(context, arguments)
        result = keep_noted(reviewer_for(context), context.session, request, context.channel)
    except CorrectionMemoryError as error:
        return f"Nothing was kept. {error}"
    except ImportError:
        return f"Nothing was kept yet. {context.redo_with_packages()}"
    context.note_write()
    return result


def read_request(context: Context, arguments: str) -> KeepRequest:

    return parse_keep(arguments, context.project, _known_agents(context))


def _known_agents(context: Context) -> list[str]:
    store = context.store
    with_rules = (name.rpartition(".")[0] for name in store.layout.rule_files())
    return [*store.settings.agent_types, *store.settings.agent_names, *with_rules]
