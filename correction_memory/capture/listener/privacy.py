"""What is never sent to a model, and telling the user once what is. Hooks import this: keep it light."""

from __future__ import annotations

import os

from ...store.store import Store
from ...text import files
from ...text.patterns import search
from ..own_words import own_words


def is_ignored(store: Store, text: str) -> bool:
    """For the prompts that skip the gate, which otherwise applies `ignore_patterns`."""
    if not store.settings.ignore_patterns:
        return False

    words = own_words(text)
    return any(search("ignore_patterns", store.settings.ignore_patterns, [words, *words.splitlines()]))


def disclosure(settings_path: str) -> str:
    return (
        "While the listener is on, a prompt that may hold a rule is also sent, redacted, with the end of "
        "the agent's last message, its last calls and your nearest rules, to your host's own model provider, "
        f"on your login. To turn that off, put `listener = false` in {settings_path}."
    )


def disclose_once(store: Store, audience: str) -> str:
    """Empty once this `audience`, a word for a host or a kind of session, has been told."""
    told = os.path.join(store.layout.state, f"listener-told-{audience}")
    if os.path.exists(told):
        return ""
    try:
        store.layout.prepare()
        files.append(told, b"", durable=False)
    except OSError:  # Then no call can be counted either, so none is made.
        return ""
    return disclosure(store.layout.settings)
