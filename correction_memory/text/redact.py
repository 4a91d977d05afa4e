"""Replace secrets in text with a marker, and leave the rest as it was written.

This runs in the capture hook, so `re` is imported, and a pattern compiled, only when one of that
pattern's hints occurs in the text. Every pattern starts at a token's edge or has bounded repeats,
which keeps the time linear.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from re import Match

from .given_values import REDACTED, is_assigned, is_given, is_literal, is_stated, is_word, looks_random
from .random_values import spans

# A marker makes new token edges, which can uncover a neighbour on the next pass.
_MAX_PASSES = 4


def _always(match: Match[str]) -> bool:
    return True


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

_OTHERS = r" (?:[^\n|;]{0,200}? )??"
# Programs that take a password with no word to say so, and what stands before it.
_BEFORE_A_PASSWORD = {
    "curl": rf"\bcurl{_OTHERS}(?:-u|--user)[ =]?[\"']?[\w.@-]{{1,64}}:",
    "mysql mariadb 7z": rf"\b(?:mysql\w{{0,8}}|mariadb|7za?){_OTHERS}-p",
    "ldap": rf"\bldap\w{{3,8}}{_OTHERS}-w ",
    "zip sqlcmd": rf"\b(?:(?:un)?zip|sqlcmd){_OTHERS}-P ",
    "mongo useradd usermod": rf"\b(?:mongo\w{{0,8}}|useradd|usermod){_OTHERS}-p ",
    "openssl": rf"\bopenssl{_OTHERS}(?:-k |-pass\w{{0,3}} pass:)",
    "ssh-keygen": rf"\bssh-keygen{_OTHERS}-N ",
    "smbclient": rf"\bsmbclient{_OTHERS}-U [^\s%]{{1,64}}%",
    "sqlplus expdp impdp": r"\b(?:sqlplus|expdp|impdp)(?: -\w+)? \w{1,64}/",
    "htpasswd": r"\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,64} ",
    "rabbitmqctl": r"\brabbitmqctl (?:add_user|change_password) \S{1,64} ",
    "chpasswd": r"\becho [\"']?\w{1,64}:(?=\S{1,200} ?\|[^\n|]{0,40}chpasswd)",
    "vault": r"\bvault login (?=[sb]\.)",
    "auth": r"(?i:auth) ?=? ?\([\"'][^\"'\n]{1,64}[\"'], ?(?=[\"'])",
}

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
    _token("openai", "sk-", r"sk-[\w-]{20,}", looks_random),
    _token(
        "github", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}"
    ),
    _token("gitlab", "glpat- gldt- glrt- glptt- glcbt-", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{16,}(?:\.\w+)*"),
    _token("aws", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16,}"),
    _token("google", "aiza ya29. gocspx-", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"),
    _token("slack", "xox xapp-", r"(?:xox[abceoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _token("stripe", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _token("npm", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    _token("pypi", "pypi-", r"pypi-[\w-]{40,}", looks_random),
    _token("hugging face", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    _token("sendgrid", "sg.", r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    _token("alibaba and tencent", "ltai akid", r"LTAI[A-Za-z0-9]{12,}|AKID[A-Za-z0-9]{28,}"),
    _token(
        "other providers",
        "gsk_ xai- pplx- r8_ dop_v1_ shpat_ lin_api_ ntn_ sbp_ dckr_pat_ hvs. tvly- bkua_ sq0",
        r"(?:gsk_|xai-|pplx-|r8_|dop_v1_|shpat_|lin_api_|ntn_|sbp_|"
        r"dckr_pat_|hvs\.|tvly-|bkua_|sq0[a-z]{3}-)[\w-]{22,}",
        looks_random,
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
        lambda match: is_literal(match) and not is_word(match["secret"]),
    ),
    SecretPattern(
        "bearer token",
        "bearer basic",
        r"\b(?:[Bb]earer|Basic) +(?P<secret>(?=[\w.~+/-]{0,80}[\d=]|\w{28})[\w.~+/-]{12,}(?<!\.)=*)",
        looks_random,
    ),
    SecretPattern(
        "url password",
        "://",
        r"://[^\s:/@\[]{0,128}:(?!\d+/)(?P<secret>[^\s/]{1,256}|[^\s@]{1,256}(?<!/))@(?!sha256:)(?=[\w\[])",
        is_literal,
    ),
    SecretPattern("url token", "://", r"://(?P<secret>[\w-]{20,256})@", looks_random),
    *(
        SecretPattern(f"{hints.split()[0]} password", hints, rf"{before}[\"']?{_VALUE}", is_literal)
        for hints, before in _BEFORE_A_PASSWORD.items()
    ),
    SecretPattern(
        "login password",
        "sshpass login redis-cli",
        r"\b(?:(?:sshpass|(?:docker|podman|az) login"
        r"(?: (?:-u|--username)[ =]\S{1,80}| \w{1,40}\.\S{1,80}){0,3})"
        r" -p ?|redis-cli(?: -[hpn] \S{1,80}| --tls){0,4} -a )[\"']?" + _VALUE,
        is_literal,
    ),
    SecretPattern(
        "password after a user",
        "-u",
        r"(?<= )(?:-[uU]|--user(?:name)?)[ =]\S{1,80} -[pP] [\"']?(?![\d:]+(?!\S))" + _VALUE,
        lambda match: is_literal(match) and not is_word(match["secret"]),
    ),
    SecretPattern(
        "piped password",
        "-stdin --with-token",
        rf"\becho (?:-n )?[\"']?{_VALUE}[\"']? ?\|[^\n|]{{0,200}}(?:-stdin|--with-token)",
        is_literal,
    ),
    SecretPattern("pin", "pin", r"\bPIN(?: is|:) (?P<secret>\d{4,12})\b"),
    SecretPattern(
        "sql password",
        "password identified",
        r"(?:\bPASSWORD(?: FOR \S{1,80}(?= =))?"
        r"|(?i:(?:with|encrypted|login) password|identified(?: with \w{1,40})? by))"
        r"(?: ?= ?| |\()N?" + _QUOTED,
        is_literal,
    ),
    SecretPattern("oracle password", "identified", rf"IDENTIFIED BY (?!PASSWORD|RANDOM){_VALUE}", is_literal),
    SecretPattern(
        "oracle user", "identified", rf"(?i:(?:create|alter) user \S+ identified by) {_VALUE}", is_literal
    ),
    SecretPattern(
        "app password", "app password", r"app password(?: is|:)? (?P<secret>[a-z]{4}(?: [a-z]{4}){3})\b"
    ),
    SecretPattern(
        "cookie",
        "cookie",
        r"(?i:cookie)[\"']?:? [\"']?(?:[\w.-]{1,40}=[^\s;]{0,200}; ?){0,20}?[\w.-]{1,40}="
        r"(?P<secret>[\w%+/.:|=-]{16,}(?<!\.))",
        looks_random,
    ),
    SecretPattern("quoted value", _KEY_HINTS, rf"{_KEY}(?:{_ASSIGNS}|{_STATES}){_QUOTED}", is_given),
    SecretPattern("chinese value", _KEY_HINTS, rf"{_KEY}=(?P<secret>[一-鿿]{{1,16}}\d[!-~]{{0,64}})"),
    SecretPattern("assignment", _KEY_HINTS, rf"{_KEY}=(?!=)[\"']?{_VALUE}", is_assigned),
    SecretPattern("quoted flag", "-pass -token -secret -key", _FLAG + _QUOTED, is_literal),
    SecretPattern("flag", "-pass -token -secret -key", rf"{_FLAG}(?!-){_VALUE}", is_stated),
    SecretPattern("stated value", _KEY_HINTS, rf"{_KEY}(?:{_ASSIGNS}|{_STATES})(?!=){_VALUE}", is_stated),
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

    edges = [0, *(edge for span in spans(text) for edge in span), len(text)]
    return REDACTED.join(text[start:end] for start, end in zip(edges[::2], edges[1::2]))
