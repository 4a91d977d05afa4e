"""Reads a rule, in English or Chinese, as terms and the markers that give it shape."""

from __future__ import annotations

import os
import re
import unicodedata
from functools import lru_cache

from ..text import files, terms

NOT = "<not>"  # forbids what follows, or allows it again after another negation
INSTEAD_OF = "<instead of>"  # forbids what follows
RATHER = "<rather>"  # wants what follows
BANNED = "<banned>"  # forbids what came before it in the clause
OUT = "<out>"  # the same, but only after "keep", "leave" or "turn"
WITHOUT = "<without>"
PREFER = "<prefer>"  # "over" or "to" will bring in the loser
REPLACE = "<replace>"  # the loser comes first, then "with", "to" or "for"
MOVED_TO = "<moved to>"  # "from" will bring in the loser
BECOMES = "<becomes>"  # the loser came before it
USE = "<use>"
OVER = "<over>"
TO = "<to>"
FROM = "<from>"
FOR = "<for>"
WITH = "<with>"
WHERE = "<where>"  # opens a phrase that narrows the rule
BEFORE = "<before>"
AFTER = "<after>"
BEFORE_THAT = "<before that>"  # Chinese puts these two after the event
AFTER_THAT = "<after that>"
BREAK = "<break>"
FILLER = "<filler>"

# Entries are separated by spaces, and `_` joins the words of a phrase. The longest entry wins.
MARKERS = {
    NOT: """not no never nevr nver neve dont dnot dotn donot doesnt didnt cant cannot wont shouldnt mustnt
        neednt isnt arent avoid stop quit skip omit ban forbid disallow refrain neither disable turn_off
        switch_off hide exclude no_more no_longer no_need get_rid_of lay_off stay_away steer_clear leave_out
        leave_off enough_with cut_out cut_the lose_the drop_the forget hate dislike cease nix nobody
        knock_off
        不 不要 别 不用 不许 不准 不得 不能 不可 不可以 不允许 不应 不应该 不必 不需要 无需 无须 禁止 严禁
        禁用 避免 勿 请勿 切勿 停止 不再 杜绝 跳过 省略 忘 忘记 放弃 弃用 关闭 关掉 隐藏 没必要 拒绝
        不要再 别再""",
    INSTEAD_OF: "instead_of rather_than in_place_of as_opposed_to and_not 而不是 而非 不是 代替 替代 取代",
    RATHER: "in_favor_of in_favour_of but but_rather 而是 改用 而要",
    BANNED: """banned forbidden prohibited deprecated disallowed not_allowed off_limits not_permitted
        not_needed not_required not_ok not_okay not_welcome unnecessary optional disabled is_out are_out
        is_off is_gone are_gone is_dead is_wrong is_retired is_obsolete is_history has_to_go 废弃 已弃用""",
    OUT: "out out_of off behind alone",
    WITHOUT: "without unless until till except 除非 未经",
    PREFER: "prefer preferred favor favour choose pick 优先",
    REPLACE: """replace replaced swap swapped switch_from switched_from move_from moved_from migrated_from
        moved_off migrated_off moved_away_from switched_away_from dropped ditch ditched abandoned gave_up
        retired stopped were_off done_with""",
    MOVED_TO: "switch_to switched_to moved_to migrated_to",
    BECOMES: "replaced_by replaced_with superseded_by 换成 替换成 替换为 迁移到 切换到",
    USE: """use uses used using is are its be were_on stick_to stick_with go_with reach_for reaching_for
        rely_on just_use go_over goes_over 用 使用 采用 是""",
    OVER: "over above more_than longer_than bigger_than larger_than",
    TO: "to into onto",
    FROM: "from",
    FOR: "for",
    WITH: "with via as through",
    WHERE: "in inside within on when whenever while if at during against 在 对于",
    BEFORE: "before b4 prior_to ahead_of then 再 然后",
    AFTER: "after once",
    BEFORE_THAT: "前 之前 以前",
    AFTER_THAT: "后 之后",
    BREAK: ", ; . : ! ? ( ) — – 。 because since",
    FILLER: """a an the this that these those it them they their there here i im ive id me my we were weve
        our us you youre your u ur he she was been being am do does did done doing have has had will would
        shall should must can could may might need needs needed ought got get gets and or nor of by so also
        too very really please pls plz kindly thanks thx thank_you ok okay hey again always ever every each
        all everything everywhere anything anywhere anymore only still now already instead actually usage
        go goes going let lets want wants like remember make_sure be_sure ensure sure i_told_you i_said
        as_i_said i_said_before told_you how_many_times have_to_say have_to_tell keep_telling_you
        from_now_on going_forward in_future in_the_future these_days every_time each_time at_all_times
        at_all one_more_time for_the_last_time once_again once_more in_this_project in_this_repo
        in_this_codebase this_project this_repo this_codebase on_this_machine some such than thats what
        which who how explicitly yourself required requires require mandatory allowed fine first about
        enable enabled turn_on btw fyi ffs ugh omg dude seriously obviously nope yes yeah well oh hmm
        reminder note_that important just_a bother feel_free come_with comes_with
        的 了 吗 吧 呢 啊 呀 哦 请 要 都 把 将 给 我 你 我们 咱们 这 那 这个 那个 个 一律 统一 必须 务必
        一定 应该 应 需要 需 得 总是 始终 永远 每次 每个 每 所有 全部 一下 一点 记得 记住 以后 今后 先 时
        时候 里 里面 中 上 做 进行 来 去 就 也 还 和 与 或 及 跟 向 为 成 到 好 完 只 才 任何 一个 一些
        可以 允许 开启 启用 打开 千万 麻烦 直接 项目 本项目 有 作为 被 对 地 着 过 下 内 说过 已经 现在
        一直 随便 擅自 尽量 注意""",
}

