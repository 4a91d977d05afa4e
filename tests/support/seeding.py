import json
import time

from correction_memory.context import Context
from correction_memory.review.decide import Reviewer
from correction_memory.store.records import new_record
from correction_memory.text.times import DAY, to_iso


def add(store, correction, days_ago=0, **fields):
    """Stores a record as it is, with no search for repeats."""
    with store.transaction() as transaction:
        return transaction.put(new_record(correction, store.now() - days_ago * DAY, **fields))


def tracker_line(correction, days_ago=0, now=None, **fields):
    """A line as the JavaScript correction-tracker writes it."""
    ts = to_iso((now or time.time()) - days_ago * DAY)
    line = {"ts": ts, "issue": "", "correction": correction, "session_channel": "unknown", "applied_count": 0}
    return json.dumps({**line, **fields}, ensure_ascii=False, separators=(",", ":")) + "\n"


def write_rules(workspace, agent, text):
    path = workspace / "memory" / "corrections" / f"{agent}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def write_settings(workspace, text):
    workspace.mkdir(exist_ok=True)
    (workspace / "correction-memory.toml").write_bytes(text.encode() if isinstance(text, str) else text)


def make_repository(folder, remote=None):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {remote}\n' if remote else "")
    return folder


def everything_under(folder):
    return b"\n".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def reviewer_of(store, targets=None, project=None):
    """Decides on a store that has a clock of its own."""
    context = Context({}, store.layout.root)
    context.store, context.targets, context.project = store, targets, project
    return Reviewer(context)
