import os
import shutil
from pathlib import Path

import correction_memory

HOME_AT_IMPORT = Path.home()


def test_the_default_workspace_is_inside_the_scratch_home(tmp_path):
    correction_memory.log_correction("CoderAgent", "", "Use uv")
    assert (tmp_path / "home/.correction-memory/memory/corrections/CoderAgent.jsonl").exists()


def test_no_real_host_or_host_setting_is_within_reach(tmp_path):
    assert not any(shutil.which(host) for host in ("claude", "codex", "copilot", "openclaw"))
    settings = [name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "OPENCLAW"))]
    assert settings == ["CLAUDE_CONFIG_DIR"]
    assert Path(os.environ["CLAUDE_CONFIG_DIR"]).is_relative_to(tmp_path)


def test_code_that_runs_before_a_test_has_a_scratch_home_too():
    assert HOME_AT_IMPORT.name.startswith("correction-memory-tests-")
