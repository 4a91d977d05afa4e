"""Reads a message by its words: what it asks for, refuses or waives. In doubt, it asks for nothing.

What is read holds only a guard's own words and checksums, so a session's notes need none of the user's text.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import takewhile
from typing import NamedTuple

from .call import without_code


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_YES = _words(
    """yes yeah yep yup y sure ok okay please do it that so go ahead for confirmed approved lgtm sounds good
    proceed thanks 好 好的 好啊 可以 是 是的 行 对 嗯 确认 同意"""
)
_NOT = _words(
    "not no never dont cant cannot wont shouldnt without stop avoid skip hold wait nor neither before"
)
_NOT_NOW = _words("later yet tomorrow until myself nothing")
# What may stand before the verb of a request.
_LEAD = (_YES - {"it", "that"}) | _words(
    """pls plz now just also you can could would will may should must to i id we lets let us want need like
    feel free time its alright great fine cool perfect nice looks first finally next again kindly git force
    actually squash youre allowed have my permission"""
)
_ASKING = _words("is are was were did does has have had should shall what why how who which where whether")
_POLITE = ("can you", "could you", "would you", "will you", "can we", "could we", "please", "mind")
_OFFERING = ("?", "？", "let me know", "want me to")
_RUNNING = _words("run rerun re-run start launch execute trigger kick fire spin spawn call")
_MAKING = _words(
    "do use try make create open write add generate cut put perform draft raise submit install give"
)
_LOOKING = _words("read look explain check review show tell see compare describe find keep leave")
_AFTER_A_NOUN = _words(
    "for of with to on in from and about that now please too file files doc summary report page note notes"
    " tool tools mcp server"
)
_AFTER_A_VERB = _words("it this that the these those them what everything all my your our a an if when once")
_STATING = _words("is are was were isnt has failed fails looks seems needs keeps broke went didnt doesnt")
_SPEAKER = _words("i we")
_WISHING = _words("you want need like should")
_TURNING_ASIDE = _words("for to about of on from sure")
_JOINING = _words("and then but so &")

_ZH_NOT = ("不", "别", "勿", "没", "禁止")
_ZH_ASKING = ("吗", "么", "是否", "呢", "为什么")
_ZH_POLITE = ("帮", "请", "麻烦")
_ZH_NOUN = tuple("的 逻辑 信息 记录 历史 按钮 功能 通知 冲突 之前 前 失败 了吗 有 里".split())
_MARKS = str.maketrans(
    {**dict.fromkeys("。！!；;", "\n"), **dict.fromkeys("?？", "?\n"), **dict.fromkeys("，、—：", ",")}
    | dict.fromkeys("'’\"“”`*()[]", "")
)
_CANCELLING = _words("nevermind cancel forget scratch")
_CALLING_OFF = _CANCELLING | _NOT | _NOT_NOW | _LEAD | _words("it that this on off mind")
# A waiver is an order, so it begins its clause. What follows it is the run.
_WAIVER = (
    r"(?:^|, ?|\b(?:and|but|so) )(?:(?:please|just|ok|now|this time|for now|lets|(?:you|we) can|can you) )*"
    r"(?:(?:(?:you )?(?:dont|do not) (?:need to|have to|bother(?: with)?)|no need (?:to|for)"
    r"|skip(?! th(?:is|at) )|no(?= \w+ (?:this|needed|for now))"
    r"|(?:dont|do not|ill|i will)(?= (?:re-?)?run| test)"
    r"|(?:do|make|add|fix|change|edit|update|rename|remove|finish|commit|push) "
    r"(?:(?!not |never |dont )[^, ]+ ){0,8}without) "
    r"|(?:这次|先|请|可以)*(?:(?:不要|不用|不必|无需|别)(?:跑|运行)|跳过))"
    r"(?=([^,]*?)(?:,|$| (?:and|but|so|because|since) ))"
)
_FILLERS = _words(
    "the a any this that one time now today here for run rerun re running suite needed myself please"
)
# "Push" and "merge" are everyday verbs too. They are git's if they have no object, or one of these.
_OF_GIT = _words(
    """change update commit branch fix code work file tag pr request repo fork remote origin upstream main
    master develop github gitlab"""
)
_REFERENCE = r"#?\d+|[\w-]+/[\w./-]+"  # A pull request, or a branch.
_NO_OBJECT = _LEAD | _AFTER_A_VERB | _words("up too in both away")
_MOST_NAMES = 400
_LONGEST_SENTENCE = 2000


class Message(NamedTuple):
    """`asked` and `refused` are words of guards. The other lists are marks of what the message names."""

    at: int
    text: str
    previous: str  # The end of what the agent had said, or the question in a dialog.
    is_answer: bool
    asked: list[str]
    not_of_git: list[str]  # Those of them that have another object, as in "push the image".
    refused: list[str]
    names: list[int]
    places: list[int]  # Files that something is to be done in, which is no leave to remove them.
    refused_names: list[int]
    skipped: list[list[int]]  # Each run that need not be made.
    calls_off: bool  # It takes back whatever was asked before.


class Offer(NamedTuple):
    """What the agent's closing question is about, in case the answer is a plain yes."""

    phrases: Sequence[str] = ()
    names: Sequence[int] = ()
    text: str = ""
    skipped: Sequence[list[int]] = ()


