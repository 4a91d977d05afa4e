"""Cut text into sentences and words with string methods alone: compiling a regex costs more than a prompt."""

from __future__ import annotations

QUOTED = "□"

# Each replacement keeps the length, so an offset in the marked text is an offset in the original.
_ENDINGS = (
    ("e.g. ", "e.g._"),
    ("i.e. ", "i.e._"),
    ("vs. ", "vs._"),
    (". ", ".\n"),
    ("? ", "?\n"),
    ("! ", "!\n"),
)
_WIDE_ENDINGS = "。！？"
_QUOTES = dict(zip("\"`'“‘「『«„", "\"`'”’」』»“"))
_WITHIN_A_LINE = "'‘`"  # These stray too often to be trusted further.
_PAUSES = (
    (",", " , "),
    ("; ", " , "),
    (": ", " : "),
    (" - ", " , "),
    (" -- ", " , "),
    ("(", " "),
    ("-", " "),
)
_EDGES = '.!?*_#)[]{}<>"`;~=+|\\'
_FOLDED = {
    **str.maketrans("áàâãäéèêëíîïóôõöúùûüçñё", "aaaaaeeeeiiioooouuuucnе", "’‘¿¡“”«»「」"),
    **dict.fromkeys(map(ord, "，、；—–―"), " , "),
    **dict.fromkeys(map(ord, "。！？（）…"), " "),
    ord("："): " : ",
    ord("ß"): "ss",
}
_FIRST_UNSPACED, _LAST_UNSPACED = "\u3040", "\u9fff"


def sentences(text: str) -> list[tuple[str, str]]:
    """Return each sentence twice: as typed, and with what it quotes blanked out."""
    blanked = marked = blank_quotes(text)
    for ending, mark in _ENDINGS:
        marked = marked.replace(ending, mark)
    if not marked.isascii():
        for ending in _WIDE_ENDINGS:
            marked = marked.replace(ending, "\n")
    found = []
    start = 0
    for piece in marked.split("\n"):
        end = start + len(piece) + 1
        if len(piece) > 1 and not piece.isspace():
            found.append((text[start:end].strip(), blanked[start:end].strip()))
        start = end
    return found


def blank_quotes(text: str) -> str:
    """Replace each quotation and code span with filler of the same length."""
    for opening, closing in _QUOTES.items():
        if opening in text:
            text = _blank(text, opening, closing)
    return text


def _blank(text: str, opening: str, closing: str) -> str:
    pieces = []
    done = 0
    start = text.find(opening)
    while start >= 0:
        if _is_letter(text, start - 1):  # An apostrophe, or inches.
            start = text.find(opening, start + 1)
            continue
        limit = _line_end(text, start) if opening in _WITHIN_A_LINE else len(text)
        end = text.find(closing, start + 1, limit)
        while end >= 0 and _is_letter(text, end - 1) and _is_letter(text, end + 1):
            end = text.find(closing, end + 1, limit)
        if end >= 0:
            pieces += [text[done:start], QUOTED * (end + 1 - start)]
            done = end + 1
        start = text.find(opening, done if end >= 0 else limit)
    return "".join(pieces) + text[done:]


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return end if end >= 0 else len(text)


def _is_letter(text: str, at: int) -> bool:
    return 0 <= at < len(text) and text[at].isalnum() and text[at] < _FIRST_UNSPACED


def is_unspaced(text: str) -> bool:
    """Say whether the text has Chinese or Japanese characters."""
    return not text.isascii() and any(_FIRST_UNSPACED <= char <= _LAST_UNSPACED for char in text)


def words(sentence: str) -> list[str]:
    """Return the words in lower case, without accents or apostrophes; a comma or colon is a word too.

    Each Chinese or Japanese character counts as a word, so that one phrase table serves every language.
    """
    text = sentence.lower().replace("'", "") + " "
    if not text.isascii():
        text = _space_out(text.translate(_FOLDED))
    text = text.replace("@agent-", "@agent_")
    for pause, spaced in _PAUSES:
        text = text.replace(pause, spaced)
    return [word for chunk in text.split() if (word := chunk.strip(_EDGES))]


def _space_out(text: str) -> str:
    """Put spaces around each Chinese or Japanese character."""
    return "".join([f" {char} " if _FIRST_UNSPACED <= char <= _LAST_UNSPACED else char for char in text])
