"""Replace secrets in text with a marker, and leave the rest as it was written.

This runs in the capture hook, so a pattern is compiled only when one of its hints occurs in the text.
Every pattern starts at a token's edge or has bounded repeats, which keeps the time linear.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from re import Match
from typing import NamedTuple

from .secret_values import (
    REDACTED,
    TRANSLATIONS,
    is_assigned,
    is_blanked,
    is_card_number,
    is_given,
    is_literal,
    is_mixed,
    is_stated,
    is_word,
    looks_random,
    random_values,
)

# A marker makes new token edges, which can uncover a neighbour on the next pass.
_MAX_PASSES = 4


def _always(match: Match[str]) -> bool:
    return True


class SecretPattern(NamedTuple):
    """A regular expression whose `secret` group is replaced, if `accepts` agrees."""

    name: str
    hints: str  # Lower-case pieces of text, one of which every match needs.
    regex: str
    accepts: Callable[[Match[str]], bool] = _always

    def apply(self, text: str) -> str:
        matches = (match for match in self._matches(text) if not is_blanked(match["secret"]))
        return _marked(text, [match.span("secret") for match in matches if self.accepts(match)])

    def _matches(self, text: str) -> Iterator[Match[str]]:
        # ASCII, because Unicode's \b finds no edge between Chinese text and a token.
        compiled = re.compile(self.regex, re.ASCII)
        if not self.regex.startswith(_KEY):
            yield from compiled.finditer(text)
            return
        end = 0
        for start in _key_starts(text):
            if start >= end and (match := compiled.match(text, start)):
                end = match.end()
                yield match


@lru_cache(maxsize=1)
def _key_starts(text: str) -> list[int]:
    """Several patterns begin with a key's name. The search for that is slow, so they share one."""
    return [found.start() for found in re.finditer(f"(?={_KEY})", text, re.ASCII)]


def _marked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    return REDACTED.join([*kept, text[position:]])


def _token(
    name: str, hints: str, shape: str, accepts: Callable[[Match[str]], bool] = _always
) -> SecretPattern:
    return SecretPattern(name, hints, rf"(?:(?<![A-Za-z0-9])|(?<=\\n))(?P<secret>{shape})", accepts)


def _is_in_a_cookie(match: Match[str]) -> bool:
    before = match.string[max(0, match.start() - 400) : match.start()].rpartition("{")[2]
    after = match.string[match.end() : match.end() + 400].partition("}")[0]
    return bool(re.search(r'(?i)"(?:domain|httpOnly|sameSite|expir\w+)":|"\w*session\w*"', before + after))


_KEY_HINTS = """pass pw psk secret token key credential _auth kennwort contrase senha mdp clave chave clé
    jeton segredo schl парол ключ токен секрет パス 暗証 キー トークン シークレット
    鍵 密 钥 鑰 口令 令牌 비밀"""