class _Clause(NamedTuple):
    words: list[str]
    is_question: bool
    is_refusal: bool


def not_taken_back(messages: Sequence[Message], phrases: Sequence[str]) -> Sequence[Message]:
    """Leaves out the messages before the last one that refuses the act, or calls everything off."""
    for at in reversed(range(len(messages))):
        if messages[at].calls_off or any(phrase in messages[at].refused for phrase in phrases):
            return messages[at:]
    return messages


def asks_for(
    messages: Sequence[Message], phrases: Sequence[str], things: Sequence[str], *, is_edit: bool, is_git: bool
) -> bool:
    """Tells whether a message has one of the guard's words, or all the packages or files are named."""
    known: set[int] = set()
    for message in messages:
        if set(phrases).intersection(message.asked).difference(message.not_of_git if is_git else ()):
            return True
        known.difference_update(message.refused_names)
        known.update(message.names, message.places if is_edit else ())
    return bool(things) and all(not known.isdisjoint(marks_of([thing])) for thing in things)


def names_all(messages: Sequence[Message], words: Iterable[str]) -> bool:
    """Tells whether one message has all the words outside its questions and refusals, in whatever sense."""
    wanted = set(marks_of(words))
    return any(wanted.issubset(message.names) for message in messages)


def waives(messages: Sequence[Message], commands: Sequence[str]) -> bool:
    """Tells whether the user said that these commands need not be run. "The slow tests" are only a part."""
    wanted = set(_run_marks(" ".join(commands)))
    for message in reversed(messages):
        if any(run and wanted.issuperset(run) for run in message.skipped):
            return True
        if message.refused_names:  # It may take back what was said before.
            break
    return False


def offer_in(reply: str, phrases: Collection[str]) -> Offer:
    ending = without_code(reply, spans=False)[-1000:].lower()
    closing = _sentences(ending)[-3:] if any(sign in ending for sign in _OFFERING) else []
    questions = [sentence for sentence in closing if any(sign in sentence for sign in _OFFERING)]
    asking = list(map(_tokens, questions))
    offered = sorted({phrase for words in asking for phrase in phrases if _places_of(phrase, words)})
    # A yes makes an order of what follows "shall I" or "want me to".
    orders = (re.sub(r"^.*?\b(?:i|me to) |\?$", "", question) for question in questions[-1:])
    skipped = [run for order in orders for run in _skipped(order)]
    return Offer(offered, marks_of(word for words in asking for word in words), skipped=skipped)


def read_message(at: int, message: str, phrases: Collection[str], offer: Offer) -> Message:
    said = list(_clauses(message))
    clauses = [clause for clause in said if not clause.is_question]
    refusals = [clause.words for clause in clauses if clause.is_refusal]
    wishes = [clause.words for clause in clauses if not clause.is_refusal]
    lowered = message.lower().translate(_MARKS)
    phrases = [phrase for phrase in phrases if _words_in(phrase)[0] in lowered]
    asking = [
        (p, words, at)
        for p in phrases
        for words in wishes
        for at in _places_of(p, words)
        if _asks(words, at, p)
    ]
    asked = {phrase for phrase, _, _ in asking}
    not_of_git = asked - {phrase for phrase, words, at in asking if _may_mean_git(words, at)}
    refused = {phrase for phrase in phrases for words in refusals if _places_of(phrase, words)}
    names, places = _named(wishes)
    skipped = [run for sentence in _sentences(message.replace(" - ", ", ")) for run in _skipped(sentence)]
    if (offer.phrases or offer.names) and _says_yes(said):
        asked.update(set(offer.phrases) - refused)
        if not refusals:
            names += offer.names
            skipped += offer.skipped
    return Message(
        at=at,
        text="",
        previous=offer.text,
        is_answer=False,
        asked=sorted(asked),
        not_of_git=sorted(not_of_git),
        refused=sorted(refused),
        names=names[:_MOST_NAMES],
        places=places[:_MOST_NAMES],
        refused_names=marks_of(word for words in refusals for word in words)[:_MOST_NAMES],
        skipped=skipped,
        calls_off=any(map(_calls_off, clauses)),
    )


