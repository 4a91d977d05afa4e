"""What the workers of the kill benchmark do, and what must be true afterwards.

Each step is logged as begun and then as acknowledged. What was begun may have happened once, and what was
acknowledged must have.
"""

from __future__ import annotations

import io
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from random import Random
from typing import Any

from correction_memory.ask import usage
from correction_memory.capture.exchange import Reading, Worded
from correction_memory.capture.hear import Job
from correction_memory.capture.listener import apply_reading
from correction_memory.context import Context
from correction_memory.entry import run_hook
from correction_memory.errors import InvalidInputError, NotFoundError
from correction_memory.hosts import HOSTS
from correction_memory.review.decide import Action, Decision, Reviewer
from correction_memory.review.intake import add
from correction_memory.review.undo import undo_last
from correction_memory.share import sharing, team_file, trust
from correction_memory.share.git import BRANCH
from correction_memory.share.ledger import NAME
from correction_memory.share.syncing import sync
from correction_memory.store import blocks, records
from correction_memory.store.layout import TEAM_FILE
from correction_memory.store.lifecycle import LIVE
from correction_memory.store.records import Record
from correction_memory.store.sessions import NOTED, Session
from correction_memory.store.store import Store
from correction_memory.text.files import TEMPORARY_SUFFIX

Step = Callable[[Random], None]

USERS_TEXT = "# My project\n\n" + "A line that the user wrote.\n" * 2000
ACTIONS: tuple[Action, ...] = ("approve", "apply", "apply", "reject", "forget")
COLLEAGUES_RULES = {f"theirs-{number}": f"Mind module{number}x" for number in range(30)}


