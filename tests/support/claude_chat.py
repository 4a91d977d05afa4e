"""`/reflect` in Claude Code, with the test in the model's place."""

from correction_memory.commands.reply import RECEIPT


def helper_call(text, root="/plugin"):
    """The command that commands/reflect.md asks for."""
    return f"sh \"{root}/hooks/launch.sh\" cli chat say <<'END_OF_BATCH'\n{text.strip()}\nEND_OF_BATCH"


class Chat:
    def __init__(self, hooks):
        self._hooks = hooks
        self._turns = 0

    def type(self, prompt):
        self._turns += 1
        return self._hooks.fire("UserPromptSubmit.typed", prompt=prompt, prompt_id=f"turn-{self._turns}")

    def reflect(self, arguments=""):
        """What the user sees."""
        return self.type(f"/reflect {arguments}").message

    def send(self, text, response=RECEIPT, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": helper_call(text)}}
        calls = [{**call, "tool_use_id": "call", "tool_response": response}]
        turn = f"turn-{self._turns}"
        return self._hooks.fire("PostToolBatch.user-rejection", tool_calls=calls, prompt_id=turn, **fields)
