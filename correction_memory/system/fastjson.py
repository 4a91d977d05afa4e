"""JSON through the interpreter's C codec, for hooks.

Importing `json` pulls in `re`, `enum` and `collections`, which would add half to a hook's running time.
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


_codec: Any = __import__("_json")
_scan = _codec.make_scanner(_Decoding)
_encode = _codec.make_encoder(None, None, _codec.encode_basestring, None, ": ", ", ", False, False, True)


def loads(text: str) -> Any:
    """Raises ValueError for anything that is not one JSON value."""
    text = text.strip(" \t\r\n")
    try:
        value, end = _scan(text, 0)
    except Exception:  # Without `json` loaded, the scanner's error type varies by version.
        raise ValueError("not valid JSON") from None
    if end < len(text):
        raise ValueError("more follows the JSON value")
    return value


def dumps(value: object) -> bytes:
    """One line of UTF-8. A lone surrogate comes out as its JSON escape."""
    return "".join(_encode(value, 0)).encode("utf-8", "backslashreplace")
