import sys

import typer

from ..errors import CorrectionMemoryError
from .common import open_context


def mcp(call: typer.Context) -> None:
    """Serve this memory to Cursor and other MCP clients, over stdio."""
    try:
        from ..mcp import build_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        python = " with Python 3.11 or later," if sys.version_info < (3, 11) else ""
        raise CorrectionMemoryError(
            f"The MCP SDK (mcp 2) is not installed;{python} run `correction-memory install --with-mcp` "
            "or `install.sh --with-mcp`, or install the extra `correction-memory[mcp]`."
        ) from None
    open_context(call)
    build_server(call.obj).run("stdio")
