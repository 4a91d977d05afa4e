"""A real terminal, for a host's full-screen interface."""

import contextlib
import tempfile
import time
from pathlib import Path

from tests.support.machine import wait_until


@contextlib.contextmanager
def terminal_with(machine, *command):
    # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        terminal = Terminal(machine, Path(folder, "tmux"))
        terminal.open(*command)
        try:
            yield terminal
        finally:
            terminal.close()


class Terminal:
    """A program in a tmux server of its own."""

    def __init__(self, machine, socket):
        self._machine = machine
        self._socket = socket

    def _tmux(self, *arguments, **options):
        return self._machine.run("tmux", "-f", "/dev/null", "-S", self._socket, *arguments, **options).stdout

    def open(self, *command):
        self._tmux("new-session", "-d", "-x", "200", "-y", "60", *command)

    def close(self):
        self._tmux("kill-server", check=False)

    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-")

    def wait_for(self, text, seconds=60):
        wait_until(lambda: text in self.screen(), lambda: f"{text!r} on:\n{self.screen()}", seconds)

    def press(self, *keys):
        """Keys have tmux's names: Enter, Escape, Tab, Down."""
        for key in keys:
            self._tmux("send-keys", key)
            time.sleep(0.2)

    def answer(self, question, *keys, until_gone="enter to select"):
        """A dialog ignores keys for a moment after it opens, so this presses until it has gone."""

        def is_answered(screen):  # The next dialog may be open already.
            return until_gone not in screen or f"{question} →" in screen

        self.wait_for(until_gone)
        assert question in self.screen()
        wait_until(lambda: self.press(*keys) or is_answered(self.screen()), self.screen)

    def type(self, text):
        """Type a line and send it."""
        self._tmux("send-keys", "-l", "--", text)
        time.sleep(0.5)  # An Enter that comes sooner is taken for part of a paste.
        self.press("Enter")