def marks_of(words: Iterable[str]) -> list[int]:
    return list(dict.fromkeys(mark for word in words for mark in _marks(word.lower())))


def _run_marks(text: str) -> list[int]:
    """Returns marks by which "the tests" meets `pytest` and `npm test`, and "linting" meets `make lint`."""
    words = re.findall(r"[a-z0-9]+", text.lower().replace("测试", " test "))
    stems = (next((stem for stem in ("test", "lint") if stem in word), word) for word in words)
    return marks_of(stem.removesuffix("s") for stem in stems if stem not in _FILLERS)


def _named(wishes: Iterable[list[str]]) -> tuple[list[int], list[int]]:
    names = []
    places = []
    for words in wishes:
        verb = next((word for word in words if word not in _LEAD), "")
        if verb not in _LOOKING and _STATING.isdisjoint(words):
            for before, word in zip(["", *words], words):
                if before in ("in", "from", "inside"):
                    places.append(word)
                else:
                    names.append(word)
    return marks_of(names), marks_of(places)


def _says_yes(clauses: Iterable[_Clause]) -> bool:
    said = [word for clause in clauses for word in clause.words]
    is_yes = bool(said) and (_YES.issuperset(said) or said[0] in ("yes", "yeah", "yep"))
    return is_yes and "only" not in said and "just" not in said


def _calls_off(clause: _Clause) -> bool:
    """A bare "no" answers something else, whereas "wait", "not yet" and "never mind" leave nothing asked."""
    is_refusal = clause.is_refusal or not _CANCELLING.isdisjoint(clause.words)
    is_bare = _CALLING_OFF.issuperset(clause.words) and clause.words != ["no"]
    return (is_refusal and is_bare) or clause.words[0] in ("算了", "等等", "先别", "先不要", "取消")


def _skipped(sentence: str) -> Iterator[list[int]]:
    for found in re.finditer(_WAIVER, sentence[:_LONGEST_SENTENCE]):
        # As in "you edit and skip the tests", and "never stop and commit without running them".
        is_complaint = re.search(
            r"\b(?:(?<!can )you|never|dont|not|stop|why|if)\b", sentence[: found.start()]
        )
        if not is_complaint and (not sentence.endswith("?") or "can you" in sentence):
            yield from map(_run_marks, found[1].split(" or "))


@lru_cache(maxsize=4096)
def _marks(word: str) -> list[int]:
    """Returns a short checksum of a file's name, or a package's without its version."""
    latin = "".join(c if c.isascii() else " " for c in word.replace("\\", "/").rstrip("/")).split()
    names = (part.rpartition("/")[2].lstrip("@").partition("@")[0].partition("==")[0] for part in latin)
    return [zlib.crc32(name.encode()) >> 8 for name in names if name.strip("0123456789.#")]


def _sentences(text: str) -> list[str]:
    lines = f"{text.lower()} ".replace(". ", "\n").replace(".\n", "\n").translate(_MARKS).split("\n")
    return [line.strip() for line in lines if line.strip()]


def _tokens(text: str) -> list[str]:
    words = (word.strip("?:").rstrip(".") for word in text.replace(",", " ").split())
    return list(filter(None, words))


def _clauses(message: str) -> Iterator[_Clause]:
    for typed in _sentences(message.replace(": ", ", ").replace(" - ", ", ")):
        sentence = typed.replace("dont forget to", "").replace("别忘了", "").replace("不要忘了", "")
        parts = sentence.split(",")
        is_refused = is_question = False
        for number, part in enumerate(parts, 1):
            words = _tokens(part)
            is_polite = any(opening in part for opening in (*_POLITE, *_ZH_POLITE))
            asks = not _ASKING.isdisjoint(words[:1]) or any(sign in part for sign in _ZH_ASKING)
            is_question = is_question or (not is_polite and (asks or part.endswith("?")))
            # "Don't commit, push or deploy" refuses all three.
            is_refused = is_refused and " or " in " ".join(["", *parts[number - 1 :]]) and "just" not in words
            for clause in _split_at_joins(words):
                is_refused = (is_refused and clause[0] not in ("but", "then")) or _refuses(clause)
                if rest := clause[1:] if clause[0] in _JOINING else clause:
                    yield _Clause(rest, is_question, is_refused and not is_question)