# A rule says the same with or without these verbs, but not with a verb from another line.
_LIGHT_VERBS = """
run call execute invoke 运行 跑 执行 调用
write written wrote add create include contain give carry 写 编写 书写 加 添加 加上 创建 新建 带 带上
show open 显示
finish
"""

# These verbs go with any other.
_PLACING_VERBS = """put place keep kept leave left store save live belong stay turn switch
    放 放在 放到 保持 保留 保存 存 存储"""

# These add nothing.
_PADDING = """make set follow apply start pass hit handle manage management manager build send say
    statement entry mode style thing stuff way just directly proper properly straight syntax convention
    framework trailer based try suite 语句 风格 管理 设置 设 方式 处理 一遍 构建 格式 模式"""

# These may be left out, but one does not stand for another.
_WEAK = """code file name line project new any time work plain raw simple own existing default command tool
    source value version text full whole entire language block one task job
    代码 文件 命名 名 返回 新 版本 工具 命令 默认"""

# One of these is enough to turn a rule around, so it is never waved through as extra detail.
_QUALIFIERS = """non anti un zero nothing none few fewer less more rarely seldom sparingly sometimes
    minimal last later
    afterwards outside away separate myself ask real delete reject refuse prevent revert undo bad wrong
    harmful discouraged pointless unwanted old legacy 少 非 无 没 未 否 免 反 外"""

# Reading drops these words, yet two rules are not the same if each has a different one of a pair.
_SHADES = (
    ("all every everything everywhere always each", "some any only sometimes"),
    ("i me 我", "you yourself 你"),
)

# A number after one of these names a thing. After any other word it is a setting.
_LABELS = """rule item ticket issue bug pr number step case module service component feature table task
    note lesson correction file batch customer tenant team widget thing entry job worker 规则 第 模块"""

_TOKEN = re.compile(
    r"""(?<![a-z0-9_-])--?[a-z][a-z0-9-]*                          # a flag
      | [@.~/*$]{0,3}[a-z0-9_]+(?:[./*]{1,5}[a-z0-9_]+)*[/+\#]*   # a word, number, path or identifier
      | [!<>=]=+ | \S                                              # an operator, or one character""",
    re.VERBOSE,
)
_QUANTITY = re.compile(r"v?([0-9][0-9.]*)([a-z]{0,7})")
_CAMEL_CASE = re.compile(r"[a-z]{2}[A-Z][a-z]")
_SIGNS = frozenset("<>=+&|")
_RESPELLED = (
    (" - ", ","),
    (" -- ", ","),
    ("\n", ","),
    ("...", ","),
    ("_case", " case"),
    (" w/o ", " without "),
    (" w/ ", " with "),
    (" & ", " and "),
    (" + ", " and "),
)


@lru_cache(maxsize=20_000)
def stem(chunk: str) -> str:
    return terms.stem(chunk) if chunk.isalpha() else chunk


def _chunks(text: str) -> list[str]:
    text = (
        unicodedata.normalize("NFKC", text)
        .replace(" Go ", " golang ")
        .lower()
        .replace("’", "")
        .replace("'", "")
        .replace("`", "")
    )
    for written, meant in _RESPELLED:
        text = text.replace(written, meant)
    chunks: list[str] = []
    for chunk in _TOKEN.findall(text):
        quantity = None if chunk.isalpha() else _QUANTITY.fullmatch(chunk)
        chunks += filter(None, quantity.groups()) if quantity else (chunk,)
    return [chunk for chunk in chunks if chunk != "-"]


def _lines_of(name: str) -> list[str]:
    lines = files.read(os.path.join(os.path.dirname(__file__), name)).decode().splitlines()
    return [line for line in lines if not line.startswith("#")]


def _parts(entry: str) -> list[str]:
    return entry.split("_") if entry.isascii() else list(entry)


