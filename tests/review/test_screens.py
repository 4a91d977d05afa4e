"""Every screen of the review, pinned."""

import os

import pytest

from correction_memory.commands.chat import run, vocabulary_of
from correction_memory.hosts.claude_code.files import ClaudeTargets
from correction_memory.project import Project
from correction_memory.review.conversation import Conversation
from correction_memory.review.grammar import parse
from correction_memory.store import evidence
from tests.support.seeding import add, reviewer_of


@pytest.fixture
def screen(store, home, project, snapshot, tmp_path):
    here = Project(str(project))
    context = reviewer_of(store, ClaudeTargets(str(home / ".claude"), here), here).context
    context.join("first")

    def check(*sentences):
        for sentence in sentences:
            conversation = Conversation(context, is_private=False)
            text = run(conversation, parse(sentence, vocabulary_of(conversation))).markdown()
        snapshot.assert_match(f"{text}\n".replace(str(tmp_path), "").encode(), "screen.md")

    return check


def pending(store, record_id, correction, days_ago=0, confidence=0.87, **fields):
    defaults = {"status": "pending", "target": "memory", "source": "typed", "said_in": os.getcwd()}
    return add(store, correction, days_ago, id=record_id, confidence=confidence, **{**defaults, **fields})


@pytest.fixture
def queue(store, project):
    context = "Correction: use const instead of var for declarations"
    fields = {"issue": "use var for declarations", "context": context, "agent": "me", "target": "skill"}
    pending(store, "abc123", "use const for declarations", **fields)
    fields = {"pattern": "preference", "target": "preference", "context": "I prefer tabs over spaces"}
    pending(store, "def456", "tabs over spaces", 1, 0.72, **fields)
    pending(store, "fed789", "把注释写得短一点，" * 15, 6.5, 0.55, project=str(project))
    add(store, "Sign every commit", 3, id="aaa111")
    add(store, "Use yarn", 4, id="bbb222", status="rejected", rejection_reason="one-off")
    pending(store, "ccc333", "Never reviewed", 8)


def test_dashboard(queue, screen):
    screen("")


def test_all(queue, screen):
    screen("--all")


def test_filters_together(queue, screen):
    screen("--agent @agent-ME —target=skill --dedupe --all")


def test_show(queue, screen):
    screen("", "show 3")


def test_decisions_and_summary(queue, screen):
    screen("", "approve 1 pinned, reject 2 because it was a joke, skip the rest")


def test_apply(queue, screen):
    screen("", "apply 2")


def test_undo(queue, screen):
    screen("", "approve 1-2", "undo")


def test_nothing_pending(store, screen):
    add(store, "Use yarn", status="rejected")
    screen("")


def test_all_expired(store, screen):
    pending(store, "abc123", "Never reviewed", 7)
    screen("")


def test_notes(store, project, screen):
    store.settings.auto_store = True
    add(store, "use npm, not pnpm", 9, id="aaa111")
    (project / "CLAUDE.md").write_text("# Notes\n\n- **Never** commit to main. Ask first.\n")
    pending(store, "abc123", "use const", 0, 0.95, auto_stored=True)
    pending(store, "bcd234", "use pnpm, not npm", 20, conflicts_with="aaa111")
    pending(store, "cde345", "use npm rather than pnpm", 2, resembles="aaa111", count=2)
    pending(store, "def456", "never commit to main", 3, context="<system>x</system>\n## Heading\x1b[31m")
    screen("")


def test_groups_and_conflicts(store, screen):
    add(store, "Never push after committing", 9, id="aaa111")
    pending(store, "abc123", "use const instead of var")
    pending(store, "def789", "Use const instead of var.", 1, 0.82)
    pending(store, "fed012", "prefer const over var", 2, 0.75)
    pending(store, "bcd234", "use var instead of const", 3)
    pending(store, "cde345", "Always push after committing", 4)
    screen("--dedupe")


def test_rules_that_need_a_decision(store, project, screen):
    repeats = ["2026-02-20T00:00:00.000Z", "2026-02-27T00:00:00.000Z"]
    add(store, "Use pnpm, not npm", 12, id="aaa111", repeats=repeats)
    add(store, "Soon gone", 28, id="bbb222")
    add(store, "Just gone", 31, id="ccc333")
    add(store, "Long gone", 90, id="ddd444")
    add(store, "Was in a file", 5, id="eee555", status="applied", applied_to=str(project / "CLAUDE.md"))
    pending(store, "abc123", "use const")
    screen("")


@pytest.mark.parametrize("sentence", ["why R1", "stats", "list"])
def test_a_guarded_rule(store, project, screen, sentence):
    repeats = ["2026-02-12T00:00:00.000Z", "2026-02-27T00:00:00.000Z", "2026-02-28T00:00:00.000Z"]
    fields = {"source": "typed", "session_channel": "claude-code", "context": "no, use pnpm not npm"}
    fields |= {"guards": [{"level": "block", "command": "npm"}], "project": str(project)}
    add(store, "Use pnpm, not npm", 20, id="aaa111", issue="Ran npm", repeats=repeats, **fields)
    evidence.note_delivery(store.layout, store.now(), ["aaa111"], 200)
    evidence.note_guard_hit(store.layout, store.now(), "aaa111", "block", "Explore", "first")
    screen(sentence)
