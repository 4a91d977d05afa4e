"""Text -> the terms that relevance is judged by. On the hot path: no `re`."""

from __future__ import annotations

from .stemming import stem

_ASCII_BREAKS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_FIRST_IDEOGRAPH, _LAST_IDEOGRAPH = "\u3040", "\ud7af"  # kana and hangul included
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


def terms_of(text: str) -> tuple[list[str], list[str]]:
    """The stems and Chinese character pairs of a text, and the longer phrases that it might hold."""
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
    """Lower-case words. "KeyError" and "12GB" count whole and in parts; Chinese is cut from other scripts."""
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
    characters = []
    previous = ""
    for character in chunk:
        kind = _kind(character)
        if kind != previous and (previous, kind) != ("upper", "lower"):
            characters.append(" ")
        characters.append(character if kind else " ")
        previous = kind
    return "".join(characters).lower().split()


def _kind(character: str) -> str:
    if _FIRST_IDEOGRAPH <= character <= _LAST_IDEOGRAPH:
        return "ideograph"
    if character.isalpha():
        return "upper" if character.isupper() else "lower"
    return "digit" if character.isdigit() else ""
