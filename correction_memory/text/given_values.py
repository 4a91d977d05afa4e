"""Whether the value that a secret's pattern found is one, or a word, a placeholder or a piece of code."""

from __future__ import annotations

import re
from re import Match

REDACTED = "[REDACTED]"

# How the other languages that the detector knows say these English words. Each is a regular expression.
TRANSLATIONS = {
    "password": (
        r"[Pp]asswort|[Kk]ennwort|[Cc]ontrase[ñn]a|[Ss]enha|[Pp]alavra-passe|[Mm]ot de passe|\bmdp"
        r"|[Пп]арол[ьеяю]м?"
        r"|パスワード|パスフレーズ|暗証番号|密[码碼]|口令|비밀번호"
    ),
    "key": (
        r"[Ss]chl(?:ü|ue)ssel|\b[Cc]lave|\b[Cc]have|\b[Cc]lé|[Jj]eton|[Ss]egredo|[Кк]люч|[Тт]окен|[Сс]екрет"
        r"|キー|トークン|シークレット|鍵|密[钥鑰]|[秘私][钥鑰]|令牌"
    ),
    "is": r"\b(?:ist|lautet|es|est|c'est|era|será|это)\b|(?<= )(?:é|—)(?= )|は|是|[为為]",
}

_NOT_SECRETS = """
    true false none null nil undefined yes no not on off str string int bool bytes text any number secretstr
    password passwd pass pwd secret token key value example placeholder redacted foo bar todo env environment
    wrong right correct incorrect invalid valid empty blank weak strong short long fine good bad okay same
    different optional mandatory private public safe unsafe secure insecure set unset sent kept known unknown
    here there above below elsewhere hidden gone lost stale old new plain plaintext clear cleartext
    present absent important critical random unique default auto always never include omit inherit read write
    same-origin
    sensitive visible available necessary temporary confidential static dynamic constant broken stolen shown
    falsch richtig geheim sicher unsicher korrekt schwach pflicht abgelaufen gesetzt gespeichert nötig
    incorrecta correcta obligatoria opcional secreta segura insegura débil privada necesaria temporal
    incorreta correta obrigatória necessária errada fraca obligatoire requis facultatif invalide faible
    """.split()
_REFERENCES = ("process.env", "import.meta", "os.", "env.", "env[", "self.", "this.", "settings.", "config.")
_POINTERS = ("xxx", "`", "./", "../", "~/", "http://", "https://")
# Participles and adjectives. A few adverbs end in -ly, but so do "dragonfly" and "family".
_DESCRIPTION = (
    r"(?:[^e]ed|ing|(?:al|ed|ent|ant|ful|ous|ive|ate|ure|om|ri)ly|[ai]ble|sensitive|only"
    r"|[ai]d[ao]|ée?|iert|lich)$"
)
# A word that follows makes the value part of a description, unless it begins a new clause or names a place.
_CLAUSE_GOES_ON = r" (?!(?:and|but|so|if|for|on|now|btw|und|aber|y|pero|et|mais|e|mas)\b)[A-Za-z]"
_CLOSERS = {"<": ">", "{": "}", "[": "]", "(": ")"}
_SECRET_NAMES = ("password", "token", "secret", "key")
# What stands before _KEY in the name of something that is no secret.
_OTHER_KEYS = tuple("SORT CACHE PRIMARY FOREIGN PARTITION HASH RANGE STORAGE ROUTING GROUP LOOKUP".split())


def looks_random(match: Match[str]) -> bool:
    """Tell a generated token from words joined by hyphens or underscores."""
    parts = match["secret"].replace("_", "-").replace("/", "-").split("-")
    return any(len(part) >= 8 and not is_word(part) for part in parts)


def is_blanked(value: str) -> bool:
    """Whether it is an example, such as a vendor's prefix and a row of x's."""
    return bool(re.search(r"(?:^|[_-])(?:x{8,}|X{8,})$", value))


def is_mixed(match: Match[str]) -> bool:
    """Whether it has both cases and a digit, as passwords must and few words do."""
    value = match["secret"]
    has_all = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return has_all and len(value) >= 8 and not re.search("[/.]", value) and is_literal(match)


