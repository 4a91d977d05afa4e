"""Workspaces as released versions left them. The samples are never edited: a new format adds its own."""

import shutil
import time
from pathlib import Path

import pytest

from correction_memory.share.ledger import Ledger
from correction_memory.store.contexts import Purged
from correction_memory.store.records import FORMAT_VERSION
from tests.support.seeding import make_repository

SAMPLES = Path(__file__).parent / "workspaces"
THE_DAY_AFTER = 1772452800.0

V1_RECORDS = {
    "f69e3086af": ("approved", "AuthorAgent", "Write in the active voice"),
    "ee2bd94171": ("approved", None, "use uv instead of pip"),
    "d98bb3f212": ("approved", "写作", "用主动语态"),
    "d7cb769806": ("approved", "Reviewer", "flag only real bugs"),
    "db2afd66d9": ("rejected", None, "never push to main"),
    "c24f5ac517": ("applied", None, "Open a pull request; never push to main"),
    "da3e643062": ("rejected", None, "use npm instead of pnpm"),
    "aff2a4e140": ("pending", None, "tabs over spaces"),
    "fadf3a2d7e": ("pending", None, "use pip instead of uv"),
    "bf5a95fb26": ("approved", None, "always run the linter before you commit"),
    "fe4d97b0ae": ("pending", None, "never edit generated files"),
}


@pytest.fixture
def v1(workspace, tmp_path, monkeypatch):
    """The sample, seen from another clone of the repository that its rules belong to."""
    shutil.copytree(SAMPLES / "v1", workspace)
    monkeypatch.setattr(time, "time", lambda: THE_DAY_AFTER)
    monkeypatch.chdir(make_repository(tmp_path / "clone", "git@example.com:me/api.git"))


def summary(cli):
    return {r["id"]: (r["status"], r["agent"], r["correction"]) for r in cli.records()}


def test_the_current_format_has_a_sample():
    assert (SAMPLES / f"v{FORMAT_VERSION}").is_dir()


def test_v1_records_open_whole(v1, cli):
    assert summary(cli) == V1_RECORDS
    assert cli("list", "--all").err == ""
    assert cli.record("f69e3086af")["applied_count"] == 3
    assert cli.record("f69e3086af")["expires_at"] == "2026-04-21T08:00:00.000Z"
    assert cli.record("aff2a4e140")["context"] == "I prefer tabs over spaces"
    assert cli.record("fadf3a2d7e")["conflicts_with"] == "ee2bd94171"
    assert cli.record("da3e643062")["rejection_reason"] == "a one-off"
    assert cli.record("d7cb769806")["expires_at"] is None


def test_v1_rules_are_delivered_and_guarded(v1, cli):
    preamble = cli("preamble", "--task", "Review the importer").out
    assert preamble.count("**Correction:**") == 4
    assert "flag only real bugs" in preamble and "use uv instead of pip" in preamble
    assert cli("guard", "test", "pip install rich").out.startswith("block")


def test_v1_evidence_purges_and_sync_state_are_kept(v1, cli, store):
    story = cli.json("why", "ee2bd94171")
    assert (story["deliveries"], story["guard_hits"], len(story["repeats"])) == (2, 1, 1)
    assert Purged(store.layout).holds("Never use eval.")
    ledger = Ledger(store.layout)
    assert (ledger.remote, len(ledger.entries)) == ("git@example.com:me/rules.git", 5)


def test_a_v1_decision_can_be_undone(v1, cli):
    cli("undo")
    assert summary(cli) == V1_RECORDS | {"bf5a95fb26": ("pending", *V1_RECORDS["bf5a95fb26"][1:])}