def _key(entry: str) -> str:
    return " ".join(map(stem, _parts(entry)))


# Markers match as written ("banned" is not "ban"); the vocabulary matches by stem.
_MARKER_OF = {" ".join(_parts(e)): marker for marker, line in MARKERS.items() for e in line.split()}
_SYNONYMS = [line.split() for line in _lines_of("synonyms.txt")]
_WEAK_WORDS = " ".join((_WEAK, _PADDING, _LIGHT_VERBS, _PLACING_VERBS))
_MEANINGS = {key: key for key in map(_key, _WEAK_WORDS.split())}
_MEANINGS.update((_key(entry), _key(line[0])) for line in _SYNONYMS for entry in line)
_OPENINGS = {
    key[:at] for key in (*_MARKER_OF, *_MEANINGS) if " " in key for at, c in enumerate(key) if c == " "
}


def _terms(entries: str) -> frozenset[str]:
    return frozenset(_MEANINGS.get(key, key) for key in map(_key, entries.split()))


WEAK = _terms(_WEAK_WORDS)
LIGHT_VERBS = [_terms(line) for line in _LIGHT_VERBS.strip().splitlines()]
PLACING_VERBS = _terms(_PLACING_VERBS)
VERBS = PLACING_VERBS.union(*LIGHT_VERBS)
PADDING = VERBS | _terms(_PADDING)
QUALIFIERS = _terms(_QUALIFIERS)
DELETE = _key("delete")
MAX = _key("max")
MIN = _key("min")
SHADES = [(frozenset(one.split()), frozenset(other.split())) for one, other in _SHADES]
LABELS = _terms(_LABELS)
RIVALS: dict[str, frozenset[str]] = {}
for _family in map(_terms, _lines_of("rivals.txt")):
    RIVALS.update({term: RIVALS[term] | _family if term in RIVALS else _family for term in _family})


def read(text: str) -> list[tuple[str, str]]:
    """Each marker or term of the text in order, with the word that it was written as."""
    chunks = _chunks(text)
    exact = identifiers(text)
    stems = [chunk if chunk in exact else stem(chunk) for chunk in chunks]
    found = []
    at = 0
    while at < len(chunks):
        chunk = chunks[at]
        root = stems[at]
        if chunk in _OPENINGS or root in _OPENINGS:
            marker, marker_end = _longest(_MARKER_OF, chunks, at)
            term, term_end = _longest(_MEANINGS, stems, at)
            known = marker if marker_end >= term_end else term
            at = max(marker_end, term_end, at + 1)
        else:
            known = _MARKER_OF.get(chunk) or _MEANINGS.get(root, "")
            at += 1
        if known or len(chunk) > 1 or chunk.isalnum() or chunk in _SIGNS:
            found.append((known or root.removeprefix("./"), chunk))
    return found


def identifiers(text: str) -> set[str]:
    """The camel-case names in a text, in lower case. `getUser` is not `getUsers`."""
    if not _CAMEL_CASE.search(text):
        return set()
    names = {word.lower() for word in re.findall("[A-Za-z]+", text) if _CAMEL_CASE.search(word)}
    return {name for name in names if stem(name) not in _MEANINGS and stem(name) not in RIVALS}


def read_literally(text: str) -> list[tuple[str, str]]:
    """Like `read`, but every word except a negation is a term, just as it was written."""
    words = (text[:1].lower() + text[1:]).replace(",", " , ").rstrip(".!").split()
    kept = (NOT, BREAK)
    return [
        (marker if (marker := _MARKER_OF.get(word.lower())) in kept and marker else word, word)
        for word in words
    ]


def _longest(table: dict[str, str], words: list[str], start: int) -> tuple[str, int]:
    phrase = words[start]
    end = start + 1
    best = (table[phrase], end) if phrase in table else ("", start)
    while phrase in _OPENINGS and end < len(words):
        phrase = f"{phrase} {words[end]}"
        end += 1
        if phrase in table:
            best = (table[phrase], end)
    return best


def spellings(term: str) -> set[str]:
    """Substrings, one of which is in any lower-case text that holds the term."""
    keys = [term, *(key for key, meaning in _MEANINGS.items() if meaning == term)]
    return {
        max(k.split(), key=len).removesuffix("y") or k if k.isascii() else k.replace(" ", "") for k in keys
    }


def is_number(term: str) -> bool:
    return term[0].isdigit() and term.replace(".", "").isdigit()


def unversioned(term: str) -> str:
    """Drop the version from a known tool, as in "python3.12"."""
    name = term.rstrip("0123456789.")
    return name if name in RIVALS else term


def is_literal(term: str) -> bool:
    """Whether the term is a number, path, flag or identifier, in which every character counts."""
    return not term.replace(" ", "").isalpha()
