import json

import pytest

from tests.support.claude_hooks import REPOSITORY, Reply
from tests.support.hook_runner import hook_reply, hook_words

PAYLOADS = REPOSITORY / "tests/payloads/codex"
MANIFEST = json.loads((REPOSITORY / ".codex-plugin/plugin.json").read_text())
HOOKS = json.loads((REPOSITORY / MANIFEST["hooks"]).read_text())["hooks"]


class CodexHooks:
    """Runs the hooks as Codex does, with recorded payloads."""

    def __init__(self, project, transcript):
        self.project, self.transcript = project, transcript
        self.began(originator="codex-tui", source="cli")

    def began(self, **facts):
        self.transcript.write_text(json.dumps({"type": "session_meta", "payload": facts}) + "\n")

    def fire(self, name, **fields):
        payload = json.loads((PAYLOADS / f"{name}.json").read_text())
        payload.update({"cwd": str(self.project), "session_id": "s", "transcript_path": str(self.transcript)})
        words = hook_words(HOOKS[payload["hook_event_name"]][0]["hooks"][0]["command"])
        data = json.dumps({**payload, **fields}).encode()
        reply = Reply(hook_reply(words, data, environment={"PLUGIN_ROOT": str(REPOSITORY)}))
        assert "hook failed" not in reply.message
        return reply

    def type(self, prompt):
        return self.fire("UserPromptSubmit.typed", prompt=prompt)

    def refusal(self, command, recorded="PreToolUse.Bash", **fields):
        reply = self.fire(recorded, tool_input={"command": command}, **fields)
        return reply.output.get("permissionDecisionReason", "")


@pytest.fixture
def codex(hooks, project, tmp_path):
    return CodexHooks(project, tmp_path / "rollout.jsonl")


@pytest.fixture
def recorded_sessions(home, project):
    folder = home / ".codex/sessions/2026/12/25"
    folder.mkdir(parents=True)
    for path in PAYLOADS.glob("transcript.*"):
        (folder / path.name).write_text(path.read_text().replace("/home/user/project", str(project)))
    return folder
