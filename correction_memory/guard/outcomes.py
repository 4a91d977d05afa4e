"""Telling from words whether a command failed, where no exit status says so."""

from __future__ import annotations

import re

_EDGE = 20_000
_RUNNERS_WORDS = re.compile(
    r"""\b[1-9]\d*[ ](?:failed|failing|failures?|errors?)\b | \b(?:Failures|Errors|Failed|fail):?[ ]+[1-9]
    | ^[ \t]*(?:---[ ])?(?:FAIL|FAILED|FAILURES?)\b | \bBUILD[ ]FAIL | test[ ]result:[ ]FAILED
    | \.{5}Failed$ | ^(?:error|Error|ERROR)(?:\[\w+\])?: | \berror[ ]TS\d | ^npm[ ](?:ERR!|error) | ELIFECYCLE
    | ^g?make(?:\[\d+\])?:[ ]\*\*\* | ^Traceback[ ]\(most | ^not[ ]ok\b | ^panic: | command[ ]not[ ]found
    | \.\.\.[ ]?FAILED | ^![ ]LaTeX[ ]Error | No[ ]module[ ]named""",
    re.VERBOSE | re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FAILURE = r"(?:fail\w*|errors?|broken|broke|crash\w*|red)\b"
_DENIED = re.compile(
    rf"\b(?:no|not|0|zero|without|nothing|none|fixed|resolved)(?: \w+){{0,2}} {_FAILURE}"
    r"|[没无]有?(?:失败|报错|错误)"
)
_ADMITTED = re.compile(
    rf"\b{_FAILURE}(?! (?:handl|messag))|(?:not|n['’]t) (?:\w+ )?(?:pass|succeed|compile|build|run)"
    r"|失败|报错|[没未不]有?通过|没过"
)


def shows_failure(output: str) -> bool:
    return bool(_RUNNERS_WORDS.search(_COLOUR.sub("", f"{output[:_EDGE]}\n{output[-_EDGE:]}")))


def admits_failure(reply: str) -> bool:
    return bool(_ADMITTED.search(_DENIED.sub("", reply.lower())))
