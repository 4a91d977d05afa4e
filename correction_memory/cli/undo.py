import typer

from ..review import undo as undoing
from .common import open_place, say


def undo(context: typer.Context) -> None:
    """Take back the last decision or batch, file edits included."""
    say(undoing.undo(open_place(context).store).describe())