_KEY = (
    r"(?P<key>(?i:pass(?:word|wd|phrase)|(?<![a-z])"
    r"(?:pass|pw|psk)|passcode|pwd|secret|token|credentials?|_auth"
    r"|(?:api|access|secret|private|account|auth|app|master|signing|encryption|license)[ _-]?key(?:_base)?)"
    rf"|_KEY|{TRANSLATIONS['password']}|{TRANSLATIONS['key']})"
)
# Letters and signs up to a space, a quote or a separator; a sentence's closing mark is left outside.
_VALUE = r"(?P<secret>(?:(?![\"'`]|[,;](?!\w)|[,;&]\w{1,40}=|&&|</)[!-~À-ÿЀ-ӿ]){1,4096}(?<![.,;:)\]}]))"
_QUOTED = r"(?P<quote>\\?[\"'`“‘「„«])(?P<secret>(?:\\.|[^\n\\]){1,1024}?)(?:(?P=quote)|[”’」“»])"
_ASSIGNS = r"(?:\\?[\"'])?\]?[ \t]{0,8}(?::=|=>|[=:：＝])[ \t]{0,8}"
# "The password for the staging db is", in each language.
_WHOSE = (
    r"(?: (?:for|to|of|on|für|vom|von|zum|zur|de[lsr]?|d[aou]|para|pour|от|для|к)(?: [^\s,;]{1,40}){1,4}?)?"
)
_STATES = (
    rf"(?:{_WHOSE}(?:,? (?i:is|was|should be|ist|lautet|es|est|c'est|é|era|это|[—–-])|'s| ?:)"
    r"(?: (?:now|actually|still|just|jetzt|ahora|agora|maintenant|теперь))? ?:? "
    r"| ?(?:应该|就)?(?:是|为|為|改成|改为|设为|设置为|は|[는은])[:：、]? ?)"
)
_FLAG = rf"(?<![\w-])--?[a-z-]{{0,30}}?{_KEY} "
_URL_USER = r"://[^\s:/@\[]{0,128}:(?!\d+/)"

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
    "kinit sudo passwd": r"\b(?:echo|printf)(?: -\w+| '%s(?:\\n)?')? (?=\S{1,200} ?\| ?"
    r"(?:sudo -\w{0,3}S|passwd|kinit))",
    "sudo": r"\bsudo -\w{0,3}S [^\n|<]{0,200}<<< ?",
    "lftp": rf"\blftp{_OTHERS}-u [\w.@-]{{1,64}},",
    "ipmitool mosquitto": rf"\b(?:ipmitool|mosquitto_\w{{3}}){_OTHERS}-P ",
    "snmp": rf"\bsnmp(?:walk|get|set){_OTHERS}-[cAX] ",
    "xfreerdp": r"\bxfreerdp[^\n|;]{0,200} /p:",
    "/user:": r"\bnet use [^\n|;]{0,200}/user:\S{1,80} (?!/)",
    "securestring": r"(?i:ConvertTo-SecureString)(?: -String)? (?=[\"'])",
    "wpa_passphrase": r"\bwpa_passphrase \S{1,64} ",
    "requirepass masterauth": r"\b(?:requirepass|masterauth) (?!(?:in|on|is|for|to|and|when)\b)",
    "nmcli machine": r"\b(?:nmcli [^\n|;]{1,200}|machine \S{1,200}\s+login \S{1,80}\s)\s?password ",
    ":543": r"(?<!\S)[\w.*-]{1,200}:543\d:[\w*-]{1,64}:[\w.@-]{1,64}:",
    "vault": r"\bvault login (?=[sb]\.)",
    "auth login credential": r"(?i:auth|login|credentials?) ?=? ?\([\"'][^\"'\n]{1,64}[\"'], ?(?=[\"'])",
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
    # A long body in both cases needs no entry: random_values finds it.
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
        "hook ping /trigger",
        # Whoever has such an address can use it, so the part of its path that looks generated is the secret.
        r"(?://(?:[\w.-]{0,60}(?:hook|-ping)[\w.-]{0,60}|[\w./:-]{1,120}?/[\w-]{0,20}"
        r"(?i:hooks?\w{0,2}|trigger))"
        r"(?:/[a-z_-]{1,20}|/v\d){0,5})/(?P<secret>[\w/@-]{12,})",
        lambda match: looks_random(match) and bool(re.search(r"\d|[A-Z]{2}", match["secret"])),
    ),
    SecretPattern(
        "wallet key",
        "0x",
        r"(?P<before>(?:\S{1,20} ){0,3}\S{0,20}?)(?P<secret>0x[0-9a-fA-F]{64})\b",
        lambda match: (
            not re.search(r"(?i)\btx|transaction|hash|block|topic|digest|root|slot", match["before"])
        ),
    ),
    SecretPattern(
        "seed phrase",
        "seed mnemonic phrase wallet recover words metamask semilla frase фраз 助记 助記 フレーズ",
        # The word lists of wallets have no short words and no grammar.
        r"\b(?P<secret>(?:(?!(?:the|and|for|with|not|are|its|was|from|seed|phrase|mnemonic|words)\b)"
        r"[a-z]{3,8}[ \n]){11,26}[a-z]{3,8})\b",
    ),
    SecretPattern(
        "card number",
        "3 4 5 6",
        r"(?<![\w.-])(?P<secret>(?:4\d|5[1-5]|2[2-7]|6[025]|35)\d\d([ -]?)\d{4}\2\d{4}\2\d{4}"
        r"|3[47]\d\d([ -]?)\d{6}\3\d{5})(?![\w-]|\.\d)",
        is_card_number,
    ),
    SecretPattern(
        "one-time codes",
        "code",
        r"(?i:(?:recovery|backup) codes?)(?: [a-z]{1,12}){0,4}?:? "
        r"(?P<secret>(?:(?=[\w-]{0,12}\d)[A-Za-z0-9]{4,10}(?:-[A-Za-z0-9]{4,10}){0,7}(?:,? "
        r"(?=[\w-]{0,12}\d))?){1,16})",
    ),
    SecretPattern(
        "user and password",
        "@tcp( @unix( jdbc:oracle",
        r"(?:\w:(?=[^\s:]{1,256}@(?:tcp|unix)\()|jdbc:oracle:\w{1,8}:\w{1,64}/)(?P<secret>\S{1,256}?)@"
        r"(?![^\s(]{0,256}@)",
        is_literal,
    ),
    SecretPattern(
        "account and token",
        ":",
        r"(?<![\w:/-])(?![\w.@-]{0,80}(?:sha\d*|md5|commit|hash|id):)(?=[\w.@-]{0,80}[\d@])[\w.@-]{8,80}:"
        r"(?P<secret>[\w-]{24,})(?![\w./:-]*[/:]|\.\w)",
        lambda match: looks_random(match) and bool(re.search(r"\d[A-Za-z]+\d", match["secret"])),
    ),
    SecretPattern("address and password", "@", rf"@[\w.-]{{3,80}} [/|] {_VALUE}", is_mixed),
    SecretPattern(
        "typed password",
        "sudo prompt asks",
        rf"(?:sudo|prompt|asks)\w{{0,2}}(?:,? \w{{1,12}}){{0,8}}?,? (?:type|enter|paste|answer) {_VALUE}",
        is_mixed,
    ),
    SecretPattern(
        "login pair",
        "login log cred sign account",
        r"(?i:\b(?:log ?in|sign in|cred(?:ential)?s|account))(?: [\w-]{1,20}){0,4}?(?: (?:with|as|is|are)|:)"
        r" [\w.@+-]{2,64}(?: / |:|/(?=\S{0,30}\d))(?!/)" + _VALUE,
        lambda match: (
            is_literal(match) and len(match["secret"]) >= 6 and not re.search(r"/|\.\w+$", match["secret"])
        ),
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
        "url password with a path in it",
        "://",
        # What follows the first `@` is no likely host, and what follows the last one is.
        _URL_USER + r"""(?P<secret>[^\s@]{1,128}@(?!localhost/)[\w!$%*+~-]{0,64}/[^\s?"',|]{0,128}?)(?<!/)"""
        r"@(?=[a-z][\w-]{0,64}(?:[.:]\w|/))",
        is_literal,
    ),
    SecretPattern(
        "url password",
        "://",
        _URL_USER
        + r"(?P<secret>[^\s/]{1,256}|[^\s@]{1,256}(?<!/)(?:@[^\s/@]{1,64}){0,4})@(?!sha256:)(?=[\w\[])",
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
    SecretPattern(
        "pin",
        "pin cvv cvc passcode code ssn social пин",
        r"(?:\b(?:PIN|(?i:pin code|pin(?= is|:)|cv[vc]2?|passcode|"
        r"(?:door|alarm|access|security|unlock) code|ssn"
        rf"|social security number))|(?:ПИН|[Пп]ин)(?:-код)?|PIN[码碼])(?:{_STATES}|=| )"
        rf"(?P<secret>\d[\d-]{{1,11}}\d)\b",
    ),
    SecretPattern(
        "marked-up value",
        _KEY_HINTS,
        rf"{_KEY}(?:>(?=[^\s<]{{1,200}}</)|[\"'] value=[\"']|(?<=[A-Z])[\"'], ?[\"']"
        rf"(?=[^\n,]{{1,200}}\))|(?<=setPassword)\([\"']){_VALUE}",
        is_given,
    ),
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
        "app password",
        "pass",
        r"pass(?:word)?(?: is |: | ?= ?| )(?P<secret>[a-z]{4}(?: [a-z]{4}){3})\b",
        lambda match: "app pass" in match.string or bool(re.search("[jqxz]|[^aeiouy ]{3}", match["secret"])),
    ),
    SecretPattern(
        "cookie",
        "cookie",
        r"(?i:cookie)[\"']?:? [\"']?(?:[\w.-]{1,40}=[^\s;]{0,200}; ?){0,20}?[\w.-]{1,40}="
        r"(?P<secret>[\w%+/.:|=-]{16,}(?<!\.))",
        looks_random,
    ),
    SecretPattern(
        "exported cookie",
        '"value"',
        r'"value": ?"(?P<secret>[^"\s]{16,4096})"',
        lambda match: looks_random(match) and _is_in_a_cookie(match),
    ),
    SecretPattern(
        "cookie jar",
        "true false",
        r"\s(?:TRUE|FALSE)\s{1,8}\d{1,18}\s{1,8}\S{1,80}\s{1,8}(?P<secret>[!-~]{16,4096})",
        looks_random,
    ),
    SecretPattern(
        "value of a name",
        '"value"',
        rf'"(?:name|key)": ?"[\w.-]{{0,40}}?{_KEY}",[^{{}}]{{0,400}}?"value": ?{_QUOTED}',
        is_given,
    ),
    SecretPattern("quoted value", _KEY_HINTS, rf"{_KEY}(?:{_ASSIGNS}|{_STATES}){_QUOTED}", is_given),
    SecretPattern("chinese value", _KEY_HINTS, rf"{_KEY}=(?P<secret>[一-鿿]{{1,16}}\d[!-~]{{0,64}})"),
    SecretPattern("assignment", _KEY_HINTS, rf"{_KEY}=(?!=)[\"']?{_VALUE}", is_assigned),
    SecretPattern("quoted flag", "-pass -token -secret -key", _FLAG + _QUOTED, is_literal),
    SecretPattern("flag", "-pass -token -secret -key", rf"{_FLAG}(?!-){_VALUE}", is_stated),
    SecretPattern(
        "changed value",
        _KEY_HINTS,
        rf"(?i:(?:set|chang|reset|rotat|updat)\w{{0,4}})(?: [\w-]{{1,20}}){{0,3}}? {_KEY} to {_VALUE}",
        is_stated,
    ),
    SecretPattern(
        "value beside a user",
        _KEY_HINTS,
        rf"(?i:user(?:name)?|login|log in|benutzer|usu[aá]rio|utilisateur|логин|Логин):? \S{{1,64}}"
        rf"(?: \S{{1,12}}){{0,3}}? {_KEY} {_VALUE}",
        is_stated,
    ),
    SecretPattern("stated value", _KEY_HINTS, rf"{_KEY}(?:{_ASSIGNS}|{_STATES})(?!=){_VALUE}", is_stated),
)


def redact(text: str) -> str:
    """Return `text` with each secret replaced by `[REDACTED]`."""
    for _ in range(_MAX_PASSES):
        before = text
        for pattern in _hinted_at(text):
            text = pattern.apply(text)
        text = _marked(text, random_values(text))
        if text == before:
            break
    return text


def _hinted_at(text: str) -> list[SecretPattern]:
    # No hint has a space in it, so each word is searched only once.
    words = " ".join(set(text.lower().split()))
    positions = {at for hint, holders in _positions_by_hint().items() if hint in words for at in holders}
    return [PATTERNS[at] for at in sorted(positions)]


@cache
def _positions_by_hint() -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for at, pattern in enumerate(PATTERNS):
        for hint in pattern.hints.split():
            positions.setdefault(hint, []).append(at)
    return positions
