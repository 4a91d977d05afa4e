"""Tells a secret from a word, a placeholder, a piece of code or an id.

Commit hashes, UUIDs and ids look generated too. So the more a value could be one of those, the closer
a word such as "key" has to stand.
"""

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


_WINDOW = 80
_PUBLIC_SSH_KEYS = ("AAAAC3Nza", "AAAAB3Nza", "AAAAE2VjZ")
_VALUE = r"(?a)[A-Za-z0-9/+_][\w+/.~%-]{11,}(?<!\.)(?:=+(?:[0-9A-F]{8}\b)?(?!\w))?"
_PASSWORD = r"(?a)(?<![!#-&(-.0-9;<?-_a-~])[\w!@#$%^&*+?~-]{6,64}(?![\w(/@-]|\.\w)"
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_CLAUSE_END = r"[.!?;]\s|[。；]|\n\s*\n|\[REDACTED\]"
_HEX = r"[0-9a-f]+|[0-9A-F]+"
_GROUPED = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9A-Z]{4,12}(?:-[0-9A-Z]{4,12}){3,}"
# As in Gr4fana. In a name, a capital follows the digit (Auth0Client), or a j (Log4jAdapter).
_DIGIT_FOR_A_LETTER = r"[A-Za-z][013457][a-ik-z]"

_PASSWORD_CUES = frozenset("password passwd passphrase passcode pwd pw storepass psk".split())
_LOGIN_CUES = _PASSWORD_CUES | set(
    "login credentials creds pass user username account admin root auth".split()
)
_CUES = _PASSWORD_CUES | frozenset(
    """credentials creds pass key keys apikey authkey token tokens secret secrets credential auth
    authorization authenticate bearer pat cookie sessionid jsessionid phpsessid sid sig signature seed
    salt appid login license webhook hmac dsn totp otp""".split()
)
# What stands before "key" in the name of something that is no secret.
_OTHER_KEYS = tuple(
    """sort cache primary foreign partition hash range routing group lookup idempotency public gpg pgp
    host object row""".split()
)
_NAMES_AN_ID = frozenset(
    """id ids identifier uuid commit hash sha digest checksum integrity fingerprint revision version cid
    address folder document doc sheet spreadsheet""".split()
)
_LINKS = frozenset("is was be should now to as the our my s use it value body set here".split())
_OPENS_A_PHRASE = frozenset("for of on to from that we api de del du da do des f para pour vom von".split())
_ENDS_A_NAME = _OPENS_A_PHRASE | {"in", "and", "when", "not", "here"}


def looks_random(match: Match[str]) -> bool:
    """Tell a generated token from words joined by hyphens or underscores."""
    parts = match["secret"].replace("_", "-").replace("/", "-").split("-")
    return any(len(part) >= 8 and not is_word(part) for part in parts)


def is_blanked(value: str) -> bool:
    """Tells whether it is an example, such as a vendor's prefix and a row of x's."""
    return bool(re.search(r"(?:^|[_-])(?:x{8,}|X{8,})$", value))


def is_mixed(match: Match[str]) -> bool:
    """Tells whether it has both cases and a digit, as passwords must and few words do."""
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
    """Recognises `<your key>`, `your_token` and a file's path. Real secrets can start in the same ways."""
    value = match["secret"]
    start = match.start("secret")
    if value[0] in _CLOSERS:
        return _CLOSERS[value[0]] in match.string[start : start + 80]
    if value[0] == "/":
        return sum(first.islower() and second.isupper() for first, second in zip(value, value[1:])) < 4
    if value.lower().startswith("your"):
        return value.isalpha() or value[4] in "_- "
    return value.lower().startswith(_POINTERS)


