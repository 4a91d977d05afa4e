"""What kind of agent a task is for."""

from __future__ import annotations

from ..model.agents import GENERAL, agent_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

# The first type with a keyword in the task wins.
_KEYWORDS = {
    "CoderAgent": "code,impl,debug,refactor,unit test,代码,代碼,程式碼,编程,实现,實現,实作,實作,调试,調試,"
    "除錯,重构,重構,单元测试,單元測試",
    "AuthorAgent": "writ,author,novel,chapter,写作,寫作,撰写,撰寫,作者,小说,小說,章节,章節",
    "WorldbuilderAgent": "world,build,世界,构建,構建",
}
_READ_AT_MOST = 100_000


def detect_agent_type(task: str, own_types: Mapping[str, Sequence[str]] | None = None) -> str:
    """The user's own types are tried before ours."""
    text = task[:_READ_AT_MOST].lower()
    built_in = ((name, keywords.split(",")) for name, keywords in _KEYWORDS.items())
    for name, keywords in (*(own_types or {}).items(), *built_in):
        if any(_starts_a_word(keyword.lower(), text) for keyword in keywords):
            return name
    return GENERAL


def is_agent_type(name: str, own_types: Mapping[str, Sequence[str]]) -> bool:
    return agent_key(name) in map(agent_key, (*own_types, *_KEYWORDS))


def _starts_a_word(keyword: str, text: str) -> bool:
    at = text.find(keyword)
    while at > 0 and _is_spaced_letter(keyword[0]) and _is_spaced_letter(text[at - 1]):
        at = text.find(keyword, at + 1)
    return at >= 0


def _is_spaced_letter(character: str) -> bool:
    """Chinese and Japanese put no spaces between words, so a word can start anywhere among them."""
    return character.isalnum() and character < "\u2e80"
