"""Turns text into keys and terms that can be compared and looked up."""

from __future__ import annotations

import hashlib
import re
import unicodedata

_SEPARATORS = str.maketrans(dict.fromkeys("。、“”「」『』", " ") | {"’": "'", "‘": "'"})
_CONTRASTS = frozenset(
    "not never over instead of rather than don't do use and but 不要 不要用 别用 不用 不是 而不是".split()
)
_NOT_IN_NAMES = b"!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"
_ONLY_NAMES = bytes.maketrans(_NOT_IN_NAMES, b" " * len(_NOT_IN_NAMES))

_SHORTEST_STEM = 3
# (ending, replacement, letters that must come before it); the first that fits is used.
_ENDINGS = (
    ("ification", "ify", 3),
    ("ization", "iz", 4),
    ("isation", "iz", 4),
    ("entation", "ent", 3),
    ("ising", "iz", 5),
    ("ised", "iz", 5),
    ("ise", "iz", 5),
    ("tion", "t", 4),
    ("yment", "y", 4),
    ("ied", "y", 2),
    ("eed", "eed", 1),
    ("ing", "", 3),
    ("ed", "", 3),
)
_ANY_ENDING = tuple(ending for ending, _, _ in _ENDINGS)
# Words that only look inflected, and would collide with another word.
_WHOLE = frozenset(("string", "spring", "https", "news", "rails", "embed", "pandas", "canvas", "alias"))

_SCAN = 1024  # below this many bytes, `find` beats halving again
_MOST_LOOK_UPS = 5000  # Past this many, unpacking a whole table is quicker.


_ASCII_BREAKS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_FIRST_IDEOGRAPH = "\u3040"  # kana and hangul included
_LAST_IDEOGRAPH = "\ud7af"
_SPELLED_OUT = (
    ("c++", " cpp "),
    ("c#", " csharp "),
    ("n+1", " nplusone "),
    ("n't", "nt"),
    ("n’t", "nt"),
    (" --", " dashflag "),
)
_STOP_WORDS = """a about after again all also always am an and any anything are as at be because been before
    being but by can cant could did do does dont each else every for from get gets got had has have he her
    here him his how i if in instead into is isnt it its just let lets like ll me more most must my need
    needs never no not now of off ok okay on one only or other our out over please prefer put rather re
    really s same shall she should so some something than that the their them then there these they thing
    things this those to too up us use used uses using ve very want wants was way we were what when where
    which while who will with without would yes you your
    不要 不能 不用 必须 禁止 一下 一个 这个 那个 我们 什么 可以 需要 使用 统一 时候 的时 帮我 一些 所有"""
_STOP = frozenset(_STOP_WORDS.split())


def digest(*parts: str, length: int = 16) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:length]


def normalise(text: str) -> str:
    """Drops what does not change a rule: case, width, spacing, quotes and sentence punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("，", " ")).translate(_SEPARATORS)
    # `-f` and `-F` are different flags, and the dot of `git add .` is a word.
    words = [word.lstrip("`\"'").rstrip("`\"'.,;:!?") or word for word in text.split()]
    folded = [word if word.startswith("-") else word.casefold() for word in words]
    if len(set(folded)) < len(folded):
        _keep_contrasted(folded, text.split())
    return (" " if text.isascii() else "").join(folded + _rival_spellings(text))


def _rival_spellings(text: str) -> list[str]:
    """Returns the camel-case names of a text that spells one in two ways: "rename userId to userID"."""
    if text[1:].islower():
        return []
    words = text.encode("ascii", "replace").translate(_ONLY_NAMES).decode().split()
    names = [word for word in words if word[1:] != word[1:].lower() and not word.isupper()]
    return names if len(set(map(str.lower, names))) < len(set(names)) else []


def _keep_contrasted(folded: list[str], written: list[str]) -> None:
    """Restores the spelling where it is the rule, as in "userID, not userId" or `'x', not "x"`."""
    for first in range(len(folded) - 2):
        last = first + 1
        while last < min(first + 4, len(folded) - 1) and folded[last] in _CONTRASTS:
            last += 1
        spellings = [written[at].rstrip(".,;:!?").strip("`") for at in (first, last)]
        if last > first + 1 and folded[first] == folded[last] and spellings[0] != spellings[1]:
            folded[first], folded[last] = spellings


def text_key(text: str) -> str:
    """Returns a hash that is equal for repeats of one rule."""
    return digest(normalise(text))


def stem(word: str) -> str:
    """Reduces a lower-case word, so that "migrate", "migrating" and "migrations" are equal."""
    if len(word) <= _SHORTEST_STEM or word in _WHOLE:
        return word
    word = _singular(word)
    if word.endswith(_ANY_ENDING) and word not in _WHOLE:
        for ending, replacement, needed in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= needed:
                word = word[: -len(ending)] + replacement
                break
    if len(word) > _SHORTEST_STEM and (word[-1] == "e" or (word[-1] == word[-2] and word[-1] not in "sf")):
        return word[:-1]
    return word


def _singular(word: str) -> str:
    if word[-1] != "s" or word.endswith(("ss", "us", "sis")):
        return word
    if word.endswith("ies") and len(word) > 4 and word != "cookies":
        return word[:-3] + "y"
    return word[:-1]


# A read-only map held in one `bytes`: sorted lines of key, tab, value.
# Loading it costs one copy, where a dict of the same size would cost an object for every entry.


def pack(entries: dict[str, str]) -> bytes:
    """Keys may hold no tab or newline, and values no newline."""
    return b"\n".join([b"", *sorted(f"{key}\t{value}".encode() for key, value in entries.items()), b""])


def look_up(table: bytes, key: str) -> str:
    """Returns the key's value, or an empty string."""
    needle = f"\n{key}\t".encode(errors="replace")
    size = len(needle)
    low = 0
    high = len(table)
    while high - low > _SCAN:
        middle = (low + high) // 2
        line = table.find(b"\n", middle)
        if line >= 0 and table[line : line + size] <= needle and line + 1 < len(table):
            low = line
        else:
            high = middle
    start = table.find(needle, low, high + size)
    return table[start + size : table.find(b"\n", start + size)].decode() if start >= 0 else ""


