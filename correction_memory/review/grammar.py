"""The one grammar of commands, in a chat and in a terminal.

A sentence is one or more clauses. A clause is a verb, then names and options in any order, then any free
text: "approve 1-3 everywhere, reject the rest because they were one-offs".
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

from ..errors import InvalidInputError


class Verb(NamedTuple):
    synonyms: str = ""
    options: str = ""
    text: Literal["", "wording", "reason", "search", "rest"] = ""
    takes_names: bool = True
    describes: bool = False  # A live rule may be named in a few words.


_REACH = "everywhere here agent target paths pinned guarded replacing merged level"
_FILTERS = "agent target all project page"
DECISIONS = {
    "approve": Verb("keep|accept|批准|保留", _REACH, "wording"),
    "reject": Verb("drop|discard|拒绝", text="reason"),
    "modify": Verb("edit|reword|amend|修改", _REACH, "wording", describes=True),
    "skip": Verb("跳过"),
    "apply": Verb("restore|应用", f"{_REACH} to", "wording", describes=True),
    "repeat": Verb(),
    "renew": Verb("", _REACH, describes=True),
    "pin": Verb("", _REACH, describes=True),
    "unpin": Verb(describes=True),
    "dismiss": Verb(describes=True),
    "forget": Verb("let go|retire|remove|delete|忘掉|删除", text="reason", describes=True),
}
VERBS = {
    **DECISIONS,
    "review": Verb("", f"{_FILTERS} dedupe scan-history", takes_names=False),
    "list": Verb("rules", f"{_FILTERS} pinned guarded shared status", "search", takes_names=False),
    "search": Verb("find", _FILTERS, "search", takes_names=False),
    "show": Verb(describes=True),
    "why": Verb("explain", describes=True),
    "guard": Verb("guards", "level judge add remove list except", "rest", describes=True),
    "unguard": Verb(describes=True),
    "share": Verb(describes=True),
    "unshare": Verb(describes=True),
    "trust": Verb("", "yes mute all", "rest"),
    "audit": Verb(text="rest", takes_names=False),
    "stats": Verb(takes_names=False),
    "more": Verb("next", takes_names=False),
    "undo": Verb(takes_names=False),
    "help": Verb("--help|-h|?", text="rest", takes_names=False),
}
SPELLINGS = {word: name for name, verb in VERBS.items() for word in [name, *verb.synonyms.split("|")] if word}

_DASH = "(?:--|—|–)"  # Phones turn two hyphens into a dash.
_END = r"(?![A-Za-z0-9_/-])(?!\.\w)"
_VALUE = r"""(?P<value>"[^"]+"|'[^']+'|`[^`]+`|[^\s,;:-](?:\S*[^\s,;:])?)"""
_OPTIONS = {
    "everywhere": r"everywhere|global(?:ly)?|全局"
    r"|(?:(?:for|in|across) )?(?:all|every) (?:my )?(?:project|repo)s?",
    "here": r"here|local(?:ly)?|(?:(?:for|in) )?(?:this )?(?:project|repo)",
    "guarded": r"guarded|with (?:a |the |its |their )?guards?",
    "level": r"(?:(?:at|to|level)[\s=]+)?(?P<value>on|off|warn|ask|block)",
    "status": r"(?:status[\s=]+)?(?P<value>pending|approved|applied|rejected|expired)",
    "judge": r"judged?",
    "yes": r"y(?:es)?",
    "paths": rf"paths?[\s=]+{_VALUE}",
    "page": r"page[\s=]+(?P<value>[1-9]\d{0,5})",
    **{name: rf"{name}[\s=]+{_VALUE}" for name in ("agent", "target", "to")},
    "except": rf"except[\s=]+(?![r#]?\d+{_END}){_VALUE}",  # "guard all except R2" gives no exception.
}
_REPEATABLE = ("paths", "except")
_REST = r"(?:all\s+)?(?:the\s+)?(?:rest|others)|everything else|all(?: of them)?|everything|其余|其他|全部"
_RANGE = r"\s*(?:-|–|\.\.|to)\s*"
_NAME = re.compile(
    rf"(?:(?:all\s+(?:of\s+|in\s+)?)?(?:group\s*|g)(?P<group>\d{{1,6}})|(?P<all>{_REST})"
    rf"|(?:#?(?P<item>\d{{1,6}})|r(?P<rule>\d{{1,6}}))(?:{_RANGE}[#r]?(?P<last>\d{{1,6}}))?){_END}",
    re.IGNORECASE,
)
_VERB = re.compile(rf"({'|'.join(map(re.escape, SPELLINGS))})(?![a-z])", re.IGNORECASE)
_GAP = re.compile(r"(?:[\s,;!，；。、]|\.(?!\S))*(?:(?:and|then)\b\s*)*", re.IGNORECASE)
_EVERY_AGENT = re.compile(
    rf"for (?:all|every|any|both)(?: (?:the|my))? (?:sub-?)?agents?{_END}", re.IGNORECASE
)
_AUDIENCE = re.compile(
    rf"(?P<for>(?:--)?(?:for|in) (?:the )?)?{_VALUE}(?P<agent> (?:sub)?agents?\b)?", re.IGNORECASE
)
# What is kept stays for good anyway.
_KEEP_FILLER = re.compile(
    r"(?:it|th(?:is|at|ese|ose)(?: one| rule)?|the rule|them|both|all|forever|permanently|for good|always"
    rf"|please|yes|only|too|just|ok(?:ay)?|thanks|as (?:it )?is|the last one){_END}",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_BECAUSE = re.compile(r"(?:because\s|--reason\s|[:：]|因为)\s*", re.IGNORECASE)
# Rules and reasons say "keep the rest" and "drop 3.4" too, so in free text only plain decisions count.
_NUMBERED = r"\s?(?:#?\d|[gr]\d|group \d)"
_DECISION = rf"(?:approve|reject|skip|modify|批准|拒绝|跳过)(?:{_NUMBERED}|\s?(?:{_REST}){_END})"
_PAUSE = r"[,;.，；。\n]\s{0,4}(?:and )?(?:then )?"
_AFTER_WORDING = re.compile(rf"{_PAUSE}(?={_DECISION})", re.IGNORECASE)
# A rule may well end in another program's `--project`, `--target` or `--global`.
_FLAG_AFTER_WORDING = re.compile(r"\s(?=--(?:everywhere|here|pinned|guarded|agent|paths?)\b)")
_AFTER_REASON = re.compile(
    rf"(?:{_PAUSE}| and (?:then )?| then )(?={_DECISION})|{_PAUSE}(?=(?:apply|pin|renew){_NUMBERED})",
    re.IGNORECASE,
)
_AFTER_DESCRIPTION = re.compile(
    rf"\s*[:：{{\[]|\s+because\s|(?<=rule)(?=\s+to\s)|{_PAUSE}(?={_VERB.pattern}\s)|$", re.IGNORECASE
)
_BY_POSITION = re.compile(r"(?i)\b(?:first|second|third|last|latest|previous|other|th(?:is|at) one)\b")
# In lower case only, and not in "to deploy, run make": that is how a rule may begin.
_BEFORE_WORDING = re.compile(r'^(?:to (?:say|read)\b|to(?=:| [^,]+$)|as(?=:| ["“]))[\s:]*')
_LONGEST_SENTENCE = 4000
_MOST_GAPS_TRIED = 2


class UnclearError(InvalidInputError):
    def __init__(self, text: str, hint: str = "") -> None:
        hint = hint or "`/reflect help` shows what you can say."
        super().__init__(f"Nothing was changed: I did not follow {text.strip()[:40]!r}. {hint}")


class Name(NamedTuple):
    """Points at records. An item, a rule or a group has `numbers`; an id or words have `text`."""

    kind: Literal["item", "rule", "group", "all", "id", "words"]
    text: str = ""
    numbers: range = range(0)


@dataclass
class Clause:
    verb: str
    names: list[Name] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    text: str = ""  # A wording, a reason, words to search for, or whatever else the verb takes.
    typed: str = ""  # The verb as the user spelt it.
    clash: str = ""  # Two values that were given for an option that takes one.
    is_plain_text: bool = True  # False if the text had no colon or quotes to set it apart from options.


class Vocabulary(NamedTuple):
    """What only the store and the project can tell about a word."""

    is_id: Callable[[str], bool]
    is_agent: Callable[[str], bool]
    is_path: Callable[[str], bool]


def parse(sentence: str, vocabulary: Vocabulary) -> list[Clause]:
    """Raises InvalidInputError for a sentence that cannot be followed to its end."""
    text = sentence.strip()
    if len(text) > _LONGEST_SENTENCE:
        raise InvalidInputError(f"Nothing was changed: that is over {_LONGEST_SENTENCE:,} characters.")
    if not text or (text.startswith(("-", "—", "–")) and not _VERB.match(text)):
        text = f"review {text}"
    elif re.fullmatch(r"[Rr]\d+", text):
        text = f"why {text}"
    reader = _Reader(vocabulary)
    try:
        return reader.clauses(text)
    except UnclearError:
        word, _, rest = text.partition(" ")
        if word.lower() == "keep":
            return parse_keep(rest, vocabulary)
        raise


def parse_keep(words: str, vocabulary: Vocabulary) -> list[Clause]:
    """Reads what follows `/keep`. With no names, the clause is about what was just noted."""
    words = words.strip()
    reader = _Reader(vocabulary)
    name = _NAME.match(words)
    if name and not name["all"]:
        with suppress(UnclearError):  # "2 spaces in YAML" is a rule.
            return reader.clauses(f"approve {words}")
    return [reader.keep_clause(words)]


class _Reader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def clauses(self, text: str) -> list[Clause]:
        clauses: list[Clause] = []
        while text := _skip_gap(text):
            if not (verb := _VERB.match(text)):
                raise _unknown_verb(text) if not clauses else _unknown_option(clauses[-1], text)
            typed = verb[0].lower()
            clause = Clause(SPELLINGS[typed], typed=typed)
            clauses.append(clause)
            text = self._read_clause(clause, text[verb.end() :])
            if clause.verb in DECISIONS and not clause.names:
                raise UnclearError(f"{typed} {text}", f"Say which, as in `/reflect {typed} 1`.")
            if VERBS[clause.verb].text == "wording" and clause.text:
                return clauses + self._split_wording(clause)
        return clauses

    def _read_clause(self, clause: Clause, text: str) -> str:
        """Reads all that belongs to the clause's verb, and returns the rest."""
        verb = VERBS[clause.verb]
        if verb.text == "search":
            return self._read_search(clause, text.strip())
        if clause.verb == "modify":
            return self._read_rewording(clause, text.strip())
        text = self._read_terms(clause, text)
        if clause.verb == "reject" and clause.typed == "drop" and not clause.names and "rule" in text.lower():
            clause.verb = "forget"
        if text and not clause.names and VERBS[clause.verb].describes:
            text = self._read_terms(clause, self._read_description(clause, text))
        if verb.text == "reason" and clause.names and text and not _VERB.match(text):
            return _read_reason(clause, text)
        if verb.text == "rest" or (verb.text == "wording" and text.startswith((":", "："))):
            clause.text = text.lstrip(":： ")
            return ""
        return text

    def _read_terms(self, clause: Clause, text: str) -> str:
        """Reads names and options, and returns what follows them."""
        while rest := _skip_gap(text):
            length = self._read_option(clause, rest) or self._read_name(clause, rest)
            if not length:
                return text.strip() if VERBS[clause.verb].text == "rest" else rest
            text = rest[length:]
        return ""

    def _read_name(self, clause: Clause, text: str) -> int:
        if not VERBS[clause.verb].takes_names:
            return 0
        word = re.match(r"[\w-]+", text)
        if word and not _VERB.fullmatch(word[0]) and self._vocabulary.is_id(word[0]):
            clause.names.append(Name("id", word[0]))
            return word.end()
        if found := _NAME.match(text):
            kind: Any = next(kind for kind in ("group", "all", "item", "rule") if found[kind])
            ends = [] if kind == "all" else [int(found[kind]), int(found["last"] or found[kind])]
            clause.names.append(Name(kind, numbers=range(min(ends), max(ends) + 1) if ends else range(0)))
            return found.end()
        return 0

    def _read_option(self, clause: Clause, text: str) -> int:
        accepted = options_of(clause)
        for name in accepted:
            # Where a verb takes names, a bare "all" is one of them.
            dash = _DASH if name == "all" and VERBS[clause.verb].takes_names else f"{_DASH}?"
            if found := re.match(rf"(?i){dash}(?:{_OPTIONS.get(name, name)}){_END}", text):
                _set_option(clause, name, found.groupdict().get("value"))
                return found.end()
        return self._read_audience(clause, text) if "paths" in accepted else 0

    def _read_audience(self, clause: Clause, text: str) -> int:
        """Reads "for src/api", "for the ada agent", or an agent's bare name."""
        if everyone := _EVERY_AGENT.match(text):
            clause.options["agent"] = "global"
            return everyone.end()
        if not (found := _AUDIENCE.match(text)):
            return 0
        name = found["value"].strip("\"'`")
        may_be_path = (found["for"] or "paths" in clause.options) and not found["agent"]
        # "For the ada agent" names one, and "for other agents" does not.
        names_agent = found["for"] and (found["agent"] or "").lower().endswith("agent")
        if may_be_path and self._vocabulary.is_path(name):
            _set_option(clause, "paths", name)
        elif names_agent or self._vocabulary.is_agent(name):
            _set_option(clause, "agent", name.removeprefix("@agent-").lstrip("@"))
        else:
            return 0
        return found.end()

    def _only_options(self, clause: Clause, text: str) -> bool:
        trial = Clause(clause.verb)
        return not self._read_terms(trial, text) and bool(trial.options) and not trial.names

    def _read_description(self, clause: Clause, text: str) -> str:
        """Reads words such as "the emoji rule", up to any options that end them."""
        end = next(_AFTER_DESCRIPTION.finditer(text)).start()
        gaps = (gap.start() for gap in re.finditer(r"\s+", text[:end]))
        end = next((gap for gap in gaps if self._only_options(clause, text[gap:end])), end)
        words = text[:end].strip()
        if not words or (_BY_POSITION.search(words) and len(words.split()) < 4):
            raise UnclearError(text)
        clause.names.append(Name("words", re.sub(r"(?i) one$", "", words)))
        return text[end:]

    def _read_search(self, clause: Clause, text: str) -> str:
        """Options come before the words or, with their dashes, after them."""
        if clause.verb == "list":
            text = re.sub(r"(?i)\b(?:my|the|live|rules)\b", "", text).strip()
        if clause.verb == "list" and self._only_options(clause, text):
            return self._read_terms(clause, text)
        clause.text, *flags = re.split(rf"(?:^|\s)(?={_DASH}[a-z])", text, maxsplit=1)
        if flags and not self._only_options(clause, flags[0]) and clause.verb == "search":
            clause.text = text  # A rule may well be about `--force`.
            return ""
        return self._read_terms(clause, "".join(flags))

    def _read_rewording(self, clause: Clause, text: str) -> str:
        """One name, then the wording. Options may stand between them if a colon follows."""
        length = self._read_name(clause, text)
        text = (text[length:] if length or not text else self._read_description(clause, text)).strip()
        options, colon, wording = text.partition(":")
        if self._only_options(clause, options):
            if not colon:
                raise InvalidInputError(f"Nothing was changed: {text[:40]!r} is an option, and no wording.")
            self._read_terms(clause, options)
            text = f":{wording}"
        clause.text = text.lstrip(":： \n") if text[:1] in ":：" else _BEFORE_WORDING.sub("", text)
        return ""

    def _split_wording(self, clause: Clause) -> list[Clause]:
        """A wording runs to the end, unless what follows it is wholly decisions. Returns those."""
        text = clause.text
        later: list[Clause] = []
        for gap in islice(_AFTER_WORDING.finditer(text), _MOST_GAPS_TRIED):
            with suppress(InvalidInputError):
                later = self.clauses(text[gap.end() :])
                text = text[: gap.start()]
                break
        clause.text = _unquoted(self._read_last_flags(clause, text))
        return later

    def _read_last_flags(self, clause: Clause, wording: str) -> str:
        """Reads the flags that end a wording, and returns what stands before them."""
        for flag in _FLAG_AFTER_WORDING.finditer(wording):
            if not self._read_keep_options(Clause("keep"), wording[flag.end() :]):
                self._read_keep_options(clause, wording[flag.end() :])
                return wording[: flag.start()].strip()
        return wording

    def keep_clause(self, text: str) -> Clause:
        """Raises UnclearError where an option might be taken for the rule's words, or the reverse."""
        clause = Clause("keep")
        rest = self._read_keep_options(clause, text)
        options = text[: len(text) - len(rest)]
        if not rest or rest.startswith((":", "：")) or _QUOTED.fullmatch(rest):
            clause.text = _unquoted(rest.lstrip(":： "))
            return clause
        subject = re.sub(r"(?i)^(?:for|in) (?:the )?", "", rest)
        if re.match(r"[-—–]\S", rest) or len(re.findall(r"[\u3040-\ud7af]|\S+", subject)) < 2:
            raise unknown_keep_option(rest, options)
        # "Here we use tabs" and "pin every version" are rules. No rule opens with a flag or "guarded".
        if not clause.names and not re.match(
            r"(?i)[-—–]|(?:everywhere|globally|guarded)\b|for \S*[/*]", options
        ):
            clause = Clause("keep")
            rest = text
        wording = self._read_last_flags(clause, rest)
        clause.text = _unquoted(wording)
        clause.is_plain_text = wording != rest
        return clause

    def _read_keep_options(self, clause: Clause, text: str) -> str:
        while text := _skip_gap(text):
            word = re.match(r"[\w-]+", text)
            if short := re.match(rf"(?i){_DASH}?(pin|guard){_END}", text):
                clause.options["pinned" if short[1].lower() == "pin" else "guarded"] = True
                length = short.end()
            elif word and len(word[0]) > 5 and self._vocabulary.is_id(word[0]):
                clause.names.append(Name("id", word[0]))
                length = word.end()
            else:
                filler = _KEEP_FILLER.match(text)
                length = self._read_option(clause, text) or (filler.end() if filler else 0)
            if not length:
                break
            text = text[length:]
        return text


def options_of(clause: Clause) -> list[str]:
    """A level means something beside an approval only after `guarded`."""
    names = (_REACH if clause.verb == "keep" else VERBS[clause.verb].options).split()
    if "guarded" in names and not clause.options.get("guarded"):
        return [name for name in names if name != "level"]
    return names


def _set_option(clause: Clause, name: str, value: str | None) -> None:
    if value is None:
        clause.options[name] = True
    elif name in _REPEATABLE:
        clause.options.setdefault(name, []).append(value.strip("\"'`"))
    elif name == "page":
        clause.options[name] = int(value)
    else:
        value = value.lower() if name in ("level", "status") else value.strip("\"'`")
        if (earlier := clause.options.get(name, value)) not in (value, "on"):
            clause.clash = f"give one {name}, not both {earlier!r} and {value!r}"
        clause.options[name] = value


def _read_reason(clause: Clause, text: str) -> str:
    because = _BECAUSE.match(text)
    # Without "because", "reject all except 2" or "reject 1, and make 2 shorter" is no reason.
    is_for_all = any(name.kind == "all" for name in clause.names)
    if not because and (
        clause.verb != "reject" or is_for_all or re.search(r"\d|^--\w", _AFTER_REASON.split(text)[0])
    ):
        raise UnclearError(text)
    if "--purge" in text:  # As part of the reason it would be kept, and erase nothing.
        raise UnclearError(text)
    reason, *rest = _AFTER_REASON.split(text[because.end() if because else 0 :], maxsplit=1)
    clause.text = reason.strip(" ,")
    return "".join(rest)


def _skip_gap(text: str) -> str:
    return _GAP.sub("", text, count=1)


def _unquoted(wording: str) -> str:
    quoted = _QUOTED.fullmatch(wording.strip())
    return (quoted[1] or quoted[2]).strip() if quoted else wording.strip()


def _unknown_verb(text: str) -> InvalidInputError:
    word, _, rest = text.partition(" ")
    if word.lower() == "allow":
        return InvalidInputError(f"Nothing was allowed. Did you mean `/{text[:40]}`?")
    flags = [f"--{name}" for name in VERBS["review"].options.split()]
    if nearest := difflib.get_close_matches(word.lower(), [*SPELLINGS, *flags], n=1, cutoff=0.74):
        sentence = f"{nearest[0]} {rest[:200]}".strip()
        return InvalidInputError(f"Nothing was changed. Did you mean `/reflect {sentence}`?")
    return UnclearError(text)


def _unknown_option(clause: Clause, text: str) -> InvalidInputError:
    verb = VERBS[clause.verb]
    if not verb.takes_names and not verb.options:
        return InvalidInputError(f"Nothing was changed: send that without {text[:40]!r}.")
    if verb.takes_names:
        return UnclearError(text)
    flags = [f"--{name}" for name in verb.options.split()]
    word = text.split()[0]
    nearest = [flag for flag in difflib.get_close_matches(word, flags, n=1, cutoff=0.7) if flag != word]
    hint = f"Did you mean `{nearest[0]}`? " if nearest else ""
    return InvalidInputError(f"I did not follow {text[:40]!r}. {hint}The flags are {', '.join(flags)}.")


def unknown_keep_option(text: str, before: str = "") -> UnclearError:
    if text.lower() in VERBS:
        return UnclearError(text, f"Did you mean `/reflect {text.lower()}`?")
    options = ("everywhere", "here", "pinned", "guarded", "replacing")
    words = [word.strip("-—–.!").lower() for word in text.split()]
    word = words[-1] if text[0].isalpha() and words[-1] not in options else words[0]
    if nearest := difflib.get_close_matches(word, options, n=1, cutoff=0.7):
        return UnclearError(text, f"Did you mean `/keep {before}{nearest[0]}`?")
    return UnclearError(
        text,
        "`/keep` takes everywhere, here, pinned, guarded, an agent, or `for src/api`. "
        "A rule in your own words goes after a colon: `/keep everywhere: Use uv`.",
    )