def is_literal(match: Match[str]) -> bool:
    """Tells whether the value is given outright, and is no placeholder or pointer to where it is kept."""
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
    """Tells whether the value is a call, a subscript or a name, as in `token = get_token()`."""
    name, bracket, _ = match["secret"].replace("[", "(").partition("(")
    bare = name.replace("_", "").replace(".", "")
    if bracket:
        return bare.isalpha()
    is_joined = bare != name or (name[0].islower() and not name.islower())
    in_environment = match["key"].isupper() and "." not in name
    return bare.isalpha() and is_joined and not in_environment and name.lower().endswith(_SECRET_NAMES)


def is_given(match: Match[str]) -> bool:
    before = match.string[max(0, match.start("key") - 12) : match.start("key")].lower()
    is_other_key = match["key"] == "_KEY" and before.endswith((*_OTHER_KEYS, "storage"))
    return is_literal(match) and (not is_other_key or looks_random(match))


def is_assigned(match: Match[str]) -> bool:
    # These names are often something else: ITEM_KEY=name, max_token=4096, pass=2.
    is_too_short = match["key"] in ("_KEY", "token", "pass", "pw") and len(match["secret"]) < 6
    return is_given(match) and not _is_code(match) and not is_too_short


def is_stated(match: Match[str]) -> bool:
    """Tells a secret from the ordinary word that follows in prose: "the password is stored in the vault"."""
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


def random_values(text: str) -> list[tuple[int, int]]:
    """Returns the spans of values that no pattern names, but that look generated or stand beside a cue."""
    if all(len(word) < 6 or (len(word) < 16 and word.strip(".,:;").isalpha()) for word in text.split()):
        return []
    keys = [value.span() for value in re.finditer(_VALUE, text) if _is_key(value)]
    return keys + [value.span() for value in re.finditer(_PASSWORD, text) if _is_password(value)]


def _is_key(found: re.Match[str]) -> bool:
    value = found[0]
    pieces = [piece for piece in re.split(r"[\W_]", value) if len(piece) >= 10 and _is_generated(piece)]
    is_grouped = bool(re.fullmatch(_GROUPED, value)) and bool(re.search(r"\d[A-Za-z]", value))
    if not pieces and len(value) >= 20 and _is_generated(joined := re.sub("[+/]", "", value.rstrip("="))):
        pieces = [joined] if joined.isalnum() else []  # Base64 whose own signs cut it short.
    if not (pieces or is_grouped) or value.startswith("//") or re.match(r"sha\d+-", value):
        return False
    if value.startswith(_PUBLIC_SSH_KEYS):
        return False
    before, after = _words_around(found)
    if _NAMES_AN_ID.intersection([word for word in before if word not in _LINKS][-1:]):
        return False
    if after[:1] == ["as"] and _NAMES_AN_ID.intersection(after[:4]):
        return False
    could_be_a_hash = is_grouped or all(re.fullmatch(_HEX, piece) for piece in pieces)
    is_path = "/" in value and bool(re.search(r"\.[a-z]{1,5}$|(?:/[a-z_.-]{3,}){2}", value))
    if could_be_a_hash or is_path or sum(map(len, pieces)) < 16:
        return (
            len(value) >= (16 if could_be_a_hash else 12) and not is_path and _is_named(before, after, _CUES)
        )
    if _is_named(before, after, _CUES) or _is_mentioned(before[-8:], _CUES):
        return True
    if _CUES.intersection(after[:3]) and _NAMES_AN_ID.isdisjoint(before[-4:]):  # "X to authenticate"
        return True
    # Few ids are this long and use both cases, so it needs no cue.
    is_long = sum(map(len, pieces)) >= 30 or (len(value) >= 34 and _is_generated(value))
    return is_long and value.lower() != value != value.upper() and _NAMES_AN_ID.isdisjoint(before[-4:])


