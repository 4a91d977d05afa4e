"""compat/correction-tracker.js, where the installer puts it, with no host and no variable."""

import json
import shutil
import subprocess
import sys

import pytest

from correction_memory import workspace
from correction_memory.setup import state
from tests.support.downloads import REPOSITORY

LOADER = """
const { buildCorrectionPreamble } = require("./correction-tracker");
exports.prepare = (type, task, root) => {
  const corrections = buildCorrectionPreamble(type, root);
  return corrections ? corrections + "\\n\\n---\\n\\n" + task : task;
};
"""


@pytest.fixture
def lib(home):
    folder = home / "my agent" / "lib"
    folder.mkdir(parents=True)
    (folder / "correction-memory").symlink_to(REPOSITORY)
    shutil.copy(REPOSITORY / "compat/correction-tracker.js", folder)
    (folder / "agent-context-loader.js").write_text(LOADER)
    state.record_python(str(home), str(REPOSITORY), sys.executable)
    workspace.record_workspace(str(home), str(folder.parent))
    return folder


@pytest.fixture
def evaluate(node, lib):
    def run(expression):
        script = (
            f"const lib = {json.dumps(str(lib))}, tracker = require(lib + '/correction-tracker');"
            f"try {{ console.log(JSON.stringify({expression})) }}"
            "catch (error) { console.log(JSON.stringify({ thrown: error.message })) }"
        )
        return json.loads(subprocess.run([node, "-e", script], capture_output=True, check=True).stdout)

    return run


def test_the_four_functions_in_the_recorded_workspace(evaluate, lib):
    logged = evaluate(
        "tracker.logCorrection('Coder', '用了 var', 'Use `const`', null, {session_channel: 'irc'})"
    )
    assert json.loads((lib.parent / "memory/corrections/Coder.jsonl").read_bytes())["issue"] == "用了 var"
    assert evaluate(f"tracker.markApplied('Coder', '{logged['ts']}')") is True
    [record] = evaluate("tracker.getCorrections('Coder')")
    assert (record["session_channel"], record["applied_count"]) == ("irc", 1)
    assert "**Correction:** Use `const`\n" in evaluate("tracker.buildCorrectionPreamble('Coder')")


def test_a_loader_works_unchanged_with_its_own_workspace(evaluate, lib, tmp_path):
    root = json.dumps(str(tmp_path / "other"))
    prepare = f"require(lib + '/agent-context-loader').prepare('CoderAgent', 'Fix it', {root})"
    assert evaluate(prepare) == "Fix it"
    evaluate(
        f"['Use const', 'Add tests'].map((rule) => tracker.logCorrection('CoderAgent', '', rule, {root}))"
    )
    assert evaluate(prepare).endswith("Use const\n\n\n---\n\nFix it")
    assert len(evaluate(f"tracker.getCorrections('CoderAgent', {root}, 1)")) == 1
    assert not (lib.parent / "memory").exists()


@pytest.mark.parametrize("arguments", ["'Coder', 'x'", "'Coder', 'x', ' '", "'Coder', 'x', 7"])
def test_a_rule_that_is_not_stored_throws(evaluate, arguments):
    assert "correction" in evaluate(f"tracker.logCorrection({arguments})")["thrown"].partition(": ")[2]


def test_without_the_core_a_spawn_goes_ahead(evaluate, lib):
    (lib / "correction-memory").unlink()
    assert evaluate("tracker.buildCorrectionPreamble('Coder')") == ""
    assert "install.sh" in evaluate("tracker.logCorrection('Coder', 'x', 'y')")["thrown"]


def test_the_self_check_leaves_no_rule_behind(node, lib):
    for script in (lib / "correction-tracker.js", REPOSITORY / "compat/correction-tracker.js"):
        assert b"OK" in subprocess.run([node, script], capture_output=True, check=True).stdout
    assert not (lib.parent / "memory").exists()


def test_loose_javascript_values_are_taken(evaluate):
    logged = evaluate(r"tracker.logCorrection('Coder', '', 'Smile \ud83d', null, {session_channel: 123})")
    assert (logged["correction"], logged["session_channel"]) == ("Smile \ufffd", "123")
    for limit in ("Infinity", "null"):
        assert evaluate(f"tracker.getCorrections('Coder', null, {limit}).length") == 1
