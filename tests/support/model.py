"""A scripted `model_command` that records its questions. The `model` fixture gives one."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

_PROGRAM = """
import json, os, sys, time
folder, task = os.path.dirname(__file__), os.environ["CORRECTION_MEMORY_TASK"]
question = sys.stdin.buffer.read().decode()
with open(os.path.join(folder, "questions.jsonl"), "a") as log:
    log.write(json.dumps([task, question]) + "\\n")
with open(os.path.join(folder, "script.json")) as script:
    steps = [step for step in json.load(script) if step["task"] == task and step["when"] in question]
if not steps:
    sys.exit("no answer is scripted")
while os.path.exists(os.path.join(folder, "held")):
    open(os.path.join(folder, f"{os.getpid()}.pid"), "w").close()
    time.sleep(0.02)
sys.stdout.buffer.write(steps[-1]["text"].encode())
"""


class Question(NamedTuple):
    task: str
    text: str


class ScriptedModel:
    """A question that no answer was scripted for fails, as a logged-out model would."""

    def __init__(self, folder, workspace):
        self._folder = Path(folder)
        self._workspace = Path(workspace)
        self._steps = []
        self._folder.mkdir(parents=True)
        (self._folder / "model.py").write_text(_PROGRAM)
        (self._folder / "script.json").write_text("[]")
        self.command = [sys.executable, "-I", "-S", str(self._folder / "model.py")]
        self.configure()

    def configure(self, settings=""):
        """Write the workspace's settings: `model_command`, and then these."""
        self._workspace.mkdir(parents=True, exist_ok=True)
        text = f"model_command = {json.dumps(self.command)}\n{settings}\n"
        (self._workspace / "correction-memory.toml").write_text(text, encoding="utf-8")

    def answer(self, task, answer, when=""):
        """Answer the task's questions that hold `when`, with a text or as JSON. The latest script wins."""
        text = answer if isinstance(answer, str) else json.dumps(answer)
        self._steps.append({"task": task, "when": when, "text": text})
        (self._folder / "script.json").write_text(json.dumps(self._steps))

    def hold(self):
        """Keep every answer back until `release`."""
        (self._folder / "held").touch()

    def held_processes(self):
        return [int(path.stem) for path in self._folder.glob("*.pid")]

    def release(self):
        (self._folder / "held").unlink(missing_ok=True)

    @property
    def questions(self):
        log = self._folder / "questions.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [Question(*json.loads(line)) for line in lines]

    def asked(self, task):
        """Return the texts of the task's questions so far."""
        return [question.text for question in self.questions if question.task == task]