def _is_password(found: re.Match[str]) -> bool:
    """Judges by the mix of characters, since people's passwords have words in them."""
    value = found[0].rstrip("?")
    if len(value) < 12 and value.isalpha():
        return False
    has_digit = re.search(r"\d", value)
    has_sign = re.search(r"[!@#$%^&*]", value.rstrip("!"))
    is_mixed = has_digit or has_sign or (value.isalpha() and _is_generated(value))
    if not re.search("[A-Za-z]", value) or not is_mixed or value[0] in "$%@-*&#":
        return False
    if re.match(r"(?i)(?:argon|sha|pbkdf|base|utf|oauth|aes|md5|x509|1password|v\d)|\d+-?[a-z]+$", value):
        return False
    before, after = _words_around(found)
    # "The pass is X" and "user bob pass X", but not "pass utf8mb4".
    is_noun = before[-1:] == ["is"] or before[-3:-2] in (["user"], ["username"])
    if _is_named(before, after, _PASSWORD_CUES | {"pass"} if is_noun else _PASSWORD_CUES):
        return not (value.isupper() and "_" in value) and not _CUES.intersection(value.split("_")[1:])
    is_odd = has_sign or value[-1] == "!" or re.search(_DIGIT_FOR_A_LETTER, value)
    is_strong = has_digit and is_odd and value.lower() != value != value.upper()
    phrase = " ".join(before[-8:]).replace("log in", "login").replace("sign in", "login")
    return bool(is_strong) and len(value) >= 8 and _is_mentioned(phrase.split(), _LOGIN_CUES)


def _is_generated(piece: str) -> bool:
    """Tells noise from words that are run together, as in getOAuth2Token."""
    if piece.isdigit() or len(set(piece)) < 5:
        return False
    if re.fullmatch(_HEX, piece) or len(re.findall(r"\d+", piece)) >= max(4, len(piece) // 8):
        return True
    words = re.findall("[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}", piece.lower() if piece.isupper() else piece)
    spoken = [word for word in words if re.fullmatch("(?i)(?:[^aeiouy]{0,4}[aeiouy])+[^aeiouy]{0,4}", word)]
    return sum(len(word) - 1 for word in spoken) < 0.45 * len(piece)


def _words_around(found: re.Match[str]) -> tuple[list[str], list[str]]:
    """Returns the words of the same clause, with names such as DB_PW and apiKey taken apart."""
    text = found.string
    (start, end) = found.span()
    before = re.split(_CLAUSE_END, text[max(0, start - _WINDOW) : start])[-1]
    for english, others in TRANSLATIONS.items():
        before = re.sub(others, f" {english} ", before)
    before = re.sub(r"[:=][\s\"'`]*$", " is", before)
    after = re.split(_CLAUSE_END, text[end : end + _WINDOW])[0]
    return _words_of(before), _words_of(after)


def _words_of(text: str) -> list[str]:
    return [word.lower() for word in re.findall(_WORD, text)]


def _is_named(before: list[str], after: list[str], cues: frozenset[str]) -> bool:
    """Recognises "key X", "the key for the EU site is X" and "X as the API key"."""
    if after[:1] in (["as"], ["is"]) and after[1:2] in (["the"], ["our"], ["my"], ["your"]):
        if (at := _last_cue(after[:5], cues)) is not None and set(after[at + 1 : at + 2]) <= _ENDS_A_NAME:
            return True
    if (at := _last_cue(before, cues)) is None:
        return False
    between = before[at + 1 :]
    if _LINKS.issuperset(between):
        return True
    return between[0] in _OPENS_A_PHRASE and between[-1] in _LINKS and _NAMES_AN_ID.isdisjoint(between)


def _is_mentioned(before: list[str], cues: frozenset[str]) -> bool:
    at = _last_cue(before, cues)
    return at is not None and _NAMES_AN_ID.isdisjoint(before[at + 1 :])


def _last_cue(words: list[str], cues: frozenset[str]) -> int | None:
    for at in reversed(range(len(words))):
        if words[at] in cues and not (words[at] == "key" and at and words[at - 1] in _OTHER_KEYS):
            return at
    return None