def _split_at_joins(words: list[str]) -> list[list[str]]:
    negations = _NOT - {"not", "no"}
    starts = [
        at
        for at, word in enumerate(words)
        if not at or word in _JOINING or (word in negations and words[at - 1] not in _NOT)
    ]
    return [words[start:end] for start, end in zip(starts, [*starts[1:], len(words)])]


def _refuses(words: list[str]) -> bool:
    text = " ".join(words)
    # In "commit if there are no errors", the negation belongs to the condition.
    own = text.partition(" if ")[0].split()
    has_sign = any(sign in text.replace("没问题", "").replace("不错", "") for sign in _ZH_NOT)
    return has_sign or not _NOT.isdisjoint(own) or not _NOT_NOW.isdisjoint(own) or " when i " in text


@cache
def _words_in(phrase: str) -> list[str]:
    return _tokens(phrase.lower().translate(_MARKS)) or [phrase]


def _places_of(phrase: str, words: list[str]) -> list[int]:
    wanted = _words_in(phrase)
    if not phrase.isascii() or not "".join(words).isascii():  # Not every script puts spaces between words.
        is_there = " ".join(wanted) in " ".join(words)
        return [at for at, word in enumerate(words) if is_there and wanted[0] in word]
    return [
        at
        for at, word in enumerate(words)
        if wanted[0] in word
        and _begins_with(words[at + 1 : at + len(wanted) + 1], wanted[1:])
        and wanted[0] in (word, word.removesuffix("s"), word.removesuffix("ing"), *_pieces(word))
    ]


def _begins_with(words: list[str], wanted: list[str]) -> bool:
    """An adverb may come between, as in "push directly to main"."""
    without_adverbs = [word for word in words if not word.endswith("ly")]
    return wanted in (words[: len(wanted)], without_adverbs[: len(wanted)])


def _pieces(word: str) -> list[str]:
    """Splits a word so that `e2e` is found in `test:e2e`, and `readme` in `README.md`."""
    return word.replace(":", ".").replace("/", ".").split(".")


def _asks(words: list[str], at: int, phrase: str) -> bool:
    if not words[at].isascii() and (phrase := phrase.lower()) in words[at]:
        head, _, tail = words[at].partition(phrase)
        return not tail.startswith(_ZH_NOUN) and not head.endswith(("的", "上次"))
    before = words[:at]
    following = words[at + len(phrase.split()) :]
    is_speakers = not _SPEAKER.isdisjoint(before[:2]) and before[0] not in ("can", "could")
    if is_speakers and _WISHING.isdisjoint(before):
        return False  # "I can push it" and "we deploy on Fridays".
    lead = [word for word in before if word not in _LEAD]
    if not lead:  # It is the verb, unless it begins a statement such as "merge conflicts are common".
        return not _AFTER_A_VERB.isdisjoint(following[:1]) or _STATING.isdisjoint(following[:3])
    if lead[0] in ("when", "once", "after", "if"):  # "When you are done commit it"
        return before[-1] in ("done", "finished", "pass", "passes", "green")
    start = before.index(lead[0])
    if not _TURNING_ASIDE.isdisjoint(before[start:]):
        return False
    if lead[0] in _RUNNING:
        return _STATING.isdisjoint(following[:2])
    # "Make a commit" asks for one, while "add a commit button" does not.
    is_object = not following or following[0] in _AFTER_A_NOUN or following[0].endswith("ing")
    return is_object and (lead[0] in _MAKING or (lead[0] in ("a", "the") and "do" in before[:start]))


def _may_mean_git(words: list[str], at: int) -> bool:
    if words[at] not in ("push", "merge") or "git" in words:
        return True
    own = list(
        takewhile(lambda word: word not in ("if", "when", "once", "after", "as", "with"), words[at + 1 :])
    )
    names = {form for word in own for form in (word, word.removesuffix("s"), word.removesuffix("es"))}
    unknown = [word for word in own if word not in _NO_OBJECT and not re.fullmatch(_REFERENCE, word)]
    return not unknown or not names.isdisjoint(_OF_GIT)
