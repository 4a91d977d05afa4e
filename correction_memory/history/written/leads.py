"""What a heading, a parent bullet or a line such as "Never:" makes of each bullet below it.

A bullet that lost its "Never" would say the opposite, so a ban of an unknown form is carried down whole.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from .directives import is_ban, is_emphatic, is_order

# A lead that has only these words beside its sense is no rule itself: "Things that you must never do".
_FILLER = re.compile(
    r"(?i)\b(?:you|we|claude|the|agents?|assistant|must|should|ever|do|to|that|what|any|all|of|these|this"
    r"|following|things?|commands?|actions?|operations?|patterns?|practices?|mistakes|pitfalls|list"
    r"|rules?|common|hard|strictly|absolute(?:ly)?|critical|important)\b|\(.*\)|事项|以下|操作|行为|做"
)
_SENSES = {
    "Never": r"never|not|don['’]?ts?|under no circumstances"
    r"|(?:is |are )?(?:forbidden|prohibited|banned|not allowed|off limits)",
    "Avoid": r"avoid|anti ?patterns?",
    "Always": r"always",
    "Ask before": r"(?:always )?ask(?: me)? (?:first|before)|(?:requires?|needs?) (?:approval|permission)",
    "不要": r"禁止|严禁|不要",
}
_POINTER = re.compile(r"(?i) (?:any of |all of )?(?:the following|these)(?: (?!without|unless)\w+)?")
# "Things to avoid when writing migrations", but not "Never in production", which is a rule by itself.
_QUALIFIED = re.compile(r"(?i)(\S+ .+?)( (?:without|unless|when|while|before|in|on|for|with|during) [^.:]+)")
_WRONGS = re.compile(r"(?i)(?:\w+ )?(?:mistakes|bad(?: habits| practices| examples?)?|wrong|incorrect)")
_CONDITION = re.compile(r"(?i)(?:before|after|when(?:ever)?|if) (?!to ).{1,80}")
# "Never edit", "Commit messages must not", "Ask before pushing to".
_UNFINISHED = re.compile(
    r"(?i)(?:(?:never|always|not|don['’]t|avoid|ask (?:me )?before)(?: \w+)?|\b(?:must|should|to|in|on|for"
    r"|with|when|if|would))$"
)
_OWN_SENSE = re.compile(
    r"(?i)\W*(?:never|do not|don['’]?t|avoid|always|no|instead)\b|不|禁止|别|.*instead\W*$"
)
_LABELLED = re.compile(r"([^:：`]{1,40})[:：] ?(.+)")


class Lead(NamedTuple):
    """The words that go around each bullet, and the lines that they come from."""

    before: str = ""
    after: str = ""
    lines: tuple[int, ...] = ()
    wants_noun: bool = False  # "Never edit these files".


def lead_of(text: str, lines: tuple[int, ...] = ()) -> Lead | None:
    plain, has_colon = re.sub(r"^[^\w`]+|[^\w`)]+$", "", text), text.endswith((":", "："))
    if sense := _sense(plain):
        return Lead(sense, "", lines)
    if (qualified := _QUALIFIED.fullmatch(plain)) and (sense := _sense(qualified[1])) in ("Never", "Avoid"):
        return Lead(sense, qualified[2], lines)
    if _WRONGS.fullmatch(plain):  # What stands below may be the mistake, or its cure.
        return Lead(f"{plain}:", "", lines)
    if _CONDITION.fullmatch(plain) and not text.endswith(".") and not is_ban(plain):
        return Lead(plain if "," in plain else f"{plain},", "", lines)
    if re.fullmatch(r"(?i)(?:don['’]?t|do not|never) forget", plain):
        return Lead("Always", "", lines)
    if not (is_ban(plain) or is_emphatic(plain) or re.search(r"(?i)\b(?:must|should|only|ask)\b", plain)):
        return None
    if (pointer := _POINTER.search(plain)) and (has_colon or pointer.end() == len(plain)):
        return Lead(plain[: pointer.start()], plain[pointer.end() :], lines, wants_noun=True)
    if _UNFINISHED.search(plain) and (has_colon or (plain.count(" ") < 2 and not text.endswith("."))):
        return Lead(plain, "", lines)
    return Lead(f"{plain}:", "", lines) if has_colon and is_ban(plain) else None


def completed(lead: Lead, bullet: str) -> str:
    """The bullet as a rule that stands alone."""
    if (label := _LABELLED.fullmatch(bullet)) and (sense := _sense(label[1])):
        lead, bullet = Lead(sense), label[2]
    elif bullet.startswith(("❌", "🚫", "⛔", "✅")):
        rest = bullet[1:].lstrip("\ufe0f ")
        if bullet[0] == "✅":
            lead, bullet = Lead(), rest
        elif is_ban(lead.before):
            bullet = rest
        elif is_ban(rest) or is_order(rest) or rest.startswith("`"):  # Or it is a feature that is not done.
            lead, bullet = Lead("Never"), rest
    if lead.wants_noun and is_order(bullet):
        lead = Lead("Never", lead.after) if is_ban(lead.before + lead.after) else Lead()
    if not lead.before or not bullet or (_OWN_SENSE.match(bullet) and not lead.before.endswith(",")):
        return bullet
    if re.match(r"[A-Z][a-z]+\b(?![.\w])", bullet):
        bullet = bullet[0].lower() + bullet[1:]
    return f"{lead.before} {bullet.rstrip('.') if lead.after else bullet}{lead.after}"


def _sense(label: str) -> str:
    core = " ".join(re.findall(r"[\w'’]+", _FILLER.sub("", label)))
    return next((sense for sense, form in _SENSES.items() if re.fullmatch(f"(?i){form}", core)), "")