def is_word(text: str) -> bool:
    is_speakable = len(text) < 12 or sum(letter in "aeiouy" for letter in text.lower()) * 5 >= len(text)
    return text.isalpha() and (text[1:].islower() or text.isupper()) and len(text) < 20 and is_speakable


def _is_variable(value: str) -> bool:
    if value.startswith(("${", "$(", "$env:")):
        return True
    name = value[1:].rstrip("%")
    return value[0] in "$%" and name.isidentifier() and (name.isupper() or name.replace("_", "").isalpha())


def _is_placeholder(match: Match[str]) -> bool:
    """`<your key>`, `your_token`, or the path of a file. Real secrets can start in the same ways."""
    value, start = match["secret"], match.start("secret")
    if value[0] in _CLOSERS:
        return _CLOSERS[value[0]] in match.string[start : start + 80]
    if value[0] == "/":
        return sum(first.islower() and second.isupper() for first, second in zip(value, value[1:])) < 4
    if value.lower().startswith("your"):
        return value.isalpha() or value[4] in "_- "
    return value.lower().startswith(_POINTERS)


def is_literal(match: Match[str]) -> bool:
    """Whether the value is given outright, and is not a placeholder or a pointer to where it is kept."""
    value = match["secret"]
    lowered = value.lower()
    return not (
        not value.strip("*.x-_=…# ")
        or lowered in _NOT_SECRETS
        or lowered.startswith(_REFERENCES)
        or _is_placeholder(match)
        or REDACTED in value
        or _is_variable(value)
        or ("_" in value and value.isupper() and value.replace("_", "").isalpha())
    )


def _is_code(match: Match[str]) -> bool:
    """Whether the value is a call, a subscript or a name, as in `token = get_token()`."""
    name, bracket, _ = match["secret"].replace("[", "(").partition("(")
    bare = name.replace("_", "").replace(".", "")
    if bracket:
        return bare.isalpha()
    is_joined = bare != name or (name[0].islower() and not name.islower())
    in_environment = match["key"].isupper() and "." not in name
    return bare.isalpha() and is_joined and not in_environment and name.lower().endswith(_SECRET_NAMES)


def is_given(match: Match[str]) -> bool:
    is_other_key = match["key"] == "_KEY" and match.string.endswith(_OTHER_KEYS, 0, match.start("key"))
    return is_literal(match) and (not is_other_key or looks_random(match))


def is_assigned(match: Match[str]) -> bool:
    # These names are often something else: ITEM_KEY=name, max_token=4096, pass=2.
    is_too_short = match["key"] in ("_KEY", "token", "pass", "pw") and len(match["secret"]) < 6
    return is_given(match) and not _is_code(match) and not is_too_short


def is_stated(match: Match[str]) -> bool:
    """In prose most values are ordinary words: "the password is stored in the vault"."""
    value = match["secret"]
    if not is_assigned(match) or len(value) < 4:
        return False
    if not value.isascii() and value.isalpha():
        return False
    words = value.replace("_", "-").replace(".", "-").replace("'", "-").replace("/", "-").split("-")
    if not all(len(word) < 2 or is_word(word) for word in words):
        return not value.lower().startswith(("base64", "sha256", "sha-", "utf-8", "argon2", "oauth", "x-"))
    is_chosen = re.search(rf"(?i:pass|pw|clave)|{TRANSLATIONS['password']}", match["key"])
    if not is_chosen or len(value) < 6 or re.search(_DESCRIPTION, value):
        return False
    return not re.match(_CLAUSE_GOES_ON, match.string[match.end() : match.end() + 20])


def is_card_number(match: Match[str]) -> bool:
    """Applies the Luhn check."""
    digits = [int(digit) for digit in match["secret"] if digit.isdigit()]
    doubled = [sum(divmod(2 * digit, 10)) for digit in digits[-2::-2]]
    return (sum(digits[-1::-2]) + sum(doubled)) % 10 == 0
