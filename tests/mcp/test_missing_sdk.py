import sys


def test_a_missing_sdk_is_one_line_with_the_cure(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    monkeypatch.delitem(sys.modules, "correction_memory.mcp", raising=False)
    [message] = cli("mcp", fails=True).err.splitlines()
    assert "install --with-mcp" in message
