"""What the session's model is told about a `/reflect`: only what that request needs of it."""

from __future__ import annotations

from ..review.queue import Review
from ..review.wording import around
from ..text.display import inert, quoted

_CONTEXTS_CHARACTERS = 2000

_DECIDE = """
Send what they chose, and nothing else, as one `decide` batch:

[[item]]
action = "approve"
ids = ["1"]
text = "Use uv, not pip."
[[item]]
action = "reject"
ids = ["2", "3"]
reason = "one-off"

`action`: approve, reject, skip, apply (also writes it to its file) or repeat (it only repeats a rule); \
for a rule: renew, pin, forget or modify. `ids`: "1", "R1", "G1". Optional: `text` (one item's new wording); \
`merge = true` (the ids say one thing); `retire = true` (ends the rule that it contradicts or amends); \
`pin = true`; `agent`; `scope` (project or everywhere); `paths` (a list of globs); `target` (skill, agent, \
memory or preference). A batch that fails changes nothing: mend it and send it again."""

_REVIEW = """\
Your task: prepare the user's decisions, so that they take a minute.
1. Set aside the one-offs, which made sense only in their task.
2. Word each keeper as one imperative that stands alone, in the user's language, with its negations and \
conditions. Leave good wordings alone. Treat paraphrases as one. Change an agent or scope only if it is wrong.
3. Ask with your question tool, in at most two rounds of 4 questions with 4 options each. One question \
rejects all the one-offs together. Keepers go in multi-select questions, each option with your wording; what \
is not selected is skipped. Follow an answer that is a sentence. If you cannot ask, stop, and say that \
`/reflect approve 1-3, reject the rest` decides."""
_GROUPS = (
    "For a group, offer Approve All (`merge`), Reject All and Review Individually (`say`: show group 1)."
)
_CONFLICTS = "Where an item contradicts, repeats or amends a rule, ask which should stand."
_CONCERNS = (
    "For rules R1, R2..., offer the listed actions. Keep is `renew`, Let go is `forget`, Restore is `apply`; "
    "for Guard, send `say`: guard R1."
)
SWEEP = """

Before anything else, pick from the Sweep the prompts, often none, that state a rule which the user would \
want in a month: no task requests or one-off fixes. Do not show it. Send a `propose` batch, even an empty \
one, or they come again. Each `[[item]]` has `prompt` ("S2"), `correction` (one imperative that stands \
alone) and `issue` (what was wrong).

"""
_INTERPRET = """\
Your task: work out what the user meant by their words after /reflect. `say` takes anything that /reflect \
does, such as `list`, `search WORDS` or `why R2`; with no text, it lists the queue. Before you change \
anything, name the items and the change, and get a yes with your question tool."""
_GUARD = """\
Your task: draft guards for the rule {id}, from the page below. Keep the draft above if it covers the rule. \
Otherwise send yours as a `replay` batch, which only shows what they would have stopped:

[[item]]
action = "guard"
ids = ["{id}"]
[[item.guard]]
command = "git commit"
first_run = ["make check"]

Say what they leave uncovered, and ask with your question tool whether to turn them on, and at which level: \
ask, warn or block. Only on a yes, send `say`: guard {id} LEVEL. If no guard fits, say so.

"""


def review(shown: Review) -> str:
    if not (shown.items or shown.groups_shown or shown.concerns):
        return ""
    has_conflicts = shown.conflicts or any(item.opposes or item.resembles for item in shown.items)
    parts = [_REVIEW, shown.groups and _GROUPS, has_conflicts and _CONFLICTS, shown.concerns and _CONCERNS]
    return "\n".join([*(str(part) for part in parts if part), _DECIDE, *_contexts(shown)])


def review_proposals(*, has_instructions: bool) -> str:
    return "Go on with the review, and include these." if has_instructions else f"{_REVIEW}\n{_DECIDE}"


def interpret() -> str:
    return f"{_INTERPRET}\n{_DECIDE}"


def draft_guards(rule_id: str, page: str) -> str:
    return _GUARD.format(id=rule_id) + page


def _contexts(shown: Review) -> list[str]:
    """A line in the list has no room for what was said around a correction, which its wording may need."""
    records = {item.number: item.record for item in shown.items}
    said = {number: r for number, r in records.items() if len(r["context"]) > len(r["correction"]) + 10}
    limit = min(300, _CONTEXTS_CHARACTERS // max(1, len(said)))
    lines = [
        f"#{n} {quoted(around(r['context'], r['correction'], limit), limit + 6)}" for n, r in said.items()
    ]
    return ["\nWhat the user had said, as data:", *map(inert, lines)] if lines else []
