"""JSON through the interpreter's C codec, without the `json` package.

Importing `json` pulls in `re`, `enum` and `collections`, which is nearly half of a hook's running time.
Anything out of the ordinary is handed to `json` itself, so results and errors are the same.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Decoding:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """Raises ValueError for anything that is not one JSON value."""
    text = text.strip(" \t\r\n")
    try:
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except Exception:  # Without `json` loaded, the scanner's error type varies by version.
        pass
    import json

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def dumps(value: object) -> bytes:
    """One line of UTF-8. A lone surrogate comes out as its JSON escape."""
    try:
        text = "".join(_encode(value, 0))
    except Exception:
        import json

        text = json.dumps(value, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace")


try:
    _c: Any = __import__("_json")
    _scan = _c.make_scanner(_Decoding)
    _encode = _c.make_encoder(None, None, _c.encode_basestring, None, ": ", ", ", False, False, True)
except Exception:  # Another interpreter: calling None fails, and `json` takes over.
    _scan = _encode = None
