import typer

from ..review import undo as undoing
from .common import open_context, say


def undo(call: typer.Context) -> None:
    """Take back the last decision or batch, file edits included."""
    say(undoing.undo(open_context(call).store).describe())