class Scene:
    """A scratch home, project and workspace, and the log."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.project, self.log = folder, folder / "project", folder / "events.jsonl"
        (self.project / ".git").mkdir(parents=True)
        self.store = Store(str(folder / "workspace"), time.time)
        self.stores = [self.store]
        search_path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(
            PATH=search_path, HOME=str(folder / "home"), CORRECTION_MEMORY_WORKSPACE=self.store.layout.root
        )
        os.chdir(self.project)

    def steps(self) -> list[Step]:
        raise NotImplementedError

    def check_users_files(self) -> list[str]:
        """Runs after every kill, while the other workers carry on."""
        raise NotImplementedError

    def check_steps(self) -> list[str]:
        raise NotImplementedError

    def note(self, kind: str, value: object = None) -> None:
        with open(self.log, "ab", buffering=0) as log:
            log.write(b"\n" + json.dumps([kind, value]).encode())

    def events(self) -> list[tuple[str, Any]]:
        found = []
        for line in self.log.read_text().splitlines():
            with suppress(ValueError):  # A kill can tear a long line.
                found.append(tuple(json.loads(line)))
        return found

    def noted(self, kind: str) -> list[Any]:
        return [value for each, value in self.events() if each == kind]

    def within(self, begun: str, acknowledged: str, found: Iterable[str]) -> list[str]:
        least, most, stored = Counter(self.noted(acknowledged)), Counter(self.noted(begun)), Counter(found)
        return [
            f"{key}: {begun} {most[key]}, {acknowledged} {least[key]}, stored {stored[key]}"
            for key in most | stored
            if not least[key] <= stored[key] <= most[key]
        ]

    def check_commits(self) -> list[str]:
        problems = self.noted("failed")
        for store in self.stores:
            snapshot, faults = store.read(), Path(store.layout.faults)
            problems += [*snapshot.problems, *(faults.read_text().splitlines() if faults.exists() else ())]
            for key, allowed in self._allowed_statuses(store).items():
                found = snapshot.records[key]["status"] if key in snapshot.records else None
                if found not in allowed:
                    problems.append(f"{key} is {found}, but should be one of {allowed}")
            live = {key for key, record in snapshot.records.items() if record["status"] in LIVE}
            if live != {rule["id"] for rule in store.index().rules()}:
                problems.append("the index differs from the records")
        return problems

    def _allowed_statuses(self, store: Store) -> dict[str, set[str | None]]:
        allowed: dict[str, set[str | None]] = {}
        for kind, value in self.events():
            if kind in ("writing", "written") and value["in"] == store.layout.root:
                for key, status in value["statuses"].items():
                    # Before it is first written, a capture may show as parked.
                    earlier = allowed.get(key, {None, "pending"}) if kind == "writing" else set()
                    allowed[key] = {status} | earlier
        return allowed

    def check_tidied(self) -> list[str]:
        """Once a writer has tidied up, the files themselves are right."""
        problems = []
        for store in self.stores:
            with store.transaction():
                pass
            rules, state = Path(store.layout.rules), Path(store.layout.state)
            paths = [*rules.glob("*.jsonl"), *state.glob("[pr]e*.jsonl")]
            lines = [json.loads(line)["id"] for path in paths for line in path.read_text().splitlines()]
            problems += differences("lines and records", lines, store.read().records)
        return problems + [f"left behind: {path}" for path in self.project.rglob("*" + TEMPORARY_SUFFIX)]


class Chat(Scene):
    """Captures, the listener, a session's notes, `/keep`, reviews, Apply and undo."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.instructions = self.project / "CLAUDE.md"
        self.instructions.write_text(USERS_TEXT)
        self.store.layout.prepare()
        Path(self.store.layout.settings).write_text("listener_daily_calls = 10000\n")

    def steps(self) -> list[Step]:
        return [self.log_rule, self.capture, self.listen, self.keep, self.decide, self.decide, self.undo]

    def capture(self, chance: Random) -> None:
        word = f"widget{chance.randrange(150)}x"  # Few enough that some are said again.
        self.note("saying", word)
        expect(word, hook("prompt", "shared", prompt=f"Correction: always use {word}"))
        self.note("said", word)

    def keep(self, chance: Random) -> None:
        word = f"gizmo{chance.getrandbits(40)}x"
        self.note("typing", word)
        expect(word, hook("prompt", word, prompt=f"Correction: always use {word}"))
        self.note("typed", word)
        hook("prompt", word, prompt="/keep")

    def listen(self, chance: Random) -> None:
        word = f"gadget{chance.getrandbits(40)}x"
        prompt = f"no, use {word} not npm"
        self.note("typing", word)
        hook("prompt", word, prompt=prompt)
        self.note("typed", word)
        context = Context.here(HOSTS)
        self.note("asking", "calls")
        if not usage.reserve(context.store, "listen", None):
            return  # The count was busy.
        self.note("asked", "calls")
        captures = [
            key for key, record in context.store.read().records.items() if word in record["correction"]
        ]
        wording = f"Install packages with {word}"
        reading = Reading([Worded(quote=prompt, correction=wording)], [], [])
        if wording in apply_reading(context, Job(prompt, "test", captures=captures), reading, ""):
            self.note("reworded", wording)

    def log_rule(self, chance: Random) -> None:
        agent, text = chance.choice([None, "coder"]), f"Keep part{chance.getrandbits(40)} small"
        add(Context.here(HOSTS), records.new_record(text, time.time(), agent=agent, target="memory"), "log")

    def decide(self, chance: Random) -> None:
        context = Context.here(HOSTS)
        if ids := list(context.store.read().records):
            chosen = chance.sample(ids, min(len(ids), chance.randint(1, 6)))
            with suppress(NotFoundError):  # Another worker has undone it.
                Reviewer(context).decide(
                    [Decision(action=chance.choice(ACTIONS), ids=chosen, target="memory")]
                )

    def undo(self, _: Random) -> None:
        with suppress(NotFoundError):
            undo_last(Reviewer(Context.here(HOSTS)), any_session=True)

    def check_users_files(self) -> list[str]:
        text = self.instructions.read_text()
        block = rf"\n{blocks.BEGIN}\n{blocks.HEADING}\n(- [^\n]+ <!-- rule:\w+ -->\n)+{blocks.END}\n"
        whole = text.startswith(USERS_TEXT) and re.fullmatch(f"({block})?", text[len(USERS_TEXT) :])
        return [] if whole else [f"half-written instruction file: {text[-300:]!r}"]

    def check_steps(self) -> list[str]:
        stored = self.store.read().records
        wordings = [record["correction"] for record in stored.values() for _ in range(record["count"])]
        notes = NOTED.added(Session(self.store.layout, "shared"))
        problems = self.within("saying", "said", re.findall(r"widget\d+x", " ".join(wordings)))
        problems += self.within("typing", "typed", re.findall(r"(?:gizmo|gadget)\d+x", " ".join(wordings)))
        problems += self.within("asking", "asked", ["calls"] * usage.calls_today(self.store))
        problems += [f"lost its wording: {text}" for text in set(self.noted("reworded")) - set(wordings)]
        if not len(self.noted("said")) <= len(notes) <= len(self.noted("saying")):
            problems.append(f"the session has {len(notes)} notes of {len(self.noted('said'))} captures")
        for path in Path(self.store.layout.sessions).glob("*/*.jsonl"):
            if path.read_bytes()[-1:] not in b"\n":
                problems.append(f"half-written note: {path}")
        marked = re.findall(r"<!-- rule:(\w+) -->", self.instructions.read_text())
        applied = [key for key, record in stored.items() if record["status"] == "applied"]
        return problems + differences("marked and applied rules", marked, applied)


