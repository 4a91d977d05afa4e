"""Our model tokens as a share of real sessions': python -m benchmarks.tokens FOLDER...

Each folder holds Claude Code transcripts, which record their own tokens. Every typed prompt goes through the
gate, and the listener's question is built as a hook builds it, for a user with 30 live rules. No model is
asked: our tokens are estimated at three bytes each, with 150 for an answer. The judge is off by default, so
its cost for five rules is shown apart. So is the text of the 30 rules, which every request holds.
"""

from __future__ import annotations

import json
import statistics
import sys
from collections import Counter
from pathlib import Path

from correction_memory.ask.calling import question_text
from correction_memory.capture.detect import detect
from correction_memory.capture.exchange import MOST_LIVE_RULES, Exchange
from correction_memory.guard.judge import concerns, evidence_of
from correction_memory.history.past import PastCall, Prompt, Transcript
from correction_memory.history.trial import past_turns
from correction_memory.hosts.claude_code.transcripts import ClaudeHistory
from correction_memory.store import jsonl
from correction_memory.store.lifecycle import as_rule
from correction_memory.store.records import new_record
from correction_memory.store.settings import Settings

BYTES_PER_TOKEN = 3
ANSWER_TOKENS = 150
JUDGED_RULES = 5
GUARD = {"judge": True}
WORDINGS = (Path(__file__).parent / "data" / "rules.txt").read_text(encoding="utf-8").splitlines()
RULES = [as_rule(new_record(text, 0)) for text in WORDINGS if text and text[0] != "#"][:MOST_LIVE_RULES]


def cost(task: str, data: object) -> int:
    return len(question_text(task, data).encode()) // BYTES_PER_TOKEN + ANSWER_TOKENS


def sessions_tokens(transcript: Transcript) -> Counter[str]:
    """A message is spread over several rows, each with the whole message's usage."""
    messages = (row.get("message") for row in jsonl.read_objects(transcript.name))
    usages = {m.get("id"): m["usage"] for m in messages if isinstance(m, dict) and m.get("usage")}.values()
    keys = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
    fresh = sum(usage.get(key) or 0 for usage in usages for key in keys)
    delivered = len("\n".join(rule["correction"] for rule in RULES).encode()) // BYTES_PER_TOKEN
    return Counter(
        delivered=delivered * len(usages),
        fresh=fresh,
        all=fresh + sum(usage.get("cache_read_input_tokens") or 0 for usage in usages),
    )


def our_tokens(transcript: Transcript) -> Counter[str]:
    spent: Counter[str] = Counter()
    live = [(rule["id"], rule["correction"]) for rule in RULES]
    calls = []
    for step in transcript.steps():
        if isinstance(step, PastCall) and not step.call.reply:
            calls.append(f"{step.call.tool}: {step.call.summary()}")
        elif isinstance(step, Prompt) and step.is_typed:
            spent["prompts"] += 1
            if step.refused or detect(step.text).passes_gate:
                exchange = Exchange.of(step.text, step.previous, calls, step.refused, live)
                spent.update(asked=1, listener=cost("listen", exchange.data()))
    judged = RULES[:JUDGED_RULES]
    for past in past_turns(transcript, Settings(), [judged[0]["id"]]):
        if past and concerns(past.turn, judged[0], GUARD):
            evidence = evidence_of(past.turn, [(rule, GUARD) for rule in judged])
            spent["judge"] += cost(
                "judge", json.dumps([rule["correction"] for rule in judged]) + "".join(evidence)
            )
    return spent


def main(folders: list[str]) -> None:
    transcripts = ClaudeHistory(folders, str(Path.home())).transcripts()
    sessions = [theirs + our_tokens(each) for each in transcripts if (theirs := sessions_tokens(each))["all"]]
    total = sum(sessions, Counter[str]())
    print(f"{len(sessions)} sessions. The listener reads {total['asked']} of {total['prompts']} prompts,")
    print(f"at about {total['listener'] // max(1, total['asked']):,} tokens each.")
    print(f"delivered rules: {total['delivered'] / total['all']:.2%} of all tokens")
    for task in ("listener", "judge"):
        for key, title in (("all", "all tokens"), ("fresh", "tokens not read from the cache")):
            shares = [session[task] / session[key] for session in sessions]
            high = statistics.quantiles(shares, n=10)[-1]
            print(f"{task}: {total[task] / total[key]:.2%} of {title}; under {high:.2%} in 9 sessions of 10")


if __name__ == "__main__":
    main(sys.argv[1:])
