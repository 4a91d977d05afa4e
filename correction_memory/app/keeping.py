"""`/keep`, and what any command in a chat says when it cannot run."""

from __future__ import annotations

from ..errors import CorrectionMemoryError
from .context import Context


def keep(context: Context, wording: str) -> str:
    """The line for the user."""
    try:
        from ..review.keep import keep as keep_noted
        from .reviewing import reviewer_for

        result = keep_noted(reviewer_for(context), context.session, wording, context.channel)
    except CorrectionMemoryError as error:
        return f"Nothing was kept. {error}"
    except ImportError:
        return f"Nothing was kept yet. {context.fetch_packages()}"
    context.note_write()
    return result
