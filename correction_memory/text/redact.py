"""Replace secrets in text with a marker, and leave the rest as it was written.

This runs in the capture hook, so `re` is imported, and a pattern compiled, only when one of that
pattern's hints occurs in the text. Every pattern starts at a token's edge or has bounded repeats,
which keeps the time linear.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match

REDACTED = "[REDACTED]"

# A marker makes new token edges, which can uncover a neighbour on the next pass.
_MAX_PASSES = 4

_NOT_SECRETS = """
    true false none null nil undefined yes no not on off str string int bool bytes text any number secretstr
    password passwd pass pwd secret token key value example placeholder redacted foo bar todo env environment
    wrong right correct incorrect invalid valid empty blank weak strong short long fine good bad okay same
    different optional mandatory private public safe unsafe secure insecure set unset sent kept known unknown
    here there above below elsewhere hidden gone lost stale old new plain plaintext clear cleartext
    present absent important critical random unique default auto always never include omit inherit read write
    sensitive visible available necessary temporary confidential static dynamic constant broken stolen shown
    """.split()
_REFERENCES = ("process.env", "import.meta", "os.", "env.", "env[", "self.", "this.", "settings.", "config.")
_POINTERS = ("xxx", "`", "./", "../", "~/", "http://", "https://")
_CLOSERS = {"<": ">", "{": "}", "[": "]", "(": ")"}
_SECRET_NAMES = ("password", "token", "secret", "key")
# What stands before _KEY in the name of something that is no secret.
_OTHER_KEYS = tuple("SORT CACHE PRIMARY FOREIGN PARTITION HASH RANGE STORAGE ROUTING GROUP LOOKUP".split())


def _always(match: Match[str]) -> bool:
    return True


def _looks_random(match: Match[str]) -> bool:
    """Tell a generated token from words joined by hyphens or underscores."""
    parts = match["secret"].replace("_", "-").replace("/", "-").split("-")
    return any(len(part) >= 8 and not _is_word(part) for part in parts)


def _is_word(text: str) -> bool:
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


def _is_literal(match: Match[str]) -> bool:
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


def _is_given(match: Match[str]) -> bool:
    is_other_key = match["key"] == "_KEY" and match.string.endswith(_OTHER_KEYS, 0, match.start("key"))
    return _is_literal(match) and (not is_other_key or _looks_random(match))


def _is_assigned(match: Match[str]) -> bool:
    # These names are often something else: ITEM_KEY=name, max_token=4096, pass=2.
    is_too_short = match["key"] in ("_KEY", "token", "pass", "pw") and len(match["secret"]) < 6
    return _is_given(match) and not _is_code(match) and not is_too_short


def _is_stated(match: Match[str]) -> bool:
    """In prose most values are ordinary words: "the password is stored in the vault"."""
    value = match["secret"]
    if not _is_assigned(match) or len(value) < 4:
        return False
    words = value.replace("_", "-").replace(".", "-").replace("'", "-").replace("/", "-").split("-")
    if not all(len(word) < 2 or _is_word(word) for word in words):
        return not value.lower().startswith(("base64", "sha256", "sha-", "utf-8", "argon2", "oauth"))
    following = match.string[match.end() : match.end() + 2]
    ends_clause = not (following[:1] == " " and following[1:].isalpha())
    is_password = "pass" in match["key"].lower() or match["key"] in ("密码", "密碼", "口令")
    is_description = value.endswith(("ed", "ing", "ly", "ble", "sensitive", "only"))
    return is_password and ends_clause and len(value) >= 6 and not is_description


class SecretPattern:
    """A regular expression whose `secret` group is replaced, if `accepts` agrees."""

    __slots__ = ("accepts", "hints", "name", "regex")

    def __init__(
        self, name: str, hints: str, regex: str, accepts: Callable[[Match[str]], bool] = _always
    ) -> None:
        self.name = name
        self.hints = hints.split()
        self.regex = regex
        self.accepts = accepts

    def apply(self, text: str) -> str:
        import re

        # ASCII, because Unicode's \b finds no edge between Chinese text and a token.
        return re.sub(self.regex, self._replace, text, flags=re.ASCII)

    def _replace(self, match: Match[str]) -> str:
        if not self.accepts(match):
            return match[0]
        start, end = match.span("secret")
        return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


def _token(
    name: str, hints: str, shape: str, accepts: Callable[[Match[str]], bool] = _always
) -> SecretPattern:
    return SecretPattern(name, hints, rf"(?:(?<![A-Za-z0-9])|(?<=\\n))(?P<secret>{shape})", accepts)


_KEY_HINTS = "pass pw secret token key credential _auth 密码 密碼 口令 密钥 密鑰 秘钥 令牌"
_KEY = (
    r"(?P<key>(?i:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pw)|pwd|secret|token|credentials?|_auth"
    r"|(?:api|access|secret|private|account|auth|app|master|signing|encryption|license)[ _-]?key(?:_base)?)"
    r"|_KEY|密[码碼钥鑰]|口令|秘钥|令牌)"
)
# Printable ASCII up to a space, a quote or a separator; a sentence's closing mark is left outside.
_VALUE = r"(?P<secret>(?:(?![\"'`]|[,;](?!\w)|[,;&]\w{1,40}=|&&)[!-~]){1,4096}(?<![.,;:)\]}]))"
_QUOTED = r"(?P<quote>\\?[\"'`“‘「])(?P<secret>(?:\\.|[^\n\\]){1,1024}?)(?:(?P=quote)|[”’」])"
_ASSIGNS = r"(?:\\?[\"'])?\]?[ \t]{0,8}(?::=|=>|[=:：＝])[ \t]{0,8}"
_STATES = (
    r"(?:(?: (?:for|to|of|on)(?: [\w.@-]{1,40}){1,3}?)? (?i:is|was|should be)(?: now| actually)?:? "
    r"| ?(?:应该|就)?(?:是|为|為|改成|改为|设为|设置为)[:：]? ?)"
)
_FLAG = rf"(?<![\w-])--?[a-z-]{{0,30}}?{_KEY} "

PATTERNS = (
    SecretPattern(
        "private key",
        "-----begin",
        # The body is read line by line, so that a key that was cut off does not take the next sentence.
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[ -~\s]){0,16384}-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\[rn]){0,40}(?:(?:Proc-Type|DEK-Info|Version): \S+|[A-Za-z0-9+/=]{16,}))*"
        r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,15}(?![ -~]))?))",
    ),
    _token("anthropic", "sk-ant-", r"sk-ant-[\w-]{16,}"),
    _token("openai", "sk-", r"sk-[\w-]{20,}", _looks_random),
    _token(
        "github", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}"
    ),
    _token("gitlab", "glpat- gldt- glrt- glptt- glcbt-", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{16,}(?:\.\w+)*"),
    _token("aws", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16,}"),
    _token("google", "aiza ya29. gocspx-", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"),
    _token("slack", "xox xapp-", r"(?:xox[abceoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _token("stripe", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _token("npm", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    _token("pypi", "pypi-", r"pypi-[\w-]{40,}", _looks_random),
    _token("hugging face", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    _token("sendgrid", "sg.", r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    _token("alibaba and tencent", "ltai akid", r"LTAI[A-Za-z0-9]{12,}|AKID[A-Za-z0-9]{28,}"),
    _token(
        "other providers",
        "gsk_ xai- pplx- r8_ dop_v1_ shpat_ lin_api_ ntn_ sbp_ dckr_pat_ hvs. tvly-",
        r"(?:gsk_|xai-|pplx-|r8_|dop_v1_|shpat_|lin_api_|ntn_|sbp_|dckr_pat_|hvs\.|tvly-)[\w-]{24,}",
        _looks_random,
    ),
    # A long body in both cases needs no entry: random_values.py finds it.
    _token(
        "prefix and hex",
        "dapi key- sntry shp pmak- pul- rubygems_ _v1_",
        r"(?:dapi|key-|sntry[a-z]_|shp[a-z]{2}_|PMAK-|pul-|rubygems_|do[or]_v1_)"
        r"(?<![\w-]key-)[0-9a-f]{24,}(?:-[0-9a-f]+)?",
    ),
    _token("atlassian", "atatt atctt atbb", r"(?:AT[AC]TT|ATBB)[\w=-]{28,}"),
    _token("age", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    _token("azure", "q~", r"[\w.~-]{3}\dQ~[\w.~-]{30,40}(?<!\.)"),
    SecretPattern("telegram", ":aa", r"(?<!\d)(?P<secret>\d{6,12}:AA[\w-]{30,})"),
    SecretPattern("jwt", "eyj", r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]+)*)"),
    SecretPattern(
        "webhook",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})",
    ),
    SecretPattern(
        "authorization header",
        "authorization",
        r"(?i:authorization[\"']?[:=] ?[\"']?(?:bearer|basic|token)) +(?P<secret>[\w.~+/-]{6,}(?<!\.)=*)",
        lambda match: _is_literal(match) and not _is_word(match["secret"]),
    ),
    SecretPattern(
        "bearer token",
        "bearer basic",
        r"\b(?:[Bb]earer|Basic) +(?P<secret>(?=[\w.~+/-]{0,80}[\d=]|\w{28})[\w.~+/-]{12,}(?<!\.)=*)",
        _looks_random,
    ),
    SecretPattern(
        "url password",
        "://",
        r"://[^\s:/@\[]{0,128}:(?!\d+/)(?P<secret>[^\s/]{1,256}|[^\s@]{1,256}(?<!/))@(?!sha256:)(?=[\w\[])",
        _is_literal,
    ),
    SecretPattern("url token", "://", r"://(?P<secret>[\w-]{20,256})@", _looks_random),
    SecretPattern(
        "curl user",
        "curl",
        r"\bcurl\b[^\n|;]{0,200}? (?:-u|--user)[ =]?[\"']?[\w.@-]{1,64}:" + _VALUE,
        _is_literal,
    ),
    SecretPattern(
        "mysql password", "mysql", r"\bmysql\w{0,8} [^\n|;]{0,200}?(?<= )-p[\"']?" + _VALUE, _is_literal
    ),
    SecretPattern(
        "login password",
        "sshpass login redis-cli",
        r"\b(?:(?:sshpass|(?:docker|podman|az) login"
        r"(?: (?:-u|--username)[ =]\S{1,80}| \w{1,40}\.\S{1,80}){0,3})"
        r" -p ?|redis-cli(?: -[hpn] \S{1,80}| --tls){0,4} -a )[\"']?" + _VALUE,
        _is_literal,
    ),
    SecretPattern(
        "password after a user",
        "-u",
        r"(?<= )(?:-[uU]|--user(?:name)?)[ =]\S{1,80} -[pP] [\"']?(?![\d:]+(?!\S))" + _VALUE,
        lambda match: _is_literal(match) and not _is_word(match["secret"]),
    ),
    SecretPattern(
        "sql password",
        "password identified",
        r"(?:\bPASSWORD|(?i:(?:with|encrypted|login) password|identified(?: with \w{1,40})? by))"
        r"(?: ?= ?| |\()N?" + _QUOTED,
        _is_literal,
    ),
    SecretPattern(
        "oracle password", "identified", rf"IDENTIFIED BY (?!PASSWORD|RANDOM){_VALUE}", _is_literal
    ),
    SecretPattern(
        "cookie",
        "cookie",
        r"(?i:cookie)[\"']?:? [\"']?(?:[\w.-]{1,40}=[^\s;]{0,200}; ?){0,20}?[\w.-]{1,40}="
        r"(?P<secret>[\w%+/.:|=-]{16,}(?<!\.))",
        _looks_random,
    ),
    SecretPattern("quoted value", _KEY_HINTS, rf"{_KEY}(?:{_ASSIGNS}|{_STATES}){_QUOTED}", _is_given),
    SecretPattern("chinese value", _KEY_HINTS, rf"{_KEY}=(?P<secret>[一-鿿]{{1,16}}\d[!-~]{{0,64}})"),
    SecretPattern("assignment", _KEY_HINTS, rf"{_KEY}=(?!=)[\"']?{_VALUE}", _is_assigned),
    SecretPattern("quoted flag", "-pass -token -secret -key", _FLAG + _QUOTED, _is_literal),
    SecretPattern("flag", "-pass -token -secret -key", rf"{_FLAG}(?!-){_VALUE}", _is_stated),
    SecretPattern("stated value", _KEY_HINTS, rf"{_KEY}(?:{_ASSIGNS}|{_STATES})(?!=){_VALUE}", _is_stated),
)


def redact(text: str) -> str:
    """Return `text` with each secret replaced by `[REDACTED]`."""
    for _ in range(_MAX_PASSES):
        before, lowered = text, text.lower()
        for pattern in PATTERNS:
            if any(hint in lowered for hint in pattern.hints):
                text = pattern.apply(text)
        text = _without_random_values(text)
        if text == before:
            break
    return text


def _without_random_values(text: str) -> str:
    if all(len(word) < 6 or (len(word) < 16 and word.strip(".,:;").isalpha()) for word in text.split()):
        return text
    from .random_values import spans

    edges = [0, *(edge for span in spans(text) for edge in span), len(text)]
    return REDACTED.join(text[start:end] for start, end in zip(edges[::2], edges[1::2]))