class Table(dict[str, str]):
    """A packed table that is asked the same things often. As a dict, it holds the answers so far."""

    __slots__ = ("_is_unpacked", "packed")

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self._is_unpacked = False

    @classmethod
    def read(cls, path: str) -> Table:
        with open(path, "rb") as file:
            return cls(file.read())

    def __missing__(self, key: str) -> str:
        if self._is_unpacked:
            return ""
        if len(self) < _MOST_LOOK_UPS:
            self[key] = look_up(self.packed, key).rstrip("\r")  # git may have changed the line endings
        else:
            self.update(line.partition("\t")[::2] for line in re.split("\r?\n", self.packed.decode()))
            self._is_unpacked = True
        return self.get(key, "")


def terms_of(text: str) -> tuple[list[str], list[str]]:
    """Returns the stems and Chinese character pairs of a text, and the longer phrases that it might hold."""
    for symbol, word in _SPELLED_OUT:
        text = text.replace(symbol, word).replace(symbol.upper(), word)
    terms: list[str] = []
    phrases: list[str] = []
    previous = ""
    for word in _words(text):
        if _FIRST_IDEOGRAPH <= word[0] <= _LAST_IDEOGRAPH:
            terms += [pair for at in range(len(word) - 1) if (pair := word[at : at + 2]) not in _STOP]
            phrases += [word[at : at + 3] for at in range(len(word) - 2)]
            previous = ""
            continue
        root = stem(word)
        if word not in _STOP and len(word) > 1:
            terms.append(root)
        if previous:
            phrases.append(f"{previous}_{root}")
        previous = root
    return terms, phrases


def _words(text: str) -> list[str]:
    """Splits into lower-case words, and between scripts. "KeyError" and "12GB" count whole and in parts."""
    words = []
    for chunk in text.encode("utf-8", "replace").translate(_ASCII_BREAKS).decode().split():
        if not chunk.isascii():
            runs = "".join(c if c.isascii() else " " for c in chunk).split()
            words += [*_parts(chunk), *(run.lower() for run in runs if not _is_simple(run))]
        elif _is_simple(chunk):
            words.append(chunk.lower())
        else:
            words += [chunk.lower(), *_parts(chunk)]
    return words


def _is_simple(word: str) -> bool:
    return word.isdigit() or (word.isalpha() and (word.islower() or word.istitle() or word.isupper()))


def _parts(chunk: str) -> list[str]:
    kinds = "".join(map(_kind, chunk))
    return [chunk[run.start() : run.end()].lower() for run in re.finditer("A+a*|a+|0+|字+", kinds)]


def _kind(character: str) -> str:
    """Returns a character that stands for all of its kind."""
    if _FIRST_IDEOGRAPH <= character <= _LAST_IDEOGRAPH:
        return "字"
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else " "