class Team(Scene):
    """`share` and `trust` on one machine, and `sync` between it and a second."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.stores.append(Store(str(folder / "laptop"), time.time))
        self.remote, self.team_file = str(folder / "remote.git"), self.project / TEAM_FILE
        subprocess.run(["git", "init", "--quiet", "--bare", self.remote], check=True)
        tables = (f'[rules.{name}]\nrule = "{text}"\n' for name, text in COLLEAGUES_RULES.items())
        self.team_file.write_text("# Our rules\n\n" + "\n".join(tables))

    def steps(self) -> list[Step]:
        return [self.log_rule, self.log_rule, self.log_rule, self.share, self.trust, self.forget, self.sync]

    def log_rule(self, chance: Random) -> None:
        text, context = f"Keep part{chance.getrandbits(40)} small", self._either_machine(chance)
        self.note("logging", text)
        add(context, records.new_record(text, time.time()), "log")
        self.note("logged", text)

    def forget(self, chance: Random) -> None:
        context = self._either_machine(chance)
        if rules := own_rules(context.store):
            rule = chance.choice(rules)
            self.note("forgetting", rule["correction"])
            Reviewer(context).decide([Decision(action="forget", ids=[rule["id"]])])
            self.note("forgot", rule["correction"])

    def share(self, chance: Random) -> None:
        if rules := own_rules(self.store):
            rule = chance.choice(rules)
            self.note("sharing", rule["correction"])
            try:
                sharing.share(Context.here(HOSTS), [rule])
            except InvalidInputError as error:
                expect("Only a live rule", error)  # Another worker has forgotten it.
            else:
                self.note("shared", rule["correction"])

    def trust(self, chance: Random) -> None:
        context, name = Context.here(HOSTS), chance.choice(list(COLLEAGUES_RULES))
        self.note("trusting", COLLEAGUES_RULES[name])
        trust.decide(context, trust.chosen(trust.survey(context), [name]))
        self.note("trusted", COLLEAGUES_RULES[name])

    def sync(self, chance: Random) -> None:
        store = self._either_machine(chance).store
        ids = [rule["id"] for rule in own_rules(store)]
        self.note("syncing")
        sync(store, self.remote)
        self.note("synced", ids)

    def _either_machine(self, chance: Random) -> Context:
        return Context.here(HOSTS, chance.choice(self.stores).layout.root)

    def check_users_files(self) -> list[str]:
        text = self.team_file.read_text()
        try:
            is_whole = "# Our rules\n" in text and team_file.parse(text).keys() >= COLLEAGUES_RULES.keys()
        except InvalidInputError:
            is_whole = False
        return [] if is_whole else [f"half-written team file: {text[-300:]!r}"]

    def check_steps(self) -> list[str]:
        in_file = [rule.rule for rule in team_file.read_rules(str(self.project)).values()]
        stored = self.store.read().records.values()
        trusted = [r["correction"] for r in stored if r["team"] and r["status"] in LIVE]
        shared, may_be_shared = set(self.noted("shared")), set(self.noted("sharing"))
        theirs = set(COLLEAGUES_RULES.values())
        problems = between("the team's file", theirs | shared, in_file, theirs | may_be_shared)
        # Forgetting a rule also mutes the team's copy of it.
        least = shared.union(self.noted("trusted")).difference(self.noted("forgetting"))
        most = may_be_shared.union(self.noted("trusting"))
        return problems + between("trusted", least, trusted, most) + self._check_sync()

    def _check_sync(self) -> list[str]:
        remote = subprocess.run(
            ["git", "-C", self.remote, "show", f"{BRANCH}:{NAME}"], capture_output=True
        ).stdout
        sent = {key for ids in self.noted("synced") for key in ids}
        arrived = {json.loads(line)["id"] for line in remote.splitlines()}
        # One that was forgotten just before its first sync is never sent.
        stored = {key: r for store in self.stores for key, r in store.read().records.items()}
        forgetting = set(self.noted("forgetting"))
        problems = [
            f"{key} was not sent" for key in sent - arrived if stored[key]["correction"] not in forgetting
        ]
        for store in [*self.stores, self.store]:
            sync(store, self.remote)
        least = set(self.noted("logged")) - forgetting
        most = set(self.noted("logging")) - set(self.noted("forgot"))
        here, there = (
            [r["correction"] for r in own_rules(s) for _ in range(r["count"])] for s in self.stores
        )
        return problems + between("synced", least, here, most) + differences("the machines", here, there)


def own_rules(store: Store) -> list[Record]:
    return [r for r in store.read().records.values() if r["status"] in LIVE and not r["team"]]


def hook(event: str, session: str, **fields: object) -> dict[str, Any]:
    payload = {"session_id": session, "cwd": os.getcwd(), **fields}
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
    reply = io.BytesIO()
    with redirect_stdout(io.TextIOWrapper(reply)):
        run_hook(event, str(Path(__file__).parents[1]))
        return dict(json.loads(reply.getvalue() or "{}"))


def expect(words: str, answer: object) -> None:
    if words not in str(answer):
        raise RuntimeError(f"expected {words!r} in {answer}")


def between(what: str, least: set[str], found: list[str], most: set[str]) -> list[str]:
    doubled = {text for text, count in Counter(found).items() if count > 1}
    faults = {"lost": least - set(found), "unexpected": set(found) - most, "doubled": doubled}
    return [f"{what}: {fault} {sorted(texts)}" for fault, texts in faults.items() if texts]


def differences(what: str, first: Iterable[str], second: Iterable[str]) -> list[str]:
    one, other = Counter(list(first)), Counter(list(second))
    return [] if one == other else [f"{what} differ: {list((one - other) + (other - one))}"]
