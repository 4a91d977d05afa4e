"""What a model runs to send `/reflect` a batch. Not a public command: it changes with commands/reflect.md.

It changes nothing itself, and a sandbox might not let it. The host shows the call to our hook, which knows
whether the user asked for a review.
"""

from typing import Annotated, Optional

import typer

from ..context import Context
from ..hosts import HOSTS
from ..hosts.claude_code import RECEIPT
from .chat_scan import scan_in_background


def chat(words: Annotated[Optional[list[str]], typer.Argument()] = None) -> None:
    print(RECEIPT)


def scan(workspace: str) -> None:
    """The process that a chat detaches, so that a scan can outlast its reply."""
    scan_in_background(Context.here(HOSTS, workspace))
