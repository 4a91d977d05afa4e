"""The hosts whose history can be read on this machine."""

from __future__ import annotations

import os
import shutil

from ..app.locate import home_folder
from ..history.past import History
from .claude_code.folders import config_folder
from .claude_code.transcripts import ClaudeHistory
from .openclaw.history import OpenClawHistory


def find_histories(host: str | None = None) -> list[History]:
    """Those of every host that is here, or of the one named. The quick ones come first."""
    home = home_folder()
    found: list[History] = [ClaudeHistory.of_config(config_folder(os.environ, home), home)]
    if program := shutil.which("openclaw"):
        found.append(OpenClawHistory(program, home))
    return [history for history in found if host in (None, history.name)]
